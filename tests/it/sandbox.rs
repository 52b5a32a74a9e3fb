//! A scratch home, a cleared environment and a mock server on loopback.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};

use mock_server::{Logged, Options, Profile, Server, TOKEN, Var, World};
use serde_json::{Value as Json, json};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_tfvarsync");

pub struct Sandbox {
    pub server: Server,
    pub env: BTreeMap<String, String>,
    root: TempDir,
    credentials: Json,
    certificates: String,
}

/// A world whose one workspace is `acme/shop`.
pub fn shop(vars: impl IntoIterator<Item = Var>) -> World {
    let mut world = World::new();
    world.add_workspace("shop", vars);
    world
}

/// A word that needs quotes, as a printed command has it on this system.
pub fn quoted(word: &str) -> String {
    let quote = if cfg!(windows) { '"' } else { '\'' };
    format!("{quote}{word}{quote}")
}

/// The profiles that have variables.
pub fn profiles() -> [Profile; 5] {
    [
        Profile::hcp(),
        Profile::older_tfe(),
        Profile::otf(),
        Profile::terrapod(),
        Profile::terrence(),
    ]
}

impl Sandbox {
    pub fn new(world: World) -> Self {
        Self::on(Profile::hcp(), world)
    }

    pub fn on(profile: Profile, world: World) -> Self {
        Self::with(
            Options {
                profile,
                ..Options::default()
            },
            world,
        )
    }

    pub fn with(options: Options, world: World) -> Self {
        let (server, root) = (
            Server::start(world, options).unwrap(),
            TempDir::new().unwrap(),
        );
        let path = |name: &str| root.path().join(name).display().to_string();
        ["work", "tmp"]
            .iter()
            .for_each(|name| std::fs::create_dir(path(name)).unwrap());
        let inherited = ["PATH", "SYSTEMROOT", "PATHEXT"]
            .into_iter()
            .filter_map(|name| Some((name, std::env::var(name).ok()?)));
        let own = [
            ("HOME", path("home")),
            ("APPDATA", path("home")),
            ("TMPDIR", path("tmp")),
            ("TMP", path("tmp")),
            ("SSL_CERT_FILE", path("ca.pem")),
            (
                "DBUS_SESSION_BUS_ADDRESS",
                format!("unix:path={}", path("no-bus")),
            ),
            ("CHECKPOINT_DISABLE", "1".into()),
            ("TF_CLOUD_HOSTNAME", server.host()),
            ("TF_CLOUD_ORGANIZATION", "acme".into()),
        ];
        let env = inherited
            .chain(own)
            .map(|(name, value)| (name.to_owned(), value))
            .collect();
        let (host, certificate) = (server.host(), server.certificate().to_owned());
        let mut sandbox = Self {
            server,
            env,
            root,
            credentials: json!({}),
            certificates: String::new(),
        };
        sandbox.trust(&host, &certificate, TOKEN);
        sandbox
    }

    pub fn trust(&mut self, host: &str, certificate: &str, token: &str) {
        self.credentials[host] = json!({ "token": token });
        self.certificates += certificate;
        self.write(
            Self::CREDENTIALS,
            json!({ "credentials": self.credentials }).to_string(),
        );
        self.write("../ca.pem", &self.certificates);
    }

    pub const CREDENTIALS: &str = if cfg!(windows) {
        "../home/terraform.d/credentials.tfrc.json"
    } else {
        "../home/.terraform.d/credentials.tfrc.json"
    };

    /// From now on, the token may not read this workspace's variables.
    pub fn close_workspace(&self, name: &str) {
        let mut world = self.server.world();
        world
            .users
            .get_mut(TOKEN)
            .unwrap()
            .closed_workspaces
            .insert(name.to_owned());
    }

    pub fn set(&mut self, name: &str, value: &str) -> &mut Self {
        self.env.insert(name.to_owned(), value.to_owned());
        self
    }

