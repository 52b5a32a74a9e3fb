//! `set`, `unset` and `rename` in many places, and settings.

use mock_server::{Effect, Fault, Profile, TOKEN, Var, World};
use serde_json::{Value as Json, json};

use crate::migrate::portrait;
use crate::sandbox::{Sandbox, profiles};

const ROTATE: &str = "set DD_KEY --env --where-defined -w 'acme/*' --varset '*' --value-file -";

/// `DD_KEY` is a secret in `a-prod` and in an unattached set, and readable in `b-prod`.
pub fn fleet() -> World {
    let mut world = World::new();
    let web = world.project("acme", "Web").id.clone();
    let secret = || Var::new("DD_KEY", "old-secret").env().sensitive();
    world
        .add_workspace(
            "a-prod",
            [
                secret().described("Datadog"),
                Var::new("size", "[1]").hcl().described("Nodes"),
            ],
        )
        .project = web;
    world.add_workspace(
        "b-prod",
        [
            Var::new("DD_KEY", "old-secret").env(),
            Var::new("size", "small"),
        ],
    );
    world.add_workspace("c-dev", [Var::new("other", "1")]);
    world.add_set("spare", [secret()]);
    world.add_set(
        "defaults",
        [Var::new("size", "medium"), Var::new("nodes", "3")],
    );
    world.attach("defaults", "b-prod");
    world
}

fn stored(sandbox: &Sandbox, workspace: &str, key: &str) -> Var {
    sandbox.server.world().workspace(workspace).var(key).clone()
}

#[test]
fn a_rotation_reaches_every_copy_in_one_plan_and_shows_none() {
    for profile in profiles() {
        let sandbox = Sandbox::on(profile, fleet());

        sandbox
            .run("set DD_KEY new-secret --env -w 'acme/*' --auto-approve")
            .fails("must not be on a command line");
        sandbox
            .pipe("new-secret", &format!("{ROTATE} --dry-run"))
            .exits(2)
            .never("-secret");
        assert!(sandbox.writes().is_empty());

        sandbox
            .pipe("new-secret\n", &format!("{ROTATE} --auto-approve"))
            .exits(0)
            .prints("env.DD_KEY becomes sensitive here, since it is a secret in workspace a-prod")
            .never("-secret");
        assert_eq!(sandbox.writes().len(), 3);
        let in_set = sandbox.server.world().set("spare").vars[0].clone();
        let copies = [
            stored(&sandbox, "a-prod", "DD_KEY"),
            stored(&sandbox, "b-prod", "DD_KEY"),
            in_set,
        ];
        assert!(
            copies
                .iter()
                .all(|copy| copy.value == "new-secret" && copy.sensitive)
        );
        assert_eq!(copies[0].description.as_deref(), Some("Datadog"));
        assert_eq!(sandbox.server.world().workspace("c-dev").vars.len(), 1);
    }
}

#[test]
fn a_choice_that_finds_nothing_or_may_miss_something_writes_nothing() {
    let sandbox = Sandbox::new(fleet());
    for (command, problem) in [
        (
            "set sise 1 --where-defined -w '*'",
            "Did you mean \"size\"?",
        ),
        ("set DD_KEY 1 --where-defined -w '*'", "There is env.DD_KEY"),
        ("unset nodes --where-defined -w '*'", "any of the 3 places"),
        ("rename sise x -w '*'", "There is no var.sise"),
        ("set x 1 -w 'z*'", "No workspace matches"),
        ("set x 1 -w '*' --tag none", "No workspace matches"),
        ("set x 1 -w '*' --varset 'z*'", "No variable set"),
        (
            "set x 1 --varset spare --varset defalts",
            "Did you mean \"defaults\"?",
        ),
        ("set size large -w '*'", "in workspace a-prod"),
    ] {
        sandbox
            .run(&format!("{command} --auto-approve"))
            .fails(problem);
    }
    sandbox
        .run("unset nowhere -w '*' --auto-approve")
        .exits(0)
        .prints("There is no var.nowhere");

    sandbox.close_workspace("c-dev");
    sandbox
        .pipe("x", &format!("{ROTATE} --auto-approve"))
        .fails("c-dev cannot be read");
    sandbox
        .server
        .world()
        .users
        .get_mut(TOKEN)
        .unwrap()
        .hidden_sets
        .insert("spare".into());
    sandbox
        .run("set nodes 4 --varset '*' --where-defined --auto-approve")
        .fails("could miss some");
    assert!(sandbox.writes().is_empty());
}

