//! `migrate`, with a snapshot as its source.

use mock_server::{Var, World, drift_sample, sample};
use serde_json::{Value as Json, json};

use crate::migrate::{Pair, portrait, vacant};
use crate::sandbox::{Sandbox, quoted, shop};

#[test]
fn snapshot_drift_restore_audit_ends_clean() {
    let sandbox = Sandbox::new(sample());
    sandbox.run("snapshot 'acme/*' --out base.json").exits(0);
    let mut world = sandbox.server.world();
    let secret = world.workspace("shop-prod").var("db_password").clone();
    drift_sample(&mut world);
    // A restore can neither recover a secret nor delete a workspace.
    *world.workspace("shop-prod").var("db_password") = secret;
    world
        .workspaces
        .retain(|workspace| !["sandbox", "dns"].contains(&&*workspace.name));
    world
        .workspace("shop-dev")
        .configure(json!({ "execution-mode": "local", "description": "x" }))
        .name = "renamed".into();
    world.workspace("shop-staging").tags.clear();
    world.set("shop-credentials").projects.clear();
    drop(world);

    sandbox.run("audit 'acme/*' --baseline base.json").exits(2);
    sandbox
        .run("migrate base.json 'acme/*' --state")
        .fails("holds no state");
    sandbox
        .run("migrate base.json 'acme/*' --prune --auto-approve")
        .exits(0);
    // The restore has made a deleted workspace again, but cannot bring back its state.
    sandbox
        .run("audit 'acme/*' --baseline base.json --strict --accept dns:workspace-recreated")
        .exits(0)
        .prints("1 accepted");
    assert_eq!(
        portrait(&sandbox.server.world(), "acme"),
        portrait(&sample(), "acme")
    );
}

#[test]
fn a_version_1_snapshot_is_restored_whole() {
    let pair = Pair::on_hcp(World::new(), vacant());
    pair.sandbox
        .write("v1.json", crate::snapshot::VERSION_1)
        .write("secrets/shop.tfvars", "password = \"p\"\napi_token = \"t\"");
    pair.sandbox
        .run(&format!(
            "migrate v1.json '{}/next/*' --secrets secrets --no-state --auto-approve",
            pair.target.host()
        ))
        .exits(0);
    let restored = portrait(&pair.target.world(), "next");
    let (shop, network) = (
        &restored["workspaces"]["shop"],
        &restored["workspaces"]["network"],
    );
    let vars = json!({ "api_token": "t", "empty": "", "password": "p | sensitive", "size": "small", "zones": "[\"a\",  \"b\"] | hcl | Größe", "LOG_LEVEL": "warn | env" });
    assert_eq!(
        json!([shop["vars"], shop["settings"], shop["tags"]]),
        json!([vars, [true, ["/shop/**"], null, "agent", "builders"], [["prod"], { "tier": "web" }]])
    );
    assert_eq!(
        json!([
            shop["access"],
            shop["neighbours"],
            network["neighbours"],
            network["settings"][3]
        ]),
        json!([{ "developers": { "access": "plan" } }, [["network"], []], [[], ["shop"]], null])
    );
    assert_eq!(
        restored["sets"][1],
        json!(["policy", "Shop", false, true, ["Shop"], ["shop"], { "size": "large" }])
    );
}

#[test]
fn a_restore_keeps_names_and_identities_apart() {
    let sandbox = Sandbox::new(sample());
    sandbox
        .run("snapshot 'acme/shop-*' --out shop.json")
        .exits(0);
    sandbox
        .run("migrate shop.json 'acme/shop-*' --auto-approve")
        .exits(0)
        .prints("Nothing to write");
    for (from, to) in [
        ("shop-dev", "x"),
        ("shop-prod", "shop-dev"),
        ("x", "shop-prod"),
    ] {
        sandbox.server.world().workspace(from).name = to.into();
    }
    sandbox
        .run("migrate shop.json 'acme/*' --auto-approve")
        .fails("The snapshot's shop-dev is now named shop-prod");
    sandbox
        .run("migrate dns NETWORK-prod --auto-approve")
        .fails("only in case");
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
        (
            world.workspace("shop").settings["auto-destroy-at"].clone(),
            world.set("idle").vars[0].value.as_str()
        ),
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
    sandbox
        .write("base.json", snapshot.to_string())
        .run("migrate base.json 'acme/*' --auto-approve")
        .exits(0);
    let names: Vec<_> = sandbox
        .server
        .world()
        .workspaces
        .iter()
        .map(|workspace| workspace.name.clone())
        .collect();
    assert_eq!(names, ["shop"]);
}

