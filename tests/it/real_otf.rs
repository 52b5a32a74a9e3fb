//! Against a real OTF server, with its own remote runs as the judge.

use mock_server::{Var, World};
use serde_json::{Value as Json, json};

use crate::migrate::portrait;
use crate::otf::{Otf, TOOLS};
use crate::sandbox::Outcome;

const PULLED: &str = ".terraform/shop.tfvars";

const DECLARATIONS: &str = r#"
variable plain {}
variable looks_like_hcl {}
variable escapes {}
variable lines {}
variable zones { type = list(string) }
variable sizes { type = map(object({ cpu = number })) }
variable big {}
variable password { sensitive = true }
variable ports { type = list(number) }
variable own {}
variable attached {}
variable tied {}
variable wide { default = "default" }
variable stale {}
"#;

fn furnished() -> Otf {
    let otf = Otf::new(World::new());
    let vars = [
        Var::new("plain", "héllo wörld"),
        Var::new("looks_like_hcl", "[1, true]"),
        Var::new("escapes", r"tab\there $${x}"),
        Var::new("lines", "one\\t\n  two"),
        Var::new("zones", r#"["a", "b"]"#).hcl(),
        Var::new("sizes", "{\n  web = { cpu = 1 + 1 }\n}").hcl(),
        Var::new("big", "\"${12345678901234567890123}-x\"").hcl(),
        Var::new("password", "hunter2").sensitive(),
        Var::new("TF_VAR_ports", "[80, 443]").env(),
        Var::new("own", "workspace"),
        Var::new("stale", "workspace"),
        Var::new("undeclared", "x"),
    ];
    let shop = otf.add_workspace("shop", vars);
    let from = |set: &'static str, keys: &[&str]| -> Vec<Var> {
        keys.iter().map(|key| Var::new(key, set)).collect()
    };
    let greeting = |text| [Var::new("GREETING", text).env()];
    otf.add_set(
        "A-global",
        None,
        from("global", &["own", "attached", "wide"])
            .into_iter()
            .chain(greeting("global")),
    );
    otf.add_set(
        "alpha",
        Some(&shop),
        from("alpha", &["own", "attached", "tied"])
            .into_iter()
            .chain(greeting("it's $alpha")),
    );
    otf.add_set("Zeta", Some(&shop), from("Zeta", &["tied"]));
    otf.add_set(
        "Elsewhere",
        Some(&otf.add_workspace("other", [])),
        from("elsewhere", &["tied", "wide"]),
    );
    otf.sandbox
        .write("../secrets.tfvars", "password = \"hunter2\"");
    otf
}

impl Otf {
    /// Both tools, under `run` and with a pulled file, must put `expected` into the state.
    #[track_caller]
    fn assert_imports_see(&self, declarations: &str, expected: &Json) {
        for tool in TOOLS {
            let under_run = format!("run --secrets ../secrets.tfvars -- {tool} import {{}}");
            assert_eq!(
                self.import(tool, declarations, &under_run),
                *expected,
                "{tool} under run"
            );

            self.sandbox.run("pull --force").exits(0);
            let placeholder = "# password = <unknown string: sensitive, from the workspace>";
            self.sandbox.write(
                PULLED,
                self.sandbox
                    .read(PULLED)
                    .replace(placeholder, "password = \"hunter2\""),
            );
            let with_file = format!("{tool} import -var-file={PULLED} {{}}");
            assert_eq!(
                self.import(tool, declarations, &with_file),
                *expected,
                "{tool} with a pulled file"
            );
        }
    }

    /// Runs a writing command twice. The second time it must find nothing to do, and send only reads.
    #[track_caller]
    fn converge(&self, line: &str) -> Outcome {
        let first = self
            .sandbox
            .run(&format!("{line} --auto-approve"))
            .exits(0)
            .never("Nothing to write");
        let rerun = self
            .sandbox
            .run(&format!("-v {line} --auto-approve"))
            .exits(0)
            .prints("Nothing to write");
        assert!(rerun.stderr.contains("GET "));
        ["POST ", "PATCH ", "PUT ", "DELETE "]
            .iter()
            .fold(rerun, |rerun, method| rerun.never(method));
        first
    }
}

