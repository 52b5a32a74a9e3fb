//! `run`, with scripts as children.

use mock_server::{TOKEN, Var};

use serde_json::json;

use crate::sandbox::{Sandbox, shop};

/// Prints the file that `TF_CLI_ARGS_import` names.
pub const SHOW_FILE: &str = r#"eval "set -- $TF_CLI_ARGS_import"; cat "${1#-var-file=}""#;

#[test]
fn values_travel_in_a_private_file_ahead_of_the_user_s_arguments() {
    let mut sandbox = Sandbox::new(shop([
        Var::new("a", "it's $(x)"),
        Var::new("TF_VAR_b", "[1]").env(),
        Var::new("spare", "x"),
    ]));
    sandbox
        .module("variable a {}\nvariable b { type = any }")
        .write("../o'tmp dir/.keep", "");
    let scratch = sandbox.path("../o'tmp dir").display().to_string();
    sandbox
        .set("TMPDIR", &scratch)
        .set("TF_CLI_ARGS_import", "-lock-timeout=5s");
    assert_eq!(
        sandbox
            .script("child", SHOW_FILE)
            .run("run -- ./child")
            .exits(0)
            .json(),
        json!({ "a": "it's $(x)", "b": [1] })
    );

    sandbox.script(
        "child",
        r#"eval "set -- $TF_CLI_ARGS_import"; f=${1#-var-file=}; ls -Lld "$f" "${f%/*}" | cut -c-10; echo $2; exit 7"#,
    );
    assert_eq!(
        sandbox.run("run ./child").exits(7).stdout,
        "drwx------\n-rw-------\n-lock-timeout=5s\n"
    );
    assert_eq!(sandbox.files_in("../o'tmp dir"), [".keep"]);
}

#[test]
fn a_remote_run_receives_nothing() {
    let sandbox = Sandbox::new(shop([Var::new("a", "1"), Var::new("TF_VAR_b", "2").env()]));
    sandbox.module("variable a {}\nvariable b {}");
    let outcome = sandbox
        .run("run -- env")
        .exits(0)
        .prints("TF_CLI_ARGS_console=")
        .prints("TF_CLI_ARGS_init=")
        .never("TF_VAR_");
    ["plan", "apply", "destroy", "refresh"]
        .iter()
        .fold(outcome, |outcome, command| {
            outcome.never(&format!("TF_CLI_ARGS_{command}"))
        });
    sandbox
        .server
        .world()
        .workspace("shop")
        .configure(json!({ "execution-mode": "local" }));
    sandbox
        .run("run -- env")
        .prints("TF_CLI_ARGS_plan=")
        .prints("TF_CLI_ARGS_destroy=");
}

#[test]
fn env_variables_are_exported_by_the_rules() {
    let stored = [
        ("REGION", "stored"),
        ("KEPT", "stored"),
        ("LD_PRELOAD", "/evil.so"),
        ("git_ssh", "evil"),
        ("TF_CLI_ARGS", "-evil"),
        ("TF_LOG", "off"),
        ("A=B", "evil"),
    ];
    let mut world = shop(stored.map(|(name, text)| Var::new(name, text).env()));
    world
        .workspace("shop")
        .vars
        .extend(["MINE", "ABSENT", "FILED"].map(|name| Var::new(name, "x").env().sensitive()));
    let mut sandbox = Sandbox::new(world);
    sandbox
        .set("REGION", "shell")
        .set("KEPT", "shell")
        .set("MINE", "shell")
        .write("s.env", "FILED=file\nUNRELATED=1");
    let outcome = sandbox
        .run("run -w shop --keep-env KEPT --allow-env TF_LOG --secrets s.env -- env")
        .exits(0)
        .never("evil")
        .never("ABSENT=")
        .never("UNRELATED")
        .warns("s.env:2");
    let outcome = [
        "REGION=stored",
        "KEPT=shell",
        "MINE=shell",
        "FILED=file",
        "TF_LOG=off",
    ]
    .iter()
    .fold(outcome, |outcome, line| outcome.prints(line));
    outcome
        .warns("replace your shell's: REGION\n")
        .warns("--allow-env LD_PRELOAD")
        .warns("env.ABSENT unavailable");
    sandbox
        .run("pull -w shop --format dotenv --out -")
        .prints("REGION=stored")
        .never("evil");
}

#[test]
fn env_files_are_inert_in_a_shell() {
    let awkward = [
        "$(touch pwned)",
        "`touch pwned`",
        "a b; touch pwned",
        "it's \\ \"quoted\"",
        "#x",
    ];
    let sandbox = Sandbox::new(shop(awkward.iter().enumerate().map(|(index, text)| {
        Var::new(&format!("V{index}"), text)
            .env()
            .described("x\ntouch pwned")
    })));
    for file in ["v.sh", "v.env"] {
        sandbox.run(&format!("pull -w shop --out {file}")).exits(0);
        let output = sandbox
            .program("sh")
            .args([
                "-c",
                &format!(". ./{file}; printf '%s\\n' \"$V0\" \"$V1\" \"$V2\" \"$V3\" \"$V4\""),
            ])
            .output()
            .unwrap();
        assert_eq!(
            String::from_utf8(output.stdout).unwrap(),
            awkward.join("\n") + "\n"
        );
    }
    assert!(!sandbox.path("pwned").exists());
}