#[test]
fn restoring_an_unchanged_organization_writes_nothing_whatever_moves() {
    let mut world = shop([]);
    let project = world.project("acme", "Shop").id.clone();
    world.workspace("shop").project = project.clone();
    world
        .add_set("a-wide", [Var::new("size", "wide")])
        .projects
        .insert(project.clone());
    world.add_set("b-own", [Var::new("size", "own")]);
    world.attach("b-own", "shop");
    let owned = world.add_set("owned", [Var::new("tier", "1")]);
    (owned.parent, owned.projects) = (Some(project.clone()), [project].into());
    let sandbox = Sandbox::new(world);
    sandbox.run("snapshot 'acme/*' --out s.json").exits(0);
    for kinds in ["--only sets", "--skip project", "--only sets,variables"] {
        sandbox
            .run(&format!("migrate s.json 'acme/*' {kinds} --auto-approve"))
            .exits(0)
            .prints("Nothing to write");
    }
}

#[test]
fn a_plan_that_would_spoil_a_right_value_is_refused() {
    let mut world = shop([]);
    world.add_set("shared", [Var::new("size", "right")]).global = true;
    let sandbox = Sandbox::new(world);
    sandbox.run("snapshot 'acme/*' --out s.json").exits(0);
    sandbox.server.world().set("shared").vars[0].write("wrong");
    sandbox
        .server
        .world()
        .workspace("shop")
        .vars
        .push(Var::new("size", "right"));
    sandbox
        .run("migrate s.json 'acme/*' --only variables --prune --auto-approve")
        .fails("would make var.size wrong");
    assert!(sandbox.writes().is_empty());
    sandbox
        .run("migrate s.json 'acme/*' --prune --auto-approve")
        .exits(0);
}

#[test]
fn a_value_that_the_snapshot_left_out_is_neither_touched_nor_lost_nor_called_a_match() {
    let original = Var::new("api_token", "\"t\"").hcl().described("d");
    let sandbox = Sandbox::new(shop([original.clone()]));
    sandbox.run("snapshot '*' --out s.json").exits(0);
    let restore = |drifted: Var| {
        sandbox.server.world().workspace("shop").vars = vec![drifted];
        let outcome = sandbox.run("migrate s.json '*' --prune --auto-approve");
        assert!(sandbox.writes().is_empty());
        outcome
    };
    restore(original).exits(0);
    restore(Var::new("api_token", "t"))
        .exits(2)
        .prints("var.api_token was written since");
    restore(Var::new("deploy_token", "t"))
        .exits(2)
        .prints("var.deploy_token is not pruned");
    restore(Var::new("innocent", "t"))
        .exits(2)
        .prints("may be var.api_token under a new name");

    sandbox.server.world().add_organization("next");
    sandbox.server.world().add_workspace(
        "next/shop",
        [Var::new("api_token", "\"other\"").hcl().described("d")],
    );
    sandbox
        .run("migrate s.json 'next/*' --auto-approve")
        .exits(2)
        .prints("var.api_token cannot be compared");
}

#[test]
fn a_rewritten_secret_is_outstanding_until_it_is_overwritten() {
    let sandbox = Sandbox::new(shop([Var::new("s", "old").sensitive()]));
    sandbox
        .write("secret.tfvars", "s = \"old\"")
        .run("snapshot '*' --out s.json")
        .exits(0);
    sandbox
        .server
        .world()
        .workspace("shop")
        .var("s")
        .write("new");
    for flags in ["", "--secrets secret.tfvars"] {
        sandbox
            .run(&format!("migrate s.json '*' {flags} --auto-approve"))
            .exits(2)
            .prints("var.s was written since");
    }
    sandbox
        .run("migrate s.json '*' --secrets secret.tfvars --update-secrets --auto-approve")
        .exits(0);
    assert_eq!(
        sandbox.server.world().workspace("shop").var("s").value,
        "old"
    );
}

#[test]
fn a_target_that_may_choose_or_rename_is_asked_about() {
    let sandbox = Sandbox::new(sample());
    sandbox.run("snapshot 'acme/*' --out s.json").exits(0);
    sandbox
        .server
        .world()
        .workspace("shop-prod")
        .var("replicas")
        .write("0");
    sandbox
        .server
        .world()
        .workspace("shop-dev")
        .var("replicas")
        .write("0");
    let migrate = |rest: &str| sandbox.run(&format!("migrate s.json {rest} --dry-run"));
    migrate("'acme/*-prod'")
        .fails("two ways")
        .warns(&format!("--workspaces {}", quoted("*-prod")))
        .warns(&format!("--workspaces {}", quoted("*")))
        .warns("shop-dev-prod");
    migrate("'acme/*-prod' -w '*-prod'")
        .exits(2)
        .prints("workspace shop-prod")
        .prints("Plan: 1 write");
    migrate("'acme/*-prod' -w '*'")
        .exits(2)
        .prints("shop-dev-prod");
    migrate("'acme/old-*'").exits(2).prints("old-shop-dev");
}
