//! Baselines: what they cover, choosing findings, and accepting changes.

use mock_server::{TOKEN, Var, drift_sample, sample};
use serde_json::{Value as Json, json};

use crate::audit::{base, findings};
use crate::sandbox::{Sandbox, shop};
use crate::snapshot::VERSION_1;

const AUDIT: &str = "audit 'acme/*' --baseline base.json";

fn with_baseline(world: mock_server::World) -> Sandbox {
    let sandbox = Sandbox::new(world);
    sandbox.run("snapshot 'acme/*' --out base.json").exits(0);
    sandbox
}

#[test]
fn a_snapshot_does_not_replace_one_that_covers_more() {
    let mut world = sample();
    world.add_organization("other");
    world.add_workspace("other/dns", []);
    let sandbox = Sandbox::new(world);
    for (earlier, later, refusal) in [
        ("'acme/*'", "acme/dns", Some("it covers acme/*")),
        (
            "'acme/*'",
            "'acme/*' --tag prod",
            Some("only acme/* tagged prod"),
        ),
        ("'acme/*'", "'acme/*' --project Shop", Some("in project")),
        ("'acme/shop-*'", "'acme/*-prod'", Some("it covers")),
        ("'acme/dn*'", "'acme/dn?'", Some("it covers")),
        ("'acme/*'", "'other/*'", Some("another organization")),
        ("'acme/*'", "'acme/*' --no-sets", Some("variable sets")),
        ("'acme/*' --include access", "'acme/*'", Some("team access")),
        ("'acme/shop-*' --tag prod", "'acme/s*'", None),
        ("acme/dns", "'acme/*' --include triggers", None),
    ] {
        sandbox
            .run(&format!("snapshot {earlier} --out s.json --force"))
            .exits(0);
        let (before, replace) = (
            sandbox.read("s.json"),
            format!("snapshot {later} --out s.json"),
        );
        match refusal {
            Some(reason) => {
                sandbox.run(&replace).fails(reason).warns("--force");
                assert_eq!(sandbox.read("s.json"), before);
            }
            None => {
                sandbox.run(&replace).exits(0);
            }
        }
    }
    sandbox
        .write("s.json", "notes")
        .run("snapshot dns --out s.json --force")
        .fails("not a snapshot");
}

