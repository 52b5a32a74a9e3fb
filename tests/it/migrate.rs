//! `migrate`, between two servers.

use mock_server::{Effect, Fault, Lock, Options, Profile, Server, StateUrl, User, Var, World};
use serde_json::{Value as Json, json};

use crate::push::described;
use crate::sandbox::{Outcome, Sandbox, shop};

pub const TARGET_TOKEN: &str = "target-token";
pub const SECRETS: &str = "workspace \"shop\" {\n terraform = { password = \"hunter2\" }\n}\nset \"shared\" {\n env = { KEY = \"hunter3\" }\n}";

/// The sandbox's server is the source.
pub struct Pair {
    pub sandbox: Sandbox,
    pub target: Server,
}

/// An organization `next` that has what [`furnished`] refers to, under other IDs.
pub fn vacant() -> World {
    let mut world = World::default();
    world.users.insert(
        TARGET_TOKEN.into(),
        User {
            name: "mover".into(),
            ..User::default()
        },
    );
    world.add_organization("next");
    for (kind, name) in [
        ("agent-pools", "builders"),
        ("teams", "developers"),
        ("ssh-keys", "deploy"),
        ("oauth-tokens", "ci-bot"),
    ] {
        world.add_named(kind, &format!("next/{name}"));
    }
    world
}

/// Two workspaces with one of everything that every HashiCorp server has.
pub fn furnished() -> World {
    let mut world = shop([
        Var::new("zones", "[ \"a\" ] # exact").hcl().described("d"),
        Var::new("password", "hunter2").sensitive(),
    ]);
    let [pool, team, key, vcs] = [
        ("agent-pools", "builders"),
        ("teams", "developers"),
        ("ssh-keys", "deploy"),
        ("oauth-tokens", "ci-bot"),
    ]
    .map(|(kind, name)| world.add_named(kind, name));
    let (project, shop) = (
        world.project("acme", "Shop").id.clone(),
        world.workspace("shop").id.clone(),
    );
    let network = world
        .add_workspace("network", [])
        .configure(json!({ "execution-mode": "local" }));
    network.consumers.insert(shop);
    let network = network.id.clone();

    let repository = json!({ "identifier": "acme/shop", "branch": "main", "oauth-token-id": vcs });
    let settings = json!({ "auto-apply": true, "trigger-patterns": ["/a/**"], "execution-mode": "agent", "agent-pool-id": pool, "vcs-repo": repository, "source-name": "x" });
    let workspace =
        world
            .workspace("shop")
            .configure(settings)
            .add_state("lineage", 3, "STATE-CANARY");
    (workspace.project, workspace.ssh_key) = (project.clone(), Some(key));
    workspace.tags.insert("prod".into());
    workspace.access.insert(team, json!({ "access": "plan" }));
    workspace.triggers.insert(network);
    workspace.notifications.push(("nc-1".into(), json!({ "name": "chat", "enabled": true, "destination-type": "slack", "url": "https://chat.example.test/URL-CANARY", "triggers": ["run:errored"] })));
    world
        .add_set(
            "shared",
            [
                Var::new("region", "eu"),
                Var::new("KEY", "hunter3").env().sensitive(),
            ],
        )
        .projects
        .insert(project);
    world.attach("shared", "network");
    world
}

