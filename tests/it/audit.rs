//! `audit`: drift, rules and hints.

use mock_server::{Lock, Product, Var, World, drift_sample, sample};
use serde_json::json;

use crate::sandbox::{Outcome, Sandbox, profiles, shop};

/// Each finding as `code place name -> affected`.
pub fn findings(outcome: &Outcome) -> Vec<String> {
    let describe = |finding: &serde_json::Value| {
        let affected = finding["affects"].as_array().map(|names| {
            format!(
                "-> {}",
                names
                    .iter()
                    .map(|name| name.as_str().unwrap())
                    .collect::<Vec<_>>()
                    .join(",")
            )
        });
        let words = [
            finding["code"].as_str(),
            finding["target"]["name"].as_str(),
            finding["name"].as_str(),
            affected.as_deref(),
        ];
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    };
    outcome.json()["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .collect()
}

pub fn base() -> World {
    let mut world = World::new();
    world.add_workspace(
        "a",
        [
            Var::new("list", "[1, 2]").hcl(),
            Var::new("s", "x").sensitive(),
            Var::new("E", "1").env(),
        ],
    );
    let b = world
        .add_workspace("b", [Var::new("region", "own")])
        .id
        .clone();
    world.add_workspace("c", []).triggers.insert(b);
    world
        .add_set(
            "all",
            [Var::new("region", "eu"), Var::new("key", "x").sensitive()],
        )
        .global = true;
    world.add_set("some", [Var::new("size", "1")]);
    world.attach("some", "b");
    world
}

type Plant = (fn(&mut World), &'static [&'static str]);

fn configure(world: &mut World, settings: serde_json::Value) {
    world.workspace("a").configure(settings);
}

const EVERYWHERE: &[Plant] = &[
    (
        |world| world.add_workspace("new", []).tags.clear(),
        &["workspace-added new"],
    ),
    (
        |world| world.workspaces.retain(|workspace| workspace.name != "a"),
        &["workspace-removed a"],
    ),
    (
        |world| world.workspace("b").name = "renamed".into(),
        &["workspace-renamed renamed"],
    ),
    (
        |world| world.workspace("a").id = "ws-madeagain0000000".into(),
        &["workspace-recreated a"],
    ),
    (
        |world| world.set("some").name = "few".into(),
        &["set-renamed few"],
    ),
    (
        |world| {
            configure(
                world,
                json!({ "auto-apply": true, "working-directory": "x" }),
            )
        },
        &[
            "setting-changed a auto-apply",
            "setting-changed a working-directory",
        ],
    ),
    (
        |world| {
            let pool = world.add_named("agent-pools", "other");
            configure(world, json!({ "agent-pool-id": pool }));
        },
        &["setting-changed a agent-pool"],
    ),
    (
        |world| world.workspace("c").triggers.clear(),
        &["setting-changed c triggers"],
    ),
    (
        |world| world.workspace("a").vars.push(Var::new("E", "1")),
        &["variable-added a E"],
    ),
    (
        |world| world.workspace("a").vars.retain(|var| var.key != "s"),
        &["variable-removed a s"],
    ),
    (
        |world| world.workspace("a").var("list").write("[1, 3]"),
        &["variable-changed a list"],
    ),
    (
        |world| world.workspace("a").var("E").description = Some("d".into()),
        &["variable-changed a E"],
    ),
    (
        |world| world.workspace("a").var("E").sensitive = true,
        &["variable-changed a E"],
    ),
    (
        |world| world.set("all").vars[0].write("us"),
        &["variable-changed all region -> a,c"],
    ),
    (
        |world| world.attach("some", "a"),
        &["set-changed some workspaces -> a"],
    ),
    (
        |world| world.sets.retain(|set| set.name != "some"),
        &["set-removed some -> b"],
    ),
    (
        |world| world.add_set("new", [Var::new("other", "2")]).global = true,
        &["set-added new -> a,b,c"],
    ),
    // None of these is drift.
    (
        |world| {
            world
                .workspace("a")
                .var("list")
                .write("[\n 1.0, 2, # note\n]")
        },
        &[],
    ),
    (
        |world| world.workspace("a").var("E").description = Some(String::new()),
        &[],
    ),
    (
        |world| {
            configure(
                world,
                json!({ "description": "", "working-directory": "", "trigger-patterns": null }),
            )
        },
        &[],
    ),
    (
        |world| {
            world.workspace("a").add_state("l", 1, "x").lock = Some(Lock {
                user: "u".into(),
                reason: None,
            })
        },
        &[],
    ),
];

