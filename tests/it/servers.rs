//! Where servers differ: the order among sets, what their lists leave out, and what they can hold.

use mock_server::{Effect, Fault, Options, Product, Profile, TOKEN, Var, World};
use serde_json::{Value as Json, json};

use crate::migrate::{Pair, portrait, vacant};
use crate::sandbox::{Sandbox, profiles, shop};

const PULL: &str = "pull -w shop --format json --out -";

fn anonymous(profile: Profile) -> Profile {
    Profile {
        anonymous: true,
        ..profile
    }
}

/// Three workspaces in two projects, and sets of every kind that `product` has, competing for a few keys.
fn contested(product: Product, random: &mut fastrand::Rng) -> World {
    let some_keys = |holder: &str, random: &mut fastrand::Rng| -> Vec<Var> {
        ["a", "b", "c", "d"]
            .into_iter()
            .filter(|_| random.u8(..3) == 0)
            .map(|key| Var::new(key, holder))
            .collect()
    };
    let mut world = World::new();
    let project = world.project("acme", "Shop").id.clone();
    for name in ["shop", "shop-too", "other"] {
        let workspace = world.add_workspace(name, some_keys(name, random));
        if name != "other" {
            workspace.project = project.clone();
        }
    }
    let has_projects = matches!(
        product,
        Product::Hcp | Product::OlderTfe | Product::Terrence
    );
    let has_priority = matches!(
        product,
        Product::Hcp | Product::Terrapod | Product::Terrence
    );
    for name in ["v2", "alpha", "Zeta", "v10", "omega", "beta"] {
        let set = world.add_set(name, some_keys(name, random));
        set.priority = has_priority && random.u8(..4) == 0;
        match random.u8(..4) {
            0 => set.global = true,
            1 if has_projects => set.projects = [project.clone()].into(),
            2 if product == Product::Hcp => {
                (set.parent, set.projects) = (Some(project.clone()), [project.clone()].into())
            }
            _ => world.attach(name, "shop"),
        }
    }
    world
}

/// Each key's text or, for an unknown, null.
fn listed(sandbox: &Sandbox, operand: &str, workspace: &str) -> Json {
    let listing = sandbox
        .run(&format!("list {operand} --json"))
        .exits(0)
        .json();
    let rows = listing["variables"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|row| row["workspace"] == workspace);
    rows.map(|row| {
        (
            row["key"].as_str().unwrap().to_owned(),
            row["value"].clone(),
        )
    })
    .collect::<serde_json::Map<_, _>>()
    .into()
}

#[test]
fn one_workspace_a_scan_and_a_snapshot_all_give_what_the_server_s_runs_get() {
    let mut random = fastrand::Rng::with_seed(2027);
    let variants = [
        Profile {
            set_rows_have_ids: false,
            ..Profile::hcp()
        },
        Profile {
            set_rows_have_ids: false,
            ..Profile::older_tfe()
        },
        anonymous(Profile::older_tfe()),
        anonymous(Profile::terrence()),
    ];
    for profile in profiles().into_iter().chain(variants) {
        let product = profile.product;
        let may_be_unknown =
            product == Product::Terrapod || product == Product::Terrence && profile.anonymous;
        let sandbox = Sandbox::on(profile, World::new());
        let mut unknowns = 0;
        for _ in 0..8 {
            let world = contested(product, &mut random);
            *sandbox.server.world() = world.clone();
            sandbox.run("snapshot '*' --out s.json").exits(0);
            let found = listed(&sandbox, "shop", "shop");
            assert_eq!(
                [
                    listed(&sandbox, "'*'", "shop"),
                    listed(&sandbox, "s.json", "shop")
                ],
                [found.clone(), found.clone()]
            );

            let winners = world.winners(&world.workspaces[0], product);
            assert_eq!(
                found.as_object().unwrap().len(),
                winners.len(),
                "{product:?}"
            );
            for (var, _) in winners {
                unknowns += usize::from(found[&var.key].is_null());
                assert!(
                    found[&var.key] == var.value || may_be_unknown && found[&var.key].is_null(),
                    "{product:?} {var:?} {found}"
                );
            }
        }
        assert_eq!(unknowns > 0, may_be_unknown, "{product:?}");
    }
}

