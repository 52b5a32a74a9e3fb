//! A folder as what other commands read: a baseline, and the source of an apply or a migration.

use mock_server::{Product, Var, World, drift_sample, sample};
use serde_json::json;

use crate::audit::findings;
use crate::export::{EXPORT, exported, files_of};
use crate::migrate::{furnished, portrait};
use crate::sandbox::{Sandbox, profiles};

#[test]
fn a_folder_stands_wherever_a_snapshot_can() {
    for profile in profiles() {
        let mut world = furnished();
        if matches!(profile.product, Product::Otf | Product::Terrapod) {
            world.sets.retain(|set| set.projects.is_empty());
        }
        world
            .workspace("shop")
            .vars
            .push(Var::new("quoted", "\"text\"").hcl());
        let sandbox = Sandbox::on(profile, world);
        sandbox.run(EXPORT).exits(0);
        sandbox
            .run("audit 'acme/*' --baseline acme")
            .exits(0)
            .never("settings");
        sandbox.run("audit acme --baseline acme/").exits(0);
        sandbox.run("diff shop acme").exits(0);
        sandbox.run("diff 'acme/*' acme").exits(0);
        sandbox
            .run("list ./acme --only quoted")
            .exits(0)
            .prints("\"text\"");
        sandbox
            .run("-C acme/workspaces list .. --only quoted")
            .exits(0);
        assert_eq!(
            sandbox.run("get quoted --from acme -w shop").stdout,
            "text\n"
        );
        assert_eq!(
            sandbox
                .run("pull --from acme -w shop --format json --out -")
                .values(),
            sandbox.run("pull -w shop --format json --out -").values()
        );
    }
}

#[test]
fn drift_from_a_folder_is_found_and_accepted() {
    let sandbox = exported(sample());
    drift_sample(&mut sandbox.server.world());
    sandbox
        .server
        .world()
        .workspace("dns")
        .configure(json!({ "execution-mode": "local" }));
    let audit = "audit 'acme/*' --baseline acme --format json --ignore sandbox:var.*,hcl-flag-off";
    assert_eq!(
        findings(&sandbox.run(audit)),
        [
            "setting-changed dns execution-mode",
            "setting-changed dns setting-overwrites.execution-mode",
            "setting-changed dns setting-overwrites.agent-pool",
            "variable-added network-prod peers",
            "workspace-added sandbox",
            "setting-changed shop-prod auto-apply",
            "variable-changed shop-prod replicas",
            "variable-changed shop-staging tags",
            "variable-added aws-defaults AWS_MAX_ATTEMPTS -> dns,network-prod,shop-dev,shop-prod,shop-staging",
        ]
    );
    let mut expected = files_of(&sandbox, "acme");
    let file = expected.get_mut("workspaces/shop-prod.tfvars").unwrap();
    *file = file.replace("replicas = 6", "replicas = 4");
    sandbox
        .run(&format!("{audit} --accept var.replicas"))
        .exits(2);
    let checksums = ".tfvarsync-checksums";
    expected.insert(
        checksums.to_owned(),
        sandbox.read(&format!("acme/{checksums}")),
    );
    assert_eq!(files_of(&sandbox, "acme"), expected);

    sandbox.write("acme/workspaces/planned.tfvars", "x = 1\n");
    sandbox
        .run(&format!("{audit} --accept '*'"))
        .fails("planned.tfvars: x");
    std::fs::remove_file(sandbox.path("acme/workspaces/planned.tfvars")).unwrap();
    sandbox.run(&format!("{audit} --accept '*'")).exits(0);
    sandbox.run(EXPORT).exits(0).prints("No file has changed");
}

#[test]
fn a_folder_written_by_hand_says_nothing_about_the_sets_of_its_target() {
    let mut world = World::new();
    world.add_set("all", [Var::new("region", "eu")]).global = true;
    let sandbox = Sandbox::new(world);
    sandbox.write("h/workspaces/loc.tfvars", "x = 1\n");
    sandbox.run("migrate ./h 'acme/*' --auto-approve").exits(0);
}

#[test]
fn a_plan_does_not_pass_what_cannot_be_written() {
    let sandbox = exported(sample());
    let setting = |line| {
        sandbox.write(
            "acme/workspaces/dns.hcl",
            format!("settings {{\n{line}\n}}\n"),
        )
    };
    setting("execution-mode = \"agent\"");
    sandbox
        .run("apply acme --dry-run")
        .fails("needs an agent pool")
        .warns("dns.hcl:2");
    setting("source-name = \"x\"");
    sandbox
        .run("apply acme --dry-run")
        .exits(2)
        .prints("only a new workspace");
    sandbox
        .run("apply acme --update-secrets")
        .fails("none was supplied");
}