const WITH_VERSIONS: &[Plant] = &[
    (
        |world| world.workspace("a").var("s").write("x"),
        &["secret-rewritten a s"],
    ),
    (
        |world| world.set("all").vars[1].write("y"),
        &["secret-rewritten all key -> a,b,c"],
    ),
    (
        |world| world.add_set("new", [Var::new("size", "2")]).global = true,
        &["set-added new -> a,c"],
    ),
];

const WITH_FLAT_TAGS: &[Plant] = &[(
    |world| world.workspace("a").tags.extend(["t".to_owned()]),
    &["setting-changed a tags"],
)];

/// A snapshot leaves these out while they are unset.
const WITH_REPOSITORIES: &[Plant] = &[
    (
        |world| configure(world, json!({ "vcs-repo": { "identifier": "acme/a" } })),
        &["setting-changed a vcs-repo.identifier"],
    ),
    (
        |world| world.workspace("a").ssh_key = Some(world.add_named("ssh-keys", "deploy")),
        &["setting-changed a ssh-key"],
    ),
];

const WITH_BINDINGS: &[Plant] = &[(
    |world| {
        world
            .workspace("a")
            .bindings
            .extend([("k".to_owned(), "v".to_owned())])
    },
    &["setting-changed a tag-bindings"],
)];

const WITH_PROJECTS: &[Plant] = &[
    (
        |world| world.workspace("a").project = world.project("acme", "Other").id.clone(),
        &["setting-changed a project"],
    ),
    (
        |world| configure(world, json!({ "execution-mode": "remote" })),
        &[
            "setting-changed a setting-overwrites.execution-mode",
            "setting-changed a setting-overwrites.agent-pool",
        ],
    ),
    (
        |world| world.set("all").priority = true,
        &[
            "hidden-by-priority b region",
            "set-changed all priority -> b",
        ],
    ),
];

#[test]
fn each_kind_of_drift_is_found_and_nothing_else() {
    for profile in profiles() {
        let only_here = match profile.product {
            Product::Hcp => [
                WITH_VERSIONS,
                WITH_FLAT_TAGS,
                WITH_BINDINGS,
                WITH_PROJECTS,
                WITH_REPOSITORIES,
            ]
            .concat(),
            Product::Terrapod => WITH_BINDINGS.to_vec(),
            Product::Terrence => [WITH_FLAT_TAGS, WITH_BINDINGS, WITH_PROJECTS].concat(),
            _ => [WITH_VERSIONS, WITH_FLAT_TAGS, WITH_REPOSITORIES].concat(),
        };
        let (world, product) = (base(), profile.product);
        let sandbox = Sandbox::on(profile, world.clone());
        sandbox
            .run("snapshot 'acme/*' --include triggers --out base.json")
            .exits(0);
        for (plant, expected) in EVERYWHERE.iter().chain(&only_here) {
            *sandbox.server.world() = world.clone();
            plant(&mut sandbox.server.world());
            let outcome = sandbox
                .run("audit 'acme/*' --baseline base.json --format json")
                .exits(if expected.is_empty() { 0 } else { 2 });
            assert_eq!(findings(&outcome), *expected, "{product:?}");

            // Each change can be accepted by the selector that the report gives, and is then no drift.
            let report = outcome.json();
            let selectors: Vec<_> = report["findings"]
                .as_array()
                .unwrap()
                .iter()
                .map(|finding| finding["selector"].as_str().unwrap())
                .collect();
            if !selectors.is_empty() {
                // On one line and with its members sorted, so that accepting has a layout to keep.
                sandbox.write(
                    "copy.json",
                    sandbox
                        .read("base.json")
                        .parse::<serde_json::Value>()
                        .unwrap()
                        .to_string(),
                );
                sandbox
                    .run(&format!(
                        "audit 'acme/*' --baseline copy.json --accept {}",
                        selectors.join(",")
                    ))
                    .exits(0)
                    .never("names nothing");
                sandbox.run("audit 'acme/*' --baseline copy.json").exits(0);
            }
        }
        assert!(sandbox.writes().is_empty());
    }
}

