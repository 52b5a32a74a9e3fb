//! A baseline's workspaces, kept small until it is known whose variables have changed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::UnreadWorkspaces;
use super::write::kept_version;
use crate::Result;
use crate::format::Source;
use crate::model::{Category, Organization, Variable, Variables, Workspace};

/// Workspaces whose variables take about a fifth of their usual memory.
pub(crate) struct PackedWorkspaces {
    /// They have no variables.
    workspaces: BTreeMap<String, Workspace>,
    variables: BTreeMap<String, Box<[u8]>>,
}

/// All that a snapshot says of a workspace's variable.
#[derive(Serialize, Deserialize)]
struct PackedVariable<'a> {
    key: &'a str,
    #[serde(with = "CategoryByNumber")]
    category: Category,
    text: Option<&'a str>,
    hcl: bool,
    sensitive: bool,
    is_secret: bool,
    description: &'a str,
    version: Option<&'a str>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Category")]
enum CategoryByNumber {
    Terraform,
    Env,
    Other(Box<str>),
}

impl PackedWorkspaces {
    pub fn read(source: &Source, unread: UnreadWorkspaces) -> Result<Self> {
        let mut variables = BTreeMap::new();
        let workspaces = unread.read(source, |workspace| {
            let packed = pack(&std::mem::take(&mut workspace.variables));
            variables.insert(workspace.name.clone(), packed.as_slice().into());
        })?;
        Ok(Self {
            workspaces,
            variables,
        })
    }

    /// Where `current` has a workspace with the same variables, the two share them.
    pub fn unpack_beside(mut self, current: &Organization) -> BTreeMap<String, Workspace> {
        for (before, (name, packed)) in self.workspaces.values_mut().zip(self.variables) {
            before.variables = match current.workspaces.get(&name) {
                Some(now) if now.id == before.id && pack(&now.variables) == *packed => {
                    now.variables.clone()
                }
                _ => unpack(&packed),
            };
        }
        self.workspaces
    }
}

fn pack(variables: &Variables) -> Vec<u8> {
    let mut packed = Vec::with_capacity(variables.len());
    for variable in variables {
        packed.push(PackedVariable {
            key: &variable.key,
            category: variable.category.clone(),
            text: variable.text.as_deref(),
            hcl: variable.hcl,
            sensitive: variable.sensitive,
            is_secret: variable.is_secret,
            description: &variable.description,
            version: kept_version(variable),
        });
    }
    postcard::to_stdvec(&packed).expect("texts and flags can be packed")
}

fn unpack(bytes: &[u8]) -> Variables {
    let packed: Vec<PackedVariable> = postcard::from_bytes(bytes).expect("`pack` made these bytes");
    let variable = |packed: PackedVariable| Variable {
        key: packed.key.to_owned(),
        category: packed.category,
        text: packed.text.map(str::to_owned),
        hcl: packed.hcl,
        sensitive: packed.sensitive,
        is_secret: packed.is_secret,
        description: packed.description.to_owned(),
        version: packed.version.map(Into::into),
        ..Variable::default()
    };
    packed.into_iter().map(variable).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::snapshot;
    use crate::model::Selection;

    fn shop(change: fn(&mut Variable)) -> Workspace {
        let mut secret = Variable {
            key: "password".into(),
            version: Some("v1".into()),
            ..Variable::default()
        };
        change(&mut secret);
        Workspace {
            id: "ws-1".into(),
            name: "shop".into(),
            variables: vec![secret].into(),
            ..Workspace::default()
        }
    }

    fn holding(workspace: Workspace) -> Organization {
        let host = "localhost".parse().unwrap();
        let mut organization = Organization::empty(host, "acme", Selection::named("*"));
        organization.workspaces.insert("shop".into(), workspace);
        organization
    }

    fn repacked(before: Workspace, current: &Organization) -> Workspace {
        let source = Source::new("before.json", snapshot::render(&holding(before)));
        let (_, unread) = snapshot::parse_outline(&source).unwrap();
        let packed = PackedWorkspaces::read(&source, unread).unwrap();
        packed.unpack_beside(current).remove("shop").unwrap()
    }

    #[test]
    fn unchanged_variables_are_held_once() {
        let current = holding(shop(|variable| variable.id = "var-1".into()));
        let before = repacked(shop(|_| {}), &current);
        assert!(
            before
                .variables
                .is_shared_with(&current.workspaces["shop"].variables)
        );
    }

    #[test]
    fn no_change_is_lost_in_either_direction() {
        let changes: [fn(&mut Variable); 10] = [
            |variable| variable.category = Category::Other("policy".into()),
            |variable| variable.key.push('s'),
            |variable| variable.category = Category::Env,
            |variable| (variable.text, variable.version) = (Some(String::new()), None),
            |variable| variable.hcl = true,
            |variable| variable.sensitive = true,
            |variable| variable.is_secret = true,
            |variable| variable.description = "é\n".into(),
            |variable| variable.version = Some("v2".into()),
            |variable| variable.version = None,
        ];
        for change in changes {
            for (before, now) in [(shop(change), shop(|_| {})), (shop(|_| {}), shop(change))] {
                let unpacked = repacked(before.clone(), &holding(now));
                assert_eq!(unpacked, before);
            }
        }
    }
}
