//! Secrets from pipes, folders and globs, and those that are one secret under two names.

use mock_server::{Var, World};

use crate::sandbox::{Sandbox, shop};

/// Each variable's key, value and whether it is sensitive.
pub fn stored(sandbox: &Sandbox, workspace: &str) -> Vec<(String, String, bool)> {
    let mut world = sandbox.server.world();
    let vars = world.workspace(workspace).vars.iter();
    let mut stored: Vec<_> = vars
        .map(|var| (var.key.clone(), var.value.clone(), var.sensitive))
        .collect();
    stored.sort();
    stored
}

pub fn value(sandbox: &Sandbox, workspace: &str, key: &str) -> String {
    sandbox
        .server
        .world()
        .workspace(workspace)
        .var(key)
        .value
        .clone()
}

fn fleet() -> World {
    let mut world = shop([]);
    for name in ["a-prod", "b-prod", "c-dev"] {
        world.add_workspace(
            name,
            [
                Var::new("license", "old").sensitive(),
                Var::new("size", "s"),
            ],
        );
    }
    world
}

#[test]
fn a_pipe_is_tfvars_unless_it_is_said_to_be_something_else() {
    let sandbox = Sandbox::new(shop([]));
    sandbox
        .pipe("LEVEL=\"info\"\n", "push -w shop --var-file - --dry-run")
        .prints("var.LEVEL")
        .prints("taken for Terraform variables, not env variables")
        .prints("--input-format");
    sandbox
        .pipe(
            "LEVEL=\"info\"\n",
            "push -w shop --var-file - --input-format dotenv --auto-approve",
        )
        .exits(0)
        .prints("env.LEVEL")
        .never("taken for");
    sandbox
        .pipe("LEVEL=info", "diff shop - --input-format dotenv")
        .exits(0);
    sandbox
        .pipe("LEVEL=warn", "diff shop - --input-format dotenv")
        .exits(2);
    sandbox.module("variable n { type = number }");
    sandbox
        .pipe("{\"n\": 1}", "check --var-file - --input-format json")
        .exits(0);
    sandbox
        .pipe("{\"n\": \"x\"}", "check --var-file - --input-format json")
        .exits(2);
    // What a command that failed leaves behind.
    sandbox
        .pipe("", "push --var-file - --auto-approve")
        .fails("Nothing came through");
}

#[cfg(unix)]
#[test]
fn a_shell_s_process_substitution_is_a_pipe() {
    let sandbox = Sandbox::new(shop([Var::new("KEY", "old").env().sensitive()]));
    let line =
        r#""$0" run -w shop --secrets <(echo '{"KEY":"new"}') --input-format json -- printenv KEY"#;
    let mut bash = sandbox.program("bash");
    bash.args(["-c", line, env!("CARGO_BIN_EXE_tfvarsync")]);
    assert_eq!(crate::sandbox::fed(bash, b"").exits(0).stdout, "new\n");
}

const GLOBS: &str = r#"
workspace "*-prod" { terraform = { license = "for-prod", size = "unused" } }
workspace "b-prod" { terraform = { license = "for-b" } }
workspace "*-dev" { terraform = { license = "for-dev" } }
"#;

#[test]
fn a_label_may_be_a_glob_and_a_name_wins() {
    let sandbox = Sandbox::new(fleet());
    sandbox
        .pipe(
            GLOBS,
            "migrate '*' 'new-*' --no-state --secrets - --auto-approve",
        )
        .exits(0)
        .never("for-");
    for (name, expected) in [
        ("new-a-prod", "for-prod"),
        ("new-b-prod", "for-b"),
        ("new-c-dev", "for-dev"),
    ] {
        let expected = [
            ("license".into(), expected.into(), true),
            ("size".into(), "s".into(), false),
        ];
        assert_eq!(stored(&sandbox, name), expected);
    }
}

#[cfg(unix)]
#[test]
fn run_takes_the_same_secrets_as_migrate() {
    let sandbox = Sandbox::new(fleet());
    sandbox
        .write("all.hcl", GLOBS)
        .write("folder/c-dev.env", "TF_VAR_license=from-folder");
    for (arguments, expected) in [
        ("-w a-prod --secrets all.hcl", "for-prod\ns\n"),
        ("-w b-prod --secrets all.hcl", "for-b\ns\n"),
        ("-w c-dev --secrets folder", "from-folder\ns\n"),
    ] {
        let line = format!("run {arguments} --as-env -- printenv TF_VAR_license TF_VAR_size");
        assert_eq!(sandbox.run(&line).exits(0).stdout, expected);
    }
}

