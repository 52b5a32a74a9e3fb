//! What is particular to Windows: batch files as children, its places for tokens, and its paths.

use mock_server::{TOKEN, Var};
use serde_json::{Value as Json, json};

use crate::sandbox::{Sandbox, shop};

/// A stand-in for Terraform. It copies the private folder that it is given, and prints its arguments and environment.
const REPORTER: &str = "@echo off\r\n\
    set work=%CD%\r\n\
    cd /d \"%TMP%\"\r\n\
    for /d %%d in (tfvarsync-*) do copy \"%%d\\*.json\" \"%work%\\given\" >nul\r\n\
    echo arguments: %*\r\n\
    set\r\n\
    exit /b 7\r\n";

fn awkward() -> Json {
    json!({ "path": r"C:\new %PATH% & ^", "zones": ["a b", "\"c\""] })
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new(shop([
        Var::new("path", r"C:\new %PATH% & ^"),
        Var::new("zones", r#"["a b", "\"c\""]"#).hcl(),
        Var::new("REGION", "eu west").env(),
    ]));
    sandbox.module("variable path {}\nvariable zones { type = list(string) }");
    sandbox
}

#[test]
fn run_gives_a_batch_file_its_values_and_returns_its_status() {
    let mut sandbox = sandbox();
    sandbox
        .write("../my tools/terraform.cmd", REPORTER)
        .write("../my temp/.keep", "");
    std::fs::create_dir(sandbox.path("given")).unwrap();
    let [tools, temp] =
        ["../my tools", "../my temp"].map(|name| sandbox.path(name).display().to_string());
    let path = format!("{tools};{}", sandbox.env["PATH"]);
    sandbox
        .set("PATH", &path)
        .set("TMP", &temp)
        .set("region", "mine");

    let outcome = sandbox
        .run("run -- terraform import a.b 'c d'")
        .exits(7)
        .prints("arguments: import a.b \"c d\"");
    let value = |name: &str| {
        let pairs = outcome
            .stdout
            .lines()
            .filter_map(|line| line.split_once('='));
        let found: Vec<_> = pairs
            .filter(|(key, _)| key.eq_ignore_ascii_case(name))
            .map(|(_, value)| value)
            .collect();
        assert_eq!(found.len(), 1, "{name}");
        found[0]
    };
    assert_eq!(value("REGION"), "eu west");
    // Terraform splits this as a POSIX shell would, on Windows too.
    let [file] = &sandbox.files_in("given")[..] else {
        panic!("expected one file")
    };
    let words = shlex::split(value("TF_CLI_ARGS_import")).unwrap();
    assert!(
        words.len() == 1
            && words[0].starts_with(&format!("-var-file={temp}\\"))
            && words[0].ends_with(file),
        "{words:?}"
    );
    assert_eq!(
        sandbox
            .read(&format!("given/{file}"))
            .parse::<Json>()
            .unwrap(),
        awkward()
    );
    assert_eq!(sandbox.files_in("../my temp"), [".keep"]);
}

#[test]
fn a_file_under_a_path_with_spaces_is_pulled_edited_and_pushed() {
    let sandbox = sandbox();
    sandbox
        .run(r"pull --out 'my values\shop prod.tfvars.json'")
        .exits(0)
        .prints(r#"terraform import "-var-file=my values\shop prod.tfvars.json" ADDRESS ID"#);
    let mut pulled: Json = sandbox
        .read("my values/shop prod.tfvars.json")
        .parse()
        .unwrap();
    pulled.as_object_mut().unwrap().remove("//");
    assert_eq!(pulled, awkward());

    sandbox.write(
        "my values/new.tfvars",
        "\u{feff}zones = [\r\n  \"d\",\r\n]\r\n",
    );
    sandbox
        .run(r"push --var-file '.\my values\new.tfvars' --auto-approve")
        .exits(0);
    assert_eq!(
        sandbox.run("get zones --json").exits(0).json()["value"],
        json!(["d"])
    );
}

#[test]
fn the_token_comes_from_either_file_under_appdata() {
    let mut sandbox = sandbox();
    let (host, roaming) = (
        sandbox.server.host(),
        sandbox.path("../App Data").display().to_string(),
    );
    sandbox.set("appdata", &roaming).env.remove("APPDATA");
    sandbox.run("list").fails("token");

    sandbox.write(
        "../App Data/terraform.rc",
        format!("credentials \"{host}\" {{\r\n  token = \"{TOKEN}\"\r\n}}\r\n"),
    );
    sandbox.run("list").exits(0);
    sandbox.remove("../App Data/terraform.rc");
    let stored = json!({ "credentials": { host: { "token": TOKEN } } });
    sandbox.write(
        "../App Data/terraform.d/credentials.tfrc.json",
        stored.to_string(),
    );
    sandbox.run("list").exits(0);
}
