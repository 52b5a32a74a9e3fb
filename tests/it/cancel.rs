//! Asking `run` to stop.

use std::os::unix::process::CommandExt;
use std::process::Child;

use mock_server::Var;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::real_terraform::{IMPORT, TOOLS, slow_sandbox};
use crate::run::SHOW_FILE;
use crate::sandbox::{Sandbox, eventually, finish, shop, signal};

/// Like Terraform, it takes a while to stop, has things to say about it, and may still succeed.
const TERRAFORM: &str = r#"
trap 'echo INT >> signals' INT
trap 'echo TERM >> signals' TERM
echo "$1" >> started
until [ -e signals ]; do sleep 0.02; done
sleep 0.4; echo Interrupt received.; sleep 0.1
echo "$1" >> finished"#;

fn sandbox_with(steps: &str) -> Sandbox {
    let sandbox = Sandbox::new(shop([Var::new("a", "a-stored-value")]));
    sandbox
        .script("terraform", TERRAFORM)
        .script("inner", "./terraform one\n./terraform two")
        .script("steps", steps);
    sandbox
}

/// In the background, as in CI, whether or not the tests run at a terminal.
fn start(sandbox: &Sandbox, line: &str) -> Child {
    sandbox.command(line).process_group(0).spawn().unwrap()
}

/// Waits for the process alone, and not for whoever else holds its pipes.
fn status(mut child: Child) -> Option<i32> {
    child.wait().unwrap().code()
}

#[test]
fn after_sigterm_no_further_step_starts_and_terraform_is_waited_for() {
    for steps in [
        "./terraform one\n./terraform two",
        "./inner\n./terraform three",
        "./terraform one | tee log\n./terraform two",
        "said=$(./terraform one)\n./terraform two",
        "timeout 60 ./terraform one\n./terraform two",
        "./terraform one &\nwait\n./terraform two",
    ] {
        let sandbox = sandbox_with(steps);
        let child = start(&sandbox, "run -w shop -- ./steps");
        eventually(|| sandbox.path("started").exists());
        for kind in [
            Signal::SIGTERM,
            Signal::SIGTERM,
            Signal::SIGHUP,
            Signal::SIGINT,
            Signal::SIGTERM,
        ] {
            signal(&child, kind);
            std::thread::sleep(std::time::Duration::from_millis(30));
        }
        // A shell cannot trap what it was started with ignored, as a background job's SIGINT is.
        if steps.contains('&') {
            sandbox.write("signals", "INT\n");
        }
        assert_eq!(status(child), Some(143), "{steps}");
        assert_eq!(
            ["started", "signals", "finished"].map(|name| sandbox.read(name)),
            ["one\n", "INT\n", "one\n"],
            "{steps}"
        );
        assert!(!steps.contains("tee") || sandbox.read("log") == "Interrupt received.\n");
        assert!(sandbox.files_in("../tmp").is_empty());
    }
}

#[test]
fn a_child_that_succeeds_all_the_same_does_not_make_it_a_success() {
    for (kind, expected) in [
        (Signal::SIGINT, 130),
        (Signal::SIGTERM, 143),
        (Signal::SIGHUP, 129),
    ] {
        let sandbox = sandbox_with("");
        let child = start(&sandbox, "run -w shop -- ./terraform version");
        eventually(|| sandbox.path("started").exists());
        (0..3).for_each(|_| signal(&child, kind));
        assert_eq!(status(child), Some(expected));
        assert_eq!(sandbox.read("signals"), "INT\n");
    }
}

#[test]
fn a_script_s_trap_runs_undisturbed_and_a_sleeping_script_stops_at_once() {
    let sandbox = sandbox_with("trap './terraform cleanup; exit 3' TERM\n./terraform one");
    let child = start(&sandbox, "run -w shop -- ./steps");
    eventually(|| sandbox.path("started").exists());
    signal(&child, Signal::SIGTERM);
    eventually(|| sandbox.read("started").contains("cleanup"));
    signal(&child, Signal::SIGTERM);
    assert_eq!(status(child), Some(3));
    assert_eq!(
        [sandbox.read("signals"), sandbox.read("finished")],
        ["INT\n", "one\ncleanup\n"]
    );

    let sandbox = sandbox_with("sh -c 'touch started; exec sleep 600'\ntouch finished");
    let child = start(&sandbox, "run -w shop -- ./steps");
    eventually(|| sandbox.path("started").exists());
    signal(&child, Signal::SIGTERM);
    finish(child).exits(143);
    assert!(!sandbox.path("finished").exists());
}

#[test]
#[ignore = "needs util-linux's script"]
fn at_a_terminal_sigterm_is_passed_on_but_never_on_top_of_ctrl_c() {
    for keys in ["", "\x03"] {
        let sandbox = sandbox_with("echo $PPID > wrapper\n./terraform one\n./terraform two");
        let mut terminal = sandbox.at_terminal("run -w shop -- ./steps");
        eventually(|| sandbox.path("started").exists());
        sandbox.answer(&mut terminal, "", keys);
        eventually(|| keys.is_empty() || sandbox.path("signals").exists());
        kill(
            Pid::from_raw(sandbox.read("wrapper").trim().parse().unwrap()),
            Signal::SIGTERM,
        )
        .unwrap();
        finish(terminal).exits(143);
        assert_eq!(
            ["started", "signals", "finished"].map(|name| sandbox.read(name)),
            ["one\n", "INT\n", "one\n"]
        );
    }
}

#[test]
fn after_sigkill_no_value_is_left_and_the_next_run_tidies_up() {
    let sandbox = sandbox_with(&format!(
        "{SHOW_FILE} > seen\ntouch started\nuntil [ -e done ]; do sleep 0.02; done"
    ));
    let child = start(&sandbox, "run -w shop -- ./steps");
    eventually(|| sandbox.path("started").exists());
    assert!(sandbox.read("seen").contains("a-stored-value"));
    sandbox.run("run -w shop -- true").exits(0);
    assert_eq!(
        sandbox.files_in("../tmp").len(),
        1,
        "a run that is alive keeps its file"
    );

    signal(&child, Signal::SIGKILL);
    status(child);
    sandbox
        .write("done", "")
        .tool("grep -Rs a-stored-value ../tmp")
        .never("a-stored-value");
    sandbox.run("run -w shop -- true").exits(0);
    assert!(sandbox.files_in("../tmp").is_empty());
}

#[test]
#[ignore = "needs terraform and tofu"]
fn a_cancelled_script_leaves_no_lock() {
    for tool in TOOLS {
        for step in [
            format!("{tool} {IMPORT}"),
            format!("said=$({tool} {IMPORT})"),
        ] {
            let sandbox = slow_sandbox(tool);
            let child = start(
                sandbox.script("steps", &format!("{step}\ntouch second")),
                "run -- ./steps",
            );
            sandbox.await_request("actions/lock");
            (0..9).for_each(|_| signal(&child, Signal::SIGTERM));
            assert_eq!(status(child), Some(143));
            assert_eq!(
                sandbox.server.world().workspace("shop").lock,
                None,
                "{step}"
            );
            assert!(!sandbox.path("second").exists());
        }
    }
}