#[test]
#[ignore = "needs .ci/with-otf"]
fn an_import_sees_what_the_remote_run_saw() {
    let otf = furnished();
    let record = otf.sandbox.path("../greeting").display().to_string();
    let provisioner = format!(
        "resource terraform_data env {{\nprovisioner local-exec {{ command = \"printenv GREETING > {record}\" }}\n}}"
    );
    let remote = otf.remote_run(&format!("{DECLARATIONS}{provisioner}"));
    let expected = json!({
        "plain": "héllo wörld", "looks_like_hcl": "[1, true]", "escapes": "tab\there ${x}", "lines": "one\\t\n  two\n",
        "zones": ["a", "b"], "sizes": { "web": { "cpu": 2 } }, "big": "12345678901234567890123-x", "password": "hunter2",
        "ports": [80, 443], "own": "workspace", "attached": "alpha", "tied": "Zeta", "wide": "global", "stale": "workspace",
    });
    assert_eq!(remote, expected);
    otf.assert_imports_see(DECLARATIONS, &remote);
    assert_eq!(
        otf.sandbox.run("run -- printenv GREETING").exits(0).stdout,
        otf.sandbox.read("../greeting")
    );
}

#[test]
#[ignore = "needs .ci/with-otf"]
fn a_stale_file_counts_exactly_as_it_does_in_the_remote_run() {
    let otf = furnished();
    otf.sandbox.write(
        "old.auto.tfvars",
        "stale = \"file\"\nwide = \"file\"\nports = [1]",
    );
    let remote = otf.remote_run(DECLARATIONS);
    assert_eq!(
        json!([remote["stale"], remote["wide"], remote["ports"]]),
        json!(["file", "file", [1]])
    );
    otf.assert_imports_see(DECLARATIONS, &remote);

    otf.sandbox
        .run("list --only stale")
        .exits(0)
        .prints("old.auto.tfvars:1")
        .prints("\"workspace\" in the workspace");
    otf.sandbox
        .run("pull --force")
        .exits(0)
        .warns("var.stale comes from old.auto.tfvars:1");
    otf.sandbox.run("diff").exits(0);
    otf.sandbox
        .run(&format!("push --var-file {PULLED} --prune --dry-run"))
        .exits(0)
        .prints("var.stale is not pushed");
}

#[test]
#[ignore = "needs .ci/with-otf"]
fn stored_arguments_and_injected_variables_count_as_they_do_in_the_remote_run() {
    let otf = Otf::new(World::new());
    let arguments =
        r#"-parallelism=2 -var size=flag -var-file "envs/prod one.tfvars" -var 'ports=[80, 443]'"#;
    let vars = [
        Var::new("size", "small"),
        Var::new("own", "workspace"),
        Var::new("TF_CLI_ARGS_plan", arguments).env(),
    ];
    otf.add_workspace("shop", vars);
    otf.sandbox
        .write("../secrets.tfvars", "")
        .write("old.auto.tfvars", "region = \"stale\"");
    otf.sandbox.write(
        "envs/prod one.tfvars",
        "size = \"large\"\nregion = \"prod\"\nundeclared = upper(\"x\")\n",
    );
    let declarations = "variable size {}\nvariable own {}\nvariable region { default = \"dev\" }\n\
        variable ports { type = list(number) }\nvariable TFC_WORKSPACE_NAME {}\nvariable TFC_WORKSPACE_ID {}\n\
        variable TFC_WORKSPACE_SLUG { default = \"\" }\nvariable TFC_PROJECT_NAME { default = \"none\" }";
    let remote = otf.remote_run(declarations);
    assert_eq!(
        json!([
            remote["size"],
            remote["region"],
            remote["TFC_WORKSPACE_NAME"]
        ]),
        json!(["large", "prod", "shop"])
    );
    otf.assert_imports_see(declarations, &remote);
    otf.sandbox.run("check").exits(0);
}

