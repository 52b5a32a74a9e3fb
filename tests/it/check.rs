//! `check`, and its messages.

use mock_server::Var;
use serde_json::json;

use crate::sandbox::{Outcome, Sandbox, shop};

/// Checks one stored variable `x` against `declaration`.
fn check(declaration: &str, var: Var) -> Outcome {
    Sandbox::new(shop([var]))
        .module(&format!("variable \"x\" {{\n{declaration}\n}}"))
        .run("check")
}

fn hcl(text: &str) -> Var {
    Var::new("x", text).hcl()
}

#[test]
fn every_problem_is_reported_in_one_run() {
    let vars = [
        Var::new("regoin", "eu"),
        Var::new("count", "many"),
        Var::new("broken", "[").hcl(),
        Var::new("account", "012345678901").hcl(),
        Var::new("sealed", "x").sensitive(),
    ];
    let sandbox = Sandbox::new(shop(vars));
    sandbox.module("variable region {}\nvariable count { type = number }\nvariable broken {}\nvariable account {}\nvariable sealed { default = 1 }\nvariable filed {}");
    sandbox.write("a.auto.tfvars.json", r#"{"filed": 1}"#);
    let report = sandbox.run("check --json").exits(2).json();
    let found: Vec<_> = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| json!([finding["severity"], finding["code"], finding["subject"]]))
        .collect();
    let expected = json!([
        ["error", "invalid-expression", "var.broken"],
        ["error", "wrong-type", "var.count"],
        ["error", "missing-value", "var.region"],
        ["warning", "leading-zeros", "var.account"],
        ["warning", "secret-default", "var.sealed"],
        ["warning", "undeclared", "var.regoin"],
    ]);
    assert_eq!(
        (json!(found), &report["format_version"]),
        (expected, &json!(1))
    );
    sandbox
        .run("check")
        .prints("Did you mean \"region\"?")
        .prints("\"012345678901\"");
    sandbox
        .run("pull --exclude broken")
        .exits(0)
        .warns("warning: Wrong type for var.count");
}

#[test]
fn a_missing_map_level_is_named() {
    let ty = "type = map(object({ interfaces = map(object({ stable = bool, vlan = number })) }))";
    let outcome = check(
        ty,
        hcl("{ host01 = { interfaces = { stable = true, vlan = 7 } } }"),
    )
    .exits(2);
    outcome
        .prints(r#"Wrong type for var.x["host01"].interfaces["stable"]"#)
        .prints("A map level is missing")
        .prints(r#"{ "KEY" = { stable = ..., vlan = ... } }"#)
        .prints("1 error");

    // With only optional attributes Terraform accepts this, and loses the value.
    check(
        "type = map(object({ tags = optional(map(string)) }))",
        hcl("{ tags = { env = \"prod\" } }"),
    )
    .exits(0)
    .prints("silently drops")
    .prints("A map level is missing");
}

#[test]
fn other_slips_of_shape_are_named() {
    check("type = object({ a = number })", hcl("{ web = { a = 1 } }"))
        .exits(2)
        .prints("one level too many")
        .prints("\"web\"")
        .prints("1 error, 0 warnings");
    check("type = list(string)", hcl("[[\"a\"]]"))
        .exits(2)
        .prints("one level too many");
    check("type = list(object({ a = number }))", hcl("{ a = 1 }"))
        .exits(2)
        .prints("[{ a = ... }]");
    check(
        "type = object({ port = optional(number) })",
        hcl("{ prot = 1 }"),
    )
    .exits(0)
    .prints("Did you mean \"port\"?");
    check("type = map(number)", hcl("{ a = \"x\", b = [1] }"))
        .prints("Expected number, but found a string: \"x\"")
        .prints("2 errors");
}

#[test]
fn text_that_was_meant_as_a_list_is_recognized() {
    check("type = list(string)", Var::new("x", "[\"a\"]"))
        .exits(2)
        .prints("tfvarsync set x --hcl");
    for mangled in [r#"[\"a\"]"#, r#"'["a"]'"#, "[a]"] {
        for var in [Var::new("x", mangled), hcl(mangled)] {
            check("type = list(string)", var)
                .exits(2)
                .prints("A shell seems to have")
                .prints("probably: [\"a\"]");
        }
    }
}

#[test]
fn an_unknown_passes_wherever_its_type_could_fit() {
    check("type = number", Var::new("x", "1").sensitive()).exits(0);
    check("type = list(string)", hcl("[]").sensitive()).exits(0);
    check("type = list(string)", Var::new("x", "[]").sensitive())
        .exits(2)
        .prints("a sensitive string");
}

#[test]
fn a_sensitive_value_stays_out_of_findings() {
    for text in [
        "{ hunter2 = \"hunter2\" }",
        "[hunter2]",
        "\"[hunter2]\"",
        "{ a = { hunter2 = 1, n = 007 } }",
    ] {
        check(
            "type = map(object({ n = number }))\nsensitive = true",
            hcl(text),
        )
        .prints("var.x")
        .never("hunter2")
        .never("007");
    }
}

#[test]
fn a_file_is_checked_offline_with_overrides_applied() {
    let sandbox = Sandbox::new(shop([]));
    sandbox.remove(Sandbox::CREDENTIALS);
    sandbox.write("v.tf.json", json!({ "variable": { "x": { "type": "list(number)", "nullable": false }, "y": [{ "default": "${literal}" }] } }).to_string());
    sandbox
        .write("f.tfvars", "x = [\"a\"]\nspare = 1")
        .run("check --var-file f.tfvars")
        .exits(2)
        .prints("var.x[0]\n  in f.tfvars:1");
    sandbox
        .write("override.tf", "variable \"x\" { type = list(string) }")
        .run("check --var-file f.tfvars")
        .exits(0);
    sandbox.run("check --var-file f.tfvars --strict").exits(2);
    sandbox
        .write("f.tfvars", "x = null")
        .run("check --var-file f.tfvars")
        .exits(2)
        .prints("not nullable");
    sandbox
        .write("f.tfvars", "x = [")
        .run("check --var-file f.tfvars")
        .exits(2)
        .prints("never closed");
    sandbox
        .run("check --var-file absent.tfvars")
        .fails("absent.tfvars");
    assert!(sandbox.server.take_log().is_empty());
}

#[test]
fn a_declaration_that_cannot_be_read_stops_whatever_shows_values() {
    let sandbox = Sandbox::new(shop([Var::new("x", "hunter2")]));
    sandbox.module("variable \"x\" {\n sensitive = var.maybe\n}");
    sandbox.run("list").fails("main.tf:9").never("hunter2");
    sandbox
        .run("pull")
        .exits(0)
        .warns("main.tf:9")
        .never("hunter2");
}
