//! Rules: every stored source of a variable, choices, and version constraints.

use mock_server::{Var, World};
use serde_json::json;

use crate::audit::findings;
use crate::sandbox::{Sandbox, shop};

fn broken(sandbox: &Sandbox, rule: &str) -> Vec<String> {
    sandbox.write("r.hcl", format!("rule r {{\n{rule}\n}}\n"));
    let outcome = sandbox
        .run("audit 'acme/*' --rules r.hcl --format json")
        .never("hunter2");
    let mut found = findings(&outcome);
    found.retain(|finding| finding.starts_with("rule-"));
    found
}

#[test]
fn a_rule_that_could_never_fail_does_not_pass_in_silence() {
    let mut world = World::new();
    world.add_workspace("a", [Var::new("x", "1")]);
    let sandbox = Sandbox::new(world);
    assert_eq!(
        broken(&sandbox, "variables { forbidden = [\"var.x\"] }"),
        ["rule-forbidden a x"]
    );
    assert_eq!(broken(&sandbox, "variables {}"), ["rule-unused r"]);
    for (rule, cause) in [
        (
            "variables { allowed_values = { \"x*\" = [2, null] } }",
            "only whole keys",
        ),
        (
            "settings = { terraform-version = \"1.9.*\" }",
            "allowed_settings",
        ),
    ] {
        sandbox.write("r.hcl", format!("rule r {{\n{rule}\n}}\n"));
        sandbox.run("audit 'acme/*' --rules r.hcl").fails(cause);
    }
}

#[test]
fn a_variable_counts_however_it_is_stored() {
    let mut world = World::new();
    world.add_workspace(
        "argument",
        [
            Var::new("x", "good").sensitive(),
            Var::new("TF_CLI_ARGS_plan", "-var x=bad").env(),
        ],
    );
    world.add_workspace("env", [Var::new("TF_VAR_x", "bad").env()]);
    world.add_workspace(
        "hidden",
        [
            Var::new("x", "good"),
            Var::new("TF_VAR_x", "bad").env().sensitive(),
        ],
    );
    world.add_workspace("none", [Var::new("x", "bad").env()]);
    world.add_workspace(
        "withheld",
        [Var::new("TF_CLI_ARGS", "-var x=bad").env().sensitive()],
    );
    let sandbox = Sandbox::new(world);
    let unread = "rule-unverifiable withheld TF_CLI_ARGS";
    for (rule, expected) in [
        (
            r#"forbidden = ["x"]"#,
            &[
                "rule-forbidden argument x",
                "rule-forbidden env x",
                "rule-forbidden hidden x",
                unread,
            ][..],
        ),
        (
            r#"sensitive = ["x"]"#,
            &[
                "rule-sensitive argument x",
                "rule-sensitive env x",
                "rule-sensitive hidden x",
            ],
        ),
        (
            r#"required = ["x"]"#,
            &["rule-required none x", "rule-required withheld x"],
        ),
        (
            r#"allowed_values = { x = ["good", null] }"#,
            &["rule-value argument x", "rule-value env x", unread],
        ),
    ] {
        assert_eq!(
            broken(&sandbox, &format!("variables {{ {rule} }}")),
            expected,
            "{rule}"
        );
    }
}

#[test]
fn a_rule_takes_choices_and_globs() {
    let mut world = shop([
        Var::new("region", "eu-west-1"),
        Var::new("replicas", "4").hcl(),
        Var::new("zones", r#"["a"]"#).hcl(),
        Var::new("db_password", "hunter2"),
    ]);
    world
        .workspace("shop")
        .configure(json!({ "working-directory": "envs/prod" }));
    let sandbox = Sandbox::new(world);
    for (rule, passes) in [
        (
            r#"variables { allowed_values = { region = "eu-*", replicas = [2, "4"], zones = [["a"], ["b"]] } }"#,
            true,
        ),
        (
            r#"variables { allowed_values = { region = ["us-*", "eu"] } }"#,
            false,
        ),
        (
            r#"variables { allowed_values = { db_password = ["a*", "b*"] } }"#,
            false,
        ),
        (r#"variables { allowed_values = { missing = "*" } }"#, false),
        (r#"variables { values = { region = "eu-*" } }"#, false),
        (
            r#"allowed_settings = { working-directory = "envs/*", execution-mode = ["agent", "remote"] }"#,
            true,
        ),
        (
            r#"allowed_settings = { "vcs-repo.branch" = ["", "main"] }"#,
            true,
        ),
        (r#"allowed_settings = { "vcs-repo.branch" = "*" }"#, false),
        (
            r#"allowed_settings = { execution-mode = ["agent", "local"] }"#,
            false,
        ),
        (r#"settings = { working-directory = "envs/*" }"#, false),
    ] {
        assert_eq!(broken(&sandbox, rule).is_empty(), passes, "{rule}");
    }
}

fn at_version(version: &str) -> Sandbox {
    let mut world = shop([]);
    world
        .workspace("shop")
        .configure(json!({ "terraform-version": version }));
    Sandbox::new(world)
}

fn requiring(sandbox: &Sandbox, constraint: &str) -> Vec<String> {
    broken(
        sandbox,
        &format!("settings = {{ terraform-version = \"{constraint}\" }}"),
    )
}

#[test]
fn a_version_is_checked_against_a_constraint() {
    for (stored, constraint, expected) in [
        ("1.15.6", ">= 1.10", None),
        ("1.9.8", ">= 1.10", Some("rule-setting")),
        ("~> 1.12.0", ">= 1.10", None),
        ("~> 1.9", ">= 1.10", Some("rule-setting")),
        ("latest", ">= 1.10", Some("rule-unverifiable")),
        ("latest", "1.10.0", Some("rule-setting")),
        ("latest", "latest", None),
    ] {
        let expected = expected.map(|code| format!("{code} shop terraform-version"));
        assert_eq!(
            requiring(&at_version(stored), constraint).pop(),
            expected,
            "{stored} {constraint}"
        );
    }
    let sandbox = at_version("1.15.6");
    for (written, problem) in [
        ("\"=> 1.10\"", "not a version constraint"),
        ("1.10", "in quotes"),
    ] {
        sandbox.write(
            "r.hcl",
            format!("rule r {{ settings = {{ terraform-version = {written} }} }}"),
        );
        sandbox.run("audit shop --rules r.hcl").fails(problem);
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs terraform"]
fn constraints_mean_what_they_mean_to_terraform() {
    let local = Sandbox::new(World::new());
    let version = local.tool("terraform version -json").json()["terraform_version"].take();
    let version = version.as_str().unwrap();
    let (minor, _) = version.rsplit_once('.').unwrap();
    let sandbox = at_version(version);
    let mut verdicts = Vec::new();
    for bound in [
        version,
        minor,
        "1",
        "0",
        "2",
        "1.2",
        "1.2.0",
        "1.100",
        &format!("{minor}.0"),
        &format!("v{version}"),
    ] {
        for operator in ["", "!= ", ">", ">= ", "< ", "<= ", "~> ", "> 1.0, != "] {
            let constraint = format!("{operator}{bound}");
            local.write(
                "main.tf",
                format!("terraform {{\n required_version = \"{constraint}\"\n}}"),
            );
            let passes = local.tool("terraform validate").status == Some(0);
            assert_eq!(
                requiring(&sandbox, &constraint).is_empty(),
                passes,
                "{constraint}"
            );
            verdicts.push(passes);
        }
    }
    assert!(verdicts.contains(&true) && verdicts.contains(&false));
}
