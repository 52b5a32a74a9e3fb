//! With the real `terraform` and `tofu`.

use std::time::Duration;

use mock_server::{Options, Profile, Var, World};
use nix::sys::signal::Signal;
use serde_json::value::RawValue;
use serde_json::{Value as Json, json};

use crate::sandbox::{Outcome, Sandbox, fed, finish, shop, signal};

pub const TOOLS: [&str; 2] = ["terraform", "tofu"];
pub const IMPORT: &str = "import -input=false terraform_data.it some-id";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Backend {
    Cloud,
    Remote,
    Local,
}

impl Sandbox {
    pub fn tool(&self, line: &str) -> Outcome {
        let words = shlex::split(line).unwrap();
        self.program(&words[0])
            .args(&words[1..])
            .output()
            .unwrap()
            .into()
    }

    /// Initializes a module that has `declarations`, a resource, and an output for each of `outputs`.
    pub fn init(
        &self,
        tool: &str,
        backend: Backend,
        declarations: &str,
        outputs: &[&str],
    ) -> &Self {
        let settings = format!(
            "hostname = \"{}\"\norganization = \"acme\"\nworkspaces {{ name = \"shop\" }}",
            self.server.host()
        );
        let block = match backend {
            Backend::Cloud => format!("cloud {{\n{settings}\n}}"),
            Backend::Remote => format!("backend \"remote\" {{\n{settings}\n}}"),
            Backend::Local => String::new(),
        };
        let outputs: String = outputs
            .iter()
            .map(|name| format!("output \"{name}\" {{ value = var.{name} }}\n"))
            .collect();
        self.write(
            "main.tf",
            format!("terraform {{\n{block}\n}}\nresource \"terraform_data\" \"it\" {{}}\n{declarations}\n{outputs}"),
        );
        self.tool(&format!("{tool} init -input=false")).exits(0);
        self
    }

    /// The imported state's outputs. The workspace must be unlocked.
    pub fn outputs(&self, backend: Backend) -> Json {
        let workspace = self.server.world().workspace("shop").clone();
        assert_eq!(workspace.lock, None);
        let state: Json = match backend {
            Backend::Local => self.read("terraform.tfstate").parse().unwrap(),
            _ => serde_json::from_slice(workspace.current_state().unwrap().bytes.as_ref().unwrap())
                .unwrap(),
        };
        assert_eq!(state["resources"][0]["name"], "it");
        state["outputs"]
            .as_object()
            .unwrap()
            .iter()
            .map(|(name, output)| (name, output["value"].clone()))
            .collect()
    }
}

#[test]
#[ignore = "needs terraform and tofu"]
fn both_read_back_every_corpus_value_from_both_formats() {
    #[derive(serde::Deserialize)]
    struct Case {
        id: String,
        hcl: String,
        json: Option<String>,
    }
    let cases = include_str!("../data/expressions.jsonl")
        .lines()
        .map(|line| serde_json::from_str::<Case>(line).unwrap());
    // A form that our parser refuses is stored as its plain JSON spelling instead.
    let spelled = |case: &Case, json: &str| {
        if tfvarsync::Value::from_hcl(&case.hcl).is_ok() {
            case.hcl.clone()
        } else {
            json.to_owned()
        }
    };
    let cases: Vec<_> = cases
        .filter_map(|case| {
            Some((
                case.id.clone(),
                spelled(&case, case.json.as_ref()?),
                case.json?,
            ))
        })
        .collect();
    let sandbox = Sandbox::new(shop(
        cases.iter().map(|(id, text, _)| Var::new(id, text).hcl()),
    ));
    sandbox.write(
        "main.tf",
        cases
            .iter()
            .map(|(id, ..)| format!("variable \"{id}\" {{}}\n"))
            .collect::<String>(),
    );
    let question = format!(
        "base64encode(jsonencode([{}]))",
        cases
            .iter()
            .map(|(id, ..)| format!("var.{id},"))
            .collect::<String>()
    );

    for file in ["pulled.tfvars", "pulled.tfvars.json"] {
        sandbox.run(&format!("pull -w shop --out {file}")).exits(0);
        for tool in TOOLS {
            let mut console = sandbox.program(tool);
            console.args(["console", &format!("-var-file={file}")]);
            let answer = fed(console, question.as_bytes()).exits(0).json();
            let answer = base64::Engine::decode(
                &base64::engine::general_purpose::STANDARD,
                answer.as_str().unwrap(),
            )
            .unwrap();
            let values: Vec<&RawValue> = serde_json::from_slice(&answer).unwrap();
            assert_eq!(values.len(), cases.len());
            for ((id, _, expected), value) in cases.iter().zip(values) {
                assert_eq!(value.get(), expected, "{id} from {file} with {tool}");
            }
        }
    }
}