#[test]
fn each_copy_keeps_its_flags_and_the_plan_names_where_a_priority_set_wins() {
    let mut world = fleet();
    world
        .add_set("policy", [Var::new("size", "fixed")])
        .priority = true;
    world.attach("policy", "b-prod");
    let sandbox = Sandbox::new(world);
    sandbox
        .run("set size 7 -w '*-prod' --varset defaults --auto-approve")
        .exits(0)
        .prints("priority set \"policy\" hides it\n  in workspace b-prod")
        .prints("Runs of 1 workspace will not see var.size");
    let [a, b] = ["a-prod", "b-prod"].map(|name| stored(&sandbox, name, "size"));
    assert_eq!(
        (&*a.value, a.hcl, a.description.as_deref()),
        ("7", true, Some("Nodes"))
    );
    assert_eq!((&*b.value, b.hcl), ("7", false));
    assert_eq!(sandbox.writes().len(), 3);

    sandbox
        .run("unset size --project Web --auto-approve")
        .exits(0);
    assert_eq!(sandbox.writes().len(), 1);
    assert_eq!(sandbox.server.world().workspace("a-prod").vars.len(), 1);
}

#[test]
fn a_list_is_not_stored_as_a_string_unasked() {
    let sandbox = Sandbox::new(fleet());
    let set = "set zones '[\"a\"]' -w 'acme/*' --auto-approve";
    sandbox.run(set).fails("would be a string");
    sandbox.run(&format!("{set} --hcl")).exits(0);
    assert!(stored(&sandbox, "c-dev", "zones").hcl);
}

#[test]
fn a_rename_that_ends_the_masking_says_so() {
    let mut world = World::new();
    world.add_workspace("a", [Var::new("db_password", "hunter2hunter2")]);
    Sandbox::new(world)
        .run("rename db_password db -w acme/a --dry-run")
        .prints("will be shown")
        .never("hunter2");
}

#[test]
fn a_rename_says_that_a_readable_variable_does_not_take_the_supplied_value() {
    let mut world = World::new();
    world.add_workspace("a", [Var::new("size", "1")]);
    let sandbox = Sandbox::new(world);
    sandbox
        .pipe(
            "2",
            "rename size nodes -w acme/a --value-file - --auto-approve",
        )
        .exits(0)
        .prints("var.nodes keeps its present value");
    assert_eq!(stored(&sandbox, "a", "nodes").value, "1");
}

#[test]
fn a_rename_keeps_the_variable_and_says_what_it_hides_and_uncovers() {
    for profile in profiles() {
        let sandbox = Sandbox::on(profile, fleet());
        let before = stored(&sandbox, "a-prod", "size");
        sandbox
            .run("rename size nodes -w 'acme/*' --auto-approve")
            .exits(0)
            .prints("rename var.size to var.nodes")
            .prints("var.nodes will hide the value in set \"defaults\"")
            .prints("Renaming var.size uncovers the value in set \"defaults\"")
            .prints("~ var.size: \"small\" -> \"medium\"");
        let after = stored(&sandbox, "a-prod", "nodes");
        assert_eq!(
            Var {
                key: before.key.clone(),
                version: before.version.clone(),
                ..after
            },
            before
        );
        assert_eq!(sandbox.writes().len(), 2);

        sandbox
            .run("rename size nodes -w 'acme/*' --auto-approve")
            .exits(0);
        sandbox
            .run("rename size nodes --varset defaults --auto-approve")
            .fails("var.nodes exists already");
        assert!(sandbox.writes().is_empty());
    }
}

#[test]
fn a_look_alike_stays_masked_under_its_new_key() {
    let mut world = fleet();
    world
        .set("defaults")
        .vars
        .push(Var::new("db_password", "hunter2"));
    let sandbox = Sandbox::new(world);
    sandbox
        .run("rename db_password plain --varset defaults --dry-run")
        .exits(2)
        .prints("+ var.plain: (masked)")
        .never("hunter2");
}