/// An organization by names alone, secrets and state included, as only the server can see it.
pub fn portrait(world: &World, organization: &str) -> Json {
    let name = |id: &str| {
        let named = world.named.iter().map(|named| (&named.id, &named.name));
        let mut all = named
            .chain(
                world
                    .projects
                    .iter()
                    .map(|project| (&project.id, &project.name)),
            )
            .chain(
                world
                    .workspaces
                    .iter()
                    .map(|workspace| (&workspace.id, &workspace.name)),
            );
        all.find(|(known, _)| *known == id).unwrap().1.clone()
    };
    let names = |ids: &std::collections::BTreeSet<String>| {
        ids.iter()
            .map(|id| name(id))
            .collect::<std::collections::BTreeSet<_>>()
    };
    let workspaces = world.workspaces.iter().filter(|workspace| workspace.organization == organization).map(|workspace| {
        let setting = |name: &str| workspace.settings.get(name).cloned().unwrap_or_default();
        let repository = setting("vcs-repo");
        let states: Vec<_> = workspace.states.iter().map(|version| json!([version.serial, version.lineage, version.bytes.as_deref().map(String::from_utf8_lossy)])).collect();
        let portrait = json!({
            "settings": [setting("auto-apply") == true, setting("trigger-patterns"), setting("source-name"), setting("execution-mode"), setting("agent-pool-id").as_str().map(name)],
            "repository": [repository["identifier"], repository["branch"], repository["oauth-token-id"].as_str().map(name)],
            "project": name(&workspace.project), "ssh": workspace.ssh_key.as_deref().map(name), "tags": [workspace.tags, workspace.bindings],
            "vars": described(&workspace.vars), "states": states, "locked": workspace.lock.is_some(),
            "access": workspace.access.iter().map(|(team, access)| (name(team), access.clone())).collect::<Json>(),
            "neighbours": [names(&workspace.triggers), names(&workspace.consumers)],
            "notifications": workspace.notifications.iter().map(|(_, attributes)| attributes).collect::<Vec<_>>(),
        });
        (workspace.name.clone(), portrait)
    });
    let sets = world
        .sets
        .iter()
        .filter(|set| set.organization == organization);
    let mut sets: Vec<_> = sets
        .map(|set| {
            json!([
                set.name,
                set.parent.as_deref().map(name),
                set.global,
                set.priority,
                names(&set.projects),
                names(&set.workspaces),
                described(&set.vars)
            ])
        })
        .collect();
    sets.sort_by_key(Json::to_string);
    json!({ "workspaces": workspaces.collect::<Json>(), "sets": sets })
}

impl Pair {
    pub fn new(source: (Profile, World), target: (Profile, World)) -> Self {
        let mut sandbox = Sandbox::on(source.0, source.1);
        let target = Server::start(
            target.1,
            Options {
                profile: target.0,
                ..Options::default()
            },
        )
        .unwrap();
        sandbox.trust(&target.host(), target.certificate(), TARGET_TOKEN);
        sandbox.write("secrets.hcl", SECRETS);
        Self { sandbox, target }
    }

    pub fn on_hcp(source: World, target: World) -> Self {
        Self::new((Profile::hcp(), source), (Profile::hcp(), target))
    }

    pub fn line(&self, flags: &str) -> String {
        format!("migrate 'acme/*' '{}/next/*' {flags}", self.target.host())
    }

    pub fn migrate(&self, flags: &str) -> Outcome {
        self.sandbox
            .run(&self.line(&format!("-v --auto-approve {flags}")))
            .never("hunter")
            .never("CANARY")
            .never("signature")
    }

    pub fn target_writes(&self) -> Vec<String> {
        self.target
            .take_log()
            .into_iter()
            .filter(|request| request.is_write())
            .map(|request| format!("{} {}", request.line, request.body))
            .collect()
    }

    #[track_caller]
    pub fn assert_equal(&self) {
        assert_eq!(
            portrait(&self.target.world(), "next"),
            portrait(&self.sandbox.server.world(), "acme")
        );
    }
}

#[test]
fn everything_moves_between_different_servers_and_a_rerun_writes_nothing() {
    for (from, to) in [
        (Profile::older_tfe(), Profile::hcp()),
        (Profile::hcp(), Profile::older_tfe()),
    ] {
        let pair = Pair::new((from, furnished()), (to, vacant()));
        pair.sandbox
            .run(&pair.line("--state --secrets secrets.hcl --dry-run"))
            .exits(2)
            .prints("create the workspace");
        assert!(pair.target_writes().is_empty());

        pair.migrate("--state --secrets secrets.hcl")
            .exits(0)
            .prints("match the source.");
        pair.assert_equal();
        let (source_log, target_log) = (pair.sandbox.server.take_log(), pair.target.take_log());
        assert!(
            source_log.iter().all(
                |request| !request.is_write() && request.token.as_deref() != Some(TARGET_TOKEN)
            )
        );
        assert!(target_log.iter().all(|request| {
            request
                .token
                .as_deref()
                .is_none_or(|token| token == TARGET_TOKEN)
        }));
        assert!(
            source_log
                .iter()
                .chain(&target_log)
                .all(|request| !request.to_blob_origin || request.token.is_none())
        );
        let last_two: Vec<_> = target_log
            .iter()
            .filter(|request| request.is_write())
            .rev()
            .take(2)
            .collect();
        assert!(
            last_two
                .iter()
                .all(|request| request.body.contains("vcs-repo")
                    || request.line.contains("run-triggers")),
            "{last_two:?}"
        );

        pair.migrate("--state --secrets secrets.hcl")
            .exits(0)
            .prints("Nothing to write");
        assert!(pair.target_writes().is_empty());

        let mut source = pair.sandbox.server.world();
        let workspace = source
            .workspace("shop")
            .configure(
                json!({ "auto-apply": false, "execution-mode": "remote", "agent-pool-id": null }),
            )
            .add_state("lineage", 4, "later");
        workspace.var("zones").write("[]");
        workspace.settings["vcs-repo"]["branch"] = json!("next");
        workspace
            .access
            .values_mut()
            .for_each(|access| *access = json!({ "access": "write" }));
        workspace.notifications[0].1["enabled"] = json!(false);
        (workspace.ssh_key, workspace.tags) = (None, ["prod".to_owned(), "more".to_owned()].into());
        source.set("shared").vars[0].write("us");
        drop(source);
        pair.migrate("--state").exits(0);
        pair.assert_equal();
    }
}