#[test]
#[ignore = "needs terraform and tofu"]
fn fmt_leaves_a_pulled_file_alone() {
    use proptest::strategy::{Strategy, ValueTree};
    let mut runner = proptest::test_runner::TestRunner::new(crate::generate::seeded(1));
    let mut values: Vec<_> = (0..300)
        .map(|_| {
            crate::generate::value()
                .new_tree(&mut runner)
                .unwrap()
                .current()
        })
        .collect();
    values.push(
        json!({ "a": 1, "k".repeat(70): 2, "l".repeat(80): [{ "x": [] }], "z": "👩‍👩‍👧", "👩‍👩‍👧": {} }),
    );
    let vars = values.iter().enumerate().map(|(index, value)| {
        let var = Var::new(
            &format!("v{index}{}", "é".repeat(index % 3)),
            &crate::generate::hcl(value),
        )
        .hcl();
        [
            var.clone().described(" two \n\n lines "),
            var.clone().sensitive(),
        ]
        .get(index % 9)
        .cloned()
        .unwrap_or(var)
    });
    let sandbox = Sandbox::new(shop(vars));
    sandbox.run("pull -w shop --out pulled.tfvars").exits(0);
    for tool in TOOLS {
        sandbox
            .tool(&format!("{tool} fmt -check -diff pulled.tfvars"))
            .exits(0);
    }
}

#[test]
#[ignore = "needs terraform and tofu"]
fn both_import_with_a_pulled_file() {
    for (tool, file) in TOOLS.into_iter().flat_map(|tool| {
        [
            (tool, ".terraform/shop.tfvars"),
            (tool, ".terraform/shop.tfvars.json"),
        ]
    }) {
        let mut world = shop([
            Var::new("zones", "[\"a\", \"b\"]").hcl(),
            Var::new("password", "hunter2").sensitive(),
        ]);
        world
            .add_set(
                "shared",
                [Var::new("sizes", "{ web = { cpu = 2, disks = [10] } }").hcl()],
            )
            .global = true;
        let sandbox = Sandbox::new(world);
        let declarations = "variable zones { type = list(string) }\nvariable sizes { type = map(any) }\nvariable password { type = string }";
        sandbox.init(
            tool,
            Backend::Cloud,
            declarations,
            &["zones", "sizes", "password"],
        );
        sandbox
            .run(if file.ends_with("json") {
                "pull --format json"
            } else {
                "pull"
            })
            .exits(0)
            .prints(file);
        sandbox
            .tool(&format!(
                "{tool} import -input=false -var-file={file} terraform_data.it some-id"
            ))
            .exits(0)
            .prints("var.password unavailable");
        assert_eq!(
            sandbox.outputs(Backend::Cloud),
            json!({ "zones": ["a", "b"], "sizes": { "web": { "cpu": 2, "disks": [10] } }, "password": null })
        );
    }
}

/// A set, a spare variable, a stored `TF_VAR_`, and a variable that a stale file also gives.
fn awkward_world(mode: &str) -> World {
    let vars = [
        Var::new("fresh", "workspace"),
        Var::new("spare", "x"),
        Var::new("spare-too", "x"),
        Var::new("TF_VAR_ports", "[80]").env(),
        Var::new("mine", "workspace"),
    ];
    let mut world = shop(vars);
    world
        .workspace("shop")
        .configure(json!({ "execution-mode": mode }));
    world
        .add_set("shared", [Var::new("inherited", "set")])
        .global = true;
    world
}

#[test]
#[ignore = "needs terraform and tofu"]
fn an_import_under_run_sees_what_a_remote_run_would() {
    for tool in TOOLS {
        for backend in [Backend::Cloud, Backend::Remote, Backend::Local] {
            for mode in ["remote", "local"] {
                let sandbox = Sandbox::new(awkward_world(mode));
                let declarations = "variable fresh {}\nvariable inherited { default = \"d\" }\nvariable ports { type = list(number) }\nvariable mine {}";
                sandbox
                    .init(
                        tool,
                        backend,
                        declarations,
                        &["fresh", "inherited", "ports", "mine"],
                    )
                    .write("old.auto.tfvars", "fresh = \"stale\"");
                let address = if backend == Backend::Local {
                    "-w shop"
                } else {
                    ""
                };
                sandbox
                    .run(&format!(
                        "run {address} -- {tool} import -input=false -var mine=flag terraform_data.it some-id"
                    ))
                    .exits(0);
                let expected = json!({ "fresh": "workspace", "inherited": "set", "ports": [80], "mine": "flag" });
                assert_eq!(
                    sandbox.outputs(backend),
                    expected,
                    "{tool} {backend:?} {mode}"
                );
                assert!(sandbox.files_in("../tmp").is_empty());
            }
        }
    }
}

