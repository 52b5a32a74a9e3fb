//! How plans are shown.

use mock_server::{Var, World};
use serde_json::json;

use crate::migrate::{Pair, vacant};
use crate::sandbox::{Sandbox, shop};

#[test]
fn what_is_the_same_in_many_places_is_said_once_and_nothing_lost_is_hidden() {
    let (mut source, mut target) = (World::new(), vacant());
    for index in 0..300 {
        let same = (0..10).map(|number| Var::new(&format!("same{number}"), "x"));
        let name = format!("svc-{index:03}");
        source.add_workspace(
            &name,
            same.chain([Var::new("own", &name), Var::new("s", "x").sensitive()]),
        );
    }
    target.add_workspace(
        "next/svc-007",
        [
            Var::new("doomed", "last copy"),
            Var::new("s", "old").sensitive(),
        ],
    );
    let pair = Pair::on_hcp(source, target);
    pair.sandbox.write("secrets/svc-007.tfvars", "s = \"new\"");
    let plan = |flags: &str| {
        pair.sandbox
            .run(&pair.line(&format!(
                "--only variables --prune --secrets secrets --update-secrets --dry-run {flags}"
            )))
            .exits(2)
    };

    let folded = plan("")
        .prints("300 workspaces in")
        .prints("svc-299")
        .prints("+ var.own: (its own value in each)");
    let folded = folded
        .prints("- var.doomed: \"last copy\"")
        .prints("~ var.s: (masked)")
        .prints("in 299 places")
        .stdout;
    assert!(
        folded.lines().count() < 140 && folded.matches("var.same3").count() == 1,
        "{folded}"
    );
    assert_eq!(
        plan("--full")
            .prints("+ var.own: \"svc-123\"")
            .stdout
            .matches("var.same3")
            .count(),
        300
    );
}

#[test]
fn a_write_to_a_set_says_who_gets_another_value() {
    let mut world = shop([]);
    let project = world.project("acme", "Shop").id.clone();
    world
        .add_workspace("immune", [Var::new("region", "own")])
        .project = project.clone();
    world.add_workspace("outside", []);
    world.workspace("shop").project = project.clone();
    let set = world.add_set("shared", [Var::new("region", "eu")]);
    (set.parent, set.projects) = (Some(project.clone()), [project].into());
    let sandbox = Sandbox::new(world);
    let outcome = sandbox
        .run("set region us --varset shared --dry-run")
        .exits(2);
    outcome
        .prints("another value goes to 1 workspace:\n  ~ var.region: \"eu\" -> \"us\"\n    shop\n")
        .never("immune")
        .never("outside");
    sandbox
        .run("set region --description d --varset shared --dry-run")
        .exits(2)
        .prints("no workspace that exists");
    let document = sandbox
        .run("unset region --varset shared --dry-run --format json")
        .exits(2)
        .json();
    assert_eq!(
        document["plan"]["effects"][0]["workspaces"],
        json!(["shop"])
    );
}

#[test]
fn every_writing_command_has_three_formats() {
    let sandbox = Sandbox::new(shop([Var::new("gone", "x")]));
    sandbox.write("f.tfvars", "b = \"```\\n@someone\"");
    for command in [
        "set a '```' -w shop",
        "push --var-file f.tfvars -w shop",
        "unset gone -w shop",
        "migrate shop copy",
    ] {
        let markdown = sandbox
            .run(&format!("{command} --format markdown --dry-run"))
            .exits(2)
            .stdout;
        let fence = if command.starts_with("unset") {
            "```"
        } else {
            "````"
        };
        assert!(
            markdown.starts_with("### Plan for") && markdown.contains(&format!("\n{fence}diff\n")),
            "{markdown}"
        );

        let planned = sandbox
            .run(&format!("{command} --format json --dry-run"))
            .exits(2)
            .json();
        assert!(
            planned["format_version"] == 1
                && planned["result"].is_null()
                && planned["plan"]["steps"][0].is_object()
        );
        assert!(
            sandbox
                .run(&format!("{command} --format json --auto-approve"))
                .exits(0)
                .json()["result"]
                .is_object()
        );
    }
    sandbox
        .run("set a 2 -w shop --format markdown --auto-approve")
        .exits(0)
        .prints("### Result")
        .prints("Made 1 write");
}