#[test]
fn workspaces_that_the_baseline_does_not_cover_are_named_and_fail_the_audit() {
    let sandbox = Sandbox::new(base());
    sandbox.run("snapshot acme/a --out base.json").exits(0);
    sandbox
        .run(AUDIT)
        .exits(2)
        .prints("3 workspaces: 2 not compared")
        .prints("b, c");
    let report = sandbox
        .run(&format!("{AUDIT} --format json"))
        .exits(2)
        .json();
    assert_eq!(report["not_compared"], json!(["b", "c"]));
    sandbox
        .run(&format!("{AUDIT} --format junit"))
        .prints(r#"failures="2""#);
    sandbox
        .run(&format!("{AUDIT} --format markdown"))
        .prints("b, c");
    sandbox
        .run(&format!("{AUDIT} --format html"))
        .prints("b, c");
    sandbox.run(&format!("{AUDIT} --accept '*'")).exits(2);
    sandbox
        .run(&format!("{AUDIT} --ignore 'b:*'"))
        .exits(2)
        .prints("1 not compared");
}

#[test]
fn a_setting_that_the_baseline_lacks_is_named_once_and_is_no_drift() {
    let sandbox = with_baseline(base());
    let mut baseline: Json = sandbox.read("base.json").parse().unwrap();
    for workspace in baseline["workspaces"].as_object_mut().unwrap().values_mut() {
        workspace["settings"]
            .as_object_mut()
            .unwrap()
            .remove("auto-apply");
    }
    sandbox.write("base.json", baseline.to_string());
    sandbox
        .server
        .world()
        .workspace("a")
        .configure(json!({ "auto-apply": true }));
    let outcome = sandbox.run(AUDIT).exits(0).prints("new since the baseline");
    assert_eq!(outcome.stdout.matches("auto-apply").count(), 1);
}

#[test]
fn a_selector_names_exactly_what_it_says() {
    let mut world = base();
    world
        .workspace("a")
        .vars
        .extend([Var::new("project", "1"), Var::new("size", "1").env()]);
    let sandbox = with_baseline(world);
    let mut world = sandbox.server.world();
    world.workspace("a").project = world.project("acme", "Other").id.clone();
    world.workspace("a").var("project").write("2");
    world.workspace("a").var("size").write("2");
    world.set("some").vars[0].write("2");
    drop(world);

    let all = [
        "a:project",
        "a:var.project",
        "a:env.size",
        "set/some:var.size",
    ];
    for (selector, ignored) in [
        ("project", &all[..1]),
        ("setting-changed", &all[..1]),
        ("var.project", &all[1..2]),
        ("env.*", &all[2..3]),
        ("var.size", &all[3..]),
        ("set/s*:*", &all[3..]),
        ("size", &all[2..]),
        ("*", &all[1..]),
        ("a:*", &all[..3]),
        ("*:size", &all[2..3]),
        ("b:var.region", &[]),
        ("vcs-repo", &[]),
    ] {
        let outcome = sandbox.run(&format!("{AUDIT} --format json --ignore '{selector}'"));
        let report = outcome.never("warning").json();
        let left = report["findings"].as_array().unwrap().iter();
        let expected = all.into_iter().filter(|one| !ignored.contains(one));
        assert!(
            left.map(|finding| &finding["selector"]).eq(expected),
            "{selector}: {report}"
        );
    }
    for (selector, advice) in [
        ("var.projekt", "Did you mean \"var.project\"?"),
        ("var.list[0]", "Did you mean \"var.list\"?"),
        ("auto-aply", "Did you mean \"auto-apply\"?"),
        ("set/sone:*", "Did you mean \"some\"?"),
        ("nowhere:*", "No workspace matches nowhere"),
        ("b:var.project", "no variable matches"),
        ("a:var.region", "write set/all:var.region"),
        ("c:var.size", "no variable matches"),
        ("a", "a:*"),
    ] {
        sandbox
            .run(&format!("{AUDIT} --ignore '{selector}'"))
            .exits(2)
            .warns("names nothing")
            .warns(advice);
    }
}

#[test]
fn accepting_one_change_changes_one_line_and_reports_the_rest() {
    let sandbox = with_baseline(sample());
    drift_sample(&mut sandbox.server.world());
    let before = sandbox.read("base.json").replace('\n', "\r\n");
    sandbox.write("base.json", &before);
    let drift =
        |outcome: crate::sandbox::Outcome| outcome.json()["totals"]["drift"].as_u64().unwrap();
    let found = drift(sandbox.run(&format!("{AUDIT} --format json")));

    let accept = format!("{AUDIT} --format json --accept shop-prod:var.replicas");
    assert_eq!(
        drift(sandbox.run(&accept).exits(2).warns("6 -> 4")),
        found - 1
    );
    assert_eq!(
        sandbox.read("base.json"),
        before.replace(r#""value": "6""#, r#""value": "4""#)
    );
    sandbox.run(&accept).exits(2).warns("stays as it is");

    // What is ignored was never shown, so it is not accepted.
    sandbox
        .run(&format!("{AUDIT} --accept '*' --ignore auto-apply"))
        .prints("0 changes");
    assert_eq!(drift(sandbox.run(&format!("{AUDIT} --format json"))), 1);
    sandbox
        .run(&format!("{AUDIT} --accept '*'"))
        .prints("0 changes");
    let fresh = sandbox.run("snapshot 'acme/*' --out -").stdout;
    assert_eq!(sandbox.read("base.json"), fresh.replace('\n', "\r\n"));
    assert!(sandbox.writes().is_empty());
    assert_eq!(sandbox.files_in(""), ["base.json"]);
}

#[test]
fn accepting_keeps_the_rest_of_a_version_1_snapshot_to_the_byte() {
    let sandbox = Sandbox::new(shop([]));
    let later = VERSION_1.replace("\"warn\"", "\"info\"");
    sandbox
        .write("base.json", VERSION_1)
        .write("now.json", &later);
    sandbox
        .run("audit now.json --baseline base.json --accept env.LOG_LEVEL")
        .exits(0);
    assert_eq!(sandbox.read("base.json"), later);

    let mut grown: Json = later.parse().unwrap();
    let variables = grown["workspaces"]["shop"]["variables"]
        .as_array_mut()
        .unwrap();
    variables.push(json!({ "key": "new", "category": "terraform", "value": "1" }));
    sandbox
        .write("now.json", grown.to_string())
        .run("audit now.json --baseline base.json --accept var.new")
        .exits(0);
    let accepted = sandbox.read("base.json");
    let mut lines = accepted.lines();
    assert!(
        later.lines().all(|old| lines.any(|line| line == old)),
        "{accepted}"
    );
    assert_eq!(accepted.lines().count(), later.lines().count() + 5);
}

#[test]
fn accepting_writes_no_secret() {
    let sandbox = with_baseline(base());
    let mut world = sandbox.server.world();
    world
        .workspace("a")
        .vars
        .push(Var::new("db_password", "hunter2"));
    world.add_workspace("new", [Var::new("api_token", "hunter2")]);
    world.add_set("fresh", [Var::new("client_secret", "hunter2")]);
    world.attach("fresh", "new");
    world.attach("some", "new");
    drop(world);
    sandbox
        .run(&format!("{AUDIT} --accept '*'"))
        .exits(0)
        .never("hunter2");
    assert_eq!(
        sandbox.read("base.json"),
        sandbox
            .run("snapshot 'acme/*' --out -")
            .never("hunter2")
            .stdout
    );
}

#[test]
fn changes_and_renames_are_accepted_apart() {
    let sandbox = with_baseline(base());
    let mut world = sandbox.server.world();
    world.workspaces.retain(|workspace| workspace.name != "a");
    world.workspace("b").var("region").write("moved");
    world.workspace("b").name = "a".into();
    world.set("some").vars[0].write("2");
    world.set("some").name = "few".into();
    drop(world);
    let accept =
        |selector: &str| sandbox.run(&format!("{AUDIT} --format json --accept '{selector}'"));

    assert_eq!(
        findings(&accept("var.*")),
        [
            "workspace-removed a",
            "workspace-renamed a",
            "set-renamed few"
        ]
    );
    let before = sandbox.read("base.json");
    accept("workspace-renamed").fails("would hold workspace a twice");
    assert_eq!(sandbox.read("base.json"), before);
    assert_eq!(findings(&accept("a:*")), ["set-renamed few"]);
    accept("set/few:name").exits(0);
}

#[test]
fn a_narrow_audit_accepts_nothing_outside_itself() {
    let sandbox = with_baseline(base());
    sandbox.server.world().attach("some", "a");
    sandbox.server.world().attach("some", "c");
    sandbox
        .run("audit a --baseline base.json --accept '*'")
        .exits(0);
    let left = sandbox.run(&format!("{AUDIT} --format json")).exits(2);
    assert_eq!(findings(&left), ["set-changed some workspaces -> c"]);
}

#[test]
fn nothing_is_accepted_from_an_incomplete_scan_or_another_organization() {
    let sandbox = with_baseline(base());
    let before = sandbox.read("base.json");
    let mut world = sandbox.server.world();
    world.workspace("b").var("region").write("moved");
    world
        .users
        .get_mut(TOKEN)
        .unwrap()
        .closed_workspaces
        .insert("a".into());
    world.add_organization("other");
    world.add_workspace("other/b", []);
    drop(world);
    sandbox
        .run(&format!("{AUDIT} --accept b:var.region"))
        .fails("Nothing was accepted");
    sandbox
        .run("audit 'other/*' --baseline base.json --accept '*'")
        .fails("another organization");
    assert_eq!(sandbox.read("base.json"), before);
}
