//! Values that a run gets from somewhere else than the stored variables, and stand-ins for secrets.

use mock_server::{Profile, Var};
use serde_json::{Value as Json, json};

use crate::run::SHOW_FILE;
use crate::sandbox::{Sandbox, shop};

const PULLED: &str = ".terraform/shop.tfvars";
const SIZE_AND_REGION: &str = "variable size {}\nvariable region { default = \"dev\" }";

fn with_arguments(text: &str) -> Sandbox {
    let sandbox = Sandbox::new(shop([
        Var::new("size", "small"),
        Var::new("TF_CLI_ARGS_plan", text).env(),
    ]));
    sandbox.module(SIZE_AND_REGION).write(
        "prod.tfvars",
        "size = \"large\"\nregion = \"prod\"\nspare = 1",
    );
    sandbox
}

impl Sandbox {
    /// `pull`, `run` and `list` must all give `expected`, and `check` must pass it.
    #[track_caller]
    fn assert_all_see(&self, flags: &str, expected: &Json) {
        assert_eq!(
            self.run(&format!("pull {flags} --format json --out -"))
                .values(),
            *expected,
            "pull"
        );
        self.script("../child", SHOW_FILE);
        let child = self.path("../child").display().to_string();
        assert_eq!(
            self.run(&format!("run {flags} -- {child}")).exits(0).json(),
            *expected,
            "run"
        );
        let listing = self.run(&format!("list {flags} --json")).exits(0).json();
        let rows = listing["variables"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|row| row["category"] == "terraform");
        let listed: Json = rows
            .map(|row| (row["key"].as_str().unwrap(), row["value"].clone()))
            .collect();
        assert_eq!(listed, *expected, "list");
        self.run(&format!("check {flags}")).exits(0);
    }
}

#[test]
fn stored_arguments_beat_the_workspace_and_lose_to_a_priority_set() {
    let sandbox = with_arguments("-var-file=prod.tfvars");
    sandbox.assert_all_see("", &json!({ "size": "large", "region": "prod" }));
    sandbox
        .run("list")
        .prints("prod.tfvars:1, through env.TF_CLI_ARGS_plan")
        .prints("\"small\" in the workspace");

    sandbox
        .server
        .world()
        .workspace("shop")
        .vars
        .push(Var::new("TF_CLI_ARGS", "-lock=false -var region=later").env());
    sandbox.assert_all_see("", &json!({ "size": "large", "region": "later" }));
    sandbox
        .run("run -- env")
        .exits(0)
        .never("-lock")
        .never("prod.tfvars");

    {
        let mut world = sandbox.server.world();
        let set = world.add_set("policy", [Var::new("size", "medium")]);
        (set.global, set.priority) = (true, true);
    }
    sandbox.assert_all_see("", &json!({ "size": "medium", "region": "later" }));
}

#[test]
fn they_are_never_pushed_saved_or_compared() {
    let sandbox = with_arguments("-var-file prod.tfvars");
    sandbox.module(&format!(
        "{SIZE_AND_REGION}\nvariable TFC_WORKSPACE_NAME {{}}\nvariable TFC_RUN_ID {{}}"
    ));
    sandbox.run("pull").exits(0);
    sandbox.run("diff").exits(0).never("TFC_RUN_ID");
    sandbox.write(PULLED, sandbox.read(PULLED) + "TFC_RUN_ID = \"run-1\"\n");
    sandbox
        .run(&format!("push --var-file {PULLED} --prune --auto-approve"))
        .exits(0);
    assert!(sandbox.writes().is_empty());
    sandbox
        .run("snapshot shop --out -")
        .exits(0)
        .never("large")
        .never("TFC_");
}

#[test]
fn arguments_that_cannot_be_read_stop_an_import() {
    for (text, complaint) in [
        (
            "-var-file=absent.tfvars",
            "reads absent.tfvars, and there is no such file",
        ),
        ("-var-file=../outside.tfvars", "outside the repository"),
        ("-var-file=link.tfvars", "outside the repository"),
        ("-var typo=1", "var.typo, which the module does not declare"),
        ("-var 'size=1", "cannot split"),
        ("-var size", "lacks NAME=VALUE"),
        ("-var-file", "lacks NAME=VALUE"),
    ] {
        let sandbox = with_arguments(text);
        sandbox
            .write("../outside.tfvars", "size = \"private\"")
            .script("terraform", "echo started");
        std::os::unix::fs::symlink("../outside.tfvars", sandbox.path("link.tfvars")).unwrap();
        sandbox
            .run("run -- ./terraform import a.b c")
            .fails(complaint)
            .never("started");
        sandbox.run("pull").fails(complaint);
        sandbox.run("check").exits(2).prints(complaint);
        sandbox.run("list").warns(complaint).never("private");
        sandbox.run("run -- ./terraform plan").exits(0);
    }
}

