//! A workspace's or a set's variables, over its three files.

use std::collections::BTreeMap;

use super::entry::{Entry, MARKER, dotenv_word};
use super::patch::{comments_above, next_line};
use crate::Result;
use crate::format::body::{Body, Item};
use crate::format::sops::holds_ciphertext;
use crate::format::{Format, Source, VariableFile};
use crate::hcl::Budget;
use crate::hcl::scan::is_identifier;
use crate::model::env_policy::is_portable_name;
use crate::model::{Category, Subject, Variable};
use crate::text::is_unprintable;
use crate::value::Value;

/// The entries of the `.tfvars` file and the `.env` file, and the blocks for what those cannot hold.
#[derive(Default)]
pub(super) struct Spread {
    pub tfvars: Vec<Entry>,
    pub env: Vec<Entry>,
    pub blocks: Vec<Entry>,
}

/// Where someone has put a variable, if not where an export would.
pub(super) enum Placement {
    Usual,
    Block,
    Plain,
}

impl Spread {
    pub fn of(variables: &[Variable], placement: impl Fn(&Variable) -> Placement) -> Self {
        let (mut spread, mut budget) = (Self::default(), Budget::default());
        for variable in variables {
            let value = match placement(variable) {
                Placement::Usual => variable
                    .value(&mut budget)
                    .ok()
                    .filter(|value| fits_its_file(variable, value)),
                Placement::Block => None,
                Placement::Plain => variable.value(&mut budget).ok(),
            };
            let Some(value) = value else {
                spread
                    .blocks
                    .push(block(variable, stored_attributes(variable)));
                continue;
            };
            let mut entry = Entry::new(&variable.key, value);
            if fits_a_comment(&variable.description) {
                entry.description.clone_from(&variable.description);
            } else {
                spread.blocks.push(block(variable, Vec::new()));
            }
            match variable.category {
                Category::Terraform => spread.tfvars.push(entry),
                _ => spread.env.push(entry),
            }
        }
        spread
    }
}

fn fits_its_file(variable: &Variable, value: &Value) -> bool {
    let (key, Some(text)) = (&variable.key, &variable.text) else {
        return false;
    };
    let fits = match variable.category {
        Category::Terraform => is_identifier(key),
        // SOPS marks its own dotenv files with such names.
        Category::Env => {
            is_portable_name(key) && !key.starts_with("sops_") && dotenv_word(text).is_some()
        }
        Category::Other(_) => false,
    };
    fits && !holds_ciphertext(value)
}

fn fits_a_comment(description: &str) -> bool {
    description
        .split('\n')
        .all(|line| line.trim_end() == line && !line.contains(is_unprintable))
}

fn stored_attributes(variable: &Variable) -> Vec<Entry> {
    let mut attributes = vec![match &variable.text {
        Some(text) => Entry::text("value", text),
        None if variable.sensitive => Entry::new("sensitive", Value::Bool(true)),
        None if variable.is_secret => Entry::new("left-out", Value::Bool(true)),
        None => Entry::new("looks-secret", Value::Bool(true)),
    }];
    if variable.is_expression() {
        attributes.push(Entry::new("hcl", Value::Bool(true)));
    }
    attributes
}

fn block(variable: &Variable, mut attributes: Vec<Entry>) -> Entry {
    if !variable.description.is_empty() {
        attributes.push(Entry::text("description", &variable.description));
    }
    let (name, label) = match &variable.category {
        Category::Terraform => ("variable", variable.key.clone()),
        Category::Env => ("env", variable.key.clone()),
        Category::Other(_) => ("other", variable.subject().to_string()),
    };
    Entry::block(name, Some(&label), attributes)
}

pub(super) const BLOCKS: [&str; 3] = ["variable", "env", "other"];

/// The variables that a file marks as secrets, going by its lines alone, since it cannot be parsed.
pub(crate) fn secrets_in_faulty(file: &Source) -> Vec<Subject> {
    // In a conflict, one block can have the first lines of both sides.
    let (mut secrets, mut block) = (Vec::new(), Vec::new());
    for line in file.text.lines() {
        let words: Vec<_> = line
            .split([' ', '\t', '"', '{', '}', '='])
            .filter(|word| !word.is_empty())
            .collect();
        match words[..] {
            ["variable", key, ..] => block.push(Category::Terraform.subject(key)),
            ["env", key, ..] => block.push(Category::Env.subject(key)),
            _ => {}
        }
        let is_mark = |pair: &[&str]| matches!(pair, ["left-out" | "sensitive", "true"]);
        if words.windows(2).any(is_mark) {
            secrets.extend_from_slice(&block);
        }
        if line.trim_end().ends_with('}') {
            block.clear();
        }
    }
    secrets
}

