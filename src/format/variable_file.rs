//! Reading variable files.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::body::{Body, Item, Syntax};
use super::pulled::Record;
use super::{Source, envfile, snapshot};
use crate::hcl::scan::{Kind, Scanner};
use crate::hcl::{Budget, Fault, is_expression, shell_damage};
use crate::limits::{FILE_ELEMENTS, FILE_VARIABLES};
use crate::model::{Assignment, Assignments, Category, Declaration, Origin};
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
        let name = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        match name.rsplit('.').next() {
            Some("json") => Self::Json,
            Some("sh" | "envrc") => Self::Shell,
            Some("env" | "dotenv") => Self::Dotenv,
            Some(extension) if extension != "tfvars" && name.starts_with(".env.") => Self::Dotenv,
            _ => Self::Tfvars,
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
        Self::read(source, format, None)
    }

    /// Terraform evaluates only what the module declares, and needs a line break after a heredoc.
    pub(crate) fn as_terraform_reads(
        source: Source,
        format: Format,
        declarations: &Declarations,
    ) -> Result<Self> {
        Self::read(source, format, Some(declarations))
    }

    fn read(source: Source, format: Format, declarations: Option<&Declarations>) -> Result<Self> {
        if format == Format::Json && snapshot::is_one(&source.text) {
            let problem = Diagnostic::error(
                Code::Usage,
                format!("{} is a snapshot, not a variable file", source.name),
            );
            return Err(problem.remedy(Remedy::UseAsSnapshot).into());
        }
        let record = Record::find(&source.text);
        let format = record.as_ref().map_or(format, |record| record.format);
        let mut reader = Reader {
            source: &source,
            declarations,
            values: Assignments::new(),
            spans: BTreeMap::new(),
            problems: Vec::new(),
        };
        match format {
            Format::Tfvars => reader.read_body(Syntax::Hcl),
            Format::Json => reader.read_body(Syntax::Json),
            Format::Dotenv | Format::Shell => reader.read_env(format),
        }
        let Reader {
            mut values,
            spans,
            problems,
            ..
        } = reader;
        let warnings = Error::check(problems)?;
        for (key, assignment) in &mut values {
            assignment.is_secret = record
                .as_ref()
                .is_some_and(|record| record.has_placeholder(key));
        }
        Ok(Self {
            source,
            format,
            values,
            spans,
            record,
            warnings,
        })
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

type Declarations = BTreeMap<String, Declaration>;

struct Reader<'a> {
    source: &'a Source,
    /// Set when reading as Terraform does.
    declarations: Option<&'a Declarations>,
    values: Assignments,
    spans: BTreeMap<String, Range<usize>>,
    problems: Vec<Diagnostic>,
}

impl Reader<'_> {
    fn read_body(&mut self, syntax: Syntax) {
        if let Some(offset) = past_element_limit(&self.source.text) {
            return self.refuse(&Fault::new(
                offset,
                format!("The file passes the limit of {FILE_ELEMENTS} elements."),
            ));
        }
        let body = Body::parse(self.source, syntax);
        if !self.admits(body.items.len()) {
            return;
        }
        let mut budget = Budget::default();
        for item in body.items.iter().filter(|item| item.name != "//") {
            if Source::has_enough(&self.problems) {
                return;
            }
            if item.is_block {
                self.refuse(
                    &item
                        .fault("A variable file holds no blocks.".into())
                        .advise("Write name = { ... }, with the equals sign."),
                );
                continue;
            }
            match item.value_within(&mut budget) {
                Ok(value) => self.assign(
                    &item.name,
                    value,
                    (syntax == Syntax::Hcl).then_some(item.content),
                    item.span.clone(),
                ),
                Err(_) if self.is_passed_over(item) => {
                    let subject = Category::Terraform.subject(&item.name);
                    self.problems
                        .push(Diagnostic::undeclared(subject).source(item.place()));
                }
                Err(fault) => {
                    let problem =
                        Diagnostic::invalid_expression(Category::Terraform.subject(&item.name));
                    // Nothing says yet whether the value is secret, so the intended text stays out.
                    let damage = shell_damage(item.content)
                        .map(|_| "A shell seems to have mangled the quotes. Write it like [\"a\", \"b\"].");
                    self.problems
                        .push(self.source.explain(problem, &fault).help_if(damage));
                }
            }
        }
        for fault in &body.faults {
            self.refuse(fault);
        }

        if self.declarations.is_some()
            && let Some(last) = body.items.last()
            && last.content.starts_with("<<")
            && last.span.end == self.source.text.len()
        {
            let fault = Fault::new(
                last.span.end,
                "Terraform does not see the end of a heredoc that ends the file.",
            );
            self.refuse(&fault.advise("Add a line break after the marker."));
        }
    }

    fn is_passed_over(&self, item: &Item) -> bool {
        self.declarations
            .is_some_and(|declared| !declared.contains_key(&item.name))
            && is_expression(item.content)
    }

    fn read_env(&mut self, format: Format) {
        let statements: Vec<_> = envfile::read(format, &self.source.text)
            .take(FILE_VARIABLES + 1)
            .collect();
        if !self.admits(statements.len()) {
            return;
        }
        for statement in statements {
            match statement {
                Ok((key, text, span)) => self.assign(&key, Value::String(text), None, span),
                Err(fault) => self.refuse(&fault),
            }
        }
    }

    fn admits(&mut self, variables: usize) -> bool {
        if variables > FILE_VARIABLES {
            let summary = format!(
                "{} passes the limit of {FILE_VARIABLES} variables",
                self.source.name
            );
            self.problems.push(Diagnostic::error(Code::Limit, summary));
        }
        variables <= FILE_VARIABLES
    }

    fn assign(&mut self, key: &str, value: Value, expression: Option<&str>, span: Range<usize>) {
        if let Some(first) = self.spans.get(key) {
            let message = format!(
                "{key} is already set on line {}.",
                self.source.line(first.start)
            );
            return self.refuse(&Fault::new(span.start, message).advise("Keep one of the two."));
        }
        let origin = Origin::File {
            path: self.source.name.clone(),
            line: self.source.line(span.start),
        };
        self.values.insert(
            key.to_owned(),
            Assignment {
                expression: expression.map(str::to_owned),
                ..Assignment::new(value, origin)
            },
        );
        self.spans.insert(key.to_owned(), span);
    }

    fn refuse(&mut self, fault: &Fault) {
        if !Source::has_enough(&self.problems) {
            self.problems.push(self.source.invalid(fault));
        }
    }
}

/// Where the first element too many starts. Scanning is far quicker than parsing.
fn past_element_limit(text: &str) -> Option<usize> {
    if text.len() <= FILE_ELEMENTS {
        return None;
    }
    let tokens = Scanner::new(text).map_while(Result::ok);
    let mut elements =
        tokens.filter(|token| matches!(token.kind, Kind::Word | Kind::Number | Kind::Open(_)));
    elements.nth(FILE_ELEMENTS).map(|token| token.span.start)
}
