//! The file that `pull` writes, and telling what a person has done to it since.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use md5::{Digest, Md5};
use serde::{Deserialize, Serialize};

use super::{Format, VariableFile, envfile, json};
use crate::hcl::render;
use crate::model::{Assignment, Assignments, KeyFilter, Origin};
use crate::text::{hex, printable};
use crate::value::{Type, Value};
use crate::{Code, Diagnostic};

const RECORD_PREFIX: &str = "# tfvarsync: ";
const PLACEHOLDER_INFIX: &str = " = <unknown ";
const PURPOSE: &str =
    "For local operations only, such as import: in a remote run it would override the workspace.";

/// What a later `pull`, `diff` or `push` needs to know about the file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub source: String,
    pub format: Format,
    #[serde(flatten)]
    pub filter: KeyFilter,
    /// The placeholders, each with its type: `string` or `any`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    unknown: BTreeMap<String, String>,
    /// Keys that the file could not or must not hold.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    left_out: BTreeSet<String>,
    /// Keys whose values a run gets from somewhere else than the stored variables.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    elsewhere: BTreeSet<String>,
    /// Keys whose values the workspace did not store itself, each with a checksum of the value.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    inherited: BTreeMap<String, String>,
    /// Of everything but the placeholders and what was filled in for them.
    checksum: String,
}

/// What a person typed for each placeholder, as it stood in the file.
pub(crate) type Filled = BTreeMap<String, String>;

#[derive(Serialize, Deserialize)]
struct JsonComment {
    #[serde(default)]
    about: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    placeholders: Vec<String>,
    tfvarsync: Record,
}

impl Record {
    pub fn new(
        source: String,
        format: Format,
        filter: KeyFilter,
        left_out: BTreeSet<String>,
    ) -> Self {
        let (unknown, elsewhere, inherited, checksum) = Default::default();
        Self {
            source,
            format,
            filter,
            unknown,
            left_out,
            elsewhere,
            inherited,
            checksum,
        }
    }

    pub fn remembering_inherited(mut self, values: &Assignments) -> Self {
        for (
            key,
            Assignment {
                value,
                origin,
                via_env,
                ..
            },
        ) in values
        {
            if value.is_known() && origin.is_stored() && (*origin != Origin::Workspace || *via_env)
            {
                self.inherited.insert(key.clone(), short_checksum(value));
            }
        }
        self
    }

    /// Whether `value` is still the one that the workspace at `address` inherited when it was pulled.
    pub fn is_as_inherited(&self, address: &str, key: &str, value: &Value) -> bool {
        self.source == address
            && self
                .inherited
                .get(key)
                .is_some_and(|checksum| *checksum == short_checksum(value))
    }

    pub fn find(text: &str) -> Option<Self> {
        if !text.trim_start().starts_with('{') {
            return serde_json::from_str(
                text.lines()
                    .find_map(|line| line.strip_prefix(RECORD_PREFIX))?,
            )
            .ok();
        }
        let (_, comment) = json::members(text)
            .ok()?
            .into_iter()
            .find(|(name, _)| name == "//")?;
        serde_json::from_str::<JsonComment>(comment)
            .ok()
            .map(|comment| comment.tfvarsync)
    }

    /// Whether `text` is what `pull` wrote, as far as can be told without parsing it.
    pub fn is_untouched(&self, text: &str) -> bool {
        self.checksum == text_checksum(text)
    }

    pub fn placeholders(&self) -> impl Iterator<Item = (&str, Value)> {
        self.unknown.iter().map(|(key, ty)| {
            (
                key.as_str(),
                Value::Unknown(if ty == "string" {
                    Type::String
                } else {
                    Type::Any
                }),
            )
        })
    }

    pub fn has_placeholder(&self, key: &str) -> bool {
        self.unknown.contains_key(key)
    }

    pub fn is_from_elsewhere(&self, key: &str) -> bool {
        self.elsewhere.contains(key)
    }

    /// Whether the absence of `key` from the file says that there is no such variable.
    pub fn covers(&self, key: &str) -> bool {
        self.filter.admits(key)
            && !self.left_out.contains(key)
            && !self.has_placeholder(key)
            && !self.is_from_elsewhere(key)
    }

    /// The whole file. Every key must be one that the format can hold.
    pub fn render(mut self, values: &Assignments, filled: &Filled) -> String {
        let unknown = values
            .iter()
            .filter(|(_, assignment)| !assignment.value.is_known());
        self.unknown = unknown
            .map(|(key, assignment)| (key.clone(), assignment.value.ty().to_string()))
            .collect();
        let elsewhere = values
            .iter()
            .filter(|(_, assignment)| !assignment.origin.is_stored());
        self.elsewhere = elsewhere.map(|(key, _)| key.clone()).collect();
        let about = vec![
            format!("Pulled by tfvarsync from {}.", printable(&self.source)),
            PURPOSE.to_owned(),
        ];
        if self.format == Format::Json {
            return self.render_json(about, values, filled);
        }
        let header: String = about.iter().map(|line| format!("# {line}\n")).collect();
        let mut body = self.statements(values, &Filled::new());
        self.checksum = text_checksum(&[header.as_str(), &body].concat());
        if !filled.is_empty() {
            body = self.statements(values, filled);
        }
        let record = json::ascii(serde_json::to_string(&self).unwrap_or_default());
        format!("{header}{RECORD_PREFIX}{record}\n{body}")
    }

