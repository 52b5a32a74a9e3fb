//! `login` and `logout`, against a real Secret Service.

use mock_server::TOKEN;

use crate::sandbox::{BINARY, Outcome, Sandbox, shop};

/// Runs `script` with a private bus and keyring. `$daemon` is the keyring's process.
fn with_keyring(sandbox: &Sandbox, script: &str) -> Outcome {
    let prelude = r#"
        printf test | gnome-keyring-daemon --foreground --unlock --components=secrets >/dev/null 2>&1 &
        daemon=$!
        trap 'kill -KILL $daemon' EXIT
        until dbus-send --session --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.NameHasOwner \
            string:org.freedesktop.secrets | grep -q true; do sleep 0.1; done"#;
    let mut command = sandbox.program("timeout");
    command
        .env("XDG_RUNTIME_DIR", sandbox.path("../tmp"))
        .env("tfvarsync", BINARY)
        .env("token", TOKEN);
    command
        .args([
            "60",
            "dbus-run-session",
            "--",
            "bash",
            "-ec",
            &format!("{prelude}\n{script}"),
        ])
        .output()
        .unwrap()
        .into()
}

fn logged_out() -> Sandbox {
    let sandbox = Sandbox::new(shop([]));
    sandbox.remove(Sandbox::CREDENTIALS);
    sandbox
}

#[test]
#[ignore = "needs dbus and gnome-keyring"]
fn a_verified_token_is_stored_used_and_removed() {
    let sandbox = logged_out();
    let script = r#"
        if echo wrong | $tfvarsync login || $tfvarsync status; then exit 9; fi
        echo $token | $tfvarsync login
        $tfvarsync status
        $tfvarsync list -w shop
        echo $token | env "TF_TOKEN_$TF_CLOUD_HOSTNAME=other" $tfvarsync login
        if grep -r $token $HOME; then exit 8; fi
        $tfvarsync logout
        $tfvarsync list -w shop"#;
    with_keyring(&sandbox, script)
        .fails("No token for")
        .warns("refused the token from your input")
        .warns("wins over the keyring")
        .prints("as demo")
        .prints("(found)")
        .prints("Removed the token")
        .never(TOKEN);
}

#[test]
#[ignore = "needs dbus and gnome-keyring"]
fn a_frozen_keyring_is_given_up_on() {
    with_keyring(
        &logged_out(),
        "kill -STOP $daemon\necho $token | $tfvarsync login",
    )
    .fails("did not answer within 5 seconds");
}

#[test]
#[ignore = "needs dbus, gnome-keyring and util-linux's script"]
fn at_a_terminal_there_is_time_to_unlock_it() {
    // A dialog that is waiting for its answer looks the same from outside.
    let script = r#"
        echo $token | $tfvarsync login
        kill -STOP $daemon
        (sleep 8; kill -CONT $daemon) &
        SHELL=/bin/sh script -qec "$tfvarsync status" /dev/null"#;
    with_keyring(&logged_out(), script)
        .exits(0)
        .prints("Waiting for the OS keyring")
        .prints("as demo");
}

#[test]
fn without_a_keyring_nothing_is_stored() {
    let sandbox = logged_out();
    sandbox
        .pipe(TOKEN, "login")
        .fails("No keyring service is running")
        .warns("TF_TOKEN_");
    assert!(sandbox.files_in("../home/.terraform.d").is_empty());
}