/// The variables that have been read so far, each with its file and line.
#[derive(Default)]
pub(super) struct Gathered {
    pub variables: BTreeMap<Subject, (Variable, String)>,
    pub in_blocks: Vec<Subject>,
    pub typed_plainly: Vec<Variable>,
}

impl Gathered {
    pub fn add_file(&mut self, source: &Source, format: Format) -> Result<()> {
        let file = VariableFile::from_source(source.clone(), format)?;
        let category = file.format.category();
        let mut spans: Vec<_> = file.spans.iter().collect();
        spans.sort_by_key(|(_, span)| span.start);
        let mut limit = 0;
        for (key, span) in spans {
            let lines = comments_above(&source.text, span.start, limit).into_iter();
            let marked = lines.filter_map(|line| source.text[line].trim().strip_prefix(MARKER));
            let description: Vec<_> = marked
                .map(|line| line.strip_prefix(' ').unwrap_or(line))
                .collect();
            limit = next_line(&source.text, span.end);

            let assignment = &file.values[key];
            let variable = Variable {
                description: description.join("\n"),
                // A value that someone typed into a pulled file's placeholder.
                sensitive: assignment.is_secret,
                with_crlf: assignment.with_crlf.clone(),
                is_by_meaning: true,
                ..Variable::holding(&category, key, &assignment.value)
            };
            if !fits_its_file(&variable, &assignment.value) {
                self.typed_plainly.push(variable.clone());
            }
            self.variables.insert(
                variable.subject(),
                (variable, assignment.origin.to_string()),
            );
        }
        Ok(())
    }

    /// `is_whole` is whether the other two files could be read.
    pub fn add_blocks(&mut self, file: &mut Body, is_whole: bool) {
        let mut seen = Vec::new();
        for name in BLOCKS {
            for block in file.blocks(name, 1) {
                let label = &block.labels[0];
                let subject = match (name, label.split_once('.')) {
                    ("variable", _) => Category::Terraform.subject(label),
                    ("other", Some((category, key))) => {
                        Category::from(category.to_owned()).subject(key)
                    }
                    _ => Category::Env.subject(label),
                };
                let mut body = block.body();
                let outcome = if seen.contains(&subject) {
                    Err(format!("There is a block for {subject} already."))
                } else {
                    self.add_block(&subject, &block, &mut body, is_whole)
                };
                // A slip among the attributes is the cause of whatever else is amiss.
                if body.faults.is_empty() {
                    file.faults
                        .extend(outcome.err().map(|message| block.fault(message)));
                }
                file.faults.append(&mut body.faults);
                seen.push(subject);
            }
        }
    }

    fn add_block(
        &mut self,
        subject: &Subject,
        block: &Item,
        body: &mut Body,
        is_whole: bool,
    ) -> Result<(), String> {
        body.allow_only(&[
            "value",
            "hcl",
            "sensitive",
            "left-out",
            "looks-secret",
            "description",
        ]);
        let (text, description) = (body.text("value"), body.text("description"));
        let [hcl, sensitive, is_left_out, looks_secret] =
            ["hcl", "sensitive", "left-out", "looks-secret"]
                .map(|name| body.flag(name).unwrap_or(false));
        let is_withheld = sensitive || is_left_out || looks_secret;
        let stands_alone = text.is_some() || is_withheld;
        match self.variables.get_mut(subject) {
            _ if text.is_some() && is_withheld => Err(format!(
                "{subject} is a secret, so its value must not be in the folder."
            )),
            Some((_, place)) if stands_alone || hcl => {
                Err(format!("{subject} has a value at {place} already."))
            }
            Some((variable, _)) => {
                variable.description = description.unwrap_or_default();
                Ok(())
            }
            None if !stands_alone && is_whole => Err(format!(
                "{subject} has no value in any file, and is not marked sensitive, left-out or looks-secret."
            )),
            None => {
                if text.is_some() {
                    self.in_blocks.push(subject.clone());
                }
                let variable = Variable {
                    key: subject.key.clone(),
                    category: subject.category.clone(),
                    text,
                    hcl,
                    sensitive,
                    is_secret: is_left_out,
                    description: description.unwrap_or_default(),
                    ..Variable::default()
                };
                self.variables
                    .insert(subject.clone(), (variable, block.place()));
                Ok(())
            }
        }
    }
}
