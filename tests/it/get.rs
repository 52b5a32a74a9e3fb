//! `get`, origins as data, paired diffs, and what a pulled file remembers.

use mock_server::{Var, World};
use serde_json::json;

use crate::sandbox::{Sandbox, shop};

#[test]
fn one_value_is_printed_or_nothing_at_all() {
    let mut world = shop([
        Var::new("text", "a \"b\" ${c}"),
        Var::new("pem", "one\ntwo"),
        Var::new("zones", "[ \"a\",1 ]").hcl(),
        Var::new("region", "own"),
        Var::new("text", "from env").env(),
        Var::new("secret", "hunter2").sensitive(),
        Var::new("db_password", "hunter2"),
        Var::new("declared", "hunter2"),
        Var::new("broken", "[").hcl(),
        Var::new("TF_VAR_through", "[1]").env(),
    ]);
    let set = world.add_set("policy", [Var::new("region", "forced")]);
    (set.global, set.priority) = (true, true);
    let sandbox = Sandbox::new(world);
    sandbox
        .module("variable declared { sensitive = true }\nvariable through { type = list(number) }");
    for (arguments, printed) in [
        ("text", "a \"b\" ${c}\n"),
        ("text --env", "from env\n"),
        ("pem", "one\ntwo"),
        ("zones", "[\"a\", 1]\n"),
        ("region", "forced\n"),
        ("through", "[1]\n"),
        ("db_password --reveal", "hunter2\n"),
    ] {
        assert_eq!(
            sandbox.run(&format!("get {arguments}")).exits(0).stdout,
            printed
        );
    }
    for (arguments, problem) in [
        ("regoin", "Did you mean \"region\"?"),
        ("'reg*'", "There is no var.reg*"),
        ("var.region", "Write it as region"),
        ("zones --env", "There is var.zones"),
        ("secret --reveal --json", "sensitive"),
        ("db_password --json", "--reveal"),
        ("declared --reveal", "it is a secret"),
        ("broken", "Invalid expression"),
    ] {
        assert_eq!(
            sandbox
                .run(&format!("get {arguments}"))
                .fails(problem)
                .never("hunter2")
                .stdout,
            ""
        );
    }
    assert_eq!(
        sandbox.run("get zones --json").json()["value"],
        json!(["a", 1])
    );

    sandbox
        .server
        .world()
        .workspace("shop")
        .vars
        .push(Var::new("TF_CLI_ARGS", "-var text=x").env().sensitive());
    assert_eq!(sandbox.run("get text").exits(1).stdout, "");
}

#[test]
fn a_listing_gives_each_origin_as_data() {
    let mut world = shop([Var::new("region", "own")]);
    let project = world.workspace("shop").project.clone();
    let set = world.add_set("policy", [Var::new("region", "forced")]);
    (set.parent, set.priority) = (Some(project), true);
    world.attach("policy", "shop");
    let sandbox = Sandbox::new(world);
    for source in ["shop", "'*'"] {
        let row = sandbox.run(&format!("list {source} --json")).json()["variables"][0].take();
        assert_eq!(
            row["source"],
            json!({ "kind": "set", "name": "policy", "owner": "Default Project", "priority": true })
        );
        assert_eq!(
            row["hides"][0]["source"],
            json!({ "kind": "workspace", "name": "shop", "owner": null, "priority": false })
        );
    }
}

fn stages() -> Sandbox {
    let mut world = World::new();
    for service in ["a", "b", "c"] {
        for (stage, size) in [("staging", "1"), ("prod", "2")] {
            world.add_workspace(
                &format!("{service}-{stage}"),
                [Var::new("environment", stage), Var::new("size", size)],
            );
        }
    }
    world
        .workspace("b-prod")
        .vars
        .push(Var::new("extra", "hidden-value"));
    world
        .workspace("c-prod")
        .configure(json!({ "auto-apply": true }));
    Sandbox::new(world)
}

