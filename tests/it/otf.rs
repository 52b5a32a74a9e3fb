//! An organization on the real OTF server that `.ci/with-otf` starts.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use mock_server::{TOKEN, Var, World};
use serde_json::{Value as Json, json};

use crate::sandbox::{Outcome, Sandbox};

pub const TOOLS: [&str; 2] = ["terraform", "tofu"];

/// OTF is the sandbox's default host. The sandbox's mock is there to migrate from and to.
pub struct Otf {
    pub sandbox: Sandbox,
    pub host: String,
    pub organization: String,
    /// The version of Terraform that its runs use.
    pub engine: String,
    /// Resources and outputs get a number, so that none is left over from an earlier step.
    steps: std::cell::Cell<usize>,
}

fn setting(name: &str) -> String {
    std::env::var(name).expect("run this test under .ci/with-otf")
}

impl Otf {
    pub fn new(mock: World) -> Self {
        let (host, organization) = (setting("OTF_HOST"), format!("org-{}", fastrand::u64(..)));
        assert!(host.starts_with("localhost:"));
        let mut sandbox = Sandbox::new(mock);
        sandbox.trust(&sandbox.server.host(), "", TOKEN);
        sandbox.trust(
            &host,
            &std::fs::read_to_string(setting("OTF_CERTIFICATE")).unwrap(),
            &setting("OTF_TOKEN"),
        );
        sandbox
            .set("TF_CLOUD_HOSTNAME", &host)
            .set("TF_CLOUD_ORGANIZATION", &organization);
        let otf = Self {
            sandbox,
            host,
            organization,
            engine: setting("OTF_ENGINE"),
            steps: Default::default(),
        };
        otf.create(
            "organizations",
            "organizations",
            json!({ "name": otf.organization, "email": "owner@example.test" }),
        );
        otf
    }

    /// Goes through curl, so that nothing of the product stands between a test and the server.
    #[track_caller]
    pub fn request(&self, method: &str, path: &str, data: Json) -> Json {
        let mut curl = self.sandbox.program("curl");
        curl.args([
            "--silent",
            "--globoff",
            "--fail-with-body",
            "--request",
            method,
            "--cacert",
            &setting("OTF_CERTIFICATE"),
        ])
        .args([
            "--oauth2-bearer",
            &setting("OTF_TOKEN"),
            "--header",
            "Content-Type: application/vnd.api+json",
        ])
        .arg(format!(
            "https://{}/api/v2/{}",
            self.host,
            path.replace(":org", &format!("organizations/{}", self.organization))
        ));
        if !data.is_null() {
            curl.args(["--data-binary", &json!({ "data": data }).to_string()]);
        }
        Outcome::from(curl.output().unwrap())
            .exits(0)
            .stdout
            .parse()
            .unwrap_or_default()
    }

    pub fn get(&self, path: &str) -> Json {
        self.request("GET", path, Json::Null)
    }

    /// Returns the ID.
    #[track_caller]
    pub fn create(&self, path: &str, kind: &str, attributes: Json) -> String {
        let created = self.request(
            "POST",
            path,
            json!({ "type": kind, "attributes": attributes }),
        );
        created["data"]["id"].as_str().unwrap().to_owned()
    }

    pub fn configure(&self, workspace: &str, attributes: Json) {
        self.request(
            "PATCH",
            &format!(":org/workspaces/{workspace}"),
            json!({ "type": "workspaces", "attributes": attributes }),
        );
    }

    pub fn add_workspace(&self, name: &str, vars: impl IntoIterator<Item = Var>) -> String {
        let id = self.create(
            ":org/workspaces",
            "workspaces",
            json!({ "name": name, "terraform-version": self.engine }),
        );
        self.store(&format!("workspaces/{id}/vars"), vars);
        id
    }