#[test]
#[ignore = "needs terraform and tofu"]
fn a_local_apply_gets_the_values_through_a_script_and_chdir() {
    for tool in TOOLS {
        let sandbox = Sandbox::new(awkward_world("local"));
        sandbox.init(
            tool,
            Backend::Cloud,
            "variable inherited {}",
            &["inherited"],
        );
        sandbox
            .script(
                "deploy",
                &format!("{tool} plan -input=false -out=p && {tool} apply p"),
            )
            .run("run -- ./deploy")
            .exits(0);
        assert_eq!(
            sandbox.outputs(Backend::Cloud),
            json!({ "inherited": "set" })
        );
        sandbox
            .pipe(
                "var.inherited",
                &format!("-C .. run -- {tool} -chdir=work console"),
            )
            .exits(0)
            .prints("\"set\"");
    }
}

/// `run` must stop, and `pull` object, exactly when a native import would put something else in the secret's place.
#[test]
#[ignore = "needs terraform and tofu"]
fn run_and_pull_foresee_what_becomes_of_an_unsupplied_secret() {
    for (tool, all_vars) in TOOLS
        .into_iter()
        .flat_map(|tool| [(tool, true), (tool, false)])
    {
        for place in ["workspace", "set", "priority set"] {
            let secret = Var::new("s", "hunter2").sensitive();
            let mut world = shop(match place {
                "workspace" => vec![secret.clone()],
                "set" => vec![],
                _ => vec![Var::new("s", "runner-up")],
            });
            let set = world.add_set("shared", (place != "workspace").then_some(secret));
            (set.global, set.priority) = (true, place == "priority set");
            let sandbox = Sandbox::on(
                Profile {
                    all_vars,
                    ..Profile::hcp()
                },
                world,
            );
            sandbox.init(
                tool,
                Backend::Cloud,
                "variable s { default = \"d\" }",
                &["s"],
            );

            // With a provider, init would have left this sign of the tool.
            sandbox.write(
                ".terraform.lock.hcl",
                format!("# This file is maintained automatically by \"{tool} init\".\n"),
            );
            let stopped = sandbox
                .run(&format!("run -- {tool} {IMPORT}"))
                .stderr
                .contains("would silently take");
            let pulled = sandbox.run("pull").exits(if stopped { 2 } else { 0 });
            assert_eq!(pulled.stdout.contains("Import with:"), !stopped);
            if stopped {
                assert!(sandbox.writes().is_empty());
                sandbox
                    .run(&format!("run --allow-default s -- {tool} {IMPORT}"))
                    .exits(0);
            }
            assert_eq!(
                stopped,
                !sandbox.outputs(Backend::Cloud)["s"].is_null(),
                "{tool}, all-vars {all_vars}, secret in the {place}"
            );
        }
    }
}

#[test]
#[ignore = "needs terraform and tofu"]
fn both_read_migrated_state() {
    for tool in TOOLS {
        let mut world = World::new();
        world
            .add_workspace("old", [])
            .add_state("a-lineage", 7, "content");
        let sandbox = Sandbox::new(world);
        sandbox
            .run("migrate old shop --state --auto-approve")
            .exits(0);
        sandbox
            .init(tool, Backend::Cloud, "", &[])
            .tool(&format!("{tool} state list"))
            .exits(0)
            .prints("terraform_data.existing");
    }
}

pub fn slow_sandbox(tool: &str) -> Sandbox {
    let sandbox = Sandbox::with(
        Options {
            latency: Duration::from_millis(60),
            ..Options::default()
        },
        awkward_world("remote"),
    );
    sandbox.init(tool, Backend::Cloud, "variable fresh {}", &["fresh"]);
    sandbox
}

#[test]
#[ignore = "needs terraform and tofu"]
fn signals_leave_no_lock_and_no_file() {
    for (tool, kind) in TOOLS
        .into_iter()
        .flat_map(|tool| [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP].map(|kind| (tool, kind)))
    {
        let sandbox = slow_sandbox(tool);
        let mut command = sandbox.command(&format!("run -- {tool} {IMPORT}"));
        let child = std::os::unix::process::CommandExt::process_group(&mut command, 0)
            .spawn()
            .unwrap();
        sandbox.await_request("actions/lock");
        (0..2).for_each(|_| signal(&child, kind));
        assert!(finish(child).status > Some(0));
        assert_eq!(
            sandbox.server.world().workspace("shop").lock,
            None,
            "{tool} {kind}"
        );
        assert!(sandbox.files_in("../tmp").is_empty());
    }
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs terraform, tofu and util-linux's script"]
fn at_a_terminal_a_secret_is_asked_for_and_ctrl_c_leaves_no_lock() {
    for tool in TOOLS {
        let sandbox = slow_sandbox(tool);
        sandbox
            .server
            .world()
            .workspace("shop")
            .var("fresh")
            .sensitive = true;
        let mut child = sandbox.at_terminal(&format!("run -- {tool} {IMPORT}"));
        sandbox.answer(&mut child, "leave blank", "typed-secret\n");
        sandbox.await_request("actions/lock");
        sandbox.answer(&mut child, "", "\x03");
        finish(child).exits(130).never("typed-secret");
        assert_eq!(
            sandbox.outputs(Backend::Cloud),
            json!({ "fresh": "typed-secret" })
        );
        assert!(sandbox.files_in("../tmp").is_empty());
    }
}
