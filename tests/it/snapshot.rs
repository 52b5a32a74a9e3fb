//! Scanning, `snapshot`, and the commands that read one.

use mock_server::{Effect, Fault, Include, Profile, TOKEN, Var, World, sample};
use serde_json::{Value as Json, json};

use crate::sandbox::{Sandbox, profiles, shop};

pub const VERSION_1: &str = include_str!("../data/snapshot-v1.json");

fn many(count: usize) -> World {
    let mut world = World::new();
    for index in 0..count {
        world.add_workspace(
            &format!("w{index:03}"),
            (index % 10 > 0).then(|| Var::new("n", &index.to_string())),
        );
    }
    world.add_set("all", [Var::new("region", "eu")]).global = true;
    world
}

#[test]
fn a_scan_takes_few_requests_where_it_can_and_the_same_result_where_it_cannot() {
    // Discovery, the organization, three pages, the sets and one cross-check; then one for each workspace that has variables.
    for (include_vars, requests) in [
        (Include::Honoured, 7),
        (Include::Ignored, 7 + 225),
        (Include::Refused, 8 + 225),
    ] {
        let sandbox = Sandbox::on(
            Profile {
                include_vars,
                ..Profile::hcp()
            },
            many(250),
        );
        let rows = sandbox.run("list 'acme/*' --json").exits(0).json()["variables"].take();
        assert_eq!(rows.as_array().unwrap().len(), 225 + 250);
        assert_eq!(
            (&rows[1]["workspace"], &rows[1]["value"]),
            (&json!("w001"), &json!("1"))
        );
        assert_eq!(
            sandbox.server.take_log().len(),
            requests,
            "{include_vars:?}"
        );
    }
}

#[test]
fn variables_missing_from_an_include_are_fetched() {
    let sandbox = Sandbox::new(sample());
    let whole = sandbox.run("snapshot 'acme/*' --out -").exits(0).stdout;
    sandbox.server.inject(
        Fault::new(Effect::rewrite(|document| {
            document["included"] = document["included"]
                .as_array()
                .unwrap()
                .iter()
                .step_by(2)
                .cloned()
                .collect()
        }))
        .on("include="),
    );
    assert_eq!(
        sandbox.run("snapshot 'acme/*' --out -").exits(0).stdout,
        whole
    );
}

