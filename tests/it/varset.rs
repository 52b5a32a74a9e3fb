//! `varset`, and a set's own variables in `list` and `pull`.

use mock_server::{Profile, TOKEN, Var};
use serde_json::json;

use crate::many::fleet;
use crate::sandbox::{Sandbox, profiles};

#[test]
fn the_list_shows_every_set_and_its_reach() {
    let mut world = fleet();
    let web = world.project("acme", "Web").id.clone();
    let owned = world.add_set("owned", []);
    (owned.parent, owned.priority, owned.stacks) = (Some(web.clone()), true, 2);
    owned.projects.insert(web);
    let sandbox = Sandbox::new(world);
    let table = sandbox.run("varset list").exits(0).stdout;
    let rows: Vec<_> = table
        .lines()
        .skip(1)
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    assert_eq!(
        rows,
        [
            "defaults organization no 1 workspace 1 2",
            "owned project Web yes 1 project, 2 stacks 1 0",
            "spare organization no unattached 0 1",
        ]
    );
    assert_eq!(
        sandbox.run("varset list --json").json()["sets"][0]["workspaces"],
        json!(["b-prod"])
    );

    sandbox
        .server
        .world()
        .users
        .get_mut(TOKEN)
        .unwrap()
        .hidden_sets
        .insert("spare".into());
    sandbox
        .run("varset list")
        .fails("there may be more")
        .prints("defaults");
}

#[test]
fn a_set_s_life_on_every_server() {
    for profile in profiles() {
        let sandbox = Sandbox::on(profile, fleet());
        let write = |command: &str| {
            let outcome = sandbox.run(&format!("{command} --auto-approve")).exits(0);
            assert_eq!(sandbox.writes().len(), 1, "{command}");
            sandbox.run(&format!("{command} --dry-run")).exits(0);
            outcome
        };
        write("varset create common --description 'Shared by web'");
        write("set region eu --varset common")
            .prints("no workspace that exists gets another value");
        write("varset attach common -w '*-prod'")
            .prints("+ var.region: \"eu\"\n    a-prod, b-prod");
        write("varset detach common -w a-prod").prints("- var.region: \"eu\"\n    a-prod");
        write("varset update common --global").prints("+ var.region: \"eu\"\n    a-prod, c-dev");
        assert_eq!(
            sandbox.server.world().set("common").description,
            "Shared by web"
        );

        sandbox
            .run("varset create common --auto-approve")
            .fails("exists already");
        sandbox
            .run("varset detach common -w a-prod --auto-approve")
            .fails("is global");
        write("varset delete common --force")
            .prints("- var.region: \"eu\"\n    a-prod, b-prod, c-dev");
        assert_eq!(sandbox.server.world().sets.len(), 2);
    }
}

#[test]
fn projects_own_and_take_sets() {
    let sandbox = Sandbox::new(fleet());
    let run = |command: &str| sandbox.run(&format!("varset {command} --auto-approve"));
    run("create spare --project web --priority").exits(0);
    run("attach spare --project Web").fails("PROJECT/NAME");
    run("attach Web/spare -w '*-prod'").fails("These are outside it: b-prod");
    run("update Web/spare --global").fails("cannot be global");
    run("attach defaults --project Wep").fails("Did you mean \"Web\"?");
    sandbox
        .run("set size forced --varset Web/spare --auto-approve")
        .exits(0);

    let plan = run("attach Web/spare --project Web --format json")
        .exits(0)
        .json();
    let change = json!({ "kind": "changed", "subject": "var.size", "before": [1], "after": "forced", "masked": false });
    assert_eq!(
        plan["plan"]["effects"][0]["values"],
        json!([{ "changes": [change], "workspaces": ["a-prod"] }])
    );
    run("detach Web/spare -w a-prod")
        .exits(2)
        .prints("through their project: a-prod");
    run("update Web/spare --no-priority")
        .exits(0)
        .prints("\"forced\" -> [1]");
    run("detach Web/spare --project Web").exits(0);
    assert!(
        sandbox
            .server
            .world()
            .sets
            .last()
            .unwrap()
            .projects
            .is_empty()
    );
}

#[test]
fn a_set_that_holds_secrets_or_is_in_use_is_deleted_only_by_force() {
    let mut world = fleet();
    world.add_set("stacked", []).stacks = 1;
    world.add_set("readable", [Var::new("db_password", "hunter2")]);
    world
        .add_set("unseen", [])
        .workspaces
        .insert("ws-hiddenfromtoken0".into());
    world.add_set("idle", [Var::new("x", "1")]);
    let sandbox = Sandbox::new(world);
    for (name, reason) in [
        ("spare", "env.DD_KEY"),
        ("readable", "var.db_password"),
        ("defaults", "1 workspace"),
        ("unseen", "1 workspace"),
        ("stacked", "1 stack"),
    ] {
        sandbox
            .run(&format!("varset delete {name} --auto-approve"))
            .fails(reason)
            .warns("--force");
        sandbox
            .run(&format!("varset delete {name} --force --dry-run"))
            .exits(2)
            .prints(reason)
            .never("hunter2");
    }
    assert!(sandbox.writes().is_empty());
    sandbox
        .run("varset delete idle --auto-approve")
        .exits(0)
        .prints("- var.x");
}

#[test]
fn a_server_that_lacks_a_feature_says_so_and_writes_nothing() {
    for (profile, command, lack) in [
        (Profile::otf(), "create new --priority", "no priority sets"),
        (
            Profile::otf(),
            "attach defaults --project Web",
            "no projects",
        ),
        (
            Profile::older_tfe(),
            "create new --project Web",
            "cannot own a set",
        ),
    ] {
        let sandbox = Sandbox::on(profile, fleet());
        sandbox
            .run(&format!("varset {command} --auto-approve"))
            .fails(lack)
            .never("--flatten-sets");
        assert!(sandbox.writes().is_empty());
    }
}

#[test]
fn a_pulled_set_pushed_back_writes_nothing() {
    for profile in profiles() {
        let mut world = fleet();
        world
            .add_set(
                "sorts",
                [
                    Var::new("list", "[1,2] # two").hcl().described("Numbers"),
                    Var::new("odd key", "x"),
                    Var::new("secret", "hunter2").sensitive(),
                    Var::new("TF_VAR_through", "1").env(),
                    Var::new("PATH", "/bin").env(),
                ],
            )
            .name = "all / sorts".into();
        let sandbox = Sandbox::on(profile, world);
        sandbox.module("variable through {}");
        sandbox
            .run("list --varset 'all / sorts'")
            .exits(0)
            .prints("(sensitive)")
            .never("medium");
        for (format, extension) in [
            ("tfvars", "tfvars"),
            ("json", "tfvars.json"),
            ("dotenv", "env"),
        ] {
            sandbox
                .run(&format!("pull --varset 'all / sorts' --format {format}"))
                .exits(0)
                .never("Import with");
            let push = format!(
                "push --varset 'all / sorts' --prune --var-file .terraform/set.all---sorts.{extension}"
            );
            sandbox.run(&push).exits(0).prints("Nothing to write");
        }
    }
}