#[test]
fn local_state_files_become_workspaces() {
    let mut source = World::new();
    let bytes = source
        .add_workspace("x", [])
        .add_state("lineage", 4, "content")
        .current_state()
        .unwrap()
        .bytes
        .clone()
        .unwrap();
    let sandbox = Sandbox::new(World::new());
    sandbox
        .write("local/workspaces/app.tfstate", &bytes)
        .write("local/workspaces/app.tfvars", "size = 2")
        .write("local/workspaces/bare.tfstate", &bytes);
    sandbox
        .run("migrate local 'acme/*' --auto-approve")
        .fails("--state or --no-state");
    sandbox
        .write("local/workspaces/cut.tfstate", &bytes[..20])
        .run("migrate local 'acme/*' --state")
        .fails("cut.tfstate is not a Terraform state");
    sandbox.remove("local/workspaces/cut.tfstate");

    sandbox
        .run("migrate local 'acme/*' --state --auto-approve")
        .exits(0)
        .prints("state match");
    for name in ["app", "bare"] {
        assert_eq!(
            sandbox
                .server
                .world()
                .workspace(name)
                .current_state()
                .unwrap()
                .bytes
                .as_ref(),
            Some(&bytes)
        );
    }
    assert_eq!(
        sandbox.server.world().workspace("app").var("size").value,
        "2"
    );
    sandbox
        .run("migrate local 'acme/*' --state --dry-run")
        .exits(0);
}

#[test]
fn a_folder_migrates_as_its_organization_would() {
    let mut world = sample();
    world
        .workspaces
        .iter_mut()
        .for_each(|workspace| workspace.vars.retain(|var| var.key != "tags"));
    let sandbox = Sandbox::new(world);
    sandbox.run(&format!("{EXPORT} --state")).exits(0);
    sandbox.write(
        "s.hcl",
        r#"
workspace "*" { terraform = { db_password = "not-a-real-password" } }
set "*" { env = { AWS_SECRET_ACCESS_KEY = "not-a-real-key" } }"#,
    );
    sandbox
        .run("migrate acme 'acme-next/*' --state --secrets s.hcl --auto-approve")
        .exits(0);
    let world = sandbox.server.world();
    assert_eq!(portrait(&world, "acme-next"), portrait(&world, "acme"));
}

#[test]
fn an_apply_that_would_not_do_what_was_asked_does_not_pass() {
    let sandbox = exported(sample());
    sandbox.write(
        "s.hcl",
        "workspace shop-prd { terraform = { db_password = \"new\" } }",
    );
    sandbox
        .run("apply acme --secrets s.hcl --update-secrets --auto-approve")
        .fails("Did you mean \"shop-prod\"");

    sandbox
        .server
        .world()
        .workspace("shop-prod")
        .vars
        .push(Var::new("added", "1"));
    for selectors in [
        "var.added",
        "shop-prod:var.added,shop-prod:auto-apply",
        "shop-prod:variable-added",
    ] {
        sandbox
            .run(&format!("apply acme --select {selectors} --auto-approve"))
            .fails("--prune");
    }

    sandbox.write("acme/shop-dev.tfvars", "replicas = 9\n");
    sandbox
        .run("apply acme --dry-run")
        .warns("shop-dev.tfvars is not applied");
}

#[test]
fn no_kind_of_addition_that_is_selected_is_passed_over() {
    let mut world = World::new();
    world.add_workspace("shop", [Var::new("region", "eu")]);
    world.add_set("common", []);
    let sandbox = exported(world);
    let mut world = sandbox.server.world();
    world.workspace("shop").tags.insert("added".into());
    world
        .workspace("shop")
        .vars
        .push(Var::new("ADDED", "1").env());
    let id = world.workspace("shop").id.clone();
    world.set("common").workspaces.insert(id);
    drop(world);

    let apply = |selector| sandbox.run(&format!("apply acme --select {selector} --auto-approve"));
    for selector in ["shop:tags", "set/common:workspaces"] {
        apply(selector).fails("--prune");
    }
    apply("shop:env.ADDED")
        .exits(2)
        .prints("there is no .env file");
    apply("shop:tag-bindings").exits(0);
}