#[test]
fn selections_are_applied_whatever_the_server_does() {
    let mut world = sample();
    world
        .project("acme", "Platform")
        .bindings
        .insert("tier".into(), "base".into());
    let sandbox = Sandbox::new(world);
    let selected = |arguments: &str| {
        let rows = sandbox
            .run(&format!("list {arguments} --only region --json"))
            .exits(0)
            .json();
        rows["variables"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row["workspace"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(selected("'acme/*-prod'"), "network-prod shop-prod");
    assert_eq!(selected("--project shop --tag prod"), "shop-prod");
    assert_eq!(selected("'*' --tag tier=base"), "dns network-prod");
    assert_eq!(selected("'*' --value '*north*'"), "shop-dev");
    sandbox.run("list 'acme/x*'").fails("No workspace matches");
    sandbox
        .run("list --project Shpo")
        .fails("Did you mean \"Shop\"?");
}

#[test]
fn an_unreadable_workspace_is_named_and_never_empty_or_deleted() {
    for profile in profiles() {
        let sandbox = Sandbox::on(profile, many(3));
        sandbox.run("snapshot 'acme/*' --out base.json").exits(0);
        let before = sandbox.read("base.json");
        sandbox.close_workspace("w001");
        sandbox
            .server
            .world()
            .workspace("w002")
            .var("n")
            .write("changed");

        sandbox
            .run("list 'acme/*'")
            .fails("acme/w001 cannot be read")
            .prints("changed");
        sandbox
            .run("snapshot 'acme/*' --out base.json")
            .fails("w001");
        assert_eq!(sandbox.read("base.json"), before);
        sandbox
            .run("audit 'acme/*' --baseline base.json")
            .fails("w001")
            .prints("variable-changed")
            .prints("1 unreadable")
            .never("removed");
    }
}

#[test]
fn a_hidden_set_is_not_a_deleted_one() {
    let mut world = many(20);
    world.add_set("narrow", [Var::new("x", "1")]);
    world.attach("narrow", "w015");
    let sandbox = Sandbox::new(world);
    sandbox.run("snapshot 'acme/*' --out base.json").exits(0);
    sandbox
        .server
        .world()
        .users
        .get_mut(TOKEN)
        .unwrap()
        .hidden_sets
        .insert("narrow".into());
    for seems_to_read_all_sets in [true, false] {
        sandbox
            .server
            .world()
            .users
            .get_mut(TOKEN)
            .unwrap()
            .seems_to_read_all_sets = seems_to_read_all_sets;
        sandbox
            .run("audit 'acme/*' --baseline base.json")
            .fails("--no-sets")
            .never("set-removed");
    }
    sandbox
        .server
        .world()
        .users
        .get_mut(TOKEN)
        .unwrap()
        .cannot_list_sets = true;
    sandbox.run("snapshot 'acme/*' --out -").fails("--no-sets");
    sandbox
        .run("list 'acme/*' --only x")
        .exits(0)
        .prints("w015");

    sandbox
        .run("snapshot 'acme/*' --no-sets --out own.json")
        .exits(0);
    sandbox
        .run("pull --from own.json -w w001")
        .fails("taken without variable sets");
}

#[test]
fn a_snapshot_is_stable_names_things_and_holds_no_secret() {
    let mut world = shop([
        Var::new("s", "hunter2").sensitive(),
        Var::new("api_token", "hunter2"),
        Var::new("z", "[ 1 ]").hcl().described("d"),
    ]);
    let (pool, team) = (
        world.add_named("agent-pools", "builders"),
        world.add_named("teams", "developers"),
    );
    let network = world.add_workspace("network", []).id.clone();
    let workspace = world
        .workspace("shop")
        .configure(json!({ "execution-mode": "agent", "agent-pool-id": pool }));
    workspace.access.insert(team, json!({ "access": "plan" }));
    workspace.triggers.insert(network);
    let versions = ["api_token", "s"].map(|key| workspace.var(key).version.clone());
    let sandbox = Sandbox::new(world);
    let take = "snapshot 'acme/*' --include access,triggers,consumers --out base.json";
    sandbox.run(take).exits(0).warns("var.api_token in shop");
    let text = sandbox.read("base.json");
    let workspaces = text.parse::<Json>().unwrap()["workspaces"].take();
    let expected = json!([
        { "key": "api_token", "category": "terraform", "version_id": versions[0] },
        { "key": "s", "category": "terraform", "sensitive": true, "version_id": versions[1] },
        { "key": "z", "category": "terraform", "value": "[ 1 ]", "hcl": true, "description": "d" },
    ]);
    assert_eq!(workspaces["shop"]["variables"], expected);
    assert_eq!(
        json!([
            workspaces["shop"]["settings"]["agent-pool"],
            workspaces["shop"]["access"],
            workspaces["shop"]["triggers"]
        ]),
        json!(["builders", { "developers": { "access": "plan" } }, ["network"]])
    );
    assert_eq!(
        ["shop", "network"]
            .map(|name| workspaces[name]["settings"]["setting-overwrites.execution-mode"].clone()),
        [true, false]
    );

    let mut world = sandbox.server.world();
    world.workspaces.reverse();
    world.workspace("shop").vars.reverse();
    world.workspace("shop").var("z").write("[ 1 ]");
    world.workspace("shop").lock = Some(mock_server::Lock {
        user: "demo".into(),
        reason: None,
    });
    drop(world);
    sandbox.run(take).exits(0);
    assert_eq!(sandbox.read("base.json"), text);
    assert_eq!(
        sandbox
            .run("snapshot shop --reveal --out -")
            .stdout
            .matches("hunter2")
            .count(),
        1
    );
    sandbox
        .write("notes.json", "{}")
        .run("snapshot shop --out notes.json")
        .fails("not a snapshot");
}

#[test]
fn a_version_1_snapshot_serves_list_diff_and_pull_offline() {
    let sandbox = Sandbox::new(shop([Var::new("size", "large")]));
    for bytes in crate::files::savings(VERSION_1) {
        let outcome = sandbox
            .write("v1.json", bytes)
            .run("pull --from v1.json -w shop --format json --out -")
            .warns("var.api_token unavailable");
        assert_eq!(
            outcome.values(),
            json!({ "empty": "", "region": "eu-west-1", "size": "large", "zones": ["a", "b"] })
        );
    }
    sandbox
        .run("list v1.json --tag owner=sales")
        .exits(0)
        .prints("priority set \"policy\"")
        .never("network");
    sandbox
        .write("f.tfvars", "region = \"us\"")
        .run("diff v1.json f.tfvars -w network")
        .exits(2)
        .prints("\"eu-west-1\" -> \"us\"");
    sandbox
        .write("later.json", VERSION_1.replace("\"warn\"", "\"info\""))
        .run("diff v1.json later.json")
        .exits(2)
        .prints("workspace shop: env.LOG_LEVEL")
        .prints("1 difference");
    sandbox
        .run("pull --from v1.json -w shpo")
        .fails("Did you mean \"shop\"?");
    assert!(sandbox.server.take_log().is_empty());
    sandbox
        .run("diff shop v1.json")
        .exits(2)
        .prints("+ var.region")
        .never("var.size");
}

#[test]
fn anything_but_a_known_snapshot_is_refused_clearly() {
    let sandbox = Sandbox::new(shop([]));
    for (text, message) in [
        (
            VERSION_1.replace(
                "\"format_version\": 1",
                "\"format_version\": 2, \"new\": true",
            ),
            "Upgrade tfvarsync",
        ),
        (
            r#"{"version": 4, "outputs": {"a": "hunter2"}}"#.to_owned(),
            "is not a snapshot",
        ),
        ("a = 1".to_owned(), "is not a snapshot"),
        (VERSION_1[..900].to_owned(), "EOF"),
        (
            VERSION_1.replace("\"auto-apply\"", "\"auto-aply\""),
            "In workspace shop: There is no setting \"auto-aply\"",
        ),
        (
            VERSION_1.replace("\"network\": {", "\"../network\": {"),
            "cannot be the name",
        ),
    ] {
        sandbox
            .write("s.json", text)
            .run("audit s.json")
            .fails(message)
            .never("hunter2");
    }
    sandbox
        .write("s.json", VERSION_1)
        .run("push -w shop --var-file s.json")
        .fails("is a snapshot");
}

#[test]
fn an_entry_copied_with_its_id_is_refused() {
    let mut snapshot: serde_json::Value = VERSION_1.parse().unwrap();
    snapshot["workspaces"]["twin"] = snapshot["workspaces"]["shop"].clone();
    Sandbox::new(shop([]))
        .write("s.json", snapshot.to_string())
        .run("audit s.json")
        .fails("the id of another workspace");
}

#[test]
fn a_workspace_that_a_merge_has_left_in_twice_is_refused() {
    let sandbox = Sandbox::new(mock_server::sample());
    sandbox.run("snapshot '*' --out s.json").exits(0);
    let twice = sandbox
        .read("s.json")
        .replace("\"shop-dev\": {", "\"shop-prod\": {");
    sandbox.write("s.json", twice);
    for command in ["list s.json", "audit '*' --baseline s.json"] {
        sandbox.run(command).fails("\"shop-prod\" is listed twice");
    }
}
