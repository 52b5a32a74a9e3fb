//! `apply`, from a folder or a snapshot.

use mock_server::{Options, Server, TOKEN, Var, World, drift_sample, sample};
use serde_json::json;

use crate::audit::findings;
use crate::export::{EXPORT, edit, exported};
use crate::many::assert_converges;
use crate::migrate::{furnished, portrait};
use crate::sandbox::{Sandbox, profiles, quoted, shop};
use crate::secrets::value;

const PROD: &str = "acme/workspaces/shop-prod";

/// Copies the kept example of format 1 to `acme`, for the sandbox's server.
fn version_1(sandbox: &Sandbox) {
    let kept = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/folder-v1");
    for directory in ["", "workspaces", "sets"] {
        for file in kept
            .join(directory)
            .read_dir()
            .unwrap()
            .map(Result::unwrap)
            .filter(|file| file.path().is_file())
        {
            let text = std::fs::read_to_string(file.path())
                .unwrap()
                .replace("tfe.example.test", &sandbox.server.host());
            sandbox.write(
                &format!("acme/{directory}/{}", file.file_name().display()),
                text,
            );
        }
    }
    sandbox.write("s.hcl", r#"workspace shop { terraform = { api_token = "token-value", db_password = "password-value" } }"#);
}

#[test]
fn a_version_1_folder_is_applied_whole() {
    let sandbox = Sandbox::new(World::new());
    version_1(&sandbox);
    sandbox
        .run("apply acme --auto-approve")
        .exits(2)
        .prints("The secret var.db_password is missing");
    sandbox
        .run("apply acme --secrets s.hcl --auto-approve")
        .exits(0)
        .never("-value");
    sandbox
        .run("apply acme --secrets s.hcl --prune")
        .exits(0)
        .prints("2 secrets could not be compared");

    let mut world = sandbox.server.world();
    let project = world.project("acme", "Shop").clone();
    let shop = world.workspace("shop").clone();
    let mut variables: Vec<_> = shop
        .vars
        .iter()
        .map(|var| {
            (
                &*var.key,
                &*var.value,
                var.hcl,
                var.sensitive,
                var.description.as_deref().unwrap_or(""),
            )
        })
        .collect();
    variables.sort();
    assert_eq!(
        variables,
        [
            ("CERTIFICATE", "line one\nline two\n", false, false, ""),
            (
                "LOG_LEVEL",
                "warn",
                false,
                false,
                "One of debug, info and warn"
            ),
            ("api_token", "token-value", false, false, ""),
            (
                "db_password",
                "password-value",
                false,
                true,
                "Rotated every month"
            ),
            ("odd key", "[1]", true, false, ""),
            ("replicas", "6", true, false, ""),
            (
                "tags",
                "{\n  team = \"shop\"\n}",
                true,
                false,
                "Added to every resource"
            ),
            ("zones", r#"["eu-west-1a", "eu-west-1b"]"#, true, false, ""),
        ]
    );
    let settings =
        ["auto-apply", "execution-mode", "terraform-version"].map(|name| &shop.settings[name]);
    assert_eq!(
        json!([settings, shop.tags, shop.bindings, project.bindings]),
        json!([[true, "local", "1.9.8"], ["prod"], { "tier": "web" }, { "owner": "sales" }])
    );
    let (network, set) = (world.workspace("network").id.clone(), &world.sets[0]);
    assert_eq!(shop.project, project.id);
    assert_eq!(
        json!([
            set.name,
            set.description,
            set.priority,
            set.projects,
            set.workspaces
        ]),
        json!([
            "AWS defaults",
            "For everything on AWS",
            true,
            [project.id],
            [network]
        ])
    );
}

#[test]
fn the_files_mean_the_same_however_they_are_saved() {
    let sandbox = Sandbox::new(World::new());
    version_1(&sandbox);
    sandbox
        .run("apply acme --secrets s.hcl --auto-approve")
        .exits(0);
    for file in [
        "tfvarsync.hcl",
        "workspaces/shop.tfvars",
        "workspaces/shop.env",
        "workspaces/shop.hcl",
    ]
    .map(|file| format!("acme/{file}"))
    {
        for bytes in crate::files::savings(&sandbox.read(&file)) {
            sandbox
                .write(&file, bytes)
                .run("apply acme --prune")
                .exits(0);
        }
    }
}

#[test]
fn drift_is_undone_on_every_server() {
    for profile in profiles() {
        let sandbox = Sandbox::on(profile, furnished());
        sandbox.run(EXPORT).exits(0);
        sandbox
            .run("apply acme --prune")
            .exits(0)
            .prints("Nothing to write");
        let before = sandbox.run("snapshot '*' --out -").stdout;

        let mut world = sandbox.server.world();
        let workspace = world
            .workspace("network")
            .configure(json!({ "auto-apply": true, "working-directory": "x" }));
        workspace.vars.push(Var::new("extra", "1"));
        workspace.tags.insert("extra".into());
        workspace.bindings.insert("bound".into(), "1".into());
        let id = workspace.id.clone();
        world
            .workspace("shop")
            .bindings
            .insert("extra".into(), "1".into());
        for set in world
            .sets
            .iter_mut()
            .filter(|set| !set.global && set.parent.is_none())
        {
            set.workspaces.insert(id.clone());
            set.description = "drifted".into();
        }
        drop(world);
        sandbox.write(
            "acme/workspaces/network.tfvars",
            std::fs::read(sandbox.path("acme/workspaces/network.tfvars")).unwrap_or_default(),
        );

        sandbox
            .run("apply acme --auto-approve")
            .exits(0)
            .prints("--prune");
        assert_eq!(value(&sandbox, "network", "extra"), "1");
        sandbox.run("apply acme --prune --auto-approve").exits(0);
        assert_eq!(sandbox.run("snapshot '*' --out -").stdout, before);
        assert!(
            !sandbox
                .server
                .take_log()
                .iter()
                .any(|request| request.line.contains("state-version"))
        );
    }
}

#[test]
fn a_prune_deletes_nothing_that_cannot_be_got_back_and_says_what_would() {
    let sandbox = exported(sample());
    let mut world = sandbox.server.world();
    world.workspace("shop-prod").vars.extend([
        Var::new("secret", "x").sensitive(),
        Var::new("api_token", "hunter2"),
    ]);
    world
        .workspace("dns")
        .vars
        .push(Var::new("NO_FILE", "1").env());
    world.add_workspace("stray", []);
    world.add_set("stray set", []);
    drop(world);
    for file in ["hcl", "tfvars"] {
        sandbox.remove(&format!("acme/workspaces/shop-dev.{file}"));
    }
    let host = sandbox.server.host();
    sandbox
        .run("apply acme --prune")
        .exits(2)
        .never("hunter2")
        .prints(&format!("tfvarsync unset secret -w {host}/acme/shop-prod"))
        .prints("tfvarsync unset api_token -w")
        .prints("terraform workspace delete stray")
        .prints(&format!("tfvarsync varset delete {}", quoted("stray set")))
        .prints("env.NO_FILE is not pruned: there is no .env file");

    sandbox
        .write("acme/workspaces/dns.env", "")
        .run("apply acme --prune --auto-approve")
        .exits(0);
    assert_eq!(sandbox.writes().len(), 1);
}

#[test]
fn a_narrow_folder_leaves_attachments_outside_it() {
    let mut world = shop([]);
    world.add_workspace("other", []);
    world.add_set("shared", [Var::new("x", "1")]);
    world.attach("shared", "shop");
    world.attach("shared", "other");
    let sandbox = Sandbox::new(world);
    sandbox.run("export shop --out acme").exits(0);
    sandbox.run("apply acme --prune").exits(0).never("other");
    sandbox
        .write("acme/sets/shared.tfvars", "x = \"2\"")
        .run("apply acme --dry-run --format markdown")
        .exits(2)
        .prints("~ var.x: \"1\" -> \"2\"\n    other, shop")
        .prints("```diff");
}

#[test]
fn a_stored_secret_is_overwritten_only_when_it_is_named() {
    let sandbox = exported(shop([
        Var::new("password", "old").sensitive(),
        Var::new("api_token", "old"),
        Var::new("plain", "1"),
    ]));
    sandbox.write(
        "s.tfvars",
        "password = \"new-value\"\napi_token = \"new-value\"",
    );
    let apply = |flags: &str| {
        sandbox
            .run(&format!(
                "apply acme --secrets s.tfvars --auto-approve {flags}"
            ))
            .never("new-value")
    };
    let values = || ["password", "api_token"].map(|key| value(&sandbox, "shop", key));
    apply("").exits(0).prints("Nothing to write");
    apply("--update-secrets=pasword").fails("matches no key");
    apply("--update-secrets=password").exits(0);
    assert_eq!(values(), ["new-value", "old"]);
    apply("--update-secrets=api_*").exits(0);
    assert_eq!(values(), ["new-value", "new-value"]);

    sandbox.write("acme/workspaces/shop.tfvars", "");
    edit(
        &sandbox,
        "acme/workspaces/shop.hcl",
        "variable",
        "variable plain { sensitive = true }\nvariable",
    );
    apply("--prune")
        .exits(0)
        .prints("(sensitive): false -> true");
    assert_eq!(value(&sandbox, "shop", "plain"), "1");
}

#[test]
fn a_selector_undoes_one_finding_and_no_other() {
    let sandbox = Sandbox::new(sample());
    sandbox.run("snapshot '*' --out base.json").exits(0);
    let mut world = sandbox.server.world();
    drift_sample(&mut world);
    let connection = world.add_named("oauth-tokens", "ci-bot");
    let repository = json!({ "identifier": "acme/dns", "oauth-token-id": connection });
    world
        .workspace("dns")
        .configure(json!({ "execution-mode": "local", "vcs-repo": repository }))
        .tags
        .insert("new".into());
    world.workspace("shop-dev").name = "renamed".into();
    world.workspace("renamed").var("replicas").write("9");
    world.set("shop-credentials").name = "credentials".into();
    world.attach("credentials", "dns");
    drop(world);

    let audit = || {
        sandbox
            .run("audit '*' --baseline base.json --format json --ignore 'sandbox:*,hcl-flag-off'")
    };
    let found = || {
        findings(&audit())
            .iter()
            .map(|finding| finding.split(" -> ").next().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    let mut left = found();
    for (selector, undone) in [
        (
            "shop-prod:var.replicas",
            "variable-changed shop-prod replicas",
        ),
        ("renamed:var.replicas", "variable-changed renamed replicas"),
        ("auto-apply", "setting-changed shop-prod auto-apply"),
        ("dns:execution-mode", "execution-mode|agent-pool"),
        ("dns:vcs-repo.identifier", "vcs-repo"),
        ("dns:tags --prune", "dns tags"),
        ("'set/aws*:env.*' --prune", "AWS_MAX_ATTEMPTS"),
        ("variable-added --prune", "peers"),
        (
            "set/credentials:workspaces --prune",
            "credentials workspaces",
        ),
        ("set-renamed", "set-renamed"),
        ("renamed:name", "workspace-renamed"),
    ] {
        sandbox
            .run(&format!(
                "apply base.json --auto-approve --select {selector}"
            ))
            .exits(0);
        let before = left.len();
        left.retain(|finding| !undone.split('|').any(|part| finding.contains(part)));
        assert!(left.len() < before, "{selector}");
        assert_eq!(found(), left, "{selector}");
    }
    sandbox
        .run("apply base.json --select shop-prod:var.replicaz")
        .fails("Did you mean \"var.replicas\"?");
    sandbox
        .run("apply base.json --select var.db_password")
        .exits(2)
        .prints("was written since the snapshot");

    let report = sandbox.run("audit '*' --baseline base.json").stdout;
    let undo = report
        .lines()
        .find_map(|line| line.strip_prefix("  tfvarsync apply"))
        .unwrap();
    sandbox
        .run(&format!("apply {undo} --auto-approve"))
        .exits(0)
        .prints("\"checkout\" -> \"shop\"");
}

#[test]
fn every_fault_is_reported_with_its_line_before_any_write() {
    let sandbox = exported(sample());
    sandbox.write(&format!("{PROD}.tfvars"), "a = 1\nb = hunter2\n");
    sandbox.write(&format!("{PROD}.env"), "\nnot a line\n");
    sandbox.write(&format!("{PROD}.hcl"), "projekt = \"x\"\nsettings {\n  auto_apply = true\n  terraform-version = 1.10\n}\nvariable s {\n  sensitive = true\n  value = \"hunter2\"\n}\n");
    sandbox
        .write("acme/workspaces/copy.hcl", "name = \"dns\"")
        .write("acme/sets/x.tfvar", "")
        .write("acme/workspace/x.hcl", "");
    edit(
        &sandbox,
        "acme/tfvarsync.hcl",
        "organization",
        "organisation",
    );
    let mut outcome = sandbox
        .run("apply acme --auto-approve")
        .exits(1)
        .never("hunter2");
    for expected in [
        "shop-prod.tfvars:2",
        "shop-prod.env:2",
        "shop-prod.hcl:1",
        "Did you mean \"project\"?",
        "shop-prod.hcl:3",
        "Did you mean \"auto-apply\"?",
        "shop-prod.hcl:4",
        "must not be in the folder",
        "describe workspace dns",
        "Did you mean \"x.tfvars\"?",
        "Did you mean \"workspaces\"?",
        "tfvarsync.hcl:3",
    ] {
        outcome = outcome.warns(expected);
    }

    let sandbox = exported(sample());
    sandbox.write(
        &format!("{PROD}.tfvars"),
        format!("\nlong = \"{}\"", "x".repeat(300_000)),
    );
    sandbox.write(
        &format!("{PROD}.hcl"),
        "settings {\n  agent-pool = \"none\"\n  terraform-version = \"newest\"\n}",
    );
    sandbox.write("acme/sets/new.hcl", "\n\nworkspaces = [\"shop-prd\"]");
    sandbox
        .run("apply acme --auto-approve")
        .fails("shop-prod.tfvars:2")
        .warns("shop-prod.hcl:2")
        .warns("shop-prod.hcl:3")
        .warns("new.hcl:3")
        .warns("Did you mean \"shop-prod\"?");
    edit(
        &sandbox,
        "acme/tfvarsync.hcl",
        "format-version = 1",
        "format-version = 2",
    );
    sandbox.run("apply acme").fails("Upgrade tfvarsync");
    assert!(sandbox.writes().is_empty());
}

#[test]
fn a_folder_cannot_send_a_token_or_a_file_elsewhere() {
    let mut sandbox = exported(sample());
    let (own, other) = (
        sandbox.server.host(),
        Server::start(sample(), Options::default()).unwrap(),
    );
    sandbox
        .run("apply acme -o acme-next")
        .fails("--organization says acme-next")
        .warns("migrate");
    edit(&sandbox, "acme/tfvarsync.hcl", &own, &other.host());
    sandbox.run("apply acme").fails("TF_CLOUD_HOSTNAME says");
    sandbox.env.remove("TF_CLOUD_HOSTNAME");
    sandbox
        .run(&format!("apply acme --hostname {own}"))
        .fails("--hostname says");
    sandbox.write(
        "../ca.pem",
        [sandbox.server.certificate(), other.certificate()].concat(),
    );
    sandbox
        .set("TFE_TOKEN", TOKEN)
        .set("TFE_HOSTNAME", &own)
        .run("apply acme")
        .fails("No token for");
    assert!(other.take_log().is_empty());

    #[cfg(unix)]
    {
        sandbox.write("private.env", "KEY=hunter2");
        std::os::unix::fs::symlink(
            sandbox.path("private.env"),
            sandbox.path("acme/workspaces/dns.env"),
        )
        .unwrap();
        sandbox
            .run("list acme")
            .fails("leads out of the folder")
            .never("hunter2");
    }
}

#[test]
fn a_folder_written_by_hand_needs_only_the_files_that_it_uses() {
    let sandbox = Sandbox::new(sample());
    let before = portrait(&sample(), "acme")["workspaces"]["shop-prod"].take();
    sandbox
        .write("vars/workspaces/shop-prod.env", "LOG_LEVEL=warn")
        .write("vars/workspaces/new.tfvars", "a = [1]");
    sandbox.write("vars/sets/aws-defaults.env", "AWS_REGION=us-east-1");
    sandbox
        .run("apply vars --prune --auto-approve")
        .exits(0)
        .prints("Plan: 3 writes");
    assert_eq!(
        portrait(&sandbox.server.world(), "acme")["workspaces"]["shop-prod"],
        before
    );
    assert!(sandbox.server.world().set("aws-defaults").global);
}

#[test]
fn after_any_failed_write_a_rerun_finishes() {
    let mut world = shop([Var::new("extra", "1")]);
    world.workspace("shop").tags.insert("extra".into());
    world
        .workspace("shop")
        .bindings
        .insert("extra".into(), "1".into());
    assert_converges(&world, version_1, "apply acme --secrets s.hcl --prune");
}
