//! Values for a migration's secrets, by the source's workspace or set.

use std::collections::BTreeMap;

use super::body::{Body, Syntax};
use super::{Source, VariableFile};
use crate::Result;
use crate::hcl::render;
use crate::model::{Category, SetName, Variable};
use crate::value::Value;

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

#[derive(Clone, Default)]
pub(crate) struct Secrets(pub BTreeMap<(Holder, Category, String), Value>);

impl Secrets {
    /// Reads `workspace` and `set` blocks.
    pub fn add_blocks(&mut self, source: &Source) -> Result<()> {
        let mut file = Body::parse(source, Syntax::Hcl);
        // A stray word in this file may be a secret, so an unknown name is not repeated.
        let strays = file
            .items
            .iter()
            .filter(|item| !matches!(&*item.name, "workspace" | "set"));
        file.faults.extend(
            strays
                .map(|item| item.fault("Expected a workspace or set block.".into()))
                .collect::<Vec<_>>(),
        );
        for kind in ["workspace", "set"] {
            for block in file.blocks(kind, 1) {
                let mut body = block.body();
                body.allow_only(&["terraform", "env"]);
                for category in [Category::Terraform, Category::Env] {
                    self.add(
                        &Holder(kind, block.labels[0].clone()),
                        &category,
                        body.map(&category.to_string()),
                    );
                }
                file.faults.append(&mut body.faults);
            }
        }
        source.refuse(&file.faults)
    }

    pub fn add_file(&mut self, holder: &Holder, file: VariableFile) {
        self.add(
            holder,
            &file.format.category(),
            file.values
                .into_iter()
                .map(|(key, assignment)| (key, assignment.value)),
        );
    }

    pub fn add(
        &mut self,
        holder: &Holder,
        category: &Category,
        values: impl IntoIterator<Item = (String, Value)>,
    ) {
        let filled = values.into_iter().filter(|(_, value)| !value.is_blank());
        self.0
            .extend(filled.map(|(key, value)| ((holder.clone(), category.clone(), key), value)));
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