    /// A variable with a comment gets a paragraph of its own.
    fn statements(&self, values: &Assignments, filled: &Filled) -> String {
        let is_plain = |assignment: &Assignment| {
            assignment.description.trim().is_empty()
                && assignment.value.is_known()
                && assignment.origin.is_stored()
        };
        let values: Vec<_> = values.iter().collect();
        let mut out = String::new();
        for paragraph in values.chunk_by(|(_, a), (_, b)| is_plain(a) && is_plain(b)) {
            let (key, first) = paragraph[0];
            out.push('\n');
            out.extend(
                first
                    .description
                    .trim()
                    .lines()
                    .map(|line| format!("# {}", printable(line)).trim_end().to_owned() + "\n"),
            );
            if first.value.is_known() && !first.origin.is_stored() {
                out += &format!(
                    "# From {}. It is never pushed.\n",
                    printable(&first.origin.to_string())
                );
            }
            if !first.value.is_known() {
                out += &filled.get(key).map_or_else(
                    || format!("# {}\n", placeholder(key, first)),
                    |typed| format!("{typed}\n"),
                );
            } else if self.format == Format::Tfvars {
                out += &render::aligned(
                    paragraph
                        .iter()
                        .map(|(key, entry)| (Cow::from(*key), render::expanded(&entry.value))),
                    0,
                );
            } else {
                let line = |(key, entry): &(&String, &Assignment)| {
                    envfile::assignment(self.format, key, entry.value.as_str()?).ok()
                };
                out.extend(paragraph.iter().filter_map(line).map(|line| line + "\n"));
            }
        }
        out
    }

    fn render_json(mut self, about: Vec<String>, values: &Assignments, filled: &Filled) -> String {
        let (known, unknown): (Vec<_>, Vec<_>) = values
            .iter()
            .partition(|(_, assignment)| assignment.value.is_known());
        self.checksum = value_checksum(known.into_iter());
        let placeholders = unknown
            .iter()
            .map(|(key, assignment)| placeholder(key, assignment))
            .collect();
        let mut members = vec![member(
            "//",
            &JsonComment {
                about,
                placeholders,
                tfvarsync: self,
            },
        )];
        for (key, assignment) in values {
            if assignment.value.is_known() {
                members.push(member(key, &assignment.value));
            } else if let Some(typed) = filled.get(key) {
                members.push(format!(
                    "  {}: {typed}",
                    serde_json::Value::from(key.as_str())
                ));
            }
        }
        json::ascii(format!("{{\n{}\n}}\n", members.join(",\n")))
    }
}

fn member(name: &str, value: &impl Serialize) -> String {
    format!(
        "  {}: {}",
        serde_json::Value::from(name),
        json::document(value).trim_end().replace('\n', "\n  ")
    )
}

fn placeholder(key: &str, assignment: &Assignment) -> String {
    let what = if assignment.value.ty() == Type::String {
        "string"
    } else {
        "value of any type"
    };
    let reason = if matches!(assignment.origin, Origin::Undecided | Origin::Run) {
        ""
    } else if assignment.is_left_out {
        "left out, "
    } else {
        "sensitive, "
    };
    format!(
        "{key}{PLACEHOLDER_INFIX}{what}: {reason}from {}>",
        printable(&assignment.origin.to_string())
    )
}

/// MD5 serves: this guards against accident, not attack.
fn text_checksum(text: &str) -> String {
    let is_placeholder = |line: &str| {
        line.starts_with("# ") && line.contains(PLACEHOLDER_INFIX) && line.ends_with('>')
    };
    let lines = text.lines().map(str::trim_end).filter(|line| {
        !line.is_empty() && !line.starts_with(RECORD_PREFIX) && !is_placeholder(line.trim_start())
    });
    hex(&lines
        .fold(Md5::new(), |hash, line| {
            hash.chain_update(line).chain_update("\n")
        })
        .finalize())
}

fn short_checksum(value: &Value) -> String {
    hex(&Md5::digest(value.to_string())[..6])
}

fn value_checksum<'a>(values: impl Iterator<Item = (&'a String, &'a Assignment)>) -> String {
    text_checksum(
        &values
            .map(|(key, assignment)| format!("{key} = {}\n", assignment.value))
            .collect::<String>(),
    )
}

impl VariableFile {
    /// A warning if the file was pulled from another workspace or set than the one that it is used for.
    pub(crate) fn pulled_elsewhere(&self, address: &str) -> Option<Diagnostic> {
        let source = &self
            .record
            .as_ref()
            .filter(|record| record.source != address)?
            .source;
        let summary = format!(
            "{} was pulled from {source}, not from {address}",
            self.source.name
        );
        Some(Diagnostic::warning(Code::Overridden, summary))
    }

    pub(crate) fn filled(&self) -> Filled {
        let spans = self.spans.iter().filter(|(key, _)| {
            self.record
                .as_ref()
                .is_some_and(|record| record.has_placeholder(key))
        });
        spans
            .map(|(key, span)| {
                (
                    key.clone(),
                    self.source.text[span.clone()].trim().to_owned(),
                )
            })
            .collect()
    }

    /// Whether anything but a placeholder differs from what `pull` wrote.
    pub(crate) fn is_edited(&self, record: &Record) -> bool {
        if self.format == Format::Json {
            return record.checksum
                != value_checksum(
                    self.values
                        .iter()
                        .filter(|(key, _)| !record.has_placeholder(key)),
                );
        }
        let mut typed: Vec<_> = self
            .spans
            .iter()
            .filter(|(key, _)| record.has_placeholder(key))
            .map(|(_, span)| span)
            .collect();
        typed.sort_by_key(|span| span.start);
        let (mut rest, mut position) = (String::new(), 0);
        for span in typed {
            rest += &self.source.text[position..span.start];
            position = span.end;
        }
        !record.is_untouched(&(rest + &self.source.text[position..]))
    }
}
