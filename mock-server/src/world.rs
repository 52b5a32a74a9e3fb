//! What the server stores.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use jiff::Timestamp;
use md5::{Digest, Md5};
use serde_json::{Map, Value as Json, json};

/// The token of the one user that a new world has.
pub const TOKEN: &str = "demo-token";

/// Unique in the process, so that an ID from one server means nothing to another.
pub(crate) fn fresh_id(prefix: &str) -> String {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    format!(
        "{prefix}-{:016x}",
        NEXT.fetch_add(1, Ordering::Relaxed)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
    )
}

pub(crate) fn md5_hex(bytes: &[u8]) -> String {
    format!("{:032x}", u128::from_be_bytes(Md5::digest(bytes).into()))
}

#[derive(Clone, Debug, Default)]
pub struct World {
    /// By token.
    pub users: BTreeMap<String, User>,
    pub organizations: BTreeSet<String>,
    pub projects: Vec<Project>,
    pub workspaces: Vec<Workspace>,
    pub sets: Vec<VarSet>,
    /// Agent pools, SSH keys, teams and VCS connections.
    pub named: Vec<Named>,
    /// Versions that a workspace may ask for. Empty allows all.
    pub terraform_versions: Vec<String>,
    /// Whether a server has started on it. What is added before that dates from long ago.
    pub(crate) is_live: bool,
}

#[derive(Clone, Debug, Default)]
pub struct User {
    pub name: String,
    /// Workspaces that the user sees without their variables.
    pub closed_workspaces: BTreeSet<String>,
    /// Sets that lists leave out.
    pub hidden_sets: BTreeSet<String>,
    pub cannot_list_sets: bool,
    /// Whether the organization reports `can-read-varsets` although sets are hidden.
    pub seems_to_read_all_sets: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Project {
    pub id: String,
    pub organization: String,
    pub name: String,
    pub description: String,
    pub auto_destroy: Option<String>,
    pub bindings: BTreeMap<String, String>,
}

#[derive(Clone, Debug)]
pub struct Named {
    pub id: String,
    /// The JSON:API type, such as `agent-pools`.
    pub kind: String,
    pub organization: String,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Var {
    pub id: String,
    pub key: String,
    pub value: String,
    pub category: String,
    pub description: Option<String>,
    pub hcl: bool,
    pub sensitive: bool,
    pub version: String,
}

#[derive(Clone, Debug, Default)]
pub struct Workspace {
    pub id: String,
    pub organization: String,
    pub name: String,
    pub project: String,
    /// `None` is long ago.
    pub created: Option<Timestamp>,
    pub updated: Option<Timestamp>,
    /// Under the API's names. `execution-mode` is present only when pinned.
    pub settings: Map<String, Json>,
    pub ssh_key: Option<String>,
    pub tags: BTreeSet<String>,
    pub bindings: BTreeMap<String, String>,
    pub vars: Vec<Var>,
    pub lock: Option<Lock>,
    /// Oldest first.
    pub states: Vec<StateVersion>,
    /// By team ID.
    pub access: BTreeMap<String, Json>,
    /// IDs of the workspaces that trigger this one.
    pub triggers: BTreeSet<String>,
    pub consumers: BTreeSet<String>,
    /// IDs and attributes. Names may repeat.
    pub notifications: Vec<(String, Json)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lock {
    pub user: String,
    pub reason: Option<String>,
}

#[derive(Clone, Debug)]
pub struct StateVersion {
    pub id: String,
    pub serial: u64,
    pub lineage: Option<String>,
    pub md5: String,
    /// `None` until it is uploaded.
    pub bytes: Option<Arc<[u8]>>,
}

#[derive(Clone, Debug, Default)]
pub struct VarSet {
    pub id: String,
    pub organization: String,
    pub name: String,
    pub description: String,
    /// The ID of the project that owns it.
    pub parent: Option<String>,
    pub global: bool,
    pub priority: bool,
    pub projects: BTreeSet<String>,
    pub workspaces: BTreeSet<String>,
    pub stacks: usize,
    pub vars: Vec<Var>,
}

impl Var {
    pub fn new(key: &str, value: &str) -> Self {
        let (id, version) = (fresh_id("var"), fresh_id("v"));
        Self {
            id,
            key: key.into(),
            value: value.into(),
            category: "terraform".into(),
            description: None,
            hcl: false,
            sensitive: false,
            version,
        }
    }

    pub fn hcl(self) -> Self {
        Self { hcl: true, ..self }
    }

    pub fn sensitive(self) -> Self {
        Self {
            sensitive: true,
            ..self
        }
    }

    pub fn env(self) -> Self {
        Self {
            category: "env".into(),
            ..self
        }
    }

    pub fn described(self, description: &str) -> Self {
        Self {
            description: Some(description.into()),
            ..self
        }
    }

    /// Writes a value as the API would, which changes the version.
    pub fn write(&mut self, value: &str) {
        (self.value, self.version) = (value.into(), fresh_id("v"));
    }
}

impl World {
    /// One user, who holds [`TOKEN`], and the organization `acme`.
    pub fn new() -> Self {
        let users = BTreeMap::from([(
            TOKEN.to_owned(),
            User {
                name: "demo".into(),
                ..User::default()
            },
        )]);
        let mut world = Self {
            users,
            ..Self::default()
        };
        world.add_organization("acme");
        world
    }

