//! `migrate`, with a snapshot as its source.

use mock_server::{Var, World, drift_sample, sample};
use serde_json::{Value as Json, json};

use crate::migrate::{Pair, portrait, vacant};
use crate::sandbox::{Sandbox, shop};

#[test]
fn snapshot_drift_restore_audit_ends_clean() {
    let sandbox = Sandbox::new(sample());
    sandbox.run("snapshot 'acme/*' --out base.json").exits(0);
    let mut world = sandbox.server.world();
    let secret = world.workspace("shop-prod").var("db_password").clone();
    drift_sample(&mut world);
    // A restore can neither recover a secret nor delete a workspace.
    *world.workspace("shop-prod").var("db_password") = secret;
    world.workspaces.retain(|workspace| !["sandbox", "dns"].contains(&&*workspace.name));
    world.workspace("shop-dev").configure(json!({ "execution-mode": "local", "description": "x" })).name =
        "renamed".into();
    world.workspace("shop-staging").tags.clear();
    world.set("shop-credentials").projects.clear();
    drop(world);

    sandbox.run("audit 'acme/*' --baseline base.json").exits(2);
    sandbox.run("migrate base.json 'acme/*' --state").fails("holds no state");
    sandbox.run("migrate base.json 'acme/*' --prune --auto-approve").exits(0);
    sandbox.run("audit 'acme/*' --baseline base.json --strict").exits(0);
    assert_eq!(portrait(&sandbox.server.world(), "acme"), portrait(&sample(), "acme"));
}

#[test]
fn a_version_1_snapshot_is_restored_whole() {
    let pair = Pair::on_hcp(World::new(), vacant());
    pair.sandbox
        .write("v1.json", crate::snapshot::VERSION_1)
        .write("secrets/shop.tfvars", "password = \"p\"\napi_token = \"t\"");
    pair.sandbox
        .run(&format!("migrate v1.json '{}/next/*' --secrets secrets --no-state --auto-approve", pair.target.host()))
        .exits(0);
    let restored = portrait(&pair.target.world(), "next");
    let (shop, network) = (&restored["workspaces"]["shop"], &restored["workspaces"]["network"]);
    let vars = json!({ "api_token": "t", "empty": "", "password": "p | sensitive", "size": "small", "zones": "[\"a\",  \"b\"] | hcl | Größe", "LOG_LEVEL": "warn | env" });
    assert_eq!(
        json!([shop["vars"], shop["settings"], shop["tags"]]),
        json!([vars, [true, ["/shop/**"], null, "agent", "builders"], [["prod"], { "tier": "web" }]])
    );
    assert_eq!(
        json!([shop["access"], shop["neighbours"], network["neighbours"], network["settings"][3]]),
        json!([{ "developers": { "access": "plan" } }, [["network"], []], [[], ["shop"]], null])
    );
    assert_eq!(restored["sets"][1], json!(["policy", "Shop", false, true, ["Shop"], ["shop"], { "size": "large" }]));
}

#[test]
fn a_restore_keeps_names_and_identities_apart() {
    let sandbox = Sandbox::new(sample());
    sandbox.run("snapshot 'acme/shop-*' --out shop.json").exits(0);
    sandbox.run("migrate shop.json 'acme/shop-*' --auto-approve").exits(0).prints("Nothing to write");
    for (from, to) in [("shop-dev", "x"), ("shop-prod", "shop-dev"), ("x", "shop-prod")] {
        sandbox.server.world().workspace(from).name = to.into();
    }
    sandbox.run("migrate shop.json 'acme/*' --auto-approve").fails("The snapshot's shop-dev is now named shop-prod");
    sandbox.run("migrate dns NETWORK-prod --auto-approve").fails("only in case");
    assert!(sandbox.writes().is_empty());
}

#[test]
fn a_restore_calls_off_a_destroy_and_owns_up_to_what_it_cannot_undo() {
    let mut world = shop([Var::new("api_token", "old")]);
    world.add_set("idle", [Var::new("a", "1")]);
    let sandbox = Sandbox::new(world);
    sandbox.run("snapshot '*' --out base.json").exits(0);
    let mut world = sandbox.server.world();
    world.set("idle").vars[0].write("2");
    world
        .workspace("shop")
        .configure(json!({ "auto-destroy-at": "2030-01-01T00:00:00Z" }))
        .var("api_token")
        .write("new");
    world.workspace("shop").tags.insert("extra".into());
    drop(world);
    sandbox
        .run("migrate base.json '*' --auto-approve")
        .exits(2)
        .prints("var.api_token was written since")
        .prints("tag extra");
    let mut world = sandbox.server.world();
    assert_eq!(
        (world.workspace("shop").settings["auto-destroy-at"].clone(), world.set("idle").vars[0].value.as_str()),
        (Json::Null, "1")
    );
}

#[test]
fn a_snapshot_taken_under_another_case_of_the_organization_s_name_still_undoes_a_rename() {
    let sandbox = Sandbox::new(shop([]));
    sandbox.run("snapshot '*' --out base.json").exits(0);
    let mut snapshot: Json = sandbox.read("base.json").parse().unwrap();
    snapshot["organization"] = json!("ACME");
    sandbox.server.world().workspace("shop").name = "renamed".into();
    sandbox.write("base.json", snapshot.to_string()).run("migrate base.json 'acme/*' --auto-approve").exits(0);
    let names: Vec<_> = sandbox.server.world().workspaces.iter().map(|workspace| workspace.name.clone()).collect();
    assert_eq!(names, ["shop"]);
}