#[test]
fn a_secret_is_renamed_only_with_its_value_and_never_over_another() {
    let sandbox = Sandbox::new(fleet());
    let rename = "rename DD_KEY DD_API_KEY --env -w 'acme/*' --auto-approve";
    sandbox
        .run(rename)
        .exits(2)
        .prints("it is a secret")
        .prints("--value-file");
    assert_eq!(stored(&sandbox, "b-prod", "DD_API_KEY").value, "old-secret");
    assert_eq!(stored(&sandbox, "a-prod", "DD_KEY").value, "old-secret");

    let other = Var::new("DD_API_KEY", "unrelated")
        .env()
        .sensitive()
        .described("Datadog");
    sandbox.server.world().workspace("a-prod").vars.push(other);
    sandbox
        .pipe("old-secret", &format!("{rename} --value-file -"))
        .fails("exists already");
    assert_eq!(
        sandbox
            .server
            .world()
            .workspace("a-prod")
            .vars
            .pop()
            .unwrap()
            .value,
        "unrelated"
    );

    sandbox.writes();
    sandbox
        .pipe("old-secret", &format!("{rename} --value-file -"))
        .exits(0)
        .never("old-secret");
    let methods: Vec<_> = sandbox
        .writes()
        .iter()
        .map(|write| write.line[..4].to_owned())
        .collect();
    assert_eq!(methods, ["PATC", "POST", "DELE"]);
    let new = stored(&sandbox, "a-prod", "DD_API_KEY");
    assert_eq!(
        (&*new.value, new.sensitive, new.description.as_deref()),
        ("old-secret", true, Some("Datadog"))
    );
}

fn setting(sandbox: &Sandbox, workspace: &str, name: &str) -> Json {
    let snapshot = sandbox
        .run(&format!("snapshot {workspace} --out -"))
        .exits(0)
        .json();
    snapshot["workspaces"][workspace]["settings"][name].clone()
}