fn disagreeing() -> World {
    let mut world = shop([Var::new("own", "workspace")]);
    for name in ["first", "second"] {
        world.add_set(
            name,
            [
                Var::new("tied", name),
                Var::new("agreed", "same"),
                Var::new("own", name),
            ],
        );
        world.attach(name, "shop");
    }
    world
}

#[test]
fn where_the_order_is_not_known_only_a_real_disagreement_is_unknown() {
    for profile in [anonymous(Profile::terrence()), Profile::terrapod()] {
        let sandbox = Sandbox::on(profile, disagreeing());
        let outcome = sandbox
            .run(PULL)
            .warns("which set's var.tied")
            .warns("set \"first\", set \"second\"")
            .never("is sensitive");
        assert_eq!(
            outcome.values(),
            json!({ "agreed": "same", "own": "workspace" })
        );
        sandbox.write("main.tf", "variable tied { default = \"d\" }");
        sandbox
            .run(&format!(
                "run -w shop -- '{}' --version",
                std::path::absolute(crate::sandbox::BINARY)
                    .unwrap()
                    .display()
            ))
            .fails("var.tied would silently take its default");
        sandbox.run("audit shop").prints("[set-tie]");
    }
    assert_eq!(
        Sandbox::on(anonymous(Profile::older_tfe()), disagreeing())
            .run(PULL)
            .values()["tied"],
        "first"
    );
}

#[test]
fn a_snapshot_that_names_no_server_keeps_hashicorp_s_order() {
    let sandbox = Sandbox::on(Profile::terrapod(), disagreeing());
    let mut snapshot = sandbox.run("snapshot '*' --out -").exits(0).json();
    assert_eq!(
        snapshot.as_object_mut().unwrap().remove("server"),
        Some(json!("terrapod"))
    );
    assert_eq!(
        sandbox
            .write("s.json", snapshot.to_string())
            .run(&format!("{PULL} --from s.json"))
            .values()["tied"],
        "first"
    );
}

#[test]
fn a_priority_set_that_the_workspace_s_list_leaves_out_still_wins() {
    for profile in [
        Profile::terrapod(),
        Profile::terrence(),
        anonymous(Profile::terrence()),
    ] {
        let mut world = shop([Var::new("a", "workspace")]);
        let set = world.add_set("forced", [Var::new("a", "forced")]);
        (set.global, set.priority) = (true, true);
        let sandbox = Sandbox::on(profile, world);
        assert_eq!(sandbox.run(PULL).values(), json!({ "a": "forced" }));

        // The workspace's own list may still answer, but nothing shows that it is whole.
        sandbox
            .server
            .inject(Fault::new(Effect::Status(404)).on("organizations/acme/varsets"));
        sandbox.run(PULL).fails("--no-sets");
        sandbox.run("list '*'").fails("--no-sets");
    }
}

#[test]
fn a_token_without_the_organization_s_list_is_served_by_a_list_that_is_known_to_be_whole() {
    for profile in [
        Profile::older_tfe(),
        anonymous(Profile::older_tfe()),
        Profile::otf(),
    ] {
        let mut world = shop([]);
        world.add_set("all", [Var::new("a", "global")]).global = true;
        let sandbox = Sandbox::on(profile, world);
        sandbox
            .server
            .inject(Fault::new(Effect::Status(403)).on("organizations/acme/varsets"));
        assert_eq!(sandbox.run(PULL).values(), json!({ "a": "global" }));
        assert_eq!(listed(&sandbox, "'*'", "shop"), json!({ "a": "global" }));
        sandbox.run("snapshot '*' --out -").fails("--no-sets");
    }
}