#[test]
fn a_narrower_or_wider_selection_invents_nothing() {
    let sandbox = Sandbox::new(sample());
    let selections = [
        "'acme/*'",
        "'acme/shop-*'",
        "acme/dns",
        "'acme/*' --tag prod",
        "'acme/*' --project Shop",
    ];
    for (index, taken) in selections.iter().enumerate() {
        sandbox
            .run(&format!("snapshot {taken} --out {index}.json"))
            .exits(0);
    }
    for (index, (audited, baseline)) in selections
        .iter()
        .flat_map(|audited| (0..5).map(move |baseline| (audited, baseline)))
        .enumerate()
    {
        sandbox
            .run(&format!(
                "audit {audited} --baseline {baseline}.json --strict --ignore not-compared"
            ))
            .exits(0);
        sandbox
            .run(&format!(
                "audit {}.json --baseline {baseline}.json --strict --ignore not-compared",
                index / 5
            ))
            .exits(0);
    }
}

#[test]
fn a_readable_secret_that_changes_is_drift_and_stays_hidden() {
    let sandbox = Sandbox::new(shop([
        Var::new("api_token", "hunter1"),
        Var::new("url", "postgres://db"),
    ]));
    sandbox.run("snapshot shop --out base.json").exits(0);
    sandbox
        .server
        .world()
        .workspace("shop")
        .var("api_token")
        .write("hunter2");
    sandbox
        .server
        .world()
        .workspace("shop")
        .var("url")
        .write("postgres://app:hunter2@db");
    sandbox.run("snapshot shop --out now.json").exits(0);
    for (source, code) in [
        ("shop", "variable-changed"),
        ("now.json", "secret-rewritten"),
    ] {
        let outcome = sandbox
            .run(&format!(
                "audit {source} --baseline base.json --format json --ignore readable-secret"
            ))
            .exits(2)
            .never("hunter");
        assert_eq!(
            findings(&outcome),
            [
                "secret-rewritten shop api_token".to_owned(),
                format!("{code} shop url")
            ]
        );
    }
}

#[test]
fn hints_need_no_configuration_and_count_only_when_strict() {
    let mut world = shop([
        Var::new("list", "[1]"),
        Var::new("db_password", "hunter2"),
        Var::new("padded", "x "),
        Var::new("pem", "a\nb\n"),
        Var::new("forced", "own"),
    ]);
    world.add_workspace("other", []);
    for (name, text) in [("first", "1"), ("second", "2")] {
        world.add_set(name, [Var::new("tied", text), Var::new("agreed", "same")]);
        ["shop", "other"]
            .iter()
            .for_each(|workspace| world.attach(name, workspace));
    }
    let set = world.add_set("policy", [Var::new("forced", "set")]);
    (set.global, set.priority) = (true, true);
    let sandbox = Sandbox::new(world);
    let outcome = sandbox
        .run("audit 'acme/*' --format json")
        .exits(0)
        .never("hunter2");
    assert_eq!(
        findings(&outcome),
        [
            "readable-secret shop db_password",
            "hcl-flag-off shop list",
            "stray-whitespace shop padded",
            "hidden-by-priority shop forced",
            "set-tie second tied -> other,shop"
        ]
    );
    sandbox.run("audit 'acme/*' --strict").exits(2);
    sandbox
        .run("audit 'acme/*' --strict --ignore 'set-tie,db_*,list,padded,forced'")
        .exits(0)
        .prints("5 ignored");
    sandbox
        .server
        .world()
        .workspace("other")
        .vars
        .push(Var::new("bad", "hunter2").hcl());
    sandbox
        .run("audit 'acme/*'")
        .exits(2)
        .prints("[invalid-expression]")
        .never("hunter2");
}

#[test]
fn the_example_rules_pass_the_sample_and_catch_its_drift() {
    let sandbox = Sandbox::new(sample());
    for bytes in crate::files::savings(include_str!("../../examples/rules.hcl")) {
        sandbox
            .write("rules.hcl", bytes)
            .run("audit 'acme/*' --rules rules.hcl --strict")
            .exits(0);
    }
    let mut world = sandbox.server.world();
    drift_sample(&mut world);
    world.set("aws-defaults").global = false;
    ["dns", "sandbox", "shop-dev", "shop-prod", "shop-staging"]
        .iter()
        .for_each(|workspace| world.attach("aws-defaults", workspace));
    world.workspace("shop-prod").vars.extend([
        Var::new("region", "us-east-1"),
        Var::new("TF_LOG", "trace").env(),
    ]);
    drop(world);
    let outcome = sandbox
        .run("audit 'acme/*' --rules rules.hcl --format json")
        .exits(2);
    let broken: Vec<_> = findings(&outcome)
        .into_iter()
        .filter(|finding| finding.starts_with("rule-"))
        .collect();
    let expected = [
        "rule-set network-prod aws-defaults",
        "rule-required network-prod AWS_REGION",
        "rule-required network-prod region",
        "rule-value network-prod region",
        "rule-sensitive sandbox api_token",
        "rule-forbidden shop-prod TF_LOG",
        "rule-setting shop-prod auto-apply",
        "rule-value shop-prod region",
    ];
    assert_eq!(broken, expected);
}

