//! Running one command against a mock server, and measuring it.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use mock_server::{Logged, Options, Profile, Server, TOKEN, World};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

pub const RATE_LIMIT: usize = 30;
pub const LATENCY: Duration = Duration::from_millis(50);

pub fn realistic(profile: Profile) -> Options {
    Options {
        profile,
        latency: LATENCY,
        rate_limit: Some(RATE_LIMIT),
        ..Options::default()
    }
}

/// A scratch directory and home, and servers on loopback. The first is the default host.
pub struct Stage {
    pub servers: Vec<Server>,
    directory: tempfile::TempDir,
}

pub struct Sample {
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub megabytes: f64,
    /// By server.
    pub logs: Vec<Vec<Logged>>,
}

impl Stage {
    pub fn new(worlds: impl IntoIterator<Item = (World, Options)>) -> Self {
        let servers = worlds
            .into_iter()
            .map(|(world, options)| Server::start(world, options).unwrap())
            .collect();
        let stage = Self {
            servers,
            directory: tempfile::tempdir().unwrap(),
        };
        stage.write(
            "ca.pem",
            stage
                .servers
                .iter()
                .map(Server::certificate)
                .collect::<String>(),
        );
        stage
    }

    pub fn write(&self, name: &str, text: String) {
        std::fs::write(self.directory.path().join(name), text).unwrap();
    }

    /// `line` starts with `terraform`, `library`, or else one of our commands.
    pub fn once(&self, line: &str, status: i32) -> Sample {
        let sample = self.run(line, status);
        sample.await_fresh_allowance();
        sample
    }

    /// As a shell loop would run them, with no pause in between.
    pub fn one_after_another(&self, lines: impl IntoIterator<Item = String>) -> Sample {
        let samples = lines.into_iter().map(|line| self.run(&line, 0));
        let total = samples
            .reduce(|mut total, next| {
                total.seconds += next.seconds;
                total.cpu_seconds += next.cpu_seconds;
                total.logs[0].extend(next.logs.into_iter().flatten());
                total
            })
            .unwrap();
        total.await_fresh_allowance();
        total
    }

    fn run(&self, line: &str, status: i32) -> Sample {
        let (words, this) = (
            shlex::split(line).unwrap(),
            std::env::current_exe().unwrap(),
        );
        let mut command = Command::new(&this);
        match words[0].as_str() {
            "terraform" => command.arg("--measure").args(&words),
            "library" => command
                .arg("--measure")
                .arg(&this)
                .arg("--library")
                .args(&words[1..]),
            _ => command
                .args(["--measure", env!("CARGO_BIN_EXE_tfvarsync")])
                .args(&words),
        };
        let directory = self.directory.path();
        command
            .current_dir(directory)
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", directory)
            .env("CHECKPOINT_DISABLE", "1");
        command
            .env("SSL_CERT_FILE", directory.join("ca.pem"))
            .env("TF_CLOUD_HOSTNAME", self.servers[0].host())
            .env("TF_CLOUD_ORGANIZATION", "acme");
        let output = command
            .envs(
                self.servers
                    .iter()
                    .map(|server| (format!("TF_TOKEN_{}", server.host()), TOKEN)),
            )
            .output()
            .unwrap();
        let figures: Vec<f64> = String::from_utf8_lossy(&output.stdout)
            .split_whitespace()
            .map(|figure| figure.parse().unwrap())
            .collect();
        assert_eq!(
            figures.first(),
            Some(&f64::from(status)),
            "{line}\n{}",
            String::from_utf8_lossy(&output.stderr)
        );

        Sample {
            seconds: figures[1],
            cpu_seconds: figures[2],
            megabytes: figures[3],
            logs: self.servers.iter().map(Server::take_log).collect(),
        }
    }

    /// The median of three runs, for a command that changes nothing; one run if it is slow.
    pub fn median(&self, line: &str, status: i32) -> Sample {
        let mut samples = vec![self.once(line, status)];
        if samples[0].seconds < 1.0 {
            samples.extend([self.once(line, status), self.once(line, status)]);
        }
        samples.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        samples.swap_remove(samples.len() / 2)
    }
}

impl Sample {
    /// So that the next command starts with the server's whole allowance.
    fn await_fresh_allowance(&self) {
        if let Some(last) = self
            .logs
            .iter()
            .flatten()
            .map(|request| request.arrived)
            .max()
        {
            std::thread::sleep(Duration::from_secs(1).saturating_sub(last.elapsed()));
        }
    }
    pub fn requests(&self) -> usize {
        self.logs.iter().map(Vec::len).sum()
    }

    /// The longest chain of requests, each sent after the one before it was answered.
    pub fn round_trips(&self) -> usize {
        let mut requests: Vec<_> = self.logs.iter().flatten().collect();
        requests.sort_by_key(|request| request.answered);
        let extend = |(length, last): (usize, Option<Instant>), request: &Logged| match last {
            Some(answered) if request.arrived < answered => (length, last),
            _ => (length + 1, Some(request.answered)),
        };
        requests.into_iter().fold((0, None), extend).0
    }

    /// The requests that count against a server's limit and were not refused for passing it.
    pub fn served(&self, server: usize) -> usize {
        self.logs[server]
            .iter()
            .filter(|request| request.status != 429 && !request.to_blob_origin)
            .count()
    }

    /// The least time in which the limit lets the busiest server's requests through.
    pub fn floor(&self) -> f64 {
        let busiest = (0..self.logs.len())
            .map(|server| self.served(server))
            .max()
            .unwrap_or(0);
        (busiest.saturating_sub(1) / RATE_LIMIT) as f64
    }
}

/// Runs `command`, and prints its status, seconds, CPU seconds and peak megabytes. A child's peak starts at its
/// parent's size, so this is done by a fresh process and not by the one that holds the servers.
pub fn measure(command: &[String]) {
    let started = Instant::now();
    let status = Command::new(&command[0])
        .args(&command[1..])
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .status()
        .unwrap();
    let seconds = started.elapsed().as_secs_f64();
    let unit = if cfg!(target_os = "macos") {
        1.0
    } else {
        1024.0
    };
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap();
    let cpu = (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6;
    println!(
        "{} {seconds} {cpu} {}",
        status.code().unwrap_or(-1),
        usage.max_rss() as f64 * unit / 1e6
    );
}