#[test]
fn a_scan_finds_a_hidden_set_on_any_workspace() {
    let mut world = World::new();
    for index in 0..20 {
        world.add_workspace(&format!("w{index}"), [Var::new("a", "loser")]);
    }
    world.add_set("hidden", [Var::new("a", "winner")]).priority = true;
    world.attach("hidden", "w5");
    world
        .users
        .get_mut(TOKEN)
        .unwrap()
        .hidden_sets
        .insert("hidden".into());
    let sandbox = Sandbox::new(world);
    assert_eq!(listed(&sandbox, "'*'", "w5"), json!({ "a": "winner" }));
    assert_eq!(listed(&sandbox, "w5", "w5"), json!({ "a": "winner" }));
    assert_eq!(listed(&sandbox, "'*'", "w6"), json!({ "a": "loser" }));
}

#[test]
fn a_set_whose_attachments_cannot_be_read_is_not_unattached() {
    let sandbox = Sandbox::on(
        Profile {
            set_rows_have_ids: false,
            ..Profile::hcp()
        },
        disagreeing(),
    );
    sandbox
        .server
        .inject(Fault::new(Effect::Status(404)).on("include=workspaces"));
    sandbox
        .run("snapshot '*' --out -")
        .fails("does not say what set \"first\" is attached to");
    assert_eq!(sandbox.run(PULL).values()["tied"], "first");
}

#[test]
fn a_pull_takes_two_round_trips_on_hcp_and_at_most_three_elsewhere() {
    for profile in profiles().into_iter().chain([
        anonymous(Profile::terrence()),
        anonymous(Profile::older_tfe()),
    ]) {
        let most = if profile.product == Product::Hcp {
            2
        } else {
            3
        };
        let mut world = disagreeing();
        world.add_set("all", [Var::new("wide", "1")]).global = true;
        let latency = std::time::Duration::from_millis(400);
        let sandbox = Sandbox::with(
            Options {
                profile: profile.clone(),
                latency,
                ..Options::default()
            },
            world,
        );
        sandbox.run(PULL).exits(0);
        let (mut trips, mut answered) = (0, None);
        for request in sandbox.server.take_log() {
            if answered.is_none_or(|answered| request.arrived >= answered) {
                (trips, answered) = (trips + 1, Some(request.answered));
            }
        }
        assert!(trips <= most, "{trips} on {profile:?}");
    }
}

#[test]
fn terrapod_s_categories_compete_for_a_key() {
    let mut world = shop([Var::new("a", "workspace")]);
    let set = world.add_set("forced", [Var::new("a", "env").env()]);
    (set.global, set.priority) = (true, true);
    let sandbox = Sandbox::on(Profile::terrapod(), world);
    assert_eq!(sandbox.run(PULL).values(), json!({}));
    sandbox
        .run("set a 1 --env -w shop --auto-approve")
        .fails("the other category has that key");
    assert!(sandbox.writes().is_empty());
}

#[test]
fn terrence_gives_runs_a_set_s_hcl_as_a_string() {
    let mut world = shop([Var::new("own", "[1]").hcl()]);
    world
        .add_set("all", [Var::new("shared", "[1]").hcl()])
        .global = true;
    let sandbox = Sandbox::on(Profile::terrence(), world);
    assert_eq!(
        sandbox.run(PULL).values(),
        json!({ "own": [1], "shared": "[1]" })
    );
    sandbox
        .write("f.tfvars", "new = [2]")
        .run("push --varset all --var-file f.tfvars --auto-approve")
        .fails("as a string");
}