#[test]
fn what_only_newer_servers_have_moves_too() {
    let mut world = shop([Var::new("size", "own")]);
    let project = world.project("acme", "Shop");
    project.bindings.insert("owner".into(), "sales".into());
    let project = project.id.clone();
    let workspace = world.workspace("shop").configure(
        json!({ "auto-destroy-activity-duration": "14d", "inherits-project-auto-destroy": false }),
    );
    workspace.bindings.insert("tier".into(), "web".into());
    workspace.project = project.clone();
    let set = world.add_set("policy", [Var::new("size", "forced")]);
    (set.parent, set.priority, set.projects) = (Some(project.clone()), true, [project].into());
    world.add_set("policy", [Var::new("region", "eu")]).global = true;

    let pair = Pair::on_hcp(world.clone(), vacant());
    pair.migrate("")
        .exits(0)
        .prints("Auto-destroy stays behind");
    pair.assert_equal();
    let idle = || {
        pair.target
            .world()
            .workspace("next/shop")
            .settings
            .get("auto-destroy-activity-duration")
            .cloned()
    };
    assert_eq!(
        (
            idle(),
            pair.target.world().project("next", "Shop").bindings["owner"].as_str()
        ),
        (None, "sales")
    );
    pair.migrate("--auto-destroy").exits(0);
    assert_eq!(idle(), Some(json!("14d")));

    // An older target says what it cannot hold, and flattening gets the values across all the same.
    world.sets.pop();
    let older = Pair::new(
        (Profile::hcp(), world.clone()),
        (Profile::older_tfe(), vacant()),
    );
    older
        .migrate("")
        .exits(2)
        .warns("no priority sets")
        .warns("no key-value tags");
    let setless = Pair::new(
        (Profile::hcp(), world),
        (
            Profile {
                sets: false,
                ..Profile::otf()
            },
            vacant(),
        ),
    );
    setless.migrate("").fails("--flatten-sets");
    setless
        .migrate("--flatten-sets --skip tags")
        .exits(0)
        .prints("Projects stay behind");
    assert_eq!(
        described(&setless.target.world().workspace("next/shop").vars),
        json!({ "size": "forced" })
    );
}

#[test]
fn a_source_that_lacks_a_part_says_so() {
    let mut world = shop([Var::new("a", "1")]);
    world.workspace("shop").add_state("l", 1, "x");
    let pair = Pair::new((Profile::otf(), world), (Profile::hcp(), vacant()));
    pair.migrate("--state")
        .exits(0)
        .prints("Team access stays behind");
    pair.sandbox
        .server
        .inject(Fault::new(Effect::Status(404)).on("run-triggers"));
    pair.migrate("--state").exits(2).prints("--skip triggers");
    pair.migrate("--state --skip triggers").exits(0);
    assert_eq!(
        portrait(&pair.target.world(), "next")["workspaces"]["shop"]["states"],
        portrait(&pair.sandbox.server.world(), "acme")["workspaces"]["shop"]["states"]
    );
}

