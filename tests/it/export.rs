//! `export`.

use std::collections::BTreeMap;

use mock_server::{Effect, Fault, Var, World, drift_sample, sample};
use serde_json::json;

use crate::sandbox::{Sandbox, profiles, shop};

pub const EXPORT: &str = "export 'acme/*' --out acme";

/// Every file under `directory`, by its path inside it.
pub fn files_of(sandbox: &Sandbox, directory: &str) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for name in sandbox.files_in(directory) {
        let path = format!("{directory}/{name}");
        if sandbox.path(&path).is_dir() {
            files.extend(
                files_of(sandbox, &path)
                    .into_iter()
                    .map(|(inner, text)| (format!("{name}/{inner}"), text)),
            );
        } else {
            files.insert(name, sandbox.read(&path));
        }
    }
    files
}

pub fn exported(world: World) -> Sandbox {
    let sandbox = Sandbox::new(world);
    sandbox.run(EXPORT).exits(0);
    sandbox
}

pub fn edit(sandbox: &Sandbox, path: &str, old: &str, new: &str) {
    let text = sandbox.read(path);
    assert!(text.contains(old), "{text}");
    sandbox.write(path, text.replacen(old, new, 1));
}

#[test]
fn a_folder_is_plain_stable_and_without_secrets_or_ids() {
    let mut world = sample();
    drift_sample(&mut world);
    let sandbox = Sandbox::new(world);
    sandbox
        .run(EXPORT)
        .exits(0)
        .prints("  var.db_password\n    shop-dev, shop-prod, shop-staging")
        .warns("var.api_token in sandbox");
    let files = files_of(&sandbox, "acme");
    assert_eq!(
        files["workspaces/shop-prod.tfvars"],
        "replicas = 4\n\n#: Added to every resource\ntags = {\n  stage = \"prod\"\n  team  = \"shop\"\n}\n\nzones = [\"eu-west-1a\", \"eu-west-1b\"]\n"
    );
    assert_eq!(files["workspaces/shop-prod.env"], "LOG_LEVEL=warn\n");
    assert_eq!(
        files["workspaces/shop-prod.hcl"],
        "name    = \"shop-prod\"\nproject = \"Shop\"\ntags    = [\"prod\", \"shop\"]\n\n\
         settings {\n  auto-apply        = true\n  terraform-version = \"latest\"\n}\n\n\
         variable \"db_password\" {\n  sensitive = true\n}\n"
    );
    assert!(!files.contains_key("workspaces/dns.env"));
    for (path, text) in &files {
        assert!(
            !text.is_empty()
                && !["not-a-real", "ws-", "prj-", "varset-"]
                    .iter()
                    .any(|mark| text.contains(&format!("\"{mark}"))),
            "{path}"
        );
    }

    let mut world = sandbox.server.world();
    world.workspaces.reverse();
    world
        .workspace("shop-prod")
        .var("zones")
        .write("[\n\"eu-west-1a\",\"eu-west-1b\" ]");
    drop(world);
    sandbox.run(EXPORT).exits(0).prints("No file has changed");
    assert_eq!(files_of(&sandbox, "acme"), files);
}

#[test]
fn any_name_is_safe_as_a_file_name() {
    let mut world = shop([]);
    for name in ["Shop", "CON", "com1"] {
        world.add_workspace(name, []);
    }
    for name in [
        "../../up",
        "a/b",
        "a:b",
        "A B",
        "ü",
        ".",
        &"x".repeat(300),
        "\"${x}\"\n",
    ] {
        world.add_set("set", [Var::new("k", name)]).name = name.into();
    }
    let sandbox = exported(world);
    let paths: Vec<_> = files_of(&sandbox, "acme")
        .into_keys()
        .filter(|path| path.ends_with(".hcl") && path.contains('/'))
        .collect();
    let distinct: std::collections::BTreeSet<_> =
        paths.iter().map(|path| path.to_lowercase()).collect();
    assert_eq!((paths.len(), distinct.len()), (12, 12));
    assert!(!distinct.contains("workspaces/con.hcl") && !distinct.contains("workspaces/com1.hcl"));
    assert_eq!(sandbox.files_in(""), ["acme"]);
    sandbox.run("audit '*' --baseline acme").exits(0);
}