#[test]
fn a_version_that_is_derived_from_the_secret_is_never_saved_and_audit_owns_up() {
    let world = shop([
        Var::new("pin", "1234").sensitive(),
        Var::new("api_token", "1234"),
    ]);
    for profile in [
        Profile::terrapod(),
        anonymous(Profile::terrapod()),
        Profile::terrence(),
    ] {
        let sandbox = Sandbox::on(profile, world.clone());
        sandbox.run("snapshot '*' --out base.json").exits(0);
        assert!(!sandbox.read("base.json").contains("version_id"));
        for format in ["text", "json", "markdown", "junit", "html"] {
            let audit = format!("audit '*' --baseline base.json --format {format}");
            sandbox
                .run(&audit)
                .exits(0)
                .prints("2 secrets could not be compared");
        }
    }
    let sandbox = Sandbox::new(world);
    sandbox.run("snapshot '*' --out base.json").exits(0);
    sandbox
        .run("audit '*' --baseline base.json")
        .exits(0)
        .never("could not be compared");
}

#[test]
fn a_snapshot_of_otf_from_before_it_was_recognized_shows_no_drift_and_restores_nothing() {
    let mut world = shop([Var::new("text", "a\\tb"), Var::new("lines", "a\nb")]);
    let pool = world.add_named("agent-pools", "builders");
    world
        .workspace("shop")
        .configure(json!({ "execution-mode": "agent", "agent-pool-id": pool }));
    let sandbox = Sandbox::on(Profile::otf(), world);
    let mut snapshot = sandbox.run("snapshot '*' --out -").exits(0).json();
    snapshot.as_object_mut().unwrap().remove("server");
    let settings = snapshot["workspaces"]["shop"]["settings"]
        .as_object_mut()
        .unwrap();
    settings.remove("agent-pool");
    settings.extend(
        ["execution-mode", "agent-pool"]
            .map(|name| (format!("setting-overwrites.{name}"), json!(false))),
    );
    sandbox.write("old.json", snapshot.to_string());
    sandbox
        .run("audit '*' --baseline old.json")
        .exits(0)
        .prints("new since the baseline, and were not compared: agent-pool");
    sandbox.run("diff old.json shop").never("var.");
    sandbox
        .run("migrate old.json '*' --auto-approve")
        .exits(0)
        .prints("Nothing to write");
}

/// What every product can hold.
fn portable() -> World {
    let mut world = shop([
        Var::new("zones", "[\"a\"]").hcl(),
        Var::new("password", "hunter2").sensitive(),
    ]);
    let network = world
        .add_workspace("network", [])
        .add_state("n", 9, "network")
        .id
        .clone();
    let workspace = world
        .workspace("shop")
        .add_state("l", 1, "x")
        .add_state("l", 2, "y")
        .add_state("l", 3, "z");
    workspace.triggers.insert(network);
    for workspace in &mut world.workspaces {
        workspace.configure(json!({ "execution-mode": "local", "queue-all-runs": false }));
        workspace
            .configure(json!({ "file-triggers-enabled": true, "trigger-prefixes": ["modules"] }));
        workspace.configure(json!({ "structured-run-output-enabled": true }));
    }
    world.add_set(
        "shared",
        [
            Var::new("region", "eu"),
            Var::new("KEY", "hunter3").env().sensitive(),
        ],
    );
    world.attach("shared", "shop");
    world
}

#[test]
fn a_migration_converges_between_any_two_products() {
    const FLAGS: &str = "--state --state-history all --secrets secrets.hcl";
    let essentials = |world: &World, organization: &str| {
        let whole = portrait(world, organization);
        let workspace = |name: &str| {
            ["vars", "states", "locked", "neighbours"]
                .map(|part| whole["workspaces"][name][part].clone())
        };
        json!([
            workspace("shop"),
            workspace("network"),
            whole["workspaces"]["shop"]["settings"][3],
            whole["sets"]
        ])
    };
    std::thread::scope(|scope| {
        for from in profiles() {
            scope.spawn(move || {
                for to in profiles() {
                    let pair = Pair::new((from.clone(), portable()), (to.clone(), vacant()));
                    pair.migrate(FLAGS).exits(0);
                    let moved = essentials(&pair.target.world(), "next");
                    assert_eq!(
                        moved,
                        essentials(&portable(), "acme"),
                        "{:?} to {:?}",
                        from.product,
                        to.product
                    );
                    pair.target_writes();
                    pair.migrate(FLAGS).exits(0).prints("Nothing to write");
                    assert!(pair.target_writes().is_empty());
                }
            });
        }
    });
}