    pub fn add_organization(&mut self, name: &str) {
        self.organizations.insert(name.into());
        self.project(name, "Default Project");
    }

    /// Finds or creates a project.
    pub fn project(&mut self, organization: &str, name: &str) -> &mut Project {
        let found = self
            .projects
            .iter()
            .position(|project| project.organization == organization && project.name == name);
        let index = found.unwrap_or(self.projects.len());
        if found.is_none() {
            self.projects.push(Project {
                id: fresh_id("prj"),
                organization: organization.into(),
                name: name.into(),
                ..Project::default()
            });
        }
        &mut self.projects[index]
    }

    /// `address` is `ORG/NAME`, or a name in `acme`.
    pub fn add_workspace(
        &mut self,
        address: &str,
        vars: impl IntoIterator<Item = Var>,
    ) -> &mut Workspace {
        let (organization, name) = split(address);
        let workspace = Workspace {
            name: name.into(),
            vars: vars.into_iter().collect(),
            ..self.blank_workspace(organization)
        };
        self.workspaces.push_mut(workspace)
    }

    pub(crate) fn blank_workspace(&mut self, organization: &str) -> Workspace {
        Workspace {
            id: fresh_id("ws"),
            organization: organization.into(),
            project: self.project(organization, "Default Project").id.clone(),
            created: self.is_live.then(Timestamp::now),
            ..Workspace::default()
        }
    }

    /// A set that applies nowhere yet.
    pub fn add_set(&mut self, address: &str, vars: impl IntoIterator<Item = Var>) -> &mut VarSet {
        let (organization, name) = split(address);
        let vars = vars.into_iter().collect();
        self.sets.push_mut(VarSet {
            id: fresh_id("varset"),
            organization: organization.into(),
            name: name.into(),
            vars,
            ..VarSet::default()
        })
    }

    /// Adds an agent pool, SSH key, team or VCS connection, and returns its ID.
    pub fn add_named(&mut self, kind: &str, address: &str) -> String {
        let (organization, name) = split(address);
        self.named
            .push_mut(Named {
                id: fresh_id(kind),
                kind: kind.into(),
                organization: organization.into(),
                name: name.into(),
            })
            .id
            .clone()
    }

    /// Gives a workspace another name, as the API would.
    pub fn rename(&mut self, address: &str, name: &str) {
        let workspace = self.workspace(address);
        (workspace.name, workspace.updated) = (name.into(), Some(Timestamp::now()));
    }

    /// Panics if there is no such workspace.
    #[track_caller]
    pub fn workspace(&mut self, address: &str) -> &mut Workspace {
        let found = self
            .workspaces
            .iter_mut()
            .find(|workspace| (&*workspace.organization, &*workspace.name) == split(address));
        found.expect("no such workspace")
    }

    /// Panics if there is no such set.
    #[track_caller]
    pub fn set(&mut self, address: &str) -> &mut VarSet {
        self.sets
            .iter_mut()
            .find(|set| (&*set.organization, &*set.name) == split(address))
            .expect("no such set")
    }

    pub fn attach(&mut self, set: &str, workspace: &str) {
        let id = self.workspace(workspace).id.clone();
        self.set(set).workspaces.insert(id);
    }
}

fn split(address: &str) -> (&str, &str) {
    address.split_once('/').unwrap_or(("acme", address))
}

impl Workspace {
    /// Panics if there is no such variable.
    #[track_caller]
    pub fn var(&mut self, key: &str) -> &mut Var {
        self.vars
            .iter_mut()
            .find(|var| var.key == key)
            .expect("no such variable")
    }

    pub fn configure(&mut self, settings: Json) -> &mut Self {
        self.settings
            .extend(settings.as_object().cloned().unwrap_or_default());
        self
    }

    /// Adds a state version that Terraform can read, with one resource whose input is `content`.
    pub fn add_state(&mut self, lineage: &str, serial: u64, content: &str) -> &mut Self {
        let attributes = json!({ "id": "1", "input": { "value": content, "type": "string" }, "output": null, "triggers_replace": null });
        let resource = json!({
            "mode": "managed", "type": "terraform_data", "name": "existing",
            "provider": "provider[\"terraform.io/builtin/terraform\"]",
            "instances": [{ "schema_version": 0, "attributes": attributes }],
        });
        let state = json!({ "version": 4, "terraform_version": "1.5.7", "serial": serial, "lineage": lineage, "outputs": {}, "resources": [resource] });
        let bytes = format!("{state:#}\n").into_bytes();
        let md5 = md5_hex(&bytes);
        self.states.push(StateVersion {
            id: fresh_id("sv"),
            serial,
            lineage: Some(lineage.into()),
            md5,
            bytes: Some(bytes.into()),
        });
        self
    }

    pub fn current_state(&self) -> Option<&StateVersion> {
        self.states.iter().rfind(|version| version.bytes.is_some())
    }
}