    /// `name` is relative to the working directory.
    pub fn path(&self, name: &str) -> PathBuf {
        name.strip_prefix("../").map_or_else(
            || self.root.path().join("work").join(name),
            |name| self.root.path().join(name),
        )
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    #[cfg(unix)]
    pub fn script(&self, name: &str, body: &str) -> &Self {
        // Written by another process: a file that this one has open may be busy in a sibling's fork.
        let mut writer = Command::new("sh");
        self.write(
            &format!("{name}.source"),
            format!("#!/usr/bin/env bash\n{body}\n"),
        );
        assert!(
            writer
                .args([
                    "-c",
                    r#"cp "$0.source" "$0" && chmod +x "$0" && rm "$0.source""#
                ])
                .arg(self.path(name))
                .status()
                .unwrap()
                .success()
        );
        self
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn remove(&self, name: &str) {
        std::fs::remove_file(self.path(name)).unwrap();
    }

    pub fn files_in(&self, directory: &str) -> Vec<String> {
        let mut names: Vec<_> = std::fs::read_dir(self.path(directory))
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// A module with a `cloud` block for `acme/shop`.
    pub fn module(&self, rest: &str) -> &Self {
        self.write(
            "main.tf",
            format!("terraform {{\n  cloud {{\n    workspaces {{\n      name = \"shop\"\n    }}\n  }}\n}}\n{rest}\n"),
        )
    }

    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(&self.env)
            .current_dir(self.path(""));
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// `line` is split as a shell would.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(BINARY);
        // Only Linux takes its trust store from SSL_CERT_FILE.
        if !cfg!(target_os = "linux") {
            command.arg("--ca-cert").arg(self.path("../ca.pem"));
        }
        command.args(shlex::split(line).unwrap());
        command
    }

    pub fn run(&self, line: &str) -> Outcome {
        self.command(line).output().unwrap().into()
    }

    pub fn pipe(&self, input: impl AsRef<[u8]>, line: &str) -> Outcome {
        fed(self.command(line), input.as_ref())
    }

    /// Runs a command at a terminal of its own, which util-linux's `script` provides.
    #[cfg(target_os = "linux")]
    pub fn at_terminal(&self, line: &str) -> Child {
        let mut terminal = self.program("script");
        terminal
            .env("SHELL", "/bin/sh")
            .args(["-qfec", &format!("exec '{BINARY}' {line}"), "../screen"])
            .stdin(Stdio::piped())
            .spawn()
            .unwrap()
    }

    /// Types `keys` once the terminal shows `prompt`.
    #[cfg(target_os = "linux")]
    pub fn answer(&self, terminal: &mut Child, prompt: &str, keys: &str) {
        eventually(|| {
            std::fs::read_to_string(self.path("../screen"))
                .is_ok_and(|screen| screen.contains(prompt))
        });
        // A prompt is drawn just before the terminal's echo goes off.
        std::thread::sleep(std::time::Duration::from_millis(200));
        terminal
            .stdin
            .as_mut()
            .unwrap()
            .write_all(keys.as_bytes())
            .unwrap();
    }

    /// Waits until the server has seen a request that contains `fragment`.
    #[cfg(unix)]
    pub fn await_request(&self, fragment: &str) {
        eventually(|| {
            self.server
                .take_log()
                .iter()
                .any(|request| request.line.contains(fragment))
        });
    }

    /// The writes since the log was last taken.
    pub fn writes(&self) -> Vec<Logged> {
        self.server
            .take_log()
            .into_iter()
            .filter(Logged::is_write)
            .collect()
    }
}

#[track_caller]
pub fn eventually(mut condition: impl FnMut() -> bool) {
    let is_met = (0..3000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        condition()
    });
    assert!(is_met, "it never happened");
}

pub fn fed(mut command: Command, input: &[u8]) -> Outcome {
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    let _may_not_read = child.stdin.take().unwrap().write_all(input);
    finish(child)
}

pub fn finish(child: Child) -> Outcome {
    child.wait_with_output().unwrap().into()
}

#[cfg(unix)]
pub fn signal(child: &Child, signal: nix::sys::signal::Signal) {
    nix::sys::signal::kill(nix::unistd::Pid::from_raw(child.id().cast_signed()), signal).unwrap();
}

pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "status {:?}\n--- stdout\n{}--- stderr\n{}",
            self.status, self.stdout, self.stderr
        )
    }
}

impl Outcome {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{self}");
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "stdout lacks {text:?}\n{self}");
        self
    }

    #[track_caller]
    pub fn warns(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "stderr lacks {text:?}\n{self}");
        self
    }

    /// Exits with 1, saying `text`.
    #[track_caller]
    pub fn fails(self, text: &str) -> Self {
        self.exits(1).warns(text)
    }

    #[track_caller]
    pub fn never(self, text: &str) -> Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "the output holds {text:?}\n{self}"
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Json {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}\n{self}"))
    }

    /// The variables of a pulled JSON file.
    #[track_caller]
    pub fn values(self) -> Json {
        let mut document = self.exits(0).json();
        document.as_object_mut().unwrap().remove("//");
        document
    }
}