#[test]
fn a_secret_that_would_take_its_default_stops_the_run() {
    let mut sandbox = Sandbox::new(shop([Var::new("s", "x").sensitive()]));
    sandbox
        .write("main.tf", "variable s { default = \"d\" }")
        .script("child", SHOW_FILE);
    sandbox
        .run("run -w shop -- ./child")
        .fails("var.s would silently take its default")
        .warns("TF_VAR_s")
        .never("{");
    assert_eq!(
        sandbox
            .run("run -w shop --allow-default s -- ./child")
            .exits(0)
            .json(),
        json!({})
    );
    sandbox.write("s.tfvars", "s = \"filed\"\nother = 1");
    assert_eq!(
        sandbox
            .run("run -w shop --secrets s.tfvars -- ./child")
            .exits(0)
            .json(),
        json!({ "s": "filed" })
    );
    sandbox
        .set("TF_VAR_s", "shell")
        .run("run -w shop -- ./child")
        .exits(0);
}

#[test]
fn the_user_s_own_value_wins_and_a_defeated_priority_set_is_named() {
    let mut world = shop([]);
    let set = world.add_set("policy", [Var::new("a", "set"), Var::new("b", "set")]);
    (set.global, set.priority) = (true, true);
    let mut sandbox = Sandbox::new(world);
    sandbox
        .module("variable a {}\nvariable b {}")
        .write("old.auto.tfvars", "b = \"stale\"")
        .script("child", SHOW_FILE);
    let outcome = sandbox
        .set("TF_VAR_a", "mine")
        .set("TF_VAR_b", "mine")
        .run("run -- ./child")
        .warns("var.a defeats priority set \"policy\"");
    assert_eq!(outcome.json(), json!({ "b": "mine" }));
}

#[test]
fn nothing_starts_with_a_wrong_type_or_a_missing_workspace() {
    let sandbox = Sandbox::new(shop([Var::new("n", "many")]));
    sandbox
        .module("variable n { type = number }")
        .run("run -- touch started")
        .fails("Wrong type for var.n");
    sandbox.server.world().workspace("shop").name = "renamed".into();
    sandbox.run("run -- touch started").fails("No workspace");
    sandbox
        .run("run -w renamed -- touch started")
        .fails("No workspace");
    sandbox
        .run("run -- no-such-program")
        .fails("Cannot find the program");
    assert!(!sandbox.path("started").exists());
}

#[test]
fn only_a_token_that_terraform_would_not_find_is_handed_over() {
    let mut sandbox = Sandbox::new(shop([]));
    sandbox.run("run -w shop -- env").exits(0).never(TOKEN);
    let host = sandbox.server.host();
    sandbox.remove(Sandbox::CREDENTIALS);
    sandbox
        .set("TFE_TOKEN", TOKEN)
        .set("TFE_HOSTNAME", &host)
        .run("run -w shop -- env")
        .prints(&format!("TF_TOKEN_{host}={TOKEN}"));
}

#[test]
fn a_name_that_chooses_a_server_stops_the_run_until_it_is_decided() {
    let mut sandbox = Sandbox::new(shop([Var::new("VAULT_ADDR", "https://vault.test").env()]));
    let run = |sandbox: &Sandbox, flags: &str| sandbox.run(&format!("run -w shop {flags} -- env"));
    run(&sandbox, "")
        .fails("env.VAULT_ADDR chooses where a provider connects")
        .warns("--keep-env VAULT_ADDR");
    sandbox
        .run("pull -w shop")
        .exits(0)
        .warns("env.VAULT_ADDR chooses where a provider connects");
    run(&sandbox, "--keep-env VAULT_ADDR")
        .exits(0)
        .never("VAULT_ADDR");
    run(&sandbox, "--allow-env VAULT_ADDR")
        .exits(0)
        .prints("VAULT_ADDR=https://vault.test");
    run(sandbox.set("VAULT_ADDR", "https://mine.test"), "").fails("Your shell has another value");
    run(&sandbox, "--keep-env VAULT_ADDR")
        .exits(0)
        .prints("VAULT_ADDR=https://mine.test");
    assert_eq!(
        run(sandbox.set("VAULT_ADDR", "https://vault.test"), "")
            .exits(0)
            .stderr,
        ""
    );

    // A remote plan connects from the server.
    sandbox.env.remove("VAULT_ADDR");
    sandbox
        .module("")
        .script("terraform", "")
        .run("run -- ./terraform plan")
        .exits(0);
}

