//! What `migrate` claims, and settings that do harm when they are copied as they are.

use mock_server::{Effect, Fault, Var, World};
use serde_json::{Value as Json, json};

use crate::migrate::{Pair, furnished, portrait, vacant};
use crate::sandbox::{Sandbox, shop};

const ALL: &str = "--state --secrets secrets.hcl";

#[test]
fn the_verdict_names_what_was_compared_and_what_was_not() {
    let pair = Pair::on_hcp(furnished(), vacant());
    let outcome = pair
        .migrate(&format!("{ALL} --skip settings,tags"))
        .exits(0)
        .never("'s settings");
    outcome
        .prints("and state match the source.")
        .prints("Not compared: settings, tags, the values of 2 secrets.");
    pair.migrate("--only variables --skip sets")
        .exits(0)
        .prints("The target's variables match the source.");

    pair.sandbox.run("snapshot '*' --out s.json").exits(0);
    let restored = pair
        .sandbox
        .run("migrate s.json '*' --auto-approve --json")
        .exits(0)
        .json();
    assert_eq!(
        restored["result"]["not_compared"],
        json!(["access", "triggers", "consumers", "notifications", "state"])
    );
}

#[test]
fn a_source_that_changes_during_the_run_is_not_called_a_match() {
    type Change = fn(&mut World);
    let changes: [(Change, &str); 6] = [
        (
            |world| world.workspace("shop").var("zones").write("[]"),
            "update var.zones",
        ),
        (
            |world| {
                world
                    .workspace("shop")
                    .configure(json!({ "auto-apply": false }))
                    .tags
                    .clear()
            },
            "change settings",
        ),
        (
            |world| world.add_workspace("late", []).tags.clear(),
            "create the workspace",
        ),
        (
            |world| {
                world
                    .workspaces
                    .retain(|workspace| workspace.name != "spare")
            },
            "deleted or renamed",
        ),
        (
            |world| {
                world
                    .workspace("shop")
                    .add_state("lineage", 4, "later")
                    .lock = None
            },
            "copy the state, serial 4",
        ),
        (
            |world| world.workspace("shop").notifications[0].1["enabled"] = json!(false),
            "update notification",
        ),
    ];
    for (change, finding) in changes {
        let mut source = furnished();
        source.add_workspace("spare", []);
        let pair = Pair::on_hcp(source, vacant());
        // This is the first request after the writes, when the source is read for the proof.
        let meanwhile = Fault::new(Effect::meanwhile(change)).on("team-workspaces");
        pair.sandbox.server.inject(meanwhile.after(3).times(1));
        pair.migrate(ALL)
            .exits(2)
            .warns(finding)
            .never("match the source.")
            .never("reads back something else");
    }
}

#[test]
fn a_computed_destroy_date_is_neither_drift_nor_written() {
    let mut world = shop([]);
    let own =
        json!({ "auto-destroy-activity-duration": "14d", "inherits-project-auto-destroy": false });
    world.workspace("shop").configure(own);
    let project = world.project("acme", "Idle");
    project.auto_destroy = Some("7d".into());
    let project = project.id.clone();
    world.add_workspace("heir", []).project = project;
    let pair = Pair::on_hcp(world, vacant());

    pair.sandbox.run("snapshot '*' --out s.json").exits(0);
    let mut snapshot: Json = pair.sandbox.read("s.json").parse().unwrap();
    snapshot["workspaces"]["shop"]["settings"]["auto-destroy-at"] = json!("2020-01-01T00:00:00Z");
    pair.sandbox.write("s.json", snapshot.to_string());
    for name in ["shop", "heir"] {
        pair.sandbox
            .server
            .world()
            .workspace(name)
            .add_state("l", 1, "x");
    }
    pair.sandbox.run("audit '*' --baseline s.json").exits(0);
    pair.sandbox
        .run("migrate s.json '*' --auto-destroy --auto-approve")
        .exits(0)
        .prints("Nothing to write");
    pair.migrate("--no-state --auto-destroy").exits(0);
    assert!(!pair.target_writes().concat().contains("auto-destroy-at"));
}