#[test]
fn a_setting_is_written_and_put_back() {
    let mut world = fleet();
    world.add_named("agent-pools", "builders");
    world.add_named("ssh-keys", "deploy");
    world.add_named("oauth-tokens", "ci-bot");
    let sandbox = Sandbox::new(world);
    for (name, typed, expected, says) in [
        ("terraform-version", "1.15.5", json!("1.15.5"), ""),
        ("auto-apply", "true", json!(true), "without confirmation"),
        ("description", "'Two words'", json!("Two words"), ""),
        ("trigger-patterns", r#"'["a/**"]'"#, json!(["a/**"]), ""),
        ("execution-mode", "local", json!("local"), ""),
        ("agent-pool", "builders", json!("builders"), "\"agent\""),
        ("ssh-key", "deploy", json!("deploy"), ""),
        (
            "vcs-repo.identifier",
            "acme/infra",
            json!("acme/infra"),
            "can start a run",
        ),
        (
            "auto-destroy-activity-duration",
            "14d",
            json!("14d"),
            "schedules a destroy run after 14d",
        ),
        (
            "auto-destroy-at",
            "2040-01-31T19:00:00+01:00",
            json!("2040-01-31T18:00:00.000Z"),
            "schedules a destroy",
        ),
    ] {
        let before = sandbox.run("snapshot '*' --out -").stdout;
        let set = format!("set {name} {typed} --setting -w '*-prod' --auto-approve");
        sandbox.run(&set).exits(0).prints(says);
        assert_eq!(sandbox.writes().len(), 2, "{name}");
        assert_eq!(setting(&sandbox, "b-prod", name), expected);
        sandbox.run(&set).exits(0).prints("Nothing to write");

        sandbox
            .run(&format!("unset {name} --setting -w '*' --auto-approve"))
            .exits(0);
        if name == "auto-destroy-at" {
            sandbox
                .run("unset inherits-project-auto-destroy --setting -w '*' --auto-approve")
                .exits(0);
        }
        assert_eq!(sandbox.run("snapshot '*' --out -").stdout, before, "{name}");
        sandbox.writes();
    }
}

#[test]
fn one_part_of_a_repository_changes_alone() {
    let mut world = fleet();
    let connection = world.add_named("oauth-tokens", "ci-bot");
    let repository =
        json!({ "identifier": "acme/a", "oauth-token-id": connection, "ingress-submodules": true });
    world
        .workspace("a-prod")
        .configure(json!({ "vcs-repo": repository }));
    let sandbox = Sandbox::new(world);
    let set = "set vcs-repo.branch main --setting -w '*' --auto-approve";
    sandbox.run(set).fails("--where-defined");
    sandbox.run(&format!("{set} --where-defined")).exits(0);
    let mut expected = repository;
    expected["branch"] = json!("main");
    assert_eq!(
        sandbox.server.world().workspace("a-prod").settings["vcs-repo"],
        expected
    );
}

#[test]
fn a_move_says_which_values_change() {
    let mut world = fleet();
    let web = world.project("acme", "Web").id.clone();
    world
        .add_set("web", [Var::new("tier", "front")])
        .projects
        .insert(web.clone());
    let sandbox = Sandbox::new(world);
    sandbox
        .run("set project web --setting --project 'Default Project' --auto-approve")
        .exits(0)
        .prints("+ var.tier: \"front\"\n    b-prod, c-dev");
    assert_eq!(sandbox.server.world().workspace("c-dev").project, web);
    sandbox
        .run("unset project --setting -w a-prod --auto-approve")
        .exits(0)
        .prints("- var.tier");
}

#[test]
fn a_setting_is_checked_before_anything_is_written() {
    let sandbox = Sandbox::new(fleet());
    for (arguments, problem) in [
        ("auto_apply true", "Did you mean \"auto-apply\"?"),
        ("projekt Web", "Did you mean \"project\"?"),
        ("project Wep", "Did you mean \"Web\"?"),
        ("auto-apply yes", "true or false"),
        ("terraform-version newest", "a version such as"),
        ("trigger-patterns 'a,b'", "a list of strings"),
        ("execution-mode agent", "needs an agent pool"),
        ("agent-pool nobody", "No agent pool"),
        ("auto-destroy-activity-duration 2w", "days or hours"),
        ("source-name x", "only when a workspace is created"),
        ("auto-apply", "No value was given"),
    ] {
        sandbox
            .run(&format!("set {arguments} --setting -w '*' --auto-approve"))
            .fails(problem);
    }
    assert!(sandbox.writes().is_empty());

    let otf = Sandbox::on(Profile::otf(), fleet());
    otf.run("set assessments-enabled true --setting -w '*'")
        .fails("has no setting assessments-enabled");
    otf.run("set terraform-version '~> 1.9' --setting -w '*'")
        .fails("takes no version constraint");
    assert!(
        !otf.server
            .take_log()
            .iter()
            .any(|request| request.line.contains("/vars"))
    );
    otf.run("set project Web --setting -w '*'")
        .fails("has no projects");
}

/// Runs `command` with its first write failing, then its second, and so on. A rerun must finish each time.
pub fn assert_converges(world: &World, prepare: impl Fn(&Sandbox), command: &str) {
    let sandbox = Sandbox::new(world.clone());
    prepare(&sandbox);
    let start = sandbox.server.world().clone();
    let run = || {
        sandbox
            .pipe("given-secret", &format!("{command} --auto-approve"))
            .never("given-secret")
    };
    run().exits(0);
    let (writes, expected) = (
        sandbox.writes().len(),
        portrait(&sandbox.server.world(), "acme"),
    );
    assert!(writes > 0, "{command}");
    for index in 0..writes {
        for fault in [
            Fault::new(Effect::Status(422))
                .on_writes()
                .after(index)
                .times(1),
            Fault::new(Effect::StatusAfter(422))
                .on_writes()
                .after(index)
                .times(1),
            Fault::new(Effect::Status(403)).on_writes().after(index),
        ] {
            *sandbox.server.world() = start.clone();
            sandbox.server.inject(fault);
            run().exits(1);
            sandbox.server.clear_faults();
            run().exits(0);
            assert_eq!(
                portrait(&sandbox.server.world(), "acme"),
                expected,
                "{command}, write {index}"
            );
        }
    }
}

#[test]
fn after_any_failed_write_a_rerun_finishes() {
    for command in [
        ROTATE,
        "unset size -w '*' --varset defaults",
        "rename size nodes -w '*'",
        "rename DD_KEY DD_API_KEY --env -w '*' --varset spare --value-file -",
        "set auto-apply true --setting -w '*'",
        "varset create new --priority",
        "varset update defaults --global",
        "varset attach spare -w '*'",
        "varset detach defaults -w '*'",
        "varset delete spare --force",
    ] {
        assert_converges(&fleet(), |_| {}, command);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn progress_shows_at_a_terminal() {
    let mut world = World::new();
    for index in 0..40 {
        world.add_workspace(&format!("w{index}"), []);
    }
    let options = mock_server::Options {
        latency: std::time::Duration::from_millis(60),
        ..Default::default()
    };
    let mut sandbox = Sandbox::with(options, world);
    let terminal = sandbox
        .set("TERM", "xterm")
        .at_terminal("set x 1 -w '*' --auto-approve");
    crate::sandbox::finish(terminal)
        .exits(0)
        .prints("Writing")
        .prints("/40");
}