#[test]
fn migrate_takes_a_secret_under_any_name_that_run_does() {
    let sandbox = Sandbox::new(shop([
        Var::new("license", "old").sensitive(),
        Var::new("users", "[]").hcl().sensitive(),
        Var::new("both", "old").sensitive(),
        Var::new("both", "readable").env(),
    ]));
    sandbox
        .write(
            "secrets/shop.env",
            "license=new\nTF_VAR_users='[\"a\"]'\nboth=for-env",
        )
        .write("secrets/shop.yaml", "not: encrypted")
        .write("secrets/other.tfvars", "never read");
    sandbox
        .run("migrate shop copy --no-state --secrets secrets --auto-approve")
        .exits(2)
        .prints("var.both is missing")
        .warns("YAML is read only from SOPS");
    assert_eq!(
        ["license", "users"].map(|key| value(&sandbox, "copy", key)),
        ["new", "[\"a\"]"]
    );
    sandbox.write("f.env", "TF_VAR_users=[CANARY");
    sandbox
        .run("migrate shop again --no-state --secrets f.env --dry-run")
        .fails("must be valid HCL")
        .never("CANARY");
    sandbox
        .run("migrate shop copy --no-state --update-secrets=licence --dry-run")
        .fails("updates no secret");
}

#[cfg(unix)]
#[test]
fn a_name_wins_over_a_glob_however_each_spells_the_secret() {
    let spellings = [
        "terraform = { license",
        "env = { TF_VAR_license",
        "env = { license",
    ];
    for (glob, exact) in [(0, 1), (1, 0), (0, 2), (2, 0), (1, 2), (2, 1)] {
        let sandbox = Sandbox::new(shop([Var::new("license", "old").sensitive()]));
        let (glob, exact) = (spellings[glob], spellings[exact]);
        sandbox.write("s.hcl", format!("workspace \"*\" {{ {glob} = \"any\" }} }}\nworkspace shop {{ {exact} = \"own\" }} }}"));
        let run = sandbox.run("run -w shop --secrets s.hcl --as-env -- printenv TF_VAR_license");
        assert_eq!(run.exits(0).stdout, "own\n", "{glob}, {exact}");
        sandbox
            .run("migrate shop copy --no-state --secrets s.hcl --auto-approve")
            .exits(0);
        assert_eq!(value(&sandbox, "copy", "license"), "own", "{glob}, {exact}");
    }
}

#[test]
fn globs_that_disagree_are_refused() {
    let sandbox = Sandbox::new(fleet());
    let rivals = format!("{GLOBS}workspace \"a-*\" {{ terraform = {{ license = \"for-a\" }} }}");
    sandbox
        .pipe(
            rivals,
            "migrate '*' 'new-*' --no-state --secrets - --auto-approve",
        )
        .fails("Two globs give workspace \"a-prod\" different values")
        .never("for-");
    assert!(sandbox.writes().is_empty());
}

#[test]
fn only_the_secrets_that_match_are_rotated() {
    let sandbox = Sandbox::new(shop(
        ["db_one", "other"].map(|key| Var::new(key, "old").sensitive()),
    ));
    let values = || ["db_one", "other"].map(|key| value(&sandbox, "shop", key));
    let push = "push -w shop --var-file f.tfvars --auto-approve";
    sandbox.write("f.tfvars", "db_one = \"2\"\nother = \"2\"");
    sandbox
        .run(&format!("{push} --update-secrets=db_on"))
        .fails("updates no secret");
    sandbox.run(&format!("{push} --update-secrets=")).exits(1);
    sandbox
        .run(&format!("{push} '--update-secrets=db_*'"))
        .exits(0);
    assert_eq!(values(), ["2", "old"]);
    sandbox.run(&format!("{push} --update-secrets")).exits(0);
    assert_eq!(values(), ["2", "2"]);

    sandbox.run("snapshot shop --out base.json").exits(0);
    sandbox.write("f.tfvars", "db_one = \"3\"\nother = \"3\"");
    sandbox
        .run("migrate base.json shop --secrets f.tfvars --update-secrets=other --auto-approve")
        .exits(0);
    assert_eq!(values(), ["2", "3"]);
}

#[test]
fn a_value_keeps_its_line_ends() {
    let sandbox = Sandbox::new(shop([]));
    for (saved, expected) in [
        ("a\r\nb\r\n", "a\r\nb\r\n"),
        ("a\nb\r\n", "a\nb\r\n"),
        ("\u{feff}a\r\n", "a"),
    ] {
        sandbox.write("value.txt", saved);
        sandbox
            .run("set filed -w shop --sensitive --value-file value.txt --auto-approve")
            .exits(0);
        sandbox
            .pipe(saved, "set piped -w shop --sensitive --auto-approve")
            .exits(0);
        assert_eq!(
            ["filed", "piped"].map(|key| value(&sandbox, "shop", key)),
            [expected; 2]
        );
    }
}