#[test]
fn exporting_again_keeps_comments_and_layout() {
    let tags = Var::new("tags", r#"{ a = "1", b = "2" }"#).hcl();
    let sandbox = exported(shop([
        tags,
        Var::new("gone", "x").described("Old"),
        Var::new("list", "[1, 2]").hcl(),
        Var::new("size", "1").hcl(),
        Var::new("z", "same"),
        Var::new("LEVEL", "warn").env(),
    ]));
    sandbox.write(
        "acme/workspaces/shop.tfvars",
        "\
# Ours.
z    = \"same\" # first on purpose
size = 1      # why

#: Old
gone = \"x\" # about gone
list = [
  1, # one
  2,
]
tags = {
  # the team
  b = \"2\"
  a = \"1\"
}
"
        .replace('\n', "\r\n"),
    );
    sandbox.write(
        "acme/workspaces/shop.env",
        "# Ours too.\nexport LEVEL='warn' # quiet",
    );
    edit(
        &sandbox,
        "acme/workspaces/shop.hcl",
        "settings {\n",
        "# Agreed.\nsettings {\n  queue-all-runs = false\n\n",
    );
    sandbox.run(EXPORT).exits(0).prints("No file has changed");

    let mut world = sandbox.server.world();
    let workspace = world
        .workspace("shop")
        .configure(json!({ "auto-apply": true }));
    workspace.vars.retain(|var| var.key != "gone");
    workspace.var("size").write("1000000");
    workspace.var("list").write("[3]");
    workspace
        .var("tags")
        .write(r#"{ a = "1", b = "3", longer = "4" }"#);
    workspace.var("LEVEL").write("two words");
    workspace.vars.push(Var::new("zz_longer", "new"));
    drop(world);
    sandbox.run(EXPORT).exits(0).prints("Wrote 3 files");
    assert_eq!(
        sandbox.read("acme/workspaces/shop.tfvars"),
        "\
# Ours.
z         = \"same\" # first on purpose
zz_longer = \"new\"
size      = 1000000 # why

# about gone
# one
list = [3]
tags = {
  # the team
  b      = \"3\"
  longer = \"4\"
  a      = \"1\"
}
"
        .replace('\n', "\r\n")
    );
    assert_eq!(
        sandbox.read("acme/workspaces/shop.env"),
        "# Ours too.\nexport LEVEL='two words' # quiet\n"
    );
    let settings = sandbox.read("acme/workspaces/shop.hcl");
    assert!(
        settings
            .contains("# Agreed.\nsettings {\n  auto-apply     = true\n  queue-all-runs = false\n"),
        "{settings}"
    );
    sandbox.run("apply acme --prune").exits(0);
}

#[test]
fn an_edit_that_the_server_lacks_is_not_overwritten() {
    for (path, old, new, part) in [
        (
            "workspaces/shop-prod.tfvars",
            "replicas = 6",
            "replicas = 7",
            "shop-prod.tfvars: replicas",
        ),
        (
            "workspaces/shop-prod.tfvars",
            "replicas = 6",
            "",
            "replicas",
        ),
        (
            "workspaces/shop-prod.tfvars",
            "every resource",
            "all",
            "tags",
        ),
        (
            "workspaces/shop-prod.env",
            "LOG_LEVEL",
            "NEW=1\nLOG_LEVEL",
            "NEW",
        ),
        (
            "workspaces/shop-prod.hcl",
            "latest",
            "1.10.0",
            "terraform-version",
        ),
        (
            "tfvarsync.hcl",
            "speculative-enabled            = true",
            "speculative-enabled = false",
            "have been edited",
        ),
    ] {
        let sandbox = exported(sample());
        sandbox
            .server
            .world()
            .workspace("dns")
            .var("domains")
            .write("[]");
        edit(&sandbox, &format!("acme/{path}"), old, new);
        let before = files_of(&sandbox, "acme");
        sandbox
            .run(EXPORT)
            .fails(part)
            .warns("--force")
            .never("domains");
        assert_eq!(files_of(&sandbox, "acme"), before);
        sandbox.run(&format!("{EXPORT} --force")).exits(0);
        sandbox.run("apply acme --prune").exits(0);
    }
}

#[test]
fn an_edit_that_has_been_applied_does_not_stand_in_the_way_of_drift() {
    let sandbox = exported(sample());
    edit(
        &sandbox,
        "acme/workspaces/shop-prod.tfvars",
        "replicas = 6",
        "replicas = 7",
    );
    sandbox.run("apply acme --auto-approve").exits(0);
    sandbox
        .server
        .world()
        .workspace("shop-prod")
        .var("zones")
        .write("[]");
    sandbox
        .server
        .world()
        .workspaces
        .retain(|workspace| workspace.name != "dns");
    sandbox
        .run(EXPORT)
        .exits(0)
        .prints("Wrote 1 file, and deleted 2");

    sandbox
        .write("acme/workspaces/new.tfvars", "a = 1")
        .run(EXPORT)
        .fails("new.tfvars: a");
    sandbox.remove("acme/workspaces/new.tfvars");
    edit(
        &sandbox,
        "acme/workspaces/shop-dev.env",
        "LOG",
        "# A note.\nLOG",
    );
    sandbox
        .server
        .world()
        .workspaces
        .retain(|workspace| workspace.name != "shop-dev");
    sandbox.run(EXPORT).fails("shop-dev.env: its comments");
}

#[cfg(unix)]
#[test]
#[ignore = "needs git"]
fn git_takes_the_variable_files_and_what_it_has_recorded_may_be_overwritten() {
    let sandbox = Sandbox::new(sample());
    sandbox
        .write(".gitignore", "*.tfvars\n*.env\n")
        .run(&format!("{EXPORT} --state"))
        .exits(0);
    let commit = || {
        sandbox.tool("git add -A").exits(0);
        sandbox
            .tool("git -c user.name=test -c user.email=test@example.test commit -qm export")
            .exits(0);
    };
    sandbox.tool("git init -q").exits(0);
    commit();
    sandbox
        .tool("git ls-files")
        .prints("shop-prod.tfvars")
        .prints("aws-defaults.env")
        .never("tfstate")
        .never("checksums");

    // As in a fresh clone.
    sandbox.remove("acme/.tfvarsync-checksums");
    edit(
        &sandbox,
        "acme/workspaces/shop-prod.tfvars",
        "replicas = 6",
        "replicas = 7",
    );
    sandbox.run(EXPORT).fails("git has not recorded");
    commit();
    edit(
        &sandbox,
        "acme/workspaces/shop-prod.tfvars",
        "zones",
        "# Not committed.\nzones",
    );
    sandbox.run(EXPORT).exits(0);
    let text = sandbox.read("acme/workspaces/shop-prod.tfvars");
    assert!(
        text.contains("replicas = 6") && text.contains("# Not committed."),
        "{text}"
    );
}

#[test]
fn an_incomplete_scan_or_another_scope_changes_nothing() {
    let sandbox = exported(sample());
    let before = files_of(&sandbox, "acme");
    sandbox
        .server
        .world()
        .workspace("shop-prod")
        .var("replicas")
        .write("1");
    sandbox
        .run("export acme/dns --out acme")
        .fails("it covers acme/*");
    sandbox
        .run(&format!("{EXPORT} --flatten-sets"))
        .fails("not flattened");
    sandbox
        .server
        .inject(Fault::new(Effect::Truncate).on("/blob/"));
    sandbox.run(&format!("{EXPORT} --state")).fails("cut short");
    sandbox
        .run("export 'acme/*' --out new/folder --state")
        .exits(1);
    sandbox.close_workspace("dns");
    sandbox.run(EXPORT).fails("dns cannot be read");
    assert_eq!(files_of(&sandbox, "acme"), before);
    assert_eq!(sandbox.files_in(""), ["acme"]);
}

#[test]
fn state_arrives_to_the_byte_and_is_not_put_over_newer_work() {
    for profile in profiles() {
        let mut world = sample();
        world
            .workspace("shop-prod")
            .add_state("lineage", 1, "first");
        let sandbox = Sandbox::on(profile, world);
        let leave = format!("{EXPORT} --flatten-sets --state");
        sandbox
            .server
            .inject(Fault::new(Effect::DropAfter).on("/blob/").times(1));
        sandbox.run(&leave).exits(0).prints("0 sets, with 2 states");
        let path = "acme/workspaces/shop-prod.tfstate";
        let stored = || {
            sandbox
                .server
                .world()
                .workspace("shop-prod")
                .current_state()
                .unwrap()
                .bytes
                .clone()
                .unwrap()
        };
        assert_eq!(sandbox.read(path).as_bytes(), &*stored());
        #[cfg(unix)]
        assert_eq!(
            std::os::unix::fs::MetadataExt::mode(&sandbox.path(path).metadata().unwrap()) & 0o777,
            0o600
        );
        assert!(
            sandbox
                .read("acme/workspaces/shop-prod.tfvars")
                .contains("region   = \"eu-west-1\"")
        );
        sandbox.run("apply acme").fails("flattened");

        sandbox
            .server
            .world()
            .workspace("shop-prod")
            .add_state("lineage", 99, "newer");
        sandbox.run(&leave).exits(0).prints("Wrote 1 file");
        assert_eq!(sandbox.read(path).as_bytes(), &*stored());
        edit(&sandbox, path, "newer", "local");
        sandbox
            .run(&leave)
            .fails("state that no export has written");
    }
}

#[test]
fn a_value_stays_in_the_file_that_someone_typed_it_into() {
    let sandbox = exported(sample());
    sandbox.write("acme/workspaces/new.env", "B=\"x\\ny\"\n");
    sandbox.run("apply acme --auto-approve").exits(0);
    sandbox.run(EXPORT).exits(0);
    assert_eq!(sandbox.read("acme/workspaces/new.env"), "B=\"x\\ny\"\n");
    sandbox.run("apply acme --dry-run").exits(0);

    sandbox.server.world().workspace("new").vars[0].write("x\nz");
    sandbox.run(EXPORT).exits(0);
    sandbox.run("apply acme --dry-run").exits(0);
}

#[test]
fn force_replaces_only_the_files_that_cannot_be_read() {
    let sandbox = exported(sample());
    edit(
        &sandbox,
        "acme/workspaces/shop-prod.tfvars",
        "replicas",
        "# keep me\nreplicas",
    );
    let before = files_of(&sandbox, "acme");
    for path in [
        "workspaces/dns.tfvars",
        "workspaces/dns.hcl",
        "workspaces/stray.tfvars",
        "tfvarsync.hcl",
    ] {
        sandbox.write(&format!("acme/{path}"), "oops = \n");
        sandbox.run(&format!("{EXPORT} --force")).exits(0);
        assert_eq!(files_of(&sandbox, "acme"), before, "{path}");
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs terraform and tofu"]
fn fmt_leaves_a_folder_alone_and_opentofu_plans_no_change_from_it() {
    let declarations = "variable region {}\nvariable zones { type = list(string) }\nvariable replicas { type = number }\n\
        variable tags { type = map(string) }\n\
        resource terraform_data it { input = [var.region, var.zones, var.replicas, var.tags] }\n";
    let before = Sandbox::new(World::new());
    before.write("main.tf", declarations).write(
        "terraform.tfvars",
        r#"
region = "eu-west-1"
zones = ["eu-west-1a", "eu-west-1b"]
replicas = 6
tags = { team = "shop", stage = "prod" }"#,
    );
    before.tool("terraform apply -auto-approve").exits(0);
    let state = before.read("terraform.tfstate");

    let mut world = sample();
    let version = world
        .workspace("shop-prod")
        .add_state("lineage", 1, "")
        .states
        .last_mut()
        .unwrap();
    version.serial = state.parse::<serde_json::Value>().unwrap()["serial"]
        .as_u64()
        .unwrap();
    version.bytes = Some(state.as_bytes().into());
    let sandbox = Sandbox::new(world);
    sandbox
        .run(&format!("{EXPORT} --flatten-sets --state"))
        .exits(0);
    sandbox.server.take_log();
    sandbox.write("main.tf", format!("{declarations}terraform {{\n backend local {{ path = \"acme/workspaces/shop-prod.tfstate\" }}\n}}\n"));
    sandbox.tool("tofu init").exits(0);
    sandbox
        .tool("tofu plan -detailed-exitcode -var-file=acme/workspaces/shop-prod.tfvars")
        .exits(0)
        .prints("No changes");
    sandbox
        .tool("tofu plan -detailed-exitcode -var-file=acme/workspaces/shop-dev.tfvars")
        .exits(2);
    assert!(sandbox.server.take_log().is_empty());

    edit(
        &sandbox,
        "acme/workspaces/shop-prod.tfvars",
        "replicas = 6",
        "replicas = 6 # six",
    );
    sandbox
        .server
        .world()
        .workspace("shop-prod")
        .vars
        .push(Var::new("replicas_at_most", "9"));
    sandbox.run(&format!("{EXPORT} --flatten-sets")).exits(0);
    sandbox.run("export 'acme/*' --out with-sets").exits(0);
    for (index, (path, text)) in files_of(&sandbox, "acme")
        .into_iter()
        .chain(files_of(&sandbox, "with-sets"))
        .enumerate()
    {
        if path.ends_with(".tfvars") || path.ends_with(".hcl") {
            sandbox.write(&format!("formatted/{index}.tf"), text);
        }
    }
    sandbox
        .tool("terraform fmt -check -diff formatted")
        .exits(0);
}

#[test]
fn a_set_keeps_its_files_when_the_one_with_its_name_is_replaced() {
    let mut world = shop([]);
    world.add_set("My Set", [Var::new("a", "1")]);
    let sandbox = exported(world);
    let before = files_of(&sandbox, "acme");
    let path = before
        .keys()
        .find(|path| path.starts_with("sets/") && path.ends_with(".hcl"))
        .unwrap();
    sandbox.write(&format!("acme/{path}"), "oops = \n");
    sandbox.run(&format!("{EXPORT} --force")).exits(0);
    assert_eq!(files_of(&sandbox, "acme"), before);
}
