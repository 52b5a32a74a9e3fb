//! A Terraform working directory: which files count, and what they say.

use std::path::PathBuf;

use super::backend::{self, Backend};
use super::declarations::Declarations;
use super::{Environment, files, module_files};
use crate::format::body::{Body, Syntax};
use crate::model::Module;
use crate::{Diagnostic, Error, Result};

/// Whose rules apply where the two differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tool {
    Terraform,
    OpenTofu,
}

impl Tool {
    pub const BOTH: [Self; 2] = [Self::Terraform, Self::OpenTofu];

    /// Both, starting with this one.
    pub fn first(self) -> [Self; 2] {
        if self == Self::Terraform {
            Self::BOTH
        } else {
            [Self::OpenTofu, Self::Terraform]
        }
    }

    pub fn program(self) -> &'static str {
        if self == Self::Terraform {
            "terraform"
        } else {
            "tofu"
        }
    }
}

pub(crate) struct Directory {
    pub tool: Tool,
    pub backend: Result<Option<Backend>>,
    /// `None` if there are no configuration files. It holds whatever could be read.
    pub module: Option<Module>,
    /// Faults in the configuration. With any, we cannot know which variables are sensitive.
    pub problems: Vec<Diagnostic>,
    /// Faults in the variable files that Terraform loads unasked.
    pub auto_file_problems: Vec<Diagnostic>,
}

impl Directory {
    /// Without a `tool`, OpenTofu's rules apply if the directory shows signs of it.
    pub fn open(environment: &Environment, tool: Option<Tool>) -> Result<Self> {
        let listing = files::list(&environment.directory)?;
        let tool = tool.unwrap_or_else(|| guess_tool(&listing));
        let configuration = configuration_files(&listing, tool);

        let (mut declarations, mut backends, mut problems) = (
            Declarations::default(),
            backend::Blocks::default(),
            Vec::new(),
        );
        // A fault inside a variable block leaves no doubt about whether there is a backend.
        let mut doubts = Vec::new();
        for (name, path) in &configuration {
            let mut may_hide_backend = true;
            let read = files::read(path).and_then(|source| {
                let syntax = if name.ends_with(".json") {
                    Syntax::Json
                } else {
                    Syntax::Hcl
                };
                let mut body = Body::parse(&source, syntax);
                // A statement that we cannot make out concerns us only if it may be one of ours.
                let is_cut_short =
                    |offset: usize| body.items.last().is_none_or(|last| last.span.end <= offset);
                let is_ours = |offset: usize| {
                    ["variable", "terraform"].iter().any(|word| {
                        source
                            .text
                            .get(offset..)
                            .is_some_and(|rest| rest.starts_with(word))
                    })
                };
                body.faults
                    .retain(|fault| is_cut_short(fault.offset) || is_ours(fault.offset));
                backends.read(&mut body, is_override(name));
                may_hide_backend = !body.faults.is_empty();
                declarations.read(&mut body, syntax, is_override(name));
                declarations.read_module_calls(&mut body);
                source.refuse(&body.faults)
            });
            if let Err(error) = read {
                if may_hide_backend {
                    doubts.extend(error.clone());
                }
                problems.extend(error);
            }
        }
        let backend = backends.resolve(environment, &doubts);

        let mut module = (!configuration.is_empty()).then(|| declarations.into_module());
        let mut auto_file_problems = Vec::new();
        if let Some(module) = &mut module {
            module.directory = environment.directory.clone();
            for path in auto_files(&listing) {
                match module_files::read(path, &module.declarations) {
                    Ok(file) => {
                        module.auto_values.extend(file.values);
                        auto_file_problems.extend(file.warnings);
                    }
                    Err(error) => auto_file_problems.extend(error),
                }
            }
        }
        Ok(Self {
            tool,
            backend,
            module,
            problems,
            auto_file_problems,
        })
    }

    /// The module, if there is one; an error unless all its declarations could be read.
    pub fn module(&self) -> Result<Option<&Module>> {
        Error::check(self.problems.clone()).map(|_| self.module.as_ref())
    }
}

fn guess_tool(listing: &[(String, PathBuf)]) -> Tool {
    let is_sign = |(name, path): &(String, PathBuf)| {
        name.ends_with(".tofu")
            || name.ends_with(".tofu.json")
            || name == ".terraform.lock.hcl"
                && files::read(path).is_ok_and(|lock| lock.text.contains("\"tofu init\""))
    };
    if listing.iter().any(is_sign) {
        Tool::OpenTofu
    } else {
        Tool::Terraform
    }
}

/// Ordinary files by name, then override files by name.
fn configuration_files(listing: &[(String, PathBuf)], tool: Tool) -> Vec<&(String, PathBuf)> {
    let is_tofu = tool == Tool::OpenTofu;
    let has = |wanted: String| {
        listing
            .binary_search_by(|(name, _)| name.cmp(&wanted))
            .is_ok()
    };
    let counts = |name: &str| {
        let (base, json) = name
            .strip_suffix(".json")
            .map_or((name, ""), |base| (base, ".json"));
        match base.strip_suffix(".tf") {
            _ if name.starts_with('.') => false,
            Some(stem) => !(is_tofu && has(format!("{stem}.tofu{json}"))),
            None => is_tofu && base.ends_with(".tofu"),
        }
    };
    let mut files: Vec<_> = listing.iter().filter(|(name, _)| counts(name)).collect();
    files.sort_by_key(|(name, _)| is_override(name));
    files
}

fn is_override(name: &str) -> bool {
    let stem = name
        .trim_end_matches(".json")
        .rsplit_once('.')
        .map_or(name, |(stem, _)| stem);
    stem == "override" || stem.ends_with("_override")
}

pub(super) fn is_auto_loaded(name: &str) -> bool {
    let name = name.strip_suffix(".json").unwrap_or(name);
    name == "terraform.tfvars" || name.ends_with(".auto.tfvars")
}

/// In the order loaded, so a later one wins.
fn auto_files(listing: &[(String, PathBuf)]) -> Vec<&PathBuf> {
    let mut files: Vec<_> = listing
        .iter()
        .filter(|(name, _)| is_auto_loaded(name))
        .collect();
    files.sort_by_key(|(name, _)| name.contains(".auto."));
    files.into_iter().map(|(_, path)| path).collect()
}
