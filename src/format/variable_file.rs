//! Variable files, and their formats.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Input;
use super::pulled::Record;
use super::reader::{Contents, Declarations, Purpose, Reader};
use super::sops::Encrypted;
use super::{Source, snapshot};
use crate::model::{Assignment, Assignments, Category, Origin};
use crate::remedy::Remedy;
use crate::value::Value;
use crate::{Code, Diagnostic, Error, Result};

/// The syntax of a variable file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// Terraform variables in HCL
    Tfvars,
    /// Terraform variables in JSON
    Json,
    /// Env variables as NAME=value
    Dotenv,
    /// Env variables as a POSIX shell script
    Shell,
}

impl Format {
    /// By the file's name, in any case: `.json`, `.env`, `.env.NAME`, `.sh`, else tfvars.
    pub fn of(path: &Path) -> Self {
        Self::named_by(path).unwrap_or(Self::Tfvars)
    }

    pub(crate) fn named_by(path: &Path) -> Option<Self> {
        let name = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        match name
            .rsplit('.')
            .find(|part| !matches!(*part, "enc" | "sops"))?
        {
            "tfvars" => Some(Self::Tfvars),
            "json" => Some(Self::Json),
            "sh" | "envrc" => Some(Self::Shell),
            "env" | "dotenv" => Some(Self::Dotenv),
            _ => name.starts_with(".env.").then_some(Self::Dotenv),
        }
    }

    pub(crate) fn extension(self) -> &'static str {
        match self {
            Self::Tfvars => "tfvars",
            Self::Json => "tfvars.json",
            Self::Dotenv => "env",
            Self::Shell => "sh",
        }
    }

    pub(crate) fn category(self) -> Category {
        match self {
            Self::Tfvars | Self::Json => Category::Terraform,
            Self::Dotenv | Self::Shell => Category::Env,
        }
    }
}

/// The values in a variable file.
pub struct VariableFile {
    pub(crate) source: Source,
    pub(crate) format: Format,
    pub(crate) values: Assignments,
    /// Where each assignment stands in the source.
    pub(crate) spans: BTreeMap<String, Range<usize>>,
    /// What `pull` noted in the file, if it wrote it.
    pub(crate) record: Option<Record>,
    /// About what Terraform passes over.
    pub(crate) warnings: Vec<Diagnostic>,
    is_format_assumed: bool,
}

impl VariableFile {
    /// Reads `text`, reporting every fault in it. Messages call the file `name`.
    pub fn parse(name: &str, text: &str, format: Format) -> Result<Self> {
        Self::from_source(Source::new(name, text.to_owned()), format)
    }

    /// The values, by name.
    pub fn values(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.values
            .iter()
            .map(|(key, assignment)| (key.as_str(), &assignment.value))
    }

    pub(crate) fn from_source(source: Source, format: Format) -> Result<Self> {
        Self::from_input(Input::plain(source, format))
    }

    pub(crate) fn from_input(input: Input) -> Result<Self> {
        Self::read(input, Purpose::Values)
    }

    pub(crate) fn of_secrets(input: Input) -> Result<Self> {
        Self::read(input, Purpose::Secrets)
    }

    /// Terraform evaluates only what the module declares, and needs a line break after a heredoc.
    pub(crate) fn as_terraform_reads(input: Input, declarations: &Declarations) -> Result<Self> {
        Self::read(input, Purpose::Terraform(declarations))
    }

    fn read(input: Input, purpose: Purpose) -> Result<Self> {
        let Input {
            source,
            format,
            secrecy,
            is_format_assumed,
        } = input;
        if Encrypted::recognise(&source.text).is_some() {
            let problem = Diagnostic::error(
                Code::InvalidFile,
                format!("{} is still encrypted with SOPS", source.name),
            );
            return Err(problem
                .help("It cannot be decrypted where it is used here.")
                .into());
        }
        if format == Format::Json && snapshot::is_one(&source.text) {
            let problem = Diagnostic::error(
                Code::Usage,
                format!("{} is a snapshot, not a variable file", source.name),
            );
            return Err(problem.remedy(Remedy::UseAsSnapshot).into());
        }
        let record = Record::find(&source.text);
        let format = record.as_ref().map_or(format, |record| record.format);
        let Contents {
            mut values,
            spans,
            problems,
        } = Reader::new(&source, purpose, &secrecy, record.as_ref()).read(format);
        let warnings = Error::check(problems)?;
        for (key, assignment) in &mut values {
            assignment.is_secret = secrecy.covers(key)
                || record
                    .as_ref()
                    .is_some_and(|record| record.has_placeholder(key));
        }
        Ok(Self {
            source,
            format,
            values,
            spans,
            is_format_assumed: is_format_assumed && record.is_none(),
            record,
            warnings,
        })
    }

    /// A dotenv file with quoted values is valid tfvars too, and would end up in the wrong category.
    pub(crate) fn assumed_format(&self) -> Option<Diagnostic> {
        let summary = format!(
            "What came from {} is taken for Terraform variables, not env variables",
            self.source.name
        );
        self.is_format_assumed
            .then(|| Diagnostic::warning(Code::Usage, summary).remedy(Remedy::NameInputFormat))
    }

    /// Whether `pull` wrote this key's value, and took it from somewhere else than the stored variables.
    pub(crate) fn is_from_elsewhere(&self, key: &str) -> bool {
        self.record
            .as_ref()
            .is_some_and(|record| record.is_from_elsewhere(key))
    }

    /// The values that stand for stored variables.
    pub(crate) fn stored_values(&self) -> impl Iterator<Item = (&String, &Assignment)> {
        self.values
            .iter()
            .filter(|(key, _)| !self.is_from_elsewhere(key))
    }

    /// The values, and an unknown for each placeholder that was not filled in.
    pub(crate) fn values_and_placeholders(&self) -> Assignments {
        let origin = Origin::File {
            path: self.source.name.clone(),
            line: 1,
        };
        let placeholders = self.record.iter().flat_map(Record::placeholders);
        let unknowns = placeholders
            .map(|(key, unknown)| (key.to_owned(), Assignment::new(unknown, origin.clone())));
        unknowns.chain(self.values.clone()).collect()
    }
}
