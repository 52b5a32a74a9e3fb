//! The secrets that a user supplies, by the workspace or set that they are for.

use std::collections::BTreeMap;

use super::body::{Body, Syntax};
use super::sops::holds_ciphertext;
use super::{Source, VariableFile};
use crate::hcl::{Fault, render};
use crate::model::{Assignment, Category, Origin, SetName, Subject, Variable, glob_matches};
use crate::{Code, Diagnostic, Result};

const HOLDERS: [&str; 2] = ["workspace", "set"];

const TEMPLATE_HEADER: &str = "\
# Secrets for `tfvarsync migrate --secrets`, under the source's names. Keep this file out of version control.
# A blank that is left as \"\" counts as missing. In a string, write $${ for ${ and \\\\ for a backslash.
";

/// A block's type and label, such as `set "Shop/credentials"`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Holder(&'static str, String);

impl Holder {
    pub fn workspace(name: &str) -> Self {
        Self("workspace", name.to_owned())
    }

    pub fn set_labelled(label: &str) -> Self {
        Self("set", label.to_owned())
    }

    pub fn name(&self) -> &str {
        &self.1
    }

    pub fn is_glob(&self) -> bool {
        self.1.contains(['*', '?'])
    }

    fn is_glob_for(&self, holder: &Self) -> bool {
        self.0 == holder.0 && self.is_glob() && glob_matches(&self.1, &holder.1)
    }

    pub fn covers(&self, holder: &Self) -> bool {
        self == holder || self.is_glob_for(holder)
    }

    /// A project's set is labelled `PROJECT/NAME`.
    pub fn set(SetName { name, project }: &SetName) -> Self {
        Self(
            "set",
            project
                .as_ref()
                .map_or(name.clone(), |project| format!("{project}/{name}")),
        )
    }
}

impl std::fmt::Display for Holder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.0, render::quoted(&self.1))
    }
}

/// Its keys and labels are as private as its values: a line that was wrapped or mistyped may be any of the three.
#[derive(Clone, Default)]
pub(crate) struct Secrets(BTreeMap<Subject, BTreeMap<Holder, Assignment>>);

impl Secrets {
    pub fn starts_with_a_block(source: &Source) -> bool {
        let file = Body::parse(source, Syntax::Hcl);
        file.items
            .first()
            .is_some_and(|item| item.is_block && HOLDERS.contains(&&*item.name))
    }

    /// Reads `workspace` and `set` blocks.
    pub fn add_blocks(&mut self, source: &Source) -> Result<()> {
        let mut file = Body::parse(source, Syntax::Hcl);
        let mut faults = strays(&file, &HOLDERS, "Expected a workspace or set block.");
        for kind in HOLDERS {
            for block in file.blocks(kind, 1) {
                let (mut body, names) = (block.body(), ["terraform", "env"]);
                let unknown = strays(
                    &body,
                    &names,
                    "Expected terraform = { ... } or env = { ... }.",
                );
                if unknown.is_empty() {
                    body.allow_only(&names);
                }
                let holder = Holder(kind, block.labels[0].clone());
                let origin = Origin::File {
                    path: source.name.clone(),
                    line: source.line(block.span.start),
                };
                for category in [Category::Terraform, Category::Env] {
                    for (key, value) in body.map(&category.to_string()) {
                        if holds_ciphertext(&value) {
                            faults.push(
                                block.fault("A value in this block is still encrypted.".into()),
                            );
                        }
                        self.add(
                            &holder,
                            category.subject(&key),
                            Assignment::new(value, origin.clone()),
                        );
                    }
                }
                faults.extend(unknown.into_iter().chain(body.faults));
            }
        }
        faults.extend(file.faults);
        source.refuse(&faults)
    }

    pub fn add_file(&mut self, holder: &Holder, file: VariableFile) {
        for (key, assignment) in file.values {
            self.add(holder, file.format.category().subject(&key), assignment);
        }
    }

