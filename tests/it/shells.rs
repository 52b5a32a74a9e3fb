//! What we write, as real shells and python-dotenv read it.

use std::collections::{BTreeMap, BTreeSet};

use mock_server::Var;
use serde_json::json;

use crate::real_terraform::Backend;
use crate::sandbox::{BINARY, Outcome, Sandbox, shop};

const SHELLS: [&str; 3] = ["bash", "dash", "zsh -f"];

impl Sandbox {
    fn in_shell(&self, shell: &str, script: &str) -> Outcome {
        self.write("../script", script)
            .tool(&format!("{shell} ../script"))
    }

    fn in_powershell(&mut self, script: &str) -> Outcome {
        let program = self.tool("sh -c 'command -v pwsh'").exits(0).stdout;
        let runtime = std::path::Path::new(program.trim()).with_file_name("../lib/dotnet");
        self.set("DOTNET_ROOT", runtime.to_str().unwrap())
            .set("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1");
        self.set("POWERSHELL_TELEMETRY_OPTOUT", "1")
            .set("POWERSHELL_UPDATECHECK", "Off")
            .write("../home/.keep", "");
        self.write("../script.ps1", script)
            .tool("pwsh -NoProfile -NonInteractive -File ../script.ps1")
    }
}

#[test]
#[ignore = "needs zsh"]
fn no_name_that_a_shell_knows_is_written() {
    let sandbox = Sandbox::new(shop([]));
    let mut names = BTreeSet::from(["HISTFILESIZE".to_owned()]);
    for question in [
        "bash --norc -ic 'compgen -v'",
        "dash -c set",
        "zsh -fic 'print -l ${(k)parameters}'",
    ] {
        let answer = sandbox
            .tool(&format!("setsid -w env -i {question}"))
            .exits(0)
            .stdout;
        let found = answer.lines().filter_map(|line| line.split('=').next());
        names.extend(
            found
                .filter(|name| name.starts_with(char::is_alphabetic))
                .map(str::to_owned),
        );
    }
    assert!(names.contains("OPTIND") && names.contains("path"));
    let stored = names
        .iter()
        .map(|name| Var::new(name, "a[$(touch pwned)]").env());
    sandbox.server.world().workspace("shop").vars =
        stored.chain([Var::new("PLAIN", "fine").env()]).collect();

    for file in ["v.sh", "v.env"] {
        sandbox.run(&format!("pull -w shop --out {file}")).exits(0);
        let text = sandbox.read(file);
        assert_eq!(
            text.lines()
                .filter(|line| line.contains("pwned"))
                .collect::<Vec<_>>(),
            [""; 0]
        );
        for shell in SHELLS {
            assert_eq!(
                sandbox
                    .in_shell(shell, &format!(". ./{file}; echo $PLAIN"))
                    .exits(0)
                    .stdout,
                "fine\n"
            );
        }
    }
    assert!(!sandbox.path("pwned").exists());
}

#[test]
#[ignore = "needs zsh, and Python with python-dotenv"]
fn dotenv_reads_back_the_same_everywhere_or_is_left_out() {
    const PIECES: [&str; 20] = [
        "a", "n", " ", "\\", "'", "\"", "$", "${x}", "`", "\n", "\r", "\t", "#", "=", ":", "~",
        "!", "é", "ls", "\u{1b}",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let made = (0..1500).map(|_| {
        (0..random.usize(..6))
            .map(|_| PIECES[random.usize(..PIECES.len())])
            .collect()
    });
    let texts = [r"^a\.test$".to_owned(), "one\ntwo".to_owned()]
        .into_iter()
        .chain(made);
    let mut stored: BTreeMap<_, String> = texts
        .enumerate()
        .map(|(index, text)| (format!("V{index}"), text))
        .collect();
    let sandbox = Sandbox::new(shop(
        stored.iter().map(|(name, text)| Var::new(name, text).env()),
    ));

    let warnings = sandbox.run("pull -w shop --out v.env").exits(0).stderr;
    stored.retain(|name, _| !warnings.contains(&format!("env.{name} is left out")));
    assert!(stored.len() > 900 && stored.contains_key("V0") && stored.contains_key("V1"));

    let python = sandbox.tool(
        "python3 -c 'import dotenv, json; print(json.dumps(dotenv.dotenv_values(\"v.env\")))'",
    );
    assert_eq!(python.exits(0).json(), json!(stored));
    let words: String = stored.keys().map(|name| format!(" \"${name}\"")).collect();
    for shell in SHELLS {
        let printed = sandbox
            .in_shell(shell, &format!(". ./v.env; printf '%s\\0'{words}"))
            .exits(0)
            .stdout;
        assert!(
            printed.split_terminator('\0').eq(stored.values()),
            "{shell}"
        );
    }
    sandbox.run("diff v.env -w shop").exits(0);
}

#[test]
#[ignore = "needs terraform and PowerShell"]
fn the_import_line_works_in_bash_and_in_powershell() {
    for out in ["", "--out \"it's here.tfvars\"", "--out '$x !.tfvars'"] {
        for is_bash in [true, false] {
            let mut sandbox = Sandbox::new(shop([Var::new("a", "stored")]));
            sandbox.init(
                "terraform",
                Backend::Local,
                "variable a { default = \"d\" }",
                &["a"],
            );
            let printed = sandbox.run(&format!("pull -w shop {out}")).exits(0).stdout;
            let line = printed
                .split_once("Import with: ")
                .unwrap()
                .1
                .replace("ADDRESS", "terraform_data.it");
            if is_bash {
                sandbox.in_shell("bash", &line)
            } else {
                sandbox.in_powershell(&line)
            }
            .exits(0);
            assert_eq!(
                sandbox.outputs(Backend::Local),
                json!({ "a": "stored" }),
                "{line}"
            );
        }
    }
}

#[test]
#[ignore = "needs terraform and PowerShell"]
fn the_manual_s_powershell_example_runs() {
    let page = include_str!("../../docs/import.md");
    let example = page
        .split("```powershell\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let mut sandbox = Sandbox::new(shop([
        Var::new("zones", "[\"a\"]").hcl(),
        Var::new("db_password", "x").sensitive(),
    ]));
    let declarations = "variable zones {}\nvariable db_password {}";
    sandbox.init(
        "terraform",
        Backend::Cloud,
        declarations,
        &["zones", "db_password"],
    );
    let person = format!(
        "Set-Alias tfvarsync '{BINARY}'\nfunction Read-Host {{ 'typed' }}\n$resourceId = 'some id'\n"
    );
    sandbox
        .in_powershell(&(person + &example.replace("terraform_data.shop", "terraform_data.it")))
        .exits(0);
    assert_eq!(
        sandbox.outputs(Backend::Cloud),
        json!({ "zones": ["a"], "db_password": "typed" })
    );
}
