//! Finding the token and the API.

use mock_server::{Effect, Fault, Options, Profile, TOKEN};
use serde_json::json;

use crate::sandbox::{Sandbox, shop};

#[cfg(unix)]
impl Sandbox {
    /// The token that a request carries, which the server refuses, naming `source`.
    #[track_caller]
    fn sends(&self, token: &str, source: &str) {
        self.run("list -w shop")
            .fails("refused the token from")
            .warns(source)
            .never(token);
        assert_eq!(self.server.take_log()[0].token.as_deref(), Some(token));
    }
}

#[cfg(unix)]
#[test]
fn each_source_beats_those_after_it() {
    let mut sandbox = Sandbox::new(shop([]));
    let host = sandbox.server.host();
    sandbox.remove(Sandbox::CREDENTIALS);
    sandbox
        .set("TFE_TOKEN", "t-tfe")
        .run("list -w shop")
        .fails("TFE_TOKEN belongs to another host");
    assert!(sandbox.server.take_log().is_empty());
    sandbox
        .set("TFE_ADDRESS", &format!("https://{host}/"))
        .sends("t-tfe", "TFE_TOKEN");

    let helper = "credentials_helper \"vault\" { args = [\"--flag\"] }\n";
    sandbox.script(
        "../home/.terraform.d/plugins/terraform-credentials-vault_v1.9.0",
        "exit 1",
    );
    let answer = format!("[ \"$*\" = '--flag get {host}' ] && echo '{{\"token\": \"t-helper\"}}'");
    sandbox.script(
        "../home/.terraform.d/plugins/terraform-credentials-vault_v1.10.0",
        &answer,
    );
    sandbox
        .write("../home/.terraformrc", helper)
        .sends("t-helper", "credentials helper");

    let entry = format!(
        "plugin_cache_dir = \"$HOME/x\"\ncredentials \"{}\" {{\n  token = \"t-${{rc}}\"\n}}\n{helper}",
        host.to_uppercase()
    );
    sandbox
        .write("../home/.terraformrc", entry)
        .sends("t-${rc}", ".terraformrc");
    sandbox.trust(&host, "", "t-login");
    sandbox.sends("t-login", "credentials.tfrc.json");

    sandbox.write(
        "named.rc",
        json!({ "credentials": { &host: { "token": "t-named" } } }).to_string(),
    );
    sandbox
        .set("TF_CLI_CONFIG_FILE", "named.rc")
        .sends("t-named", "named.rc");
    let variable = format!("TF_TOKEN_{host}");
    sandbox.set(&variable, "").sends("t-tfe", "TFE_TOKEN");
    sandbox.set(&variable, "t-env").sends("t-env", &variable);
    sandbox
        .write(
            "main.tf",
            "terraform {\n cloud {\n token = \"t-block\"\n }\n}",
        )
        .sends("t-block", "main.tf:2");
}

#[cfg(unix)]
#[test]
fn opentofu_s_files_are_read_too() {
    let mut sandbox = Sandbox::new(shop([]));
    sandbox.remove(Sandbox::CREDENTIALS);
    sandbox.write(
        "../xdg/opentofu/tofurc",
        format!(
            "credentials = {{ \"{}\" = {{ token = \"t-tofu\", }} }}",
            sandbox.server.host()
        ),
    );
    let xdg = sandbox.path("../xdg").display().to_string();
    sandbox
        .set("XDG_CONFIG_HOME", &xdg)
        .sends("t-tofu", "tofurc");
}

#[test]
fn a_block_s_token_stays_with_the_block_s_host() {
    let sandbox = Sandbox::new(shop([]));
    sandbox.write(
        "main.tf",
        "terraform {\n cloud {\n hostname = \"localhost:1\"\n token = \"t-block\"\n }\n}",
    );
    sandbox
        .run(&format!("list -w {}/acme/shop", sandbox.server.host()))
        .exits(0);
    assert!(
        sandbox
            .server
            .take_log()
            .iter()
            .all(|request| request.token.as_deref() == Some(TOKEN))
    );
}

#[test]
fn a_broken_credentials_file_is_reported_without_its_token() {
    let sandbox = Sandbox::new(shop([]));
    sandbox.write(
        Sandbox::CREDENTIALS,
        "{\"credentials\": {\"a.test\": {\"token\": \"hunter2\" oops",
    );
    sandbox
        .run("list -w shop")
        .fails("credentials.tfrc.json:1")
        .never("hunter2");
}

#[test]
fn a_host_block_replaces_discovery() {
    let mut sandbox = Sandbox::with(
        Options {
            tls: false,
            ..Options::default()
        },
        shop([]),
    );
    let config = format!(
        "host \"localhost\" {{\n services {{\n \"tfe.v2.1\" = \"{}\"\n }}\n}}",
        sandbox.server.api_url().trim_end_matches('/')
    );
    sandbox.write("cli.rc", config);
    sandbox
        .set("TF_CLI_CONFIG_FILE", "cli.rc")
        .set("TF_TOKEN_localhost", TOKEN)
        .run("list -w localhost/acme/shop")
        .exits(0);
    assert!(
        !sandbox
            .server
            .take_log()
            .iter()
            .any(|request| request.line.contains("well-known"))
    );
}

#[test]
fn the_guess_at_the_conventional_path_is_dropped_if_discovery_disagrees() {
    let sandbox = Sandbox::on(
        Profile {
            base_path: "/elsewhere/v2/",
            ..Profile::hcp()
        },
        shop([mock_server::Var::new("a", "right")]),
    );
    let impostor = json!({ "data": { "id": "ws-wrong", "type": "workspaces", "attributes": { "name": "shop" } } });
    sandbox.server.inject(
        Fault::new(Effect::rewrite(move |document| {
            *document = impostor.clone()
        }))
        .on("/api/v2/"),
    );
    sandbox.run("list -w shop").exits(0).prints("right");
}