#[test]
fn two_globs_are_paired_and_equal_differences_said_once() {
    let sandbox = stages();
    let diff = |flags: &str| sandbox.run(&format!("diff 'acme/*-staging' 'acme/*-prod' {flags}"));
    let outcome = diff("--exclude environment")
        .exits(2)
        .prints("3 pairs: 5 differences.")
        .never("environment");
    outcome
        .prints("b-staging -> b-prod\n  + var.extra")
        .prints("All 3 pairs\n  ~ var.size: \"1\" -> \"2\"");
    diff("--keys-only")
        .exits(2)
        .prints("+ var.extra\n")
        .prints("1 difference")
        .never("hidden-value");
    diff("--only var.size,auto-*")
        .exits(2)
        .prints("4 differences");
    diff("--only description").exits(0);
    for uncompared in ["tags", "'secret*'", "auto-apply --keys-only"] {
        diff(&format!("--only {uncompared}")).fails("Nothing that is compared matches");
    }
    diff("--only sise").fails("Did you mean \"size\"");
    sandbox
        .run("diff a-staging a-prod --exclude environment,size")
        .exits(0);
    sandbox
        .run("diff 'a*-*' '*-prod'")
        .fails("unclear how to pair");

    sandbox.server.world().add_workspace("d-prod", []);
    diff("--only description")
        .exits(2)
        .prints("1 workspace on the right with no partner:\n    d-prod");
    sandbox.close_workspace("a-prod");
    let report = diff("--json").fails("a-prod cannot be read").json();
    assert_eq!(
        json!([
            report["only_left"],
            report["only_right"],
            report["pairs"][0]["left"]
        ]),
        json!([[], ["d-prod"], "b-staging"])
    );
}

#[test]
fn an_untouched_inherited_value_is_not_pinned_when_its_set_moves_on() {
    for file in ["p.tfvars", "p.json", "p.env"] {
        let mut world = shop([]);
        world.add_workspace("other", []);
        let variables = ["changed", "dropped", "edited"].map(|key| Var::new(key, "old"));
        let variables = variables.map(|var| if file == "p.env" { var.env() } else { var });
        world.add_set("shared", variables);
        world.attach("shared", "shop");
        let sandbox = Sandbox::new(world);
        sandbox.run(&format!("pull -w shop --out {file}")).exits(0);
        sandbox.server.world().set("shared").vars[0].write("new");
        sandbox.server.world().set("shared").vars.remove(1);
        let push = format!("push -w shop --var-file {file} --prune --auto-approve");
        sandbox
            .run(&push)
            .exits(0)
            .prints("Nothing to write")
            .prints("has changed on the server since");

        let mut text = sandbox.read(file);
        let last = text.rfind("old").unwrap();
        text.replace_range(last..last + 3, "mine");
        sandbox
            .write(file, text)
            .run(&push)
            .exits(0)
            .prints("Plan: 1 write");
        assert_eq!(
            sandbox.server.world().workspace("shop").var("edited").value,
            "mine"
        );
        sandbox
            .run(&format!("push -w other --var-file {file} --dry-run"))
            .prints("Plan: 3 writes");
    }
}

#[test]
fn a_long_listing_is_aligned_and_masks_a_shared_value_in_every_row() {
    let mut world = World::new();
    for index in 0..600 {
        world.add_workspace(&format!("w{index}"), []);
    }
    world.add_workspace(
        "wide",
        [
            Var::new("region", "東京\u{1b}").sensitive(),
            Var::new("名前", "東京\u{9b}"),
        ],
    );
    world
        .add_set(
            "all",
            [
                Var::new("db_password", "hunter2hunter2"),
                Var::new("region", "eu"),
            ],
        )
        .global = true;
    let sandbox = Sandbox::new(world);
    let table = sandbox
        .run("list '*'")
        .exits(0)
        .never("hunter2")
        .never("\u{9b}");
    let lines: Vec<_> = table.stdout.lines().collect();
    assert_eq!(lines.len(), 1 + 601 * 2 + 1);
    let column = lines[0].find("CATEGORY");
    assert!(
        lines[1..]
            .iter()
            .filter(|line| line.is_ascii())
            .all(|line| line.find("terraform") == column)
    );
    // Each of the four wide characters takes three bytes and two columns.
    assert_eq!(
        lines.last().unwrap().find("terraform"),
        column.map(|column| column + 4)
    );
    assert!(lines[lines.len() - 2].ends_with("(masked) in set \"all\""));

    let json = sandbox.run("list '*' --json --value eu").exits(0).json();
    assert_eq!(json["variables"].as_array().unwrap().len(), 600);
    sandbox
        .run("list '*' --json")
        .exits(0)
        .prints("東京\\u009b");
}

#[test]
fn a_recreated_workspace_does_not_hide_a_rotation_from_the_other_pairs() {
    let mut world = World::new();
    world.add_workspace("a", []);
    world.add_workspace("b", []);
    world
        .add_set("all", [Var::new("key", "old").sensitive()])
        .global = true;
    let sandbox = Sandbox::new(world);
    sandbox.run("snapshot '*' --out base.json").exits(0);
    let mut world = sandbox.server.world();
    world.set("all").vars[0].write("new");
    world.workspaces.remove(0);
    world.add_workspace("a", []);
    drop(world);
    sandbox
        .run("diff base.json '*'")
        .exits(2)
        .prints("1 difference");
}
