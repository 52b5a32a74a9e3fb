//! Commands other than a plain import, and other programs, under `run`.

use mock_server::Var;
use serde_json::json;

use crate::real_terraform::{Backend, IMPORT, TOOLS};
use crate::sandbox::{Sandbox, shop};

#[test]
#[ignore = "needs terraform and tofu"]
fn values_from_elsewhere_reach_the_state_from_the_repository_s_root() {
    for tool in TOOLS {
        let arguments = "-var-file=prod.tfvars -var 'ports=[80]'";
        let mut world = shop([
            Var::new("size", "small"),
            Var::new("TF_CLI_ARGS_plan", arguments).env(),
        ]);
        world
            .workspace("shop")
            .configure(json!({ "working-directory": "work" }));
        let sandbox = Sandbox::new(world);
        let declarations = "variable size {}\nvariable ports { type = list(number) }\nvariable TFC_PROJECT_NAME {}";
        sandbox.init(
            tool,
            Backend::Cloud,
            declarations,
            &["size", "ports", "TFC_PROJECT_NAME"],
        );
        sandbox
            .write("prod.tfvars", "size = \"large\"")
            .run(&format!("-C .. run -w shop -- {tool} {IMPORT}"))
            .exits(0);
        let expected =
            json!({ "size": "large", "ports": [80], "TFC_PROJECT_NAME": "Default Project" });
        assert_eq!(sandbox.outputs(Backend::Cloud), expected);
    }
}

#[test]
#[ignore = "needs terraform and tofu"]
fn tests_and_modules_with_a_variable_source_get_their_values() {
    for tool in TOOLS {
        let sandbox = Sandbox::new(shop([Var::new("flavour", "plain")]));
        let constant = if tool == "terraform" {
            "const = true"
        } else {
            ""
        };
        sandbox.write(
            "main.tf",
            format!("variable flavour {{\n{constant}\n}}\nmodule m {{ source = \"./${{var.flavour}}\" }}"),
        );
        sandbox.write("plain/main.tf", "output name { value = \"plain\" }").write(
            "a.tftest.hcl",
            "run one {\ncommand = plan\nassert {\ncondition = var.flavour == module.m.name\nerror_message = \"No.\"\n}\n}",
        );
        for command in [
            "init -input=false",
            "validate",
            "get",
            "providers",
            "providers schema -json",
            "graph",
            "modules",
            "test",
        ] {
            if tool == "terraform" || command != "modules" {
                sandbox
                    .run(&format!("run -w shop -- {tool} {command}"))
                    .exits(0);
            }
        }
        assert_ne!(sandbox.tool(&format!("{tool} test")).status, Some(0));
    }
}

#[test]
#[ignore = "needs terraform and tofu"]
fn what_as_env_exports_means_the_same_as_the_file() {
    let texts = [
        ("string", r#""a \"b\" $${c}""#),
        ("any", r#""a \"b\" $${c}""#),
        ("map(any)", "{ \"a b\" = [1.5, null] }"),
    ];
    for tool in TOOLS {
        for (ty, text) in texts {
            let sandbox = Sandbox::new(shop([Var::new("a", text).hcl()]));
            sandbox.write("main.tf", format!("variable a {{ type = {ty} }}"));
            let console = |line: &str| {
                sandbox
                    .pipe("jsonencode(var.a)", &format!("run -w shop {line} console"))
                    .exits(0)
                    .stdout
            };
            assert_eq!(
                console(&format!("--as-env -- env -u TF_CLI_ARGS_console {tool}")),
                console(&format!("-- {tool}"))
            );
        }
    }
}

#[test]
#[ignore = "needs terraform and tofu"]
fn an_import_block_gets_the_values_in_local_mode() {
    for tool in TOOLS {
        let mut world = shop([Var::new("id", "stored-id")]);
        world
            .workspace("shop")
            .configure(json!({ "execution-mode": "local" }));
        let sandbox = Sandbox::new(world);
        sandbox.init(
            tool,
            Backend::Cloud,
            "variable id {}\nimport {\nto = terraform_data.it\nid = var.id\n}",
            &["id"],
        );
        sandbox
            .run(&format!("run -- {tool} apply -auto-approve -no-color"))
            .exits(0)
            .prints("1 imported");
        assert_eq!(
            sandbox.outputs(Backend::Cloud),
            json!({ "id": "stored-id" })
        );
    }
}

#[test]
#[ignore = "needs terraform, tofu and terragrunt"]
fn under_terragrunt_the_workspace_beats_its_inputs() {
    for tool in TOOLS {
        let mut sandbox = Sandbox::new(shop([Var::new("a", "stored")]));
        sandbox.init(
            tool,
            Backend::Cloud,
            "variable a {}\nvariable b {}",
            &["a", "b"],
        );
        sandbox.write(
            "../unit/terragrunt.hcl",
            "terraform { source = \"../work\" }\ninputs = { a = \"input\", b = \"input\" }",
        );
        sandbox
            .set("TG_TF_PATH", tool)
            .run(&format!("-C ../unit run -w shop -- terragrunt {IMPORT}"))
            .exits(0);
        assert_eq!(
            sandbox.outputs(Backend::Cloud),
            json!({ "a": "stored", "b": "input" })
        );
    }
}

#[test]
#[ignore = "needs terraform and terragrunt"]
fn a_local_terragrunt_apply_never_goes_without_the_values() {
    let mut sandbox = Sandbox::new(shop([Var::new("a", "stored")]));
    let declarations = "variable a {}\nvariable TFC_WORKSPACE_NAME { default = \"none\" }";
    sandbox.init(
        "terraform",
        Backend::Local,
        declarations,
        &["a", "TFC_WORKSPACE_NAME"],
    );
    sandbox.write(
        "../unit/terragrunt.hcl",
        "terraform { source = \"../work\" }\ninputs = { a = \"input\" }",
    );
    sandbox.set("TG_TF_PATH", "terraform");
    let apply = |flags: &str| {
        sandbox.run(&format!(
            "-C ../unit run -w shop {flags} -- terragrunt apply -auto-approve -no-color"
        ))
    };
    apply("").fails("pass --as-env");
    apply("--as-env")
        .exits(0)
        .prints("a = \"stored\"")
        .prints("TFC_WORKSPACE_NAME = \"shop\"");
}
