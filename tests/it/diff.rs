//! `diff`.

use mock_server::{Options, Server, TOKEN, Var};
use serde_json::json;

use crate::sandbox::{Outcome, Sandbox, shop};

fn files(module: &str, left: &str, right: &str) -> Outcome {
    let sandbox = Sandbox::new(shop([]));
    sandbox.remove(Sandbox::CREDENTIALS);
    let outcome = sandbox
        .write("main.tf", module)
        .write("l.tfvars", left)
        .write("r.tfvars", right)
        .run("diff l.tfvars r.tfvars");
    assert!(sandbox.server.take_log().is_empty());
    outcome
}

#[test]
fn spelling_is_no_difference() {
    files(
        "",
        "a = 1.0\nb = { x = 1, y = [\"é\"] }\nc = <<E\nt\nE\n",
        "# note\nc=\"t\\n\"\nb = {\n\"y\": [\"e\u{301}\",]\n x = 2 - 1 }\na = 1",
    )
    .exits(0);
    let (left, right) = (
        "n = \"3\"\ns = [1, 2]\no = {}",
        "n = 3\ns = [\"2\", 1, 2]\no = { p = 80 }",
    );
    files("", left, right).exits(2);
    files("variable n { type = number }\nvariable s { type = set(string) }\nvariable o { type = object({ p = optional(number, 80) }) }", left, right).exits(0);
}

#[test]
fn changes_are_shown_at_their_paths() {
    let left = "gone = 1\nscript = \"a\\nb\\nc\\n\"\ntags = { team = \"a\", same = 1 }\nzones = [\"a\", \"c\"]";
    let right = "new = null\nscript = \"a\\nB\\nc\\n\"\ntags = { team = \"b\", same = 1 }\nzones = [\"a\", \"b\", \"c\"]";
    let expected = r#"l.tfvars -> r.tfvars
  - var.gone: 1
  + var.new: null
  ~ var.script:
        a
      - b
      + B
        c
  ~ var.tags["team"]: "a" -> "b"
  + var.zones[1]: "b"
5 differences.
"#;
    assert_eq!(files("", left, right).exits(2).stdout, expected);
}

#[test]
fn a_secret_cannot_be_compared_and_masks_the_other_side() {
    let sandbox = Sandbox::new(shop([
        Var::new("a", "1"),
        Var::new("s", "x").sensitive(),
        Var::new("unwritten", "x").sensitive(),
        Var::new("E", "x").env(),
    ]));
    sandbox
        .module("")
        .write("f.tfvars", "a = \"1\"\ns = \"hunter2\"");
    sandbox
        .run("diff f.tfvars")
        .exits(0)
        .prints("? var.s: cannot tell")
        .prints("2 secrets cannot be compared")
        .never("hunter2");
    let report = sandbox
        .run("diff f.tfvars --strict --json")
        .exits(2)
        .never("hunter2")
        .json();
    assert_eq!(
        (&report["differences"], &report["changes"][0]),
        (
            &json!(0),
            &json!({ "kind": "cannot-tell", "subject": "var.s", "masked": true })
        )
    );
    files("", "db = { password = \"hunter2\" }", "db = {}")
        .exits(2)
        .never("hunter2");
}

#[test]
fn with_no_operand_the_pulled_file_is_compared_within_its_own_limits() {
    let sandbox = Sandbox::new(shop([
        Var::new("a", "1"),
        Var::new("b", "2"),
        Var::new("a.odd", "3"),
    ]));
    sandbox.module("").run("diff").fails("tfvarsync pull");
    sandbox.run("pull --only 'a*'").exits(0);
    sandbox.run("diff").exits(0);
    sandbox.server.world().workspace("shop").var("a").write("9");
    sandbox
        .run("diff")
        .exits(2)
        .prints("~ var.a: \"9\" -> \"1\"")
        .prints("1 difference.");
}

#[test]
fn two_workspaces_on_two_hosts_differ_in_flags_env_and_settings_but_not_in_ids() {
    let world = |vars: Vec<Var>, auto_apply: bool| {
        let mut world = shop(vars);
        let pool = world.add_named("agent-pools", "builders");
        world.workspace("shop").configure(json!({ "auto-apply": auto_apply, "execution-mode": "agent", "agent-pool-id": pool, "description": auto_apply.then_some("") }));
        world
    };
    let mut sandbox = Sandbox::new(world(
        vec![
            Var::new("a", "x"),
            Var::new("E", "1").env(),
            Var::new("s", "x").sensitive(),
        ],
        false,
    ));
    let other = Server::start(
        world(
            vec![
                Var::new("a", "\"x\"").hcl().described("d"),
                Var::new("E", "2").env(),
            ],
            true,
        ),
        Options::default(),
    )
    .unwrap();
    sandbox.trust(&other.host(), other.certificate(), TOKEN);
    let outcome = sandbox
        .run(&format!("diff shop {}/acme/shop", other.host()))
        .exits(2);
    let expected = [
        "~ var.a (hcl): false -> true",
        "~ var.a (description): \"\" -> \"d\"",
        "- var.s: (masked)",
        "~ env.E: \"1\" -> \"2\"",
        "~ auto-apply: false -> true",
        "5 differences.",
    ];
    assert_eq!(
        outcome
            .stdout
            .lines()
            .skip(1)
            .map(str::trim)
            .collect::<Vec<_>>(),
        expected
    );
}

#[test]
fn only_must_name_something_that_is_left_to_compare() {
    let sandbox = Sandbox::new(mock_server::sample());
    sandbox.run("snapshot '*' --out a.json").exits(0);
    sandbox
        .run("snapshot '*' --include access --out b.json")
        .exits(0);
    sandbox.run("snapshot dns --out dns.json").exits(0);
    for operands in [
        "a.json b.json --only access",
        "a.json b.json --no-sets --only priority",
        "a.json dns.json --only replicas",
        "a.json dns.json --only AWS_SECRET_ACCESS_KEY",
        "b.json b.json --only triggers",
        "shop-dev shop-prod --only replicas --exclude var.replicas",
    ] {
        sandbox
            .run(&format!("diff {operands}"))
            .fails("Nothing that is compared matches");
    }
    sandbox.run("diff b.json b.json --only access").exits(0);
}
