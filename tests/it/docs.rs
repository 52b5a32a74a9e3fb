//! The docs say what the product does.
//!
//! With `UPDATE_DOCS=1`, the generated pages are rewritten.

use std::path::PathBuf;

use tfvarsync::Code;

fn page(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(name)
}

#[track_caller]
fn assert_current(name: &str, generated: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(page(name), generated).unwrap();
    }
    assert!(
        std::fs::read_to_string(page(name)).unwrap() == generated,
        "{name} is out of date: run UPDATE_DOCS=1 cargo test docs"
    );
}

fn commands(command: &clap::Command, path: &str) -> Vec<(String, clap::Command)> {
    let inner = command
        .get_subcommands()
        .flat_map(|inner| commands(inner, &format!("{path} {}", inner.get_name())));
    [(path.to_owned(), command.clone())]
        .into_iter()
        .chain(inner)
        .collect()
}

#[test]
fn the_command_reference_is_current() {
    let mut text = "# Commands\n\nThis is each command's `--help`, kept current by a test. The global options work with all of them.\n".to_owned();
    for (path, command) in commands(&tfvarsync::cli::definition(), "tfvarsync") {
        let help = command
            .bin_name(&path)
            .term_width(100)
            .render_help()
            .to_string();
        text += &format!(
            "\n## {path}\n\n```text\n{}```\n",
            help.lines()
                .map(|line| line.trim_end().to_owned() + "\n")
                .collect::<String>()
        );
    }
    assert_current("docs/commands.md", &text);
}

#[test]
fn the_table_of_codes_is_current() {
    let rows: String = Code::ALL
        .iter()
        .map(|code| format!("| `{code}` | {} |\n", code.meaning()))
        .collect();
    let introduction = "Every finding and diagnostic has one of these stable codes, which JSON output carries and `audit --ignore` takes.\n\
                        A test keeps this page current.";
    assert_current(
        "docs/codes.md",
        &format!("# Codes\n\n{introduction}\n\n| Code | Meaning |\n|---|---|\n{rows}"),
    );
}

#[test]
fn every_command_has_an_example_that_parses() {
    for (path, command) in commands(&tfvarsync::cli::definition(), "tfvarsync") {
        let help = command.get_after_help().unwrap().to_string();
        let examples: Vec<_> = help
            .lines()
            .map(str::trim)
            .filter(|line| line.starts_with(&path))
            .collect();
        assert!(!examples.is_empty(), "{path}");
        for example in examples {
            let words = shlex::split(example)
                .unwrap()
                .into_iter()
                .take_while(|word| word != "<" && word != ">");
            tfvarsync::cli::definition()
                .try_get_matches_from(words)
                .unwrap();
        }
    }
}

#[cfg(unix)]
mod examples {
    use std::io::{BufRead, BufReader};
    use std::path::Path;

    use crate::sandbox::{BINARY, Outcome, Sandbox, finish, signal};

    /// Runs the page's `console` blocks in order against `demo serve`. The lines shown must all
    /// appear, in order; `...` stands for others. A block whose fence names a file is written there.
    fn run_page(name: &str) {
        let mut sandbox = Sandbox::new(mock_server::World::new());
        let search_path = format!(
            "{}:{}",
            Path::new(BINARY).parent().unwrap().display(),
            sandbox.env["PATH"]
        );
        let mut server = sandbox
            .set("PATH", &search_path)
            .command("demo serve")
            .spawn()
            .unwrap();
        let printed = BufReader::new(server.stdout.take().unwrap())
            .lines()
            .map(Result::unwrap)
            .take_while(|line| !line.contains("Ctrl-C"));
        let setup = printed.collect::<Vec<_>>().join("\n");
        let host = setup
            .split("TF_CLOUD_HOSTNAME=")
            .nth(1)
            .unwrap()
            .lines()
            .next()
            .unwrap()
            .trim_matches('\'');
        let shell = |command: &str| {
            let mut bash = sandbox.program("bash");
            bash.args(["-c", &format!("{setup}\nexec 2>&1\n{command}")]);
            bash
        };

        let text = std::fs::read_to_string(super::page(name)).unwrap();
        let mut problems = Vec::new();
        for (fence, block) in text
            .split("```")
            .skip(1)
            .step_by(2)
            .filter_map(|block| block.split_once('\n'))
        {
            if let Some((_, file)) = fence.split_once(" file=") {
                crate::sandbox::fed(
                    shell(&format!("mkdir -p \"$(dirname {file})\" && cat > {file}")),
                    block.as_bytes(),
                )
                .exits(0);
            }
            for example in format!("\n{block}")
                .split("\n$ ")
                .skip(1)
                .filter(|_| fence == "console")
            {
                let (command, expected) = example.split_once('\n').unwrap_or((example, ""));
                let outcome = Outcome::from(shell(command).output().unwrap());
                let seen = outcome.stdout.replace(host, "localhost:PORT");
                let mut lines = seen.lines().map(str::trim_end);
                let is_right = expected
                    .lines()
                    .filter(|line| line.trim() != "...")
                    .all(|wanted| lines.any(|line| line == wanted));
                if !is_right || outcome.status == Some(1) && !expected.contains("error:") {
                    problems.push(format!("$ {command}\n{seen}"));
                }
            }
        }
        signal(&server, nix::sys::signal::Signal::SIGINT);
        finish(server).exits(0);
        assert!(
            problems.is_empty() && text.contains("```console"),
            "{name} shows something else than:\n{}",
            problems.join("\n")
        );
        assert!(sandbox.files_in("../tmp").is_empty());
    }

    #[test]
    fn the_examples_run_as_shown() {
        [
            "README.md",
            "docs/sync.md",
            "docs/many.md",
            "docs/audit.md",
            "docs/folder.md",
            "docs/migrate.md",
            "docs/credentials.md",
        ]
        .into_iter()
        .for_each(run_page);
    }

    #[test]
    #[ignore = "needs terraform"]
    fn the_import_guide_runs_as_shown() {
        run_page("docs/import.md");
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs zsh, fish and man"]
fn completions_and_man_pages_load() {
    let sandbox = crate::sandbox::Sandbox::new(mock_server::World::new());
    for shell in ["bash", "zsh", "fish"] {
        sandbox.write(
            "script",
            sandbox
                .run(&format!("completions {shell}"))
                .exits(0)
                .prints("allow-side-effects")
                .stdout,
        );
        sandbox.tool(&format!("{shell} -n script")).exits(0);
    }
    sandbox
        .run("completions powershell")
        .exits(0)
        .prints("Register-ArgumentCompleter");
    sandbox.run("completions --man man1").exits(0);
    sandbox
        .tool("man -l man1/tfvarsync-pull.1")
        .exits(0)
        .prints("--strict");
}