#[test]
#[ignore = "needs .ci/with-otf"]
fn check_fails_what_fails_the_remote_run() {
    let otf = Otf::new(World::new());
    let shop = otf.add_workspace("shop", [Var::new("a", "1")]);
    otf.sandbox
        .module("variable a {}\nvariable b { default = 1 }")
        .tool("terraform init -input=false")
        .exits(0);
    let plan = || otf.sandbox.tool("terraform plan -input=false -no-color");

    otf.sandbox
        .write("terraform.tfvars", "a = 2")
        .run("check")
        .exits(2)
        .prints("var.a is set twice");
    plan().exits(1).prints("Attribute redefined");
    otf.sandbox.remove("terraform.tfvars");

    otf.store(
        &format!("workspaces/{shop}/vars"),
        [Var::new("b", r#"{"json": true}"#)],
    );
    otf.sandbox
        .run("check")
        .exits(2)
        .prints("without escaping it");
    plan().exits(1);
    otf.converge(r#"set b '{"json": true}'"#);
    otf.sandbox.run("check").exits(0);
    plan().exits(0);
}

#[test]
#[ignore = "needs .ci/with-otf"]
fn what_is_pushed_is_what_the_remote_run_gets() {
    let otf = Otf::new(World::new());
    let shop = otf.add_workspace("shop", [Var::new("pruned", "x")]);
    otf.add_set("shared", Some(&shop), []);
    let values = json!({
        "quotes": "say \"hi\"", "path": r"C:\new\table", "template": "${a} %{b} $${c}", "padded": " x ", "empty": "",
        "pem": "-- a --\nEOT\n", "lines": "a\r\nb", "list": ["${x}", 1], "secret": "p\"a\\ss\n",
    });
    otf.sandbox
        .write("../own.json", values.to_string())
        .write("../set.json", json!({ "shared": "\\\"" }).to_string());
    otf.converge("push -w shop --var-file ../own.json --sensitive secret --prune");
    otf.converge("push --varset shared --var-file ../set.json");
    otf.converge("set typed 'a \"b\" \\c' -w shop --description d");
    otf.converge("set gone x --env -w shop");
    otf.converge("unset gone --env -w shop");

    let mut expected = values;
    (expected["shared"], expected["typed"]) = (json!("\\\""), json!("a \"b\" \\c"));
    let declarations: String = expected
        .as_object()
        .unwrap()
        .keys()
        .map(|key| format!("variable {key} {{}}\n"))
        .collect();
    assert_eq!(otf.remote_run(&declarations), expected);
    expected.as_object_mut().unwrap().remove("secret");
    assert_eq!(
        otf.sandbox.run("pull --format json --out -").values(),
        expected
    );
}

#[test]
#[ignore = "needs .ci/with-otf"]
fn snapshot_drift_audit_and_restore() {
    let otf = furnished();
    let pool = |name: &str| {
        otf.create(
            ":org/agent-pools",
            "agent-pools",
            json!({ "name": name, "organization-scoped": true }),
        )
    };
    otf.configure(
        "other",
        json!({ "execution-mode": "agent", "agent-pool-id": pool("builders") }),
    );
    let take = "snapshot '*' --include triggers --out base.json";
    otf.sandbox.run(take).exits(0);
    let baseline = otf.sandbox.read("base.json");
    otf.sandbox
        .run("audit '*' --baseline base.json")
        .exits(0)
        .never("could not be compared");
    otf.sandbox
        .run("migrate base.json '*' --prune --auto-approve")
        .exits(0)
        .prints("Nothing to write");

    otf.configure(
        "other",
        json!({ "execution-mode": "agent", "agent-pool-id": pool("rogue") }),
    );
    otf.configure(
        "shop",
        json!({ "auto-apply": true, "execution-mode": "local", "trigger-patterns": ["/a/**"] }),
    );
    for edit in [
        "set escapes other -w shop",
        "set new 1 -w shop",
        "unset zones -w shop",
        "set wide drifted --varset A-global",
    ] {
        otf.converge(edit);
    }
    let audit = otf
        .sandbox
        .run("audit '*' --baseline base.json --format json")
        .exits(2);
    let drift = [
        "setting-changed other agent-pool",
        "setting-changed shop auto-apply",
        "setting-changed shop file-triggers-enabled",
        "setting-changed shop trigger-patterns",
        "setting-changed shop execution-mode",
        "variable-changed shop escapes",
        "variable-added shop new",
        "variable-removed shop zones",
        "variable-changed A-global wide -> shop",
    ];
    let mut found = crate::audit::findings(&audit);
    found.retain(|finding| finding.contains("-changed") || finding.starts_with("variable-"));
    assert_eq!(found, drift);

    otf.converge("migrate base.json '*' --prune");
    otf.sandbox.run(take).exits(0);
    assert_eq!(otf.sandbox.read("base.json"), baseline);

    otf.sandbox
        .pipe("rotated", "set password -w shop --auto-approve")
        .exits(0);
    otf.sandbox
        .run("audit '*' --baseline base.json")
        .exits(2)
        .prints("[secret-rewritten]");
}

#[test]
#[ignore = "needs .ci/with-otf"]
fn a_migration_goes_there_from_the_mock_and_back() {
    let mut world = crate::sandbox::shop([
        Var::new("zones", "[\"a\"]").hcl().described("d"),
        Var::new("text", "say \"hi\" ${x}\\"),
        Var::new("password", "hunter\"2").sensitive(),
        Var::new("LOG", "warn").env(),
    ]);
    world.add_organization("back");
    let [pool, connection] =
        [("agent-pools", "builders"), ("oauth-tokens", "ci-bot")].map(|(kind, name)| {
            world.add_named(kind, &format!("back/{name}"));
            world.add_named(kind, name)
        });
    let network = world
        .add_workspace("network", [])
        .configure(json!({ "execution-mode": "local" }))
        .id
        .clone();
    let repository =
        json!({ "identifier": "acme/app", "branch": "main", "oauth-token-id": connection });
    let app = json!({ "execution-mode": "agent", "agent-pool-id": pool, "vcs-repo": repository, "trigger-patterns": ["/a/**"] });
    world.add_workspace("app", []).configure(app);
    let shop = world
        .workspace("shop")
        .add_state("lineage", 2, "older")
        .add_state("lineage", 3, "newest");
    shop.triggers.insert(network);
    shop.tags.insert("prod".into());
    let chat = json!({ "name": "chat", "enabled": false, "destination-type": "slack", "url": "https://localhost:1/hook", "triggers": ["run:errored"] });
    shop.notifications.push(("nc-1".into(), chat));
    world.add_set("shared", [Var::new("region", "eu")]);
    world.attach("shared", "shop");

    let otf = Otf::new(world);
    otf.create(
        ":org/agent-pools",
        "agent-pools",
        json!({ "name": "builders", "organization-scoped": true }),
    );
    otf.add_connection("ci-bot");
    otf.sandbox
        .server
        .world()
        .workspace("shop")
        .configure(json!({ "terraform-version": otf.engine }));
    otf.sandbox
        .write("../secrets/shop.tfvars", "password = \"hunter\\\"2\"");
    let (mock, flags) = (
        otf.sandbox.server.host(),
        "--state --state-history all --secrets ../secrets",
    );

    otf.converge(&format!("migrate '{mock}/acme/*' '*' {flags}"));
    let attributes =
        |name: &str| otf.get(&format!(":org/workspaces/{name}"))["data"]["attributes"].take();
    assert_eq!(
        json!([
            attributes("network")["execution-mode"],
            attributes("app")["vcs-repo"]["identifier"]
        ]),
        json!(["local", "acme/app"])
    );
    assert_eq!(
        otf.state("shop")["resources"][0]["instances"][0]["attributes"]["input"]["value"],
        "newest"
    );

    otf.converge(&format!("migrate '*' '{mock}/back/*' {flags}"))
        .prints("Team access stays behind");
    let [original, mut returned] =
        ["acme", "back"].map(|name| portrait(&otf.sandbox.server.world(), name));
    // OTF has no inheritance, so the mode comes back pinned.
    assert_eq!(
        returned["workspaces"]["shop"]["settings"][3].take(),
        "remote"
    );
    assert_eq!(returned, original);

    let seen = otf.remote_run(
        "variable zones {}\nvariable text {}\nvariable password {}\nvariable region {}",
    );
    assert_eq!(
        seen,
        json!({ "zones": ["a"], "text": "say \"hi\" ${x}\\", "password": "hunter\"2", "region": "eu" })
    );
}

#[test]
#[ignore = "needs OTF"]
fn many_places_settings_and_sets() {
    let otf = Otf::new(World::new());
    let secret = || Var::new("DD_KEY", "old").env().sensitive();
    otf.add_workspace("a-prod", [secret(), Var::new("size", "[1]").hcl()]);
    otf.add_workspace("b-prod", [Var::new("DD_KEY", "old").env()]);
    otf.add_workspace("b-dev", []);
    let sandbox = &otf.sandbox;
    let write = |command: &str| {
        sandbox
            .pipe("rotated", &format!("{command} --auto-approve"))
            .exits(0)
            .prints("read back")
            .never("rotated");
    };
    let of_workspace = |name: &str| otf.get(&format!(":org/workspaces/{name}"))["data"].take();
    let variables = |name: &str| {
        let listed = otf.get(&format!(
            "workspaces/{}/vars",
            of_workspace(name)["id"].as_str().unwrap()
        ));
        let rows = listed["data"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| &row["attributes"]);
        let mut found: Vec<_> = rows
            .map(|it| format!("{} {} {}", it["key"], it["sensitive"], it["description"]))
            .collect();
        found.sort();
        found
    };

    write("set DD_KEY --env --where-defined -w '*' --varset '*' --value-file -");
    write("rename DD_KEY DD_API_KEY --env -w '*' --value-file -");
    write("rename size nodes -w '*'");
    assert_eq!(
        variables("a-prod"),
        [r#""DD_API_KEY" true """#, r#""nodes" false """#]
    );
    write("unset DD_API_KEY --env -w '*'");
    assert!(variables("b-prod").is_empty());

    for (name, typed, expected) in [
        ("auto-apply", "true", json!(true)),
        ("terraform-version", "1.9.8", json!("1.9.8")),
        ("execution-mode", "local", json!("local")),
        ("working-directory", "infra", json!("infra")),
    ] {
        write(&format!("set {name} {typed} --setting -w '*-prod'"));
        assert_eq!(of_workspace("b-prod")["attributes"][name], expected);
        write(&format!("unset {name} --setting -w '*-prod'"));
        assert_ne!(of_workspace("b-prod")["attributes"][name], expected);
    }

    write("varset create common --description Shared");
    write("set region eu --varset common");
    write("varset attach common -w '*-prod'");
    sandbox.run("get region -w a-prod").exits(0).prints("eu");
    sandbox
        .run("diff '*-dev' '*-prod' --keys-only")
        .exits(2)
        .prints("+ var.region")
        .prints("a-prod");
    write("varset detach common -w a-prod");
    sandbox.run("get region -w a-prod").exits(1);
    write("varset update common --description Changed");
    sandbox.run("get region -w b-prod").exits(0);
    write("varset update common --global");
    sandbox
        .run("varset list")
        .exits(0)
        .prints("every workspace");
    sandbox.run("pull --varset common --out c.tfvars").exits(0);
    sandbox
        .run("push --varset common --var-file c.tfvars --prune")
        .exits(0);
    sandbox
        .run("varset update common --priority --auto-approve")
        .fails("no priority sets");
    write("varset delete common --force");
    assert_eq!(
        otf.get(":org/varsets")["data"]
            .as_array()
            .map_or(0, Vec::len),
        0
    );
}

#[test]
#[ignore = "needs OTF"]
fn export_then_apply_writes_nothing_and_rebuilds_the_organization() {
    let otf = Otf::new(World::new());
    let shop = otf.add_workspace(
        "shop",
        [
            Var::new("text", r#"a \"quoted\" $${word}"#),
            Var::new("lines", "one\ntwo"),
            Var::new("zones", "[\"a\",\n1]").hcl(),
            Var::new("password", "supplied").sensitive(),
            Var::new("LEVEL", "two words").env(),
        ],
    );
    otf.add_workspace("bare", []);
    otf.configure(
        "shop",
        json!({ "auto-apply": true, "working-directory": "infra" }),
    );
    otf.request(
        "POST",
        &format!("workspaces/{shop}/relationships/tags"),
        json!([{ "type": "tags", "attributes": { "name": "prod" } }]),
    );
    otf.add_set("everywhere", None, [Var::new("region", "eu")]);
    otf.add_set("only shop", Some(&shop), [Var::new("size", "2").hcl()]);
    let sandbox = &otf.sandbox;
    sandbox.run("export '*' --out files --state").exits(0);
    sandbox
        .run("apply files --prune")
        .exits(0)
        .prints("Nothing to write");
    sandbox.run("audit '*' --baseline files").exits(0);

    let empty = Otf::new(World::new());
    for (path, text) in crate::export::files_of(sandbox, "files") {
        empty.sandbox.write(
            &format!("files/{path}"),
            text.replace(&otf.organization, &empty.organization),
        );
    }
    empty
        .sandbox
        .write("secrets/shop.tfvars", "password = \"supplied\"");
    empty
        .sandbox
        .run("apply files --secrets secrets --auto-approve")
        .exits(0);
    let declarations = ["text", "lines", "zones", "password", "region", "size"]
        .map(|name| format!("variable {name} {{}}\n"))
        .concat();
    for side in [&otf, &empty] {
        side.configure("shop", json!({ "working-directory": "" }));
    }
    assert_eq!(
        empty.remote_run(&declarations),
        otf.remote_run(&declarations)
    );

    crate::export::edit(sandbox, "files/workspaces/shop.hcl", "[\"prod\"]", "[]");
    crate::export::edit(
        sandbox,
        "files/sets/only-shop.hcl",
        "[\"shop\"]",
        "[\"bare\"]",
    );
    sandbox
        .run("apply files --prune --auto-approve")
        .exits(0)
        .prints("remove tags")
        .prints("detach it from");
    sandbox
        .run("export '*' --out files --state")
        .exits(0)
        .prints("with 1 state");
    assert_eq!(
        sandbox
            .read("files/workspaces/shop.tfstate")
            .parse::<serde_json::Value>()
            .unwrap(),
        otf.state("shop")
    );
}