#[test]
fn all_problems_come_before_the_first_write_and_a_map_settles_them() {
    let mut target = vacant();
    target.named.iter_mut().for_each(|named| named.name += "-2");
    target.project("next", "Commerce").auto_destroy = Some("7d".into());
    let pair = Pair::on_hcp(furnished(), target);
    let outcome = pair
        .migrate("")
        .fails("--state or --no-state")
        .warns("builders = \"\"")
        .warns("The target's teams: developers-2")
        .warns("vcs_connections = {")
        .warns("ssh_keys = {");
    assert!(outcome.stdout.is_empty() && pair.target_writes().is_empty());

    let map = "projects = { Shop = \"commerce\" }\nagent_pools = { builders = \"builders-2\" }\nteams = { developers = null }\nssh_keys = { deploy = \"deploy-2\" }\nvcs_connections = { ci-bot = null }\n";
    for bytes in crate::files::savings(map) {
        pair.sandbox
            .write("map.hcl", bytes)
            .run(&pair.line("--no-state --map map.hcl --dry-run"))
            .exits(2)
            .prints("destroys a workspace's resources after 7d");
    }
    pair.migrate("--no-state --map map.hcl --secrets secrets.hcl")
        .exits(0);
    let shop = &portrait(&pair.target.world(), "next")["workspaces"]["shop"];
    assert_eq!(
        json!([
            shop["project"],
            shop["settings"][4],
            shop["access"],
            shop["repository"][0],
            shop["states"]
        ]),
        json!(["Commerce", "builders-2", {}, null, []])
    );
}