#[test]
fn tags_reach_each_product_in_its_own_way() {
    for (to, flat) in [
        (Profile::terrence(), &["web"][..]),
        (Profile::terrapod(), &[]),
    ] {
        let mut source = shop([]);
        let workspace = source
            .workspace("shop")
            .configure(json!({ "execution-mode": "local" }));
        workspace.bindings.insert("env".into(), "prod".into());
        workspace
            .tags
            .extend(flat.iter().map(|tag| tag.to_string()));
        let pair = Pair::new((Profile::hcp(), source), (to, vacant()));
        let tags = |world: &World, organization| {
            portrait(world, organization)["workspaces"]["shop"]["tags"].take()
        };
        for round in ["first", "second"] {
            pair.migrate("").exits(0);
            assert_eq!(
                tags(&pair.target.world(), "next"),
                tags(&pair.sandbox.server.world(), "acme")
            );
            let mut source = pair.sandbox.server.world();
            source
                .workspace("shop")
                .bindings
                .insert(round.into(), "x".into());
            source
                .workspace("shop")
                .tags
                .extend(flat.iter().map(|tag| format!("{tag}-{round}")));
        }
        pair.sandbox
            .run(&format!(
                "list '{}/next/*' --tag env=prod",
                pair.target.host()
            ))
            .exits(0);
    }
}

#[test]
fn what_a_target_cannot_hold_is_in_the_plan_and_the_rest_still_moves() {
    let mut source = shop([Var::new("a", "1"), Var::new("PADDED", "x\n").env()]);
    let team = source.add_named("teams", "developers");
    let workspace = source
        .workspace("shop")
        .configure(json!({ "terraform-version": "~> 1.9", "assessments-enabled": true }));
    workspace.tags.insert("web".into());
    workspace.bindings.insert("env".into(), "prod".into());
    workspace.access.insert(team, json!({ "access": "plan" }));
    source
        .add_set("forced", [Var::new("zones", "[1]").hcl()])
        .priority = true;
    source.attach("forced", "shop");
    let lacking: [(Profile, &[&str]); 3] = [
        (
            Profile::otf(),
            &[
                "no priority sets",
                "no version constraint",
                "no key-value tags",
                "no API for team access",
                "no setting assessments-enabled",
                "env.PADDED cannot be stored",
            ],
        ),
        (
            Profile::terrapod(),
            &[
                "no execution mode \"remote\"",
                "no flat tags",
                "no API for team access",
            ],
        ),
        (
            Profile::terrence(),
            &["var.zones cannot be stored", "--flatten-sets"],
        ),
    ];
    for (to, messages) in lacking {
        let pair = Pair::new((Profile::hcp(), source.clone()), (to, vacant()));
        let plan = pair.sandbox.run(&pair.line("--dry-run")).exits(2);
        for message in messages {
            assert!(plan.stdout.contains(message), "{message}\n{plan}");
        }
        pair.migrate("").exits(2);
        assert_eq!(
            pair.target.world().workspace("next/shop").var("a").value,
            "1"
        );
        pair.target_writes();
        pair.migrate("").exits(2).prints("Nothing to write");
    }

    let pair = Pair::new((Profile::hcp(), source), (Profile::otf(), vacant()));
    pair.sandbox
        .write("map.hcl", "terraform_versions = { \"~> 1.9\" = \"1.9.8\" }");
    pair.migrate("--map map.hcl").never("no version constraint");
    assert_eq!(
        pair.target.world().workspace("next/shop").settings["terraform-version"],
        "1.9.8"
    );
}