#[test]
fn terraform_s_reading_of_a_crlf_heredoc_is_not_rewritten() {
    let file = "motd = <<EOT\r\na\r\nb\r\nEOT\r\n";
    for (stored, status) in [("a\r\nb\r\n", 0), ("a\nb\n", 0), ("a\r\nc\r\n", 2)] {
        let sandbox = Sandbox::new(shop([Var::new("motd", stored)]));
        sandbox.write("f.tfvars", file);
        sandbox.run("diff shop f.tfvars").exits(status);
        sandbox
            .run("push -w shop --var-file f.tfvars --dry-run")
            .exits(status);
    }
}

#[test]
fn a_variable_and_its_tf_var_are_one_secret() {
    let cases = [
        (
            Var::new("license", "old").sensitive(),
            "f.env",
            "TF_VAR_license=CANARY",
            "TF_VAR_license",
        ),
        (
            Var::new("TF_VAR_license", "old").env().sensitive(),
            "f.tfvars",
            "license = \"CANARY\"",
            "license",
        ),
    ];
    for (secret, name, text, twin) in cases {
        let readable = if twin == "license" {
            Var::new(twin, "CANARY-0")
        } else {
            Var::new(twin, "CANARY-0").env()
        };
        for vars in [vec![secret.clone()], vec![secret.clone(), readable]] {
            let sandbox = Sandbox::new(shop(vars));
            sandbox.write(name, text);
            for command in [
                &format!("diff shop {name}"),
                "list shop --reveal",
                "snapshot shop --out -",
            ] {
                sandbox.run(command).prints("license").never("CANARY");
            }
            sandbox
                .run(&format!(
                    "push -w shop --var-file {name} --update-secrets --auto-approve"
                ))
                .exits(0)
                .never("CANARY");
            assert!(
                stored(&sandbox, "shop").contains(&(twin.into(), "CANARY".into(), true)),
                "{twin}"
            );
        }
    }
}

#[test]
fn what_a_push_makes_sensitive_is_a_secret_under_both_names() {
    let sandbox = Sandbox::new(shop([
        Var::new("TF_VAR_same", "CANARY").env(),
        Var::new("old", "1").sensitive(),
    ]));
    sandbox
        .write("f.env", "TF_VAR_new=CANARY\nTF_VAR_old=CANARY")
        .write("f.tfvars", "new = \"CANARY-2\"\nsame = \"CANARY\"")
        .run(
            "push -w shop --var-file f.env --var-file f.tfvars --sensitive new,same --auto-approve",
        )
        .exits(0)
        .prints("env.TF_VAR_same has the same value readable")
        .prints("var.old hides it")
        .never("CANARY");
    let readable: Vec<_> = stored(&sandbox, "shop")
        .into_iter()
        .filter(|(.., sensitive)| !sensitive)
        .collect();
    assert_eq!(readable, [("TF_VAR_same".into(), "CANARY".into(), false)]);
    assert_eq!(value(&sandbox, "shop", "same"), "CANARY");
}

#[test]
fn a_supplied_value_is_never_shown_even_outside_the_module() {
    let sandbox = Sandbox::new(shop([Var::new("license", "CANARY")]));
    sandbox.write("main.tf", "variable license { sensitive = true }");
    sandbox.run("snapshot shop --out base.json").exits(0);
    sandbox.remove("main.tf");
    sandbox.server.world().workspace("shop").vars.clear();
    sandbox.write("f.tfvars", "license = \"CANARY\"");
    for flags in [
        "--dry-run --json",
        "--dry-run --format markdown",
        "--reveal --auto-approve",
    ] {
        sandbox
            .run(&format!(
                "migrate base.json shop --secrets f.tfvars {flags}"
            ))
            .prints("license")
            .never("CANARY");
    }
    assert_eq!(value(&sandbox, "shop", "license"), "CANARY");
}

#[test]
fn nothing_in_a_secrets_file_is_repeated() {
    let sandbox = Sandbox::new(shop([Var::new("KEY", "old").env().sensitive()]));
    let start = "QUJD".repeat(19);
    for (name, text, status) in [
        ("wrapped.env", format!("KEY={start}\nCANARY==\n"), 1),
        ("wrapped.env", format!("KEY={start}\r\nCANARYx=\r\n"), 1),
        ("wrapped.env", "KEY=QUJDRA\nCANARYxy==\n".into(), 1),
        ("twice.env", "CANARY=1\nCANARY=2".into(), 1),
        ("stray.tfvars", "CANARY = x".into(), 1),
        ("stray.hcl", "workspace shop { CANARY = 1 }".into(), 1),
        ("unknown.env", "CANARY=1".into(), 2),
        (
            "unknown.hcl",
            "workspace CANARY { env = { KEY = \"x\", CANARY = \"x\" } }".into(),
            2,
        ),
    ] {
        sandbox.write(name, text);
        sandbox
            .run(&format!(
                "migrate shop copy --no-state --secrets {name} --dry-run"
            ))
            .exits(status)
            .never("CANARY");
        sandbox
            .run(&format!("run -w shop --secrets {name} -- true"))
            .never("CANARY");
    }
    sandbox.write("fine.env", format!("KEY={start}\nDEBUG=\nOPTS=\"\"\n"));
    sandbox
        .run("push -w shop --var-file fine.env --dry-run")
        .exits(2);
}

