//! Values that only look like secrets.

use mock_server::Var;
use serde_json::json;

use crate::sandbox::{Sandbox, profiles, shop};

const STORED: &str = r#"{ size = "s", db = { password = "CANARY" } }"#;

#[test]
fn only_the_leaf_is_masked() {
    let sandbox = Sandbox::new(shop([Var::new("app", STORED).hcl()]));
    sandbox
        .run("list shop")
        .prints(r#"{ db = { password = (masked) }, size = "s" }"#)
        .never("CANARY");
    let listed = sandbox.run("list shop --json").never("size").json();
    assert_eq!(listed["variables"][0]["state"], "masked");

    for (value, line, absent) in [
        (
            r#"{ size = "m", db = { password = "CANARY" } }"#,
            r#"~ var.app["size"]: "s" -> "m""#,
            "password",
        ),
        (
            r#"{ size = "s", db = { password = "CANARY2" } }"#,
            r#"~ var.app["db"]["password"]: (masked)"#,
            "size",
        ),
        (
            r#"{ size = "s", db = { password = "/CANARY" } }"#,
            r#"~ var.app["db"]["password"]: (masked)"#,
            "size",
        ),
        (
            r#"{ size = "s" }"#,
            r#"- var.app["db"]: { password = (masked) }"#,
            "size",
        ),
    ] {
        sandbox.write("f.tfvars", format!("app = {value}"));
        for command in [
            "diff shop f.tfvars",
            "push -w shop --var-file f.tfvars --dry-run",
        ] {
            sandbox
                .run(command)
                .exits(2)
                .prints(line)
                .never(absent)
                .never("CANARY");
        }
        let expected = json!([{ "kind": "changed", "subject": "var.app", "masked": true }]);
        assert_eq!(
            sandbox.run("diff shop f.tfvars --json").json()["changes"],
            expected
        );
    }
}

#[test]
fn a_sensitive_map_is_masked_whole() {
    let sandbox = Sandbox::new(shop([Var::new("app", STORED).hcl()]));
    sandbox
        .module("variable app { sensitive = true }")
        .write("f.tfvars", "app = { size = \"m\" }");
    for command in ["list", "diff f.tfvars"] {
        sandbox.run(command).prints("(masked)").never("size");
    }
}

#[test]
fn a_snapshot_leaves_out_only_what_holds_a_secret_and_says_so() {
    let sandbox = Sandbox::new(shop([
        Var::new("app", STORED).hcl(),
        Var::new("API_TOKEN", "CANARY").env(),
        Var::new("secret_permissions", r#"["Get"]"#).hcl(),
        Var::new("max_tokens", "4096"),
    ]));
    sandbox.run("snapshot shop --out base.json").exits(0);
    let snapshot = sandbox.read("base.json");
    assert!(snapshot.contains("Get") && snapshot.contains("4096") && !snapshot.contains("CANARY"));
    for format in ["tfvars", "dotenv"] {
        sandbox
            .run(&format!("pull --from base.json --format {format} --out -"))
            .prints("left out")
            .never("sensitive");
    }
    sandbox
        .write("f.tfvars", "app = 1")
        .run("diff base.json f.tfvars")
        .prints("(left out)");
}

#[test]
fn a_baseline_from_another_guess_shows_no_drift() {
    const SALT: &str = "q8Zr4Lm0xTb7Kd2Vn9Wc";
    for profile in profiles() {
        let sandbox = Sandbox::on(
            profile,
            shop([
                Var::new("max_tokens", "4096"),
                Var::new("signing_salt", SALT),
            ]),
        );
        sandbox.run("snapshot shop --out new.json").exits(0);
        // The first release left out the count, with its version where there is one, and kept the salt.
        let mut old: serde_json::Value = serde_json::from_str(&sandbox.read("new.json")).unwrap();
        let variables = &mut old["workspaces"]["shop"]["variables"];
        variables[0]
            .as_object_mut()
            .unwrap()
            .remove("value")
            .unwrap();
        variables[1].as_object_mut().unwrap().remove("version_id");
        variables[1]["value"] = json!(SALT);
        sandbox.write("old.json", old.to_string());
        sandbox
            .run("audit shop --baseline old.json")
            .exits(0)
            .never("drift:")
            .never(SALT);
        sandbox.run("diff old.json new.json").exits(0).never(SALT);
    }
}

#[test]
fn a_bearer_token_and_a_password_that_starts_with_a_slash_are_masked() {
    let sandbox = Sandbox::new(shop([
        Var::new("AUTH", "Bearer Zq9LEAK4abcdefghijklmnop").env(),
        Var::new("DB_PASSWORD", "/Zq9LEAK10x").env(),
        Var::new("ssm_password", "/Prod/db/password"),
    ]));
    sandbox
        .run("list shop")
        .exits(0)
        .never("LEAK")
        .prints("/Prod/db/password");
}