    /// Without a workspace's ID, the set is global.
    pub fn add_set(
        &self,
        name: &str,
        workspace: Option<&str>,
        vars: impl IntoIterator<Item = Var>,
    ) {
        let id = self.create(
            ":org/varsets",
            "varsets",
            json!({ "name": name, "global": workspace.is_none() }),
        );
        self.store(&format!("varsets/{id}/relationships/vars"), vars);
        if let Some(workspace) = workspace {
            let path = format!("varsets/{id}/relationships/workspaces");
            self.request(
                "POST",
                &path,
                json!([{ "type": "workspaces", "id": workspace }]),
            );
        }
    }

    pub fn store(&self, path: &str, vars: impl IntoIterator<Item = Var>) {
        for Var {
            key,
            value,
            category,
            hcl,
            sensitive,
            ..
        } in vars
        {
            self.create(
                path,
                "vars",
                json!({ "key": key, "value": value, "category": category, "hcl": hcl, "sensitive": sensitive }),
            );
        }
    }

    /// A VCS connection to a forge on loopback that accepts any webhook. Returns its ID.
    pub fn add_connection(&self, name: &str) -> String {
        let forge = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", forge.local_addr().unwrap());
        std::thread::spawn(move || {
            for mut stream in forge.incoming().flatten() {
                let mut request = BufReader::new(stream.try_clone().unwrap());
                let head: Vec<_> = request
                    .by_ref()
                    .lines()
                    .map_while(Result::ok)
                    .take_while(|line| !line.is_empty())
                    .collect();
                let length = head
                    .iter()
                    .find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
                request
                    .read_exact(&mut vec![0; length.unwrap_or(0)])
                    .unwrap();
                stream
                    .write_all(b"HTTP/1.1 201 Created\r\nConnection: close\r\nContent-Length: 8\r\n\r\n{\"id\":1}")
                    .unwrap();
            }
        });
        let attributes = json!({
            "name": name, "service-provider": "github_enterprise", "oauth-token-string": "forge-token",
            "http-url": url, "api-url": url,
        });
        self.create(":org/oauth-clients", "oauth-clients", attributes)
    }

    pub fn state(&self, workspace: &str) -> Json {
        let id = self.get(&format!(":org/workspaces/{workspace}"))["data"]["id"].take();
        let version = self.get(&format!(
            "workspaces/{}/current-state-version",
            id.as_str().unwrap()
        ));
        self.get(&format!(
            "state-versions/{}/download",
            version["data"]["id"].as_str().unwrap()
        ))
    }

    /// What the module's variables are in a real remote run of the workspace `shop`.
    #[track_caller]
    pub fn remote_run(&self, declarations: &str) -> Json {
        self.step("terraform", declarations, |_| {
            self.sandbox
                .tool("terraform apply -auto-approve -input=false -no-color")
        })
    }

    /// What they are in an import on this machine. `{}` in `line` stands for its usual arguments.
    #[track_caller]
    pub fn import(&self, tool: &str, declarations: &str, line: &str) -> Json {
        self.step(tool, declarations, |resource| {
            let line = line.replace(
                "{}",
                &format!("-input=false -ignore-remote-version {resource} some-id"),
            );
            if line.starts_with(tool) {
                self.sandbox.tool(&line)
            } else {
                self.sandbox.run(&line)
            }
        })
    }

    #[track_caller]
    fn step(&self, tool: &str, declarations: &str, act: impl Fn(&str) -> Outcome) -> Json {
        let step = self.steps.replace(self.steps.get() + 1);
        let names = declarations
            .lines()
            .filter_map(|line| line.strip_prefix("variable ")?.split(' ').next());
        let values: String = names.map(|name| format!("{name} = var.{name}\n")).collect();
        self.sandbox.module(&format!(
            "{declarations}\nresource terraform_data it{step} {{}}\noutput seen{step} {{\nsensitive = true\nvalue = {{\n{values}}}\n}}"
        ));
        self.sandbox
            .tool(&format!("{tool} init -input=false -ignore-remote-version"))
            .exits(0);
        act(&format!("terraform_data.it{step}")).exits(0);
        self.state("shop")["outputs"][format!("seen{step}")]["value"].take()
    }
}