    /// A blank supplies nothing.
    pub fn add(&mut self, holder: &Holder, subject: Subject, assignment: Assignment) {
        if !assignment.value.is_blank() {
            self.0
                .entry(subject)
                .or_default()
                .insert(holder.clone(), assignment.as_secret());
        }
    }

    /// What the first of `holders` is given under any of `names`, else the next, and only then what a glob gives.
    pub fn find<'a>(
        &self,
        holders: &[Holder],
        names: &'a [Subject],
    ) -> Option<(&'a Subject, &Assignment)> {
        let mut by_glob = None;
        for holder in holders {
            for name in names {
                let Some(given) = self.0.get(name) else {
                    continue;
                };
                if let Some(assignment) = given.get(holder) {
                    return Some((name, assignment));
                }
                if by_glob.is_none() {
                    let matching = given.iter().find(|(label, _)| label.is_glob_for(holder));
                    by_glob = matching.map(|(_, assignment)| (name, assignment));
                }
            }
        }
        by_glob
    }

    /// The names under which `variable` may be supplied, best first: its own, its twin's, and its key in a file of
    /// the other category.
    pub fn names_for(variable: &Variable) -> impl Iterator<Item = Subject> {
        let other = if variable.category == Category::Env {
            Category::Terraform
        } else {
            Category::Env
        };
        [
            Some(variable.subject()),
            variable.twin(),
            Some(other.subject(&variable.key)),
        ]
        .into_iter()
        .flatten()
    }

    pub fn entries(&self) -> impl Iterator<Item = (&Holder, &Subject, &Assignment)> {
        self.0.iter().flat_map(|(subject, given)| {
            given
                .iter()
                .map(move |(holder, assignment)| (holder, subject, assignment))
        })
    }

    /// Neither of two globs wins over the other, so they must agree wherever no name settles it.
    pub fn refuse_rival_globs(&self, holders: &[Holder]) -> Result<()> {
        for given in self.0.values() {
            let globs: Vec<_> = given.iter().filter(|(label, _)| label.is_glob()).collect();
            for holder in holders
                .iter()
                .filter(|holder| globs.len() > 1 && !given.contains_key(holder))
            {
                let mut matching = globs.iter().filter(|(label, _)| label.is_glob_for(holder));
                if let Some((_, first)) = matching.next()
                    && let Some((_, rival)) = matching.find(|(_, other)| other.value != first.value)
                {
                    let problem = Diagnostic::error(
                        Code::Conflict,
                        format!("Two globs give {holder} different values for one secret"),
                    )
                    .detail(format!(
                        "They are at {} and {}.",
                        first.origin, rival.origin
                    ))
                    .help("Narrow one of them, or add a block with the exact name.");
                    return Err(problem.into());
                }
            }
        }
        Ok(())
    }

    /// A file of blanks for the `missing` secrets.
    pub fn template(missing: &[(Holder, Variable)]) -> String {
        let mut out = TEMPLATE_HEADER.to_owned();
        for secrets in missing.chunk_by(|a, b| a.0 == b.0) {
            out += &format!("\n{} {{\n", secrets[0].0);
            for secrets in secrets.chunk_by(|a, b| a.1.category == b.1.category) {
                let blank = |(_, secret): &(Holder, Variable)| {
                    let remark = if secret.is_expression() {
                        " # HCL: any value will do, such as [\"a\"]"
                    } else {
                        ""
                    };
                    format!("    {} = \"\"{remark}\n", render::key(&secret.key))
                };
                out += &format!(
                    "  {} = {{\n{}  }}\n",
                    secrets[0].1.category,
                    secrets.iter().map(blank).collect::<String>()
                );
            }
            out += "}\n";
        }
        out
    }
}

/// A stray word may be a secret, so it is not repeated.
fn strays(body: &Body, known: &[&str], message: &str) -> Vec<Fault> {
    let unknown = body
        .items
        .iter()
        .filter(|item| !known.contains(&&*item.name));
    unknown.map(|item| item.fault(message.to_owned())).collect()
}