#[test]
fn missing_secrets_are_outstanding_and_hold_back_whatever_starts_a_run() {
    let pair = Pair::on_hcp(furnished(), vacant());
    pair.migrate("--state")
        .exits(2)
        .prints("The secret var.password is missing")
        .prints("Held back: connect the repository");
    let writes = pair.target_writes().concat();
    assert!(
        ["password", "KEY", "vcs-repo", "run-triggers"]
            .iter()
            .all(|word| !writes.contains(word)),
        "{writes}"
    );

    pair.sandbox
        .run(&pair.line("--state --secrets-template secrets/"))
        .exits(2)
        .warns("2 blanks");
    let template = pair.sandbox.read("secrets/secrets.hcl");
    pair.sandbox.write(
        "secrets/secrets.hcl",
        template.replace("password = \"\"", "password = \"hunter2\""),
    );
    pair.sandbox
        .run(&pair.line("--state --secrets-template secrets/"))
        .fails("may hold secrets");
    pair.migrate("--state --secrets secrets")
        .exits(2)
        .prints("env.KEY is missing");
    assert_eq!(pair.target_writes().len(), 1);

    pair.sandbox
        .write("secrets/sets/shared.env", "KEY=hunter3\nKYE=slip")
        .write("secrets/shop.tfvars", "password = \"hunter9\"");
    pair.migrate("--state --secrets secrets")
        .exits(0)
        .prints("var.password is left alone")
        .prints("shared.env:2")
        .never("KYE");
    pair.assert_equal();
    pair.migrate("--state --secrets secrets --update-secrets")
        .exits(0);
    assert_eq!(
        pair.target
            .world()
            .workspace("next/shop")
            .var("password")
            .value,
        "hunter9"
    );
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs util-linux's script"]
fn at_a_terminal_secrets_are_asked_for() {
    let pair = Pair::on_hcp(furnished(), vacant());
    let mut terminal = pair.sandbox.at_terminal(&pair.line("--state"));
    for (prompt, keys) in [
        ("env.KEY in set", "hunter3\n"),
        ("var.password in workspace", "hunter2\n"),
        ("Apply this plan?", "y\n"),
    ] {
        pair.sandbox.answer(&mut terminal, prompt, keys);
    }
    crate::sandbox::finish(terminal).exits(0).never("hunter");
    pair.assert_equal();
}

#[test]
fn sets_may_not_change_other_workspaces_unasked() {
    let mut source = shop([]);
    source.add_set("all", [Var::new("region", "eu")]).global = true;
    let mut target = vacant();
    target.add_workspace("next/touched", []);
    target.add_workspace("next/immune", [Var::new("region", "own")]);
    let pair = Pair::on_hcp(source, target);
    pair.migrate("")
        .fails("touched: var.region")
        .never("immune");
    assert!(pair.target_writes().is_empty());
    pair.migrate("--allow-side-effects").exits(0);
}

#[test]
fn nothing_is_deleted_without_prune_and_an_extra_value_is_outstanding() {
    let mut target = vacant();
    target
        .add_workspace(
            "next/shop",
            [Var::new("extra", "x"), Var::new("sealed", "x").sensitive()],
        )
        .tags
        .insert("kept".into());
    let pair = Pair::on_hcp(shop([]), target);
    pair.migrate("").exits(2).prints("Runs also get var.extra");
    pair.migrate("--prune")
        .exits(2)
        .prints("Runs also get var.sealed");
    let shop = pair.target.world().workspace("next/shop").clone();
    assert_eq!(
        (described(&shop.vars), shop.tags.len()),
        (json!({ "sealed": "x | sensitive" }), 1)
    );
}

#[test]
fn one_workspace_s_failure_does_not_stop_the_others() {
    let (mut source, mut target) = (shop([Var::new("a", "1")]), vacant());
    source
        .add_workspace("ancient", [Var::new("a", "1")])
        .configure(json!({ "terraform-version": "0.11.0" }));
    target.terraform_versions = vec!["1.9.0".into()];
    let pair = Pair::on_hcp(source, target);
    let result = pair
        .migrate("--json")
        .exits(1)
        .prints("Terraform version is not available")
        .json()["result"]
        .take();
    assert_eq!(
        json!([
            result["rows"][0]["failed"].as_array().unwrap().len(),
            result["rows"][1]["done"]
        ]),
        json!([1, ["create the workspace", "create var.a"]])
    );
    assert_eq!(pair.target.world().workspaces.len(), 1);
}

#[test]
fn state_that_is_not_the_source_s_past_is_refused() {
    let theirs = Lock {
        user: "mover".into(),
        reason: Some("a run".into()),
    };
    for (lineage, serial, lock, message) in [
        ("other", 1, None, "another lineage"),
        ("l", 9, None, "has serial 9"),
        ("l", 5, None, "has serial 5"),
        ("l", 1, Some(theirs), "locked by someone else"),
    ] {
        let (mut source, mut target) = (shop([]), vacant());
        source.workspace("shop").add_state("l", 5, "source");
        target
            .add_workspace("next/shop", [])
            .add_state(lineage, serial, "target")
            .lock = lock;
        let pair = Pair::on_hcp(source, target);
        pair.migrate("--state").fails(message);
        assert!(pair.target_writes().is_empty());
    }
}

#[test]
fn history_comes_oldest_first_by_every_route_and_the_source_can_be_frozen() {
    for (state_url, two_step_state_upload, history, serials) in [
        (StateUrl::Blob, true, "all", &[2, 3, 4][..]),
        (StateUrl::Relative, false, "1", &[3, 4]),
        (StateUrl::Redirecting, true, "0", &[4]),
    ] {
        let mut source = shop([]);
        source
            .workspace("shop")
            .add_state("earlier", 1, "x")
            .add_state("l", 2, "x")
            .add_state("l", 3, "y")
            .add_state("l", 4, &"z".repeat(2 << 20));
        let profile = Profile {
            state_url,
            two_step_state_upload,
            ..Profile::hcp()
        };
        let pair = Pair::new((profile.clone(), source), (profile, vacant()));
        for _ in 0..2 {
            pair.migrate(&format!("--state --state-history {history} --lock-source"))
                .exits(0);
        }
        let (source, target) = (
            pair.sandbox.server.world().workspace("shop").clone(),
            pair.target.world().workspace("next/shop").clone(),
        );
        assert_eq!(
            target
                .states
                .iter()
                .map(|version| version.serial)
                .collect::<Vec<_>>(),
            serials
        );
        assert!(
            target.current_state().unwrap().bytes == source.current_state().unwrap().bytes
                && source.lock.is_some()
                && target.lock.is_none()
        );
        assert_eq!(pair.sandbox.writes().len(), 1);
    }
}

#[test]
fn a_source_that_moves_on_or_a_target_that_alters_state_is_caught() {
    let pair = Pair::on_hcp(furnished(), vacant());
    pair.sandbox.server.inject(
        Fault::new(Effect::meanwhile(|world| {
            world
                .workspace("shop")
                .add_state("lineage", 4, "later")
                .tags
                .clear()
        }))
        .on("/blob/")
        .times(1),
    );
    pair.migrate("--state --secrets secrets.hcl")
        .fails("changed while it was being copied")
        .warns("Held back");
    assert!(!pair.target_writes().concat().contains("vcs-repo"));

    let pair = Pair::on_hcp(furnished(), vacant());
    pair.target
        .inject(Fault::new(Effect::rewrite(|state| state["outputs"] = json!(1))).on("/blob/"));
    pair.migrate("--state --secrets secrets.hcl")
        .fails("not the one that was sent");
}

#[test]
fn a_clone_shares_its_sets_and_a_renaming_glob_does_not_feed_on_its_own_copies() {
    let sandbox = Sandbox::new(furnished());
    sandbox
        .write("s.tfvars", "password = \"hunter2\"")
        .run("migrate shop shop-test --no-state --skip vcs --secrets s.tfvars --auto-approve")
        .exits(0);
    sandbox
        .run("diff shop shop-test")
        .exits(2)
        .prints("vcs-repo.identifier")
        .never("- var.")
        .never("- env.");
    sandbox
        .run("migrate shop shop --no-state")
        .fails("onto itself");
    sandbox
        .run("migrate 'shop*' one --no-state")
        .fails("would all become one");
    for _ in 0..2 {
        sandbox
            .run("migrate 'acme/*' 'acme/old-*' --only settings --auto-approve")
            .exits(0);
    }
    let world = sandbox.server.world();
    assert_eq!((world.workspaces.len(), world.sets.len()), (6, 1));
}

#[test]
fn without_its_state_a_workspace_goes_live_only_if_that_is_said() {
    let pair = Pair::on_hcp(furnished(), vacant());
    pair.migrate("--state --only settings")
        .fails("leaves state out");
    pair.migrate("--only settings,vcs")
        .exits(2)
        .prints("It has no state");
    pair.sandbox
        .run("snapshot '*' --include triggers --out all.json")
        .exits(0);
    let restore = format!(
        "migrate all.json '{}/next/*' --secrets secrets.hcl --auto-approve",
        pair.target.host()
    );
    pair.sandbox
        .run(&restore)
        .exits(2)
        .prints("It has no state");
    let writes = pair.target_writes().concat();
    assert!(!writes.contains("vcs-repo") && !writes.contains("run-triggers"));
    pair.sandbox.run(&format!("{restore} --no-state")).exits(0);
}

#[test]
fn a_value_that_the_target_s_sets_override_is_outstanding_even_if_secret() {
    for theirs in [
        Var::new("password", "theirs").sensitive(),
        Var::new("zones", "theirs"),
    ] {
        let mut target = vacant();
        let set = target.add_set("next/policy", [theirs]);
        (set.global, set.priority) = (true, true);
        let pair = Pair::on_hcp(furnished(), target);
        pair.migrate("--state --secrets secrets.hcl")
            .exits(2)
            .prints("than on the source, from priority set \"policy\"");
        assert!(!pair.target_writes().concat().contains("vcs-repo"));
    }
}

#[test]
fn a_rerun_converges_when_things_are_taken_away_at_the_source() {
    let mut source = furnished();
    source
        .workspace("shop")
        .configure(json!({ "file-triggers-enabled": false }))
        .settings
        .remove("trigger-patterns");
    source.workspace("shop").settings["vcs-repo"]["tags-regex"] = json!("^v");
    let pair = Pair::on_hcp(source, vacant());
    pair.migrate("--state --secrets secrets.hcl").exits(0);
    let mut source = pair.sandbox.server.world();
    let workspace = source
        .workspace("shop")
        .configure(json!({ "file-triggers-enabled": true }));
    (
        workspace.settings["vcs-repo"]["tags-regex"],
        workspace.notifications[0].1["triggers"],
    ) = (Json::Null, json!([]));
    drop(source);
    pair.migrate("--state").exits(0);
    pair.assert_equal();

    pair.sandbox
        .server
        .world()
        .workspace("shop")
        .settings
        .remove("vcs-repo");
    pair.migrate("--state")
        .exits(0)
        .prints("it stays connected");
}

#[test]
fn what_the_token_cannot_list_is_reached_by_id() {
    let (mut source, mut target) = (shop([]), vacant());
    source.workspace("shop").ssh_key = Some(source.add_named("ssh-keys", "deploy"));
    target
        .named
        .iter_mut()
        .filter(|named| named.kind == "ssh-keys")
        .for_each(|key| key.id = "sshkey-0123456789abcdef".into());
    let pair = Pair::on_hcp(source, target);
    pair.target
        .inject(Fault::new(Effect::Status(404)).on("GET").on("/ssh-keys"));
    pair.migrate("").fails("SSH key \"deploy\"");
    pair.sandbox.write(
        "map.hcl",
        "ssh_keys = { deploy = \"sshkey-0123456789abcdef\" }",
    );
    pair.migrate("--map map.hcl").exits(0);
    pair.assert_equal();
}
