//! A snapshot's variables, kept small until they are needed.

use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::read::parse_adjusting;
use super::write::kept_version;
use crate::Result;
use crate::format::Source;
use crate::model::{Category, Organization, Variable, Variables};

/// Every workspace's variables, in about a fifth of their usual memory.
#[derive(Default)]
pub(crate) struct PackedVariables {
    bytes: Vec<u8>,
    /// By workspace.
    ranges: HashMap<String, Range<usize>>,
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

/// A snapshot whose workspaces have no variables yet, and those variables.
pub(crate) fn parse_packed(source: &Source) -> Result<(Organization, PackedVariables)> {
    let mut packed = PackedVariables::default();
    let organization = parse_adjusting(source, |workspace| {
        let start = packed.bytes.len();
        packed
            .bytes
            .extend(pack(&std::mem::take(&mut workspace.variables)));
        packed
            .ranges
            .insert(workspace.name.clone(), start..packed.bytes.len());
    })?;
    Ok((organization, packed))
}

impl PackedVariables {
    /// Completes the snapshot. Where `current` has a workspace with the same variables, the two share them.
    pub fn unpack_into(self, snapshot: &mut Organization, current: Option<&Organization>) {
        let mut changed = Vec::new();
        for (name, before) in &mut snapshot.workspaces {
            let packed = &self.bytes[self.ranges[name].clone()];
            match current.and_then(|current| current.workspaces.get(name)) {
                Some(now) if now.id == before.id && pack(&now.variables) == packed => {
                    before.variables = now.variables.clone();
                }
                _ => changed.push((before, packed.to_vec())),
            }
        }
        // What has not changed makes room for what has.
        drop(self);
        for (before, packed) in changed {
            before.variables = unpack(&packed);
        }
        snapshot.interpret();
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
    use crate::model::{Selection, Workspace};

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
        let (mut before, packed) = parse_packed(&source).unwrap();
        packed.unpack_into(&mut before, Some(current));
        before.workspaces.remove("shop").unwrap()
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