#[test]
fn what_cannot_be_undone_or_would_call_out_is_not_switched_on() {
    let mut world = shop([Var::new("CREDENTIALS", "{\n}").env()]);
    let other = world.add_workspace("other", []).id.clone();
    let workspace = world
        .workspace("shop")
        .configure(json!({ "hyok-enabled": true, "project-remote-state": true }));
    workspace.consumers.insert(other);
    let hook = json!({ "name": "hook", "enabled": true, "destination-type": "generic", "url": "https://ci.example.test/", "triggers": [] });
    workspace.notifications.push(("nc-1".into(), hook));
    let pair = Pair::on_hcp(world, vacant());

    let outcome = pair
        .migrate("")
        .exits(0)
        .prints("hyok-enabled stays as it is")
        .prints("\"hook\" is disabled");
    outcome
        .prints("env.CREDENTIALS has a line break")
        .prints("jq -c")
        .prints("Apart from what stays behind");
    let writes = pair.target_writes().concat();
    assert!(
        !writes.contains("hyok")
            && !writes.contains("consumers")
            && writes.contains(r#""enabled":false"#)
    );

    pair.migrate("").exits(0).prints("Nothing to write");
    pair.target.world().workspace("next/shop").notifications[0].1["enabled"] = json!(true);
    pair.migrate("")
        .exits(0)
        .prints("Nothing to write")
        .never("is disabled");
}

#[test]
fn a_whole_organization_takes_its_idle_sets_and_a_part_names_them() {
    let mut world = shop([]);
    let empty = world.project("acme", "Empty").id.clone();
    world.add_set("idle", [Var::new("a", "1")]);
    let owned = world.add_set("owned", [Var::new("b", "2")]);
    (owned.parent, owned.projects) = (Some(empty.clone()), [empty].into());
    let pair = Pair::on_hcp(world, vacant());
    let part = format!(
        "migrate shop '{}/next/*' --auto-approve",
        pair.target.host()
    );
    pair.sandbox
        .run(&part)
        .exits(0)
        .prints("stay behind: set \"idle\", set \"owned\"");
    pair.migrate("").exits(0).never("stay behind");
    pair.assert_equal();
}

#[test]
fn the_map_renames_and_leaves_out_workspaces() {
    let mut source = furnished();
    source.add_workspace("junk", []);
    let pair = Pair::on_hcp(source, vacant());
    pair.sandbox.write(
        "map.hcl",
        "workspaces = { network = \"core\", junk = null, shpo = \"x\" }",
    );
    pair.migrate(&format!("{ALL} --map map.hcl"))
        .exits(0)
        .warns("Did you mean \"shop\"?");
    let workspaces = portrait(&pair.target.world(), "next")["workspaces"].take();
    assert!(workspaces.as_object().unwrap().keys().eq(["core", "shop"]));
    assert_eq!(workspaces["shop"]["neighbours"][0], json!(["core"]));
    pair.sandbox
        .write("map.hcl", "workspaces = { network = \"shop\" }");
    pair.migrate("--map map.hcl").fails("would all become shop");
}

#[test]
fn a_broken_module_does_not_stop_a_command_for_a_whole_organization() {
    let sandbox = Sandbox::new(shop([Var::new("hushed", "readable")]));
    sandbox.write(
        "main.tf",
        "variable hushed {\nsensitive = true\ntype = lisst(string)\n}",
    );
    for command in [
        "list 'acme/*'",
        "snapshot 'acme/*' --out -",
        "audit 'acme/*'",
        "migrate 'acme/*' 'acme/old-*' --auto-approve",
    ] {
        sandbox.run(command).exits(0).never("\"readable\"");
    }
    sandbox.run("check -w shop").fails("main.tf:3");
}