#[test]
fn as_env_spells_each_value_for_its_declared_type_and_never_for_a_remote_run() {
    let vars = [
        ("text", "\"a b\""),
        ("any", "\"a b\""),
        ("list", "[1, 2]"),
        ("number", "1.50"),
        ("untyped", "[1]"),
    ];
    let sandbox = Sandbox::new(shop(vars.map(|(key, text)| Var::new(key, text).hcl())));
    sandbox.script("terraform", "echo started").module(
        "variable text { type = string }\nvariable any { type = any }\nvariable list { type = list(number) }\n\
         variable number { type = number }\nvariable untyped {}",
    );
    let outcome = sandbox
        .run("run --as-env -- env")
        .exits(0)
        .warns("TF_VAR_untyped is not exported");
    [
        "text=a b\n",
        "any=\"a b\"\n",
        "list=[1, 2]\n",
        "number=1.5\n",
    ]
    .iter()
    .fold(outcome, |outcome, line| outcome.prints(line));
    sandbox
        .run("run --as-env -- ./terraform plan")
        .fails("runs remotely")
        .never("started");
    sandbox
        .run("run --as-env -- ./terraform import a.b c")
        .exits(0);
}

#[test]
fn a_snapshot_needs_neither_a_server_nor_a_token() {
    let sandbox = Sandbox::new(shop([Var::new("a", "1"), Var::new("s", "x").sensitive()]));
    sandbox.run("snapshot shop --out ../saved.json").exits(0);
    sandbox.remove(Sandbox::CREDENTIALS);
    sandbox.server.take_log();
    sandbox
        .script("child", SHOW_FILE)
        .write("main.tf", "variable a {}\nvariable s { default = 1 }");
    sandbox
        .run("run --from ../saved.json -- ./child")
        .fails("would silently take its default");
    let outcome = sandbox
        .run("run --from ../saved.json --allow-default s -- ./child")
        .exits(0);
    assert_eq!(outcome.json(), json!({ "a": "1" }));
    assert!(sandbox.server.take_log().is_empty());
}

#[test]
fn commands_that_only_load_modules_get_the_file_only_if_a_source_needs_it() {
    let sandbox = Sandbox::new(shop([Var::new("a", "1")]));
    for (rest, is_needed) in [
        (
            "variable a {}\nmodule m {\nsource = \"./m\"\nx = var.a\n}",
            false,
        ),
        ("variable a {}\nmodule m { source = \"./${var.a}\" }", true),
        ("variable a {}\nmodule m { source = local.source }", true),
        ("variable a { const = true }", true),
    ] {
        let outcome = sandbox
            .module(rest)
            .run("run -- env")
            .exits(0)
            .prints("TF_CLI_ARGS_test=");
        assert_eq!(
            outcome.stdout.contains("TF_CLI_ARGS_validate="),
            is_needed,
            "{rest}"
        );
    }
}

#[test]
fn death_by_signal_is_reported_as_a_shell_would() {
    Sandbox::new(shop([]))
        .run("run -w shop -- sh -c 'kill -KILL $$'")
        .exits(137);
}

#[test]
fn a_secret_is_supplied_in_any_format_but_never_by_a_blank() {
    let mut sandbox = Sandbox::new(shop([
        Var::new("s", "[]").hcl().sensitive(),
        Var::new("KEY", "x").sensitive().env(),
    ]));
    sandbox
        .write(
            "main.tf",
            "variable s {\n type = list(number)\n default = []\n}",
        )
        .script("child", SHOW_FILE);
    sandbox
        .set("TF_VAR_s", "")
        .write("blank.tfvars", "s = \"\"");
    sandbox
        .run("run -w shop --secrets blank.tfvars -- ./child")
        .fails("would silently take its default");
    sandbox
        .write("s.env", "TF_VAR_s=[1]")
        .write("s.tfvars", "KEY = \"k\"");
    assert_eq!(
        sandbox
            .run("run -w shop --secrets s.env -- ./child")
            .exits(0)
            .json(),
        json!({ "s": [1] })
    );
    sandbox
        .run("run -w shop --allow-default s --secrets s.tfvars -- env")
        .exits(0)
        .prints("\nKEY=k")
        .never("TF_VAR_s=");
}

#[test]
fn a_piped_variable_file_is_left_for_terraform() {
    let sandbox = Sandbox::new(shop([]));
    sandbox.module("variable a {}").script("terraform", "cat");
    sandbox
        .pipe(
            "a = 1",
            "run -- ./terraform import -var-file=/dev/stdin x.y 1",
        )
        .exits(0)
        .prints("a = 1");
}

#[test]
fn one_workspace_s_values_do_not_go_into_another_s_state() {
    let mut world = shop([]);
    world.add_workspace("dev", []);
    let sandbox = Sandbox::new(world);
    sandbox.module("").script("terraform", "echo started");
    sandbox
        .run("run -w dev -- ./terraform import x.y 1")
        .fails("the backend works on")
        .never("started");
    sandbox
        .run("run -w dev -- ./terraform console")
        .exits(0)
        .warns("the backend works on");
}

#[test]
fn a_script_that_starts_among_stray_files_gets_every_value() {
    let sandbox = Sandbox::new(shop([Var::new("a", "1")]));
    sandbox
        .write("versions.tf", "terraform {}")
        .script("child", SHOW_FILE);
    assert_eq!(
        sandbox.run("run -w shop -- ./child").exits(0).json(),
        json!({ "a": "1" })
    );
    sandbox
        .run("run -w shop -- env")
        .exits(0)
        .never("TF_CLI_ARGS_apply");
}
