//! Lists of several pages, which may change while they are read.

use mock_server::{Effect, Fault, Profile, Var, World};
use serde_json::{Value as Json, json};

use crate::sandbox::{Outcome, Sandbox, profiles, shop};

fn many() -> World {
    let mut world = World::new();
    for index in 0..250 {
        world.add_workspace(&format!("w{index:03}"), [Var::new("a", "1")]);
    }
    world
}

fn paged(fault: Fault) -> (Sandbox, Outcome) {
    let sandbox = Sandbox::new(many());
    sandbox.server.inject(fault.on("/workspaces?"));
    let outcome = sandbox.run("list '*'");
    (sandbox, outcome)
}

#[test]
fn paging_that_shifts_is_read_again() {
    let (_, outcome) = paged(
        Fault::new(Effect::meanwhile(|world| drop(world.workspaces.remove(0))))
            .after(1)
            .times(1),
    );
    assert_eq!(
        outcome.exits(0).prints("w100").stdout.lines().count(),
        1 + 249
    );
    paged(Fault::new(Effect::meanwhile(|world| {
        drop(world.workspaces.remove(0))
    })))
    .1
    .fails("could not be read whole");
}

#[test]
fn paging_works_with_links_alone_or_without_totals() {
    for change in [
        |page: &mut Json| page["meta"] = Json::Null,
        |page: &mut Json| {
            page["meta"] =
                json!({ "pagination": { "next-page": page["meta"]["pagination"]["next-page"] } })
        },
    ] {
        assert_eq!(
            paged(Fault::new(Effect::rewrite(change)))
                .1
                .exits(0)
                .stdout
                .lines()
                .count(),
            1 + 250
        );
    }
}

#[test]
fn paging_that_loops_or_leaves_the_origin_is_refused() {
    let linking = |link: fn(&Json) -> Json| {
        paged(Fault::new(Effect::rewrite(move |page| {
            (page["meta"], page["links"]["next"]) = (Json::Null, link(page))
        })))
    };
    linking(|page| page["links"]["first"].clone())
        .1
        .fails("loop");
    linking(|_| json!("https://localhost:1/api/v2/more"))
        .1
        .fails("another host");
    paged(Fault::new(Effect::rewrite(|page| {
        page["meta"]["pagination"]["total-pages"] = json!(u64::MAX)
    })))
    .1
    .fails("limit of 2000 pages");
    paged(Fault::new(Effect::rewrite(|page| {
        page["meta"]["pagination"]["next-page"] = json!(1)
    })))
    .1
    .fails("could not be read whole");
}

#[test]
fn a_deletion_and_a_creation_between_pages_drop_no_other_workspace() {
    let swap = Effect::meanwhile(|world| {
        world.workspaces.remove(0);
        world.add_workspace("zzz", [Var::new("a", "1")]);
    });
    for profile in profiles() {
        let sandbox = Sandbox::on(profile, many());
        sandbox.run("snapshot '*' --out base.json").exits(0);
        assert!(sandbox.server.take_log().iter().all(|request| {
            !request.line.contains("/workspaces?") || request.line.contains("sort=name")
        }));
        sandbox.server.inject(
            Fault::new(swap.clone())
                .on("/workspaces?")
                .on("page[number]=2")
                .times(1),
        );
        let outcome = sandbox
            .run("audit '*' --baseline base.json --format json")
            .exits(2);
        assert_eq!(
            crate::audit::findings(&outcome),
            ["workspace-removed w000", "workspace-added zzz"]
        );
    }
}

#[test]
fn a_workspace_that_is_renamed_into_a_search_drops_no_other() {
    let mut world = many();
    world.add_workspace("other", [Var::new("a", "1")]);
    let sandbox = Sandbox::new(world);
    let swap = Effect::meanwhile(|world| {
        world.workspaces.remove(0);
        world.rename("other", "w999");
    });
    sandbox
        .server
        .inject(Fault::new(swap).on("page[number]=2").times(1));
    sandbox
        .run("list 'w*'")
        .exits(0)
        .prints("w100")
        .prints("w999")
        .never("w000");
}

#[test]
fn rows_without_dates_are_read_twice() {
    let sandbox = Sandbox::new(many());
    let swap = Effect::meanwhile(|world| {
        world.workspaces.remove(0);
        world.add_workspace("zzz", []).created = None;
    });
    let undated = Effect::rewrite(|page| page["data"][0]["attributes"]["created-at"] = Json::Null);
    sandbox
        .server
        .inject(Fault::new(swap).on("page[number]=2").times(1));
    sandbox
        .server
        .inject(Fault::new(undated).on("/workspaces?"));
    sandbox
        .run("list '*'")
        .exits(0)
        .prints("w100")
        .never("w000");
}

#[test]
fn a_deletion_and_a_creation_between_pages_drop_no_other_set() {
    let mut world = shop([]);
    for index in 0..150 {
        world
            .add_set(
                &format!("s{index:03}"),
                [Var::new(&format!("v{index:03}"), "1")],
            )
            .global = true;
    }
    for command in ["list shop", "list 'sh*'"] {
        let sandbox = Sandbox::on(Profile::older_tfe(), world.clone());
        let swap = Effect::meanwhile(|world| {
            world.sets.remove(0);
            world.add_set("new", [Var::new("fresh", "1")]).global = true;
        });
        sandbox.server.inject(
            Fault::new(swap)
                .on("/varsets?")
                .on("page[number]=2")
                .times(1),
        );
        sandbox
            .run(command)
            .exits(0)
            .prints("v100")
            .prints("fresh")
            .never("v000");
    }
}