#[test]
fn a_rule_that_cannot_be_checked_says_so() {
    let sandbox = Sandbox::new(shop([Var::new("n", "3"), Var::new("s", "x").sensitive()]));
    sandbox.write(
        "r.hcl",
        "rule a {\n variables { values = { n = 3, s = \"x\" } }\n}\nrule b { tags = [\"none\"] }",
    );
    assert_eq!(
        findings(
            &sandbox
                .run("audit shop --rules r.hcl --format json")
                .exits(0)
        ),
        ["rule-unverifiable shop s", "rule-unused b"]
    );
}

#[test]
fn every_slip_in_the_rules_gets_a_suggestion() {
    let sandbox = Sandbox::new(shop([]));
    sandbox.write("r.hcl", "rule \"a\" {\n workspace = [\"x\"]\n settings = {\n  auto_apply = true\n  queue-all-runs = \"maybe\"\n }\n env { requird = [] }\n sets = \"one\"\n}");
    let outcome = sandbox
        .run("audit shop --rules r.hcl")
        .fails("Did you mean \"workspaces\"?")
        .warns("Did you mean \"auto-apply\"?")
        .warns("r.hcl:4");
    outcome
        .warns("must be a bool")
        .warns("Did you mean \"required\"?")
        .warns("must be a list of strings");
    sandbox
        .run("audit shop --rules r.hcl --out r.hcl")
        .fails("This audit reads it");
    sandbox
        .write("notes.txt", "mine")
        .run("audit shop --out notes.txt")
        .fails("It is not an audit report");
    for name in ["a.txt", "a.json", "a.md", "a.xml", "a.html"].repeat(2) {
        sandbox.run(&format!("audit shop --out {name}")).exits(0);
    }
}

#[test]
fn a_module_s_masking_and_a_large_organization_invent_no_drift() {
    let grid = "[for a in [0,1,2,3,4,5,6,7,8,9] : [for b in [0,1,2,3,4,5,6,7,8,9] : a * b]]";
    let mut world = World::new();
    for index in 0..700 {
        world.add_workspace(
            &format!("w{index}"),
            [Var::new("grid", grid).hcl(), Var::new("declared", "x")],
        );
    }
    let sandbox = Sandbox::new(world);
    sandbox.run("snapshot '*' --out base.json").exits(0);
    sandbox
        .server
        .world()
        .workspaces
        .iter_mut()
        .for_each(|workspace| workspace.var("grid").write(&format!("{grid} ")));
    sandbox
        .write("module/main.tf", "variable declared { sensitive = true }")
        .run("-C module snapshot '*' --out ../now.json")
        .exits(0);
    sandbox
        .run("audit now.json --baseline base.json --strict")
        .exits(0);
}

#[test]
fn a_glob_ignores_variables_and_only_a_name_ignores_a_setting() {
    let sandbox = Sandbox::new(base());
    sandbox.run("snapshot a --out base.json").exits(0);
    configure(&mut sandbox.server.world(), json!({ "auto-apply": true }));
    sandbox
        .run("audit a --baseline base.json --ignore 'a*'")
        .exits(2);
    sandbox
        .run("audit a --baseline base.json --ignore auto-apply")
        .exits(0);
}

#[test]
fn an_audit_without_sets_says_so() {
    let sandbox = Sandbox::new(base());
    sandbox.run("snapshot '*' --out base.json").exits(0);
    sandbox.server.world().sets[0].vars[0].write("us");
    for flags in ["", "--baseline base.json"] {
        sandbox
            .run(&format!("audit '*' --no-sets {flags}"))
            .exits(0)
            .prints("Variable sets were not read");
    }
    sandbox.run("audit '*'").never("were not read");
}

#[test]
fn a_secret_that_takes_over_from_a_workspace_s_value_affects_that_workspace() {
    let sandbox = Sandbox::new(base());
    sandbox.server.world().sets[1].vars = vec![Var::new("region", "x").sensitive()];
    sandbox.run("snapshot '*' --out base.json").exits(0);
    sandbox.server.world().sets[1].priority = true;
    let outcome = sandbox.run("audit '*' --baseline base.json --format json");
    let found = findings(&outcome.exits(2));
    assert!(
        found.contains(&"set-changed some priority -> b".to_owned()),
        "{found:?}"
    );
}
