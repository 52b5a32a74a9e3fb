//! `validation` blocks, and files on which `check` must agree with Terraform.

use mock_server::Var;

use crate::real_terraform::TOOLS;
use crate::sandbox::{Sandbox, shop};

fn rule(name: &str, attributes: &str, condition: &str, message: &str) -> String {
    format!(
        "variable {name} {{\n{attributes}\nvalidation {{\ncondition = {condition}\nerror_message = {message}\n}}\n}}\n"
    )
}

/// A machine that has only `tool`, or with `None` neither.
fn machine(tool: Option<&str>, vars: impl IntoIterator<Item = Var>) -> Sandbox {
    let mut sandbox = Sandbox::new(shop(vars));
    sandbox.write("../bin/.keep", "");
    if let Some(tool) = tool {
        sandbox
            .tool(&format!("sh -c 'ln -s \"$(command -v {tool})\" ../bin'"))
            .exits(0);
    }
    let bin = sandbox.path("../bin").display().to_string();
    sandbox.set("PATH", &bin);
    sandbox
}

#[test]
#[ignore = "needs terraform and tofu"]
fn every_broken_rule_is_reported_with_its_own_message() {
    for tool in TOOLS {
        let vars = [
            ("cidr", "10.0.0.0/99"),
            ("low", "5"),
            ("high", "3"),
            ("fine", "ok"),
            ("name", "Abc"),
            ("json", "x"),
        ];
        let mut sandbox = machine(Some(tool), vars.map(|(key, text)| Var::new(key, text)));
        let object = "type = object({ size = optional(number, 9) })\ndefault = {}";
        sandbox.module(
            &[
                rule(
                    "cidr",
                    "",
                    "can(cidrhost(var.cidr, 0))",
                    r#""${var.cidr} is no network.""#,
                ),
                rule(
                    "low",
                    "type = number",
                    "var.low < 4",
                    "<<-E\n  Low is too high.\n  E",
                ),
                rule(
                    "high",
                    "type = number",
                    "(\nvar.high > var.low # inclusive?\n)",
                    r#""High is too low.""#,
                ),
                rule(
                    "fine",
                    "",
                    r#"contains(["ok"], var.fine)"#,
                    r#""Never shown.""#,
                ),
                rule(
                    "disk",
                    object,
                    "var.disk.size < 5",
                    r#""The default is too big.""#,
                ),
                rule(
                    "name",
                    "",
                    r#"regex("^[a-z]+$", var.name) != """#,
                    r#""Unreachable.""#,
                ),
            ]
            .concat(),
        );
        let json =
            r#"{"condition": "${var.json == \"y\"}", "error_message": "Not \"${var.json}\"."}"#;
        sandbox.write(
            "more.tf.json",
            format!(r#"{{"variable": {{"json": {{"validation": [{json}]}}}}}}"#),
        );
        sandbox.set("TF_CLI_ARGS_plan", "-no-such-flag");
        let outcome = sandbox
            .run("check")
            .exits(2)
            .never("Never shown")
            .prints("6 errors, 0 warnings");
        [
            "10.0.0.0/99 is no network.",
            "Low is too high.",
            "High is too low.",
            "too big.",
            "did not match",
            "Not \"x\".",
        ]
        .iter()
        .fold(outcome, |outcome, message| outcome.prints(message));
        assert!(sandbox.files_in("../tmp").is_empty());
    }
}

#[test]
#[ignore = "needs terraform and tofu"]
fn no_message_shows_a_masked_value() {
    for tool in TOOLS {
        let sandbox = machine(
            Some(tool),
            ["password", "declared", "api_token"].map(|key| Var::new(key, "hunter2")),
        );
        sandbox.module(
            &[
                rule(
                    "password",
                    "",
                    "length(var.password) > 9",
                    r#""${upper(var.password)} is short.""#,
                ),
                rule(
                    "declared",
                    "sensitive = true",
                    "length(var.declared) > 9",
                    r#""It is short.""#,
                ),
                rule(
                    "api_token",
                    "",
                    "tonumber(var.api_token) > 1",
                    r#""Unreachable.""#,
                ),
            ]
            .concat(),
        );
        sandbox
            .run("check")
            .exits(2)
            .prints("3 errors")
            .prints("It is short.")
            .never("hunter2")
            .never("HUNTER2");
    }
}

#[test]
#[ignore = "needs terraform and tofu"]
fn a_rule_that_needs_more_than_known_variables_fails_only_strict() {
    for tool in TOOLS {
        let sandbox = machine(
            Some(tool),
            [Var::new("a", "x"), Var::new("s", "x").sensitive()],
        );
        for (condition, need) in [
            ("var.a == var.s", "var.s"),
            ("var.a == local.b", "local.b"),
            ("var.a == data.b.c.d", "data.b"),
            ("fileexists(var.a)", "fileexists()"),
            ("var.a == path.module", "path.module"),
            ("var.a == terraform.workspace", "terraform.workspace"),
            ("provider::b::c(var.a)", "a provider's function"),
            ("from_a_later_release(var.a)", "from_a_later_release"),
        ] {
            sandbox.module(&(rule("a", "", condition, "\"No.\"") + "variable s {}"));
            sandbox
                .run("check")
                .exits(0)
                .prints("was not evaluated")
                .prints(need);
            sandbox.run("check --strict").exits(2);
        }
    }
}

#[test]
#[ignore = "needs terraform and tofu"]
fn a_write_that_breaks_a_rule_writes_nothing() {
    for tool in TOOLS {
        let sandbox = machine(
            Some(tool),
            [
                Var::new("broken", "x"),
                Var::new("low", "1"),
                Var::new("high", "5"),
            ],
        );
        sandbox.module(
            &[
                rule("broken", "", "var.broken == \"y\"", "\"Broken already.\""),
                rule(
                    "high",
                    "type = number",
                    "var.high > var.low",
                    "\"${var.low} is too much.\"",
                ),
                "variable low { type = number }\nvariable other {}".to_owned(),
            ]
            .concat(),
        );
        sandbox.write("f.tfvars", "other = \"x\"\nhigh = 0");
        sandbox
            .run("push --var-file f.tfvars --auto-approve")
            .fails("1 is too much.");
        sandbox
            .run("set low 7 --auto-approve")
            .fails("7 is too much.");
        sandbox
            .pipe("7654", "set low --sensitive --value-file - --auto-approve")
            .fails("breaks the")
            .never("7654");
        sandbox
            .server
            .world()
            .workspace("shop")
            .configure(serde_json::json!({ "working-directory": "work" }));
        sandbox
            .run("-C .. set -w shop low 7 --auto-approve")
            .fails("7 is too much.");
        assert!(sandbox.writes().is_empty());
        sandbox
            .run("set low 2 --auto-approve")
            .exits(0)
            .never("Broken already");
    }
}

#[test]
fn with_neither_binary_nothing_is_evaluated_and_without_rules_none_is_started() {
    let sandbox = machine(None, [Var::new("a", "x")]);
    sandbox.module(&rule("a", "", "var.a == \"y\"", "\"No.\""));
    sandbox.run("check").exits(0).prints("neither could be run");
    sandbox.run("check --strict").exits(2);
    sandbox
        .run("set a z --dry-run")
        .exits(2)
        .prints("was not evaluated");

    let mut sandbox = Sandbox::new(shop([Var::new("a", "x")]));
    let search_path = format!(
        "{}:{}",
        sandbox.path("../bin").display(),
        sandbox.env["PATH"]
    );
    let spy = format!("env > '{}'; exit 1", sandbox.path("seen").display());
    sandbox
        .set("PATH", &search_path)
        .script("../bin/terraform", &spy)
        .script("../bin/tofu", &spy);
    sandbox
        .module("variable a {}")
        .run("check --strict")
        .exits(0);
    assert!(!sandbox.path("seen").exists());
    sandbox
        .module(&rule("a", "", "var.a == \"y\"", "\"No.\""))
        .run("check --strict")
        .exits(2);
    assert!(
        sandbox.read("seen").contains("CHECKPOINT_DISABLE=1")
            && !sandbox.read("seen").contains("TF_CLOUD")
    );
}

#[test]
fn a_file_is_checked_over_the_shell_s_values_and_a_deprecated_one_is_named() {
    let mut sandbox = Sandbox::new(shop([]));
    sandbox.write(
        "main.tf",
        "variable a { type = number }\nvariable old {\ndefault = null\ndeprecated = \"Use a.\"\n}",
    );
    sandbox
        .write("f.tfvars", "old = 1")
        .run("check --var-file f.tfvars")
        .exits(2)
        .prints("Use a.");
    sandbox
        .set("TF_VAR_a", "1")
        .run("check --var-file f.tfvars")
        .exits(0)
        .prints("var.old has a value, but is deprecated");
    sandbox
        .set("TF_VAR_a", "many")
        .run("check --var-file f.tfvars")
        .exits(2)
        .prints("Wrong type")
        .never("many");
    sandbox
        .write("f.tfvars", "a = 1")
        .run("check --var-file f.tfvars --strict")
        .exits(0);
}

#[test]
#[ignore = "needs terraform and tofu"]
fn check_refuses_the_files_that_both_tools_refuse() {
    let sandbox = Sandbox::new(shop([]));
    sandbox.write("main.tf", "variable a { default = 1 }");
    for (text, finding) in [
        ("other = upper(\"x\")", "warning: var.other"),
        ("other = 1 +", "error"),
        ("a = upper(\"x\")", "error"),
        ("a = <<E\nx\nE\n", "0 errors"),
        ("a = <<E\nx\nE", "Add a line break"),
        ("other = <<E\nx\nE  ", "Add a line break"),
        ("a\u{a0}= 1", "no-break space"),
        ("a = [1,\u{a0}2]", "no-break space"),
        ("a = \"\u{a0}\" # \u{a0}", "0 errors"),
    ] {
        let is_refused = sandbox
            .write("f.tfvars", text)
            .run("check --var-file f.tfvars")
            .prints(finding)
            .status
            == Some(2);
        for tool in TOOLS {
            let verdict = sandbox.tool(&format!("{tool} plan -no-color -var-file=f.tfvars"));
            assert_eq!(
                verdict.stderr.contains("Error:"),
                is_refused,
                "{tool}: {text}"
            );
        }
    }
}