#[test]
fn ciphertext_is_never_stored() {
    let mut sandbox = Sandbox::new(shop([Var::new("KEY", "old").env().sensitive()]));
    let ciphertext = "ENC[AES256_GCM,data:eA==,iv:eA==,tag:eA==,type:str]";
    sandbox
        .write(
            "whole.env",
            format!("KEY={ciphertext}\nsops_mac={ciphertext}\n"),
        )
        .write("cut.env", format!("KEY={ciphertext}\n"))
        .write("cut.json", format!("{{\"a\": [\"{ciphertext}\"]}}"))
        .write(
            "cut.hcl",
            format!("workspace shop {{ env = {{ KEY = \"{ciphertext}\" }} }}"),
        );
    sandbox.set("PATH", "");
    let push = "push -w shop --update-secrets --auto-approve --var-file";
    sandbox
        .run(&format!("{push} whole.env"))
        .fails("no sops on the PATH");
    sandbox
        .run(&format!("{push} cut.env"))
        .fails("still encrypted");
    sandbox
        .run(&format!("{push} cut.json"))
        .fails("still encrypted");
    sandbox
        .run("migrate shop copy --no-state --secrets cut.hcl --auto-approve")
        .fails("still encrypted");
    sandbox
        .run("set KEY --env -w shop --value-file whole.env --auto-approve")
        .fails("still encrypted");
    sandbox
        .pipe(ciphertext, "set KEY --env -w shop --auto-approve")
        .fails("still encrypted");
    assert!(sandbox.writes().is_empty());
    assert!(sandbox.files_in("../tmp").is_empty());
}

#[test]
fn a_pulled_file_opens_whatever_the_server_holds() {
    let document = "a: ENC[AES256_GCM,data:eA==]\nsops:\n  mac: x\n";
    let sandbox = Sandbox::new(shop([
        Var::new("a", "ENC[AES256_GCM,data:eA==]"),
        Var::new("b", document),
    ]));
    sandbox.run("pull -w shop --out f.tfvars").exits(0);
    sandbox.run("diff shop f.tfvars").exits(0);
}

#[test]
fn a_readable_twin_in_a_set_moves_and_does_not_drift() {
    let mut world = shop([Var::new("license", "old").sensitive()]);
    world
        .add_set("all", [Var::new("TF_VAR_license", "CANARY").env()])
        .global = true;
    let sandbox = Sandbox::new(world);
    sandbox.write("f.tfvars", "license = \"new\"");
    for command in [
        "snapshot '*' --out base.json",
        "audit '*' --baseline base.json",
        "migrate base.json '*' --auto-approve",
        "list '*' --reveal",
        "migrate shop copy --no-state --secrets f.tfvars --auto-approve",
    ] {
        sandbox.run(command).exits(0).never("CANARY");
    }
    assert!(!sandbox.read("base.json").contains("CANARY"));
}

#[cfg(target_os = "linux")]
#[test]
fn migrate_asks_again_after_an_invalid_answer() {
    let sandbox = Sandbox::new(shop([Var::new("users", "[]").hcl().sensitive()]));
    let mut terminal = sandbox.at_terminal("migrate shop copy --no-state");
    sandbox.answer(&mut terminal, "leaves it missing", "[CANARY\r");
    sandbox.answer(&mut terminal, "Invalid expression", "[\"CANARY\"]\r");
    sandbox.answer(&mut terminal, "[y/N]", "y\n");
    crate::sandbox::finish(terminal).exits(0).never("CANARY");
    assert_eq!(value(&sandbox, "copy", "users"), "[\"CANARY\"]");
}

#[test]
fn a_stored_argument_for_a_secret_is_masked() {
    let arguments = Var::new("TF_CLI_ARGS_plan", "-var license=CANARY").env();
    for secret in [
        Var::new("license", "old"),
        Var::new("TF_VAR_license", "old").env(),
    ] {
        let sandbox = Sandbox::new(shop([secret.sensitive(), arguments.clone()]));
        for command in ["list shop --reveal", "snapshot shop --out -"] {
            sandbox
                .run(command)
                .exits(0)
                .prints("TF_CLI_ARGS_plan")
                .never("CANARY");
        }
    }
}
