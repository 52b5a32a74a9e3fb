//! Finding the workspace from a directory.

use mock_server::{Var, World};
use serde_json::json;

use crate::sandbox::{Outcome, Sandbox};

fn sandbox() -> Sandbox {
    let mut world = World::new();
    world.add_organization("other");
    for address in ["acme/shop", "acme/shop-dev", "acme/web", "other/shop"] {
        world.add_workspace(address, [Var::new("from", address)]);
    }
    world.workspace("shop-dev").tags.insert("app".into());
    world
        .workspace("web")
        .bindings
        .insert("tier".into(), "web".into());
    Sandbox::new(world)
}

impl Sandbox {
    fn pull_with(&self, flags: &str) -> Outcome {
        self.run(&format!("pull --format json --out - {flags}"))
    }

    #[track_caller]
    fn finds(&self, address: &str) {
        assert_eq!(self.pull_with("").values()["from"], address);
    }

    fn backend(&self, file: &str, kind: &str, inside: &str) -> &Self {
        self.write(
            file,
            format!(
                "terraform {{\n {kind} {{\n hostname = \"{}\"\n {inside}\n }}\n}}",
                self.server.host()
            ),
        )
    }
}

#[test]
fn a_cloud_block_beats_the_environment_and_a_flag_beats_both() {
    let mut sandbox = sandbox();
    sandbox
        .backend(
            "main.tf",
            "cloud",
            "organization = \"other\"\nworkspaces { name = \"shop\" }",
        )
        .finds("other/shop");
    assert_eq!(sandbox.pull_with("-o acme").values()["from"], "acme/shop");
    assert_eq!(
        sandbox.pull_with("-o other -w acme/web").values()["from"],
        "acme/web"
    );
    let url = format!(
        "-w https://{}/app/acme/workspaces/web/variables",
        sandbox.server.host()
    );
    assert_eq!(sandbox.pull_with(&url).values()["from"], "acme/web");
    sandbox
        .set("TF_WORKSPACE", "web")
        .pull_with("")
        .fails("TF_WORKSPACE selects \"web\"");
    sandbox
        .write("main.tf", "terraform {\n cloud {}\n}")
        .finds("acme/web");
}

#[test]
fn tags_take_the_selected_workspace_and_require_the_tags() {
    let mut sandbox = sandbox();
    sandbox
        .backend("main.tf", "cloud", "workspaces { tags = [\"app\"] }")
        .pull_with("")
        .fails("No workspace is selected");
    sandbox.write("data/environment", "shop-dev\n");
    sandbox.set("TF_DATA_DIR", "data").finds("acme/shop-dev");
    sandbox.run("pull").exits(0);
    assert!(sandbox.path("data/shop-dev.tfvars").exists());
    sandbox
        .set("TF_WORKSPACE", "web")
        .pull_with("")
        .fails("lacks the backend's tag app");
    sandbox
        .backend(
            "main.tf",
            "cloud",
            "workspaces { tags = { tier = \"web\" } }",
        )
        .finds("acme/web");
}

#[test]
fn a_prefix_is_added_once_and_the_remote_backend_ignores_tf_cloud() {
    let mut sandbox = sandbox();
    sandbox.backend(
        "main.tf",
        "backend \"remote\"",
        "organization = \"acme\"\nworkspaces { prefix = \"shop-\" }",
    );
    sandbox.set("TF_WORKSPACE", "dev").finds("acme/shop-dev");
    sandbox
        .set("TF_WORKSPACE", "shop-dev")
        .finds("acme/shop-dev");
    sandbox
        .backend(
            "main.tf",
            "backend \"remote\"",
            "workspaces { prefix = \"shop-\" }",
        )
        .pull_with("")
        .fails("No organization");
}

#[test]
fn the_recorded_backend_supplies_what_the_files_do_not() {
    let sandbox = sandbox();
    let record = |kind: &str, workspaces| {
        let config = json!({ "hostname": sandbox.server.host(), "organization": "other", "token": null, "workspaces": workspaces });
        json!({ "version": 3, "backend": { "type": kind, "config": config, "hash": u64::MAX } })
            .to_string()
    };
    sandbox.write(
        ".terraform/terraform.tfstate",
        record("remote", json!({ "name": "shop", "prefix": null })),
    );
    sandbox
        .write("main.tf", "terraform {\n backend \"remote\" {}\n}")
        .finds("other/shop");
    sandbox
        .backend("main.tf", "backend \"remote\"", "organization = \"acme\"")
        .pull_with("")
        .exits(0)
        .warns("initialized with another organization");

    sandbox
        .backend(
            "main.tf",
            "cloud",
            "organization = var.org\nworkspaces { name = local.name }",
        )
        .pull_with("")
        .fails("not a literal");
    sandbox
        .write(
            ".terraform/terraform.tfstate",
            record("cloud", json!([{ "name": "shop" }])),
        )
        .finds("other/shop");
}

#[test]
fn override_json_and_tofu_files_follow_their_rules() {
    let sandbox = sandbox();
    sandbox.backend(
        "main.tf",
        "cloud",
        "organization = \"other\"\nworkspaces { name = \"shop\" }",
    );
    sandbox
        .backend(".hidden.tf", "cloud", "")
        .backend("main.tf~", "cloud", "");
    sandbox
        .backend("main.tofu", "cloud", "workspaces { name = \"web\" }")
        .finds("acme/web");
    sandbox.run("pull").prints("tofu import");
    sandbox.remove("main.tofu");

    // The override replaces the whole block, so the organization comes from the environment again.
    sandbox.write(
        "a_override.tf.json",
        json!({ "terraform": [{ "cloud": { "workspaces": [{ "name": "shop-dev" }] } }] })
            .to_string(),
    );
    sandbox.finds("acme/shop-dev");
    sandbox
        .backend("second.tf", "cloud", "")
        .remove("a_override.tf.json");
    sandbox.pull_with("").fails("two backend blocks");
}

#[test]
fn unknown_syntax_in_an_unrelated_block_does_not_matter() {
    let sandbox = sandbox();
    sandbox.module("locals {\n a = <<END\nEND IF; }\nEND\n b = 1e400 |> \"}${ {a = \"}\"}.a }\" @ /* } */\n}\nfuture thing (1) {}\nvariable \"from\" {\n validation {\n condition = ?!\n }\n}");
    sandbox.pull_with("").never("warning").exits(0);
    sandbox.run("check").exits(0);
}

#[test]
fn a_name_is_matched_exactly_and_a_slip_gets_a_suggestion() {
    let sandbox = sandbox();
    sandbox
        .pull_with("-w shop-dve")
        .fails("Did you mean \"shop-dev\"?");
    sandbox.pull_with("-w SHOP").fails("Did you mean \"shop\"?");
    sandbox
        .pull_with("-w nowhere/shop")
        .fails("organization \"nowhere\"");
    sandbox.pull_with("-w 'shop*'").fails("glob");
}

#[test]
fn chdir_and_status_say_where_things_come_from() {
    let sandbox = sandbox();
    sandbox.backend("my infra/main.tf", "cloud", "workspaces { name = \"web\" }");
    sandbox
        .run("-C 'my infra' status")
        .exits(0)
        .prints("main.tf:2")
        .prints("TF_CLOUD_ORGANIZATION")
        .prints("credentials.tfrc.json")
        .never("demo-token");
    assert!(sandbox.server.take_log().is_empty());
    sandbox.run("pull -C 'my infra'").exits(0);
    assert!(sandbox.path("my infra/.terraform/web.tfvars").exists());
}