#[test]
fn a_file_may_be_anywhere_in_the_repository() {
    let sandbox = with_arguments("-var-file=../envs/prod.json");
    sandbox
        .write("../.git/HEAD", "")
        .write("../envs/prod.json", r#"{"size": "${large}"}"#);
    sandbox.assert_all_see("", &json!({ "size": "${large}" }));
}

#[test]
fn withheld_arguments_must_be_supplied_and_stay_masked() {
    let mut sandbox = with_arguments("-var size=hidden");
    sandbox
        .server
        .world()
        .workspace("shop")
        .var("TF_CLI_ARGS_plan")
        .sensitive = true;
    sandbox
        .script("child", SHOW_FILE)
        .run("run -- ./child")
        .fails("Export TF_CLI_ARGS_plan");
    sandbox.run("check --strict").exits(2).prints("is withheld");
    sandbox.write("s.env", "TF_CLI_ARGS_plan='-var size=given'");
    assert_eq!(
        sandbox
            .run("run --secrets s.env -- ./child")
            .exits(0)
            .json(),
        json!({ "size": "given" })
    );
    sandbox
        .set("TF_CLI_ARGS_plan", "-var size=given")
        .run("list")
        .exits(0)
        .prints("(masked)")
        .never("=given")
        .warns("the text that you gave");
}

#[test]
fn a_sensitive_or_ephemeral_variable_is_masked_in_arguments_too() {
    for flag in ["sensitive", "ephemeral"] {
        let sandbox = with_arguments("-var size=hush");
        sandbox.module(&format!("variable size {{ {flag} = true }}"));
        sandbox
            .run("list --reveal")
            .exits(0)
            .never("hush")
            .never("small");
    }
}

#[test]
fn without_a_module_the_values_may_be_incomplete() {
    let sandbox = with_arguments("-var-file=prod.tfvars");
    sandbox.remove("main.tf");
    for command in [
        "pull -w shop",
        "run -w shop -- true",
        "list shop",
        "list '*'",
    ] {
        sandbox
            .run(command)
            .exits(0)
            .warns("The values may be incomplete");
    }
    sandbox
        .server
        .world()
        .workspace("shop")
        .var("TF_CLI_ARGS_plan")
        .write("-parallelism=2");
    sandbox.run("pull -w shop").exits(0).never("incomplete");
}

#[test]
fn injected_variables_are_supplied_where_they_can_be_known() {
    let sandbox = Sandbox::new(shop([]));
    sandbox.module(
        "variable TFC_WORKSPACE_NAME {}\nvariable TFC_WORKSPACE_SLUG { default = \"\" }\nvariable TFC_PROJECT_NAME {}",
    );
    let expected = json!({ "TFC_WORKSPACE_NAME": "shop", "TFC_WORKSPACE_SLUG": "acme/shop", "TFC_PROJECT_NAME": "Default Project" });
    sandbox.assert_all_see("", &expected);
    sandbox.run("list").prints("the remote run itself");
    sandbox
        .run("run -- env")
        .prints("TFC_PROJECT_NAME=Default Project\n")
        .never("TFC_RUN_ID");
    sandbox
        .run("pull --format dotenv --out -")
        .exits(0)
        .never("TFC_");

    let elsewhere = Sandbox::on(Profile::terrapod(), shop([]));
    elsewhere
        .module("variable TFC_WORKSPACE_NAME {}")
        .run("check")
        .exits(2);
}

#[test]
fn what_only_a_real_run_has_is_treated_like_a_secret() {
    let sandbox = Sandbox::new(shop([]));
    sandbox
        .script("child", SHOW_FILE)
        .module("variable TFC_RUN_ID { default = \"\" }\nvariable tfc_aws_dynamic_credentials {}");
    sandbox
        .run("check")
        .exits(2)
        .prints("required variable var.tfc_aws_dynamic_credentials");
    let switches = ["TFC_AWS_PROVIDER_AUTH", "TFC_VAULT_PROVIDER_AUTH_BACKUP"]
        .map(|name| Var::new(name, "true").env());
    sandbox
        .server
        .world()
        .workspace("shop")
        .vars
        .extend(switches);
    sandbox.run("check --strict").exits(0);
    sandbox
        .run("run -- ./child")
        .fails("var.TFC_RUN_ID would silently take its default");
    let outcome = sandbox
        .write("s.tfvars", "TFC_RUN_ID = \"mine\"")
        .run("run --secrets s.tfvars -- ./child")
        .exits(0);
    assert_eq!(outcome.json(), json!({ "TFC_RUN_ID": "mine" }));
    assert_eq!(
        outcome
            .warns("for aws, vault")
            .stderr
            .matches("own identity")
            .count(),
        1
    );
}

#[test]
fn from_the_root_the_working_directory_names_the_module() {
    let sandbox = with_arguments("-var-file=prod.tfvars");
    sandbox
        .server
        .world()
        .workspace("shop")
        .configure(json!({ "working-directory": "work/" }));
    sandbox.assert_all_see(
        "-C .. -w shop",
        &json!({ "size": "large", "region": "prod" }),
    );
    let line = r#"terraform "-chdir=work" import "-var-file=.terraform/shop.tfvars""#;
    sandbox
        .run("-C .. pull -w shop")
        .exits(0)
        .prints(line)
        .warns("Using the module in work");
    assert!(sandbox.path(PULLED).exists());
    sandbox
        .script("../terraform", "pwd")
        .run("-C .. run -w shop -- ./terraform console")
        .exits(0)
        .prints("/work\n");

    sandbox
        .write("../main.tf", "variable other {}")
        .run("-C .. check -w shop")
        .exits(2)
        .prints("var.other");
    sandbox
        .server
        .world()
        .workspace("shop")
        .configure(json!({ "working-directory": ".." }));
    sandbox
        .write("empty/.keep", "")
        .run("-C empty check -w shop")
        .fails("no Terraform module");
}

#[test]
fn a_different_value_that_the_workspace_hides_is_mentioned() {
    let sandbox = Sandbox::new(shop([Var::new("same", "1"), Var::new("other", "new")]));
    sandbox.module("variable same { type = number }\nvariable other {}");
    sandbox.write("old.auto.tfvars", "same = 1\nother = \"old\"");
    for command in ["pull", "run -- true"] {
        sandbox
            .run(command)
            .exits(0)
            .warns("hides another value\n  in old.auto.tfvars:2")
            .never("var.same");
    }
    sandbox.run("list").prints("\"old\" in old.auto.tfvars:2");
}

#[test]
fn pull_offers_no_import_that_would_use_a_stand_in() {
    let mut sandbox = Sandbox::new(shop([Var::new("s", "x").sensitive(), Var::new("a", "1")]));
    sandbox.write("main.tf", "variable s { default = \"d\" }\nvariable a {}");
    let refused = sandbox.run("pull -w shop").exits(2).never("Import with");
    refused
        .warns("var.s would silently take its default")
        .warns("set TF_VAR_s")
        .warns("--allow-default s");
    assert!(sandbox.read(PULLED).contains("# s = <unknown"));
    sandbox
        .run("pull -w shop --only a --out a.tfvars")
        .exits(0)
        .never("Import with");
    sandbox
        .run("pull -w shop --allow-default s")
        .exits(0)
        .prints("Import with");

    sandbox
        .set("TF_VAR_s", "")
        .run("pull -w shop")
        .exits(2)
        .warns("empty TF_VAR_");
    sandbox
        .set("TF_VAR_s", "shell")
        .run("pull -w shop")
        .exits(0)
        .prints("Import with");
    sandbox.write("terraform.tfvars", "s = \"filed\"");
    sandbox
        .run("pull -w shop")
        .exits(0)
        .warns("terraform.tfvars:1 is used")
        .warns("beats your shell's TF_VAR_s");
    sandbox
        .run("run -w shop -- true")
        .exits(0)
        .warns("not the one at terraform.tfvars:1");
    sandbox.env.remove("TF_VAR_s");
    sandbox
        .run("run -w shop -- true")
        .exits(0)
        .warns("terraform.tfvars:1 is used");

    for blank in ["\"\"", "null"] {
        sandbox.write("terraform.tfvars", format!("s = {blank}"));
        sandbox
            .run("pull -w shop")
            .exits(2)
            .warns("the blank in one of");
        sandbox
            .run("run -w shop -- true")
            .fails("the blank in one of");
    }

    sandbox.remove("terraform.tfvars");
    sandbox.write(PULLED, sandbox.read(PULLED) + "s = \"typed\"\n");
    sandbox
        .run("pull -w shop")
        .exits(0)
        .prints("Import with")
        .never("typed");
}