#[test]
fn history_that_cannot_be_read_stops_the_plan() {
    let pair = Pair::on_hcp(portable(), vacant());
    pair.sandbox
        .server
        .inject(Fault::new(Effect::Status(404)).on("state-versions?"));
    pair.migrate("--state --state-history 1")
        .fails("Leave out --state-history");
    assert!(pair.target_writes().is_empty());
}

#[test]
fn filters_that_a_server_ignores_are_applied_again() {
    let pair = Pair::new(
        (anonymous(Profile::terrence()), portable()),
        (Profile::hcp(), vacant()),
    );
    pair.sandbox
        .server
        .world()
        .workspace("network")
        .states
        .clear();
    pair.sandbox.server.world().workspace("network").add_state(
        "l",
        0,
        "same lineage, as in a clone",
    );
    let stranger = |relationship: &'static str| {
        Effect::rewrite(move |page| {
            let relationships = json!({ "workspace": { "data": { "id": "ws-other" } }, relationship: { "data": { "id": "x" } } });
            let row = json!({ "id": "1", "attributes": { "access": "admin", "sourceable-name": "network" }, "relationships": relationships });
            *page = json!({ "data": [row] });
        })
    };
    pair.sandbox
        .server
        .inject(Fault::new(stranger("team")).on("team-workspaces"));
    pair.sandbox
        .server
        .inject(Fault::new(stranger("sourceable")).on("run-triggers"));
    pair.migrate("--state --state-history all --secrets secrets.hcl")
        .exits(0);
    let shop = pair.target.world().workspace("next/shop").clone();
    assert_eq!(
        shop.states
            .iter()
            .map(|version| version.serial)
            .collect::<Vec<_>>(),
        [1, 2, 3]
    );
    assert!(shop.access.is_empty() && shop.triggers.is_empty());
}

#[test]
fn an_upload_to_terrapod_that_breaks_off_is_finished_by_a_retry_or_a_rerun() {
    for (effect, status) in [(Effect::Drop, 0), (Effect::Status(422), 1)] {
        let pair = Pair::new(
            (Profile::hcp(), portable()),
            (Profile::terrapod(), vacant()),
        );
        pair.target.inject(Fault::new(effect).on("PUT ").times(1));
        pair.migrate("--state --secrets secrets.hcl").exits(status);
        pair.migrate("--state --secrets secrets.hcl").exits(0);
        assert!(
            pair.target
                .world()
                .workspaces
                .iter()
                .all(|moved| moved.states.len() == 1 && moved.current_state().is_some())
        );
    }
}

#[test]
fn a_refusal_s_reason_is_shown_in_either_shape() {
    for profile in [Profile::hcp(), Profile::terrapod()] {
        let mut target = vacant();
        target.terraform_versions = vec!["1.9.0".into()];
        let mut source = shop([]);
        source
            .workspace("shop")
            .configure(json!({ "terraform-version": "0.11.0" }));
        Pair::new((Profile::hcp(), source), (profile, target))
            .migrate("")
            .fails("Terraform version is not available");
    }
}

#[test]
fn a_delete_that_is_refused_says_so_and_one_that_has_landed_counts() {
    for (status, message) in [(403, "403 Forbidden"), (404, "404 Not Found")] {
        let sandbox = Sandbox::new(shop([Var::new("a", "1")]));
        sandbox
            .server
            .inject(Fault::new(Effect::Status(status)).on("DELETE"));
        sandbox
            .run("unset a -w shop --auto-approve")
            .fails(message)
            .never("accepted");
    }
    let sandbox = Sandbox::new(shop([Var::new("a", "1")]));
    sandbox
        .server
        .inject(Fault::new(Effect::DropAfter).on("DELETE").times(1));
    sandbox.run("unset a -w shop --auto-approve").exits(0);
}
