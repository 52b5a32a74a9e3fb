//! What a file of a folder holds, apart from its layout, and its text in the usual layout.

use std::borrow::Cow;

use super::Syntax;
use crate::format::{Format, envfile};
use crate::hcl::render;
use crate::text::is_unprintable;
use crate::value::Value;

/// Starts each line of a description. Other comments are people's own.
pub(super) const MARKER: &str = "#:";

/// An assignment or a block.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Entry {
    pub name: String,
    pub label: Option<String>,
    pub description: String,
    pub content: Content,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Content {
    Value(Value),
    Block(Vec<Entry>),
}

/// Where entries stand, which decides how they are spelled.
#[derive(Clone, Copy)]
pub(super) struct Context {
    pub syntax: Syntax,
    pub depth: usize,
    /// In an object, unlike in a block, a name may be quoted.
    pub is_object: bool,
}

impl Entry {
    pub fn new(name: &str, value: Value) -> Self {
        Self {
            name: name.to_owned(),
            label: None,
            description: String::new(),
            content: Content::Value(value),
        }
    }

    pub fn text(name: &str, text: &str) -> Self {
        Self::new(name, Value::String(text.to_owned()))
    }

    pub fn list<'a>(name: &str, items: impl IntoIterator<Item = &'a String>) -> Self {
        Self::new(
            name,
            Value::Tuple(items.into_iter().cloned().map(Value::String).collect()),
        )
    }

    pub fn map<'a>(
        name: &str,
        entries: impl IntoIterator<Item = (&'a String, &'a String)>,
    ) -> Self {
        let entries = entries
            .into_iter()
            .map(|(key, text)| (key.clone(), Value::String(text.clone())));
        Self::new(name, Value::Object(entries.collect()))
    }

    pub fn block(name: &str, label: Option<&str>, entries: Vec<Self>) -> Self {
        Self {
            name: name.to_owned(),
            label: label.map(str::to_owned),
            description: String::new(),
            content: Content::Block(entries),
        }
    }

    /// What tells it from its neighbours.
    pub fn identity(&self) -> (&str, Option<&str>) {
        (&self.name, self.label.as_deref())
    }

    /// Whether it is a list, a map or a block with nothing in it.
    pub fn is_empty(&self) -> bool {
        match &self.content {
            Content::Value(value) => value.is_collection() && value.children().next().is_none(),
            Content::Block(entries) => entries.is_empty(),
        }
    }

    /// Whether blank lines set it apart.
    pub fn is_a_paragraph(&self) -> bool {
        !self.description.is_empty() || matches!(self.content, Content::Block(_))
    }

    /// The entries of a block or an object.
    pub fn children(&self) -> Option<Cow<'_, [Self]>> {
        match &self.content {
            Content::Block(entries) => Some(Cow::Borrowed(entries)),
            Content::Value(value) => {
                let entries = value.entries()?.iter();
                Some(
                    entries
                        .map(|(name, value)| Self::new(name, value.clone()))
                        .collect(),
                )
            }
        }
    }
}

impl Context {
    pub fn top(syntax: Syntax) -> Self {
        Self {
            syntax,
            depth: 0,
            is_object: false,
        }
    }

    pub fn inside(self, entry: &Entry) -> Self {
        Self {
            depth: self.depth + 1,
            is_object: matches!(entry.content, Content::Value(_)),
            ..self
        }
    }

    pub fn indent(self) -> String {
        "  ".repeat(self.depth)
    }

    pub fn render(self, entries: &[Entry]) -> String {
        let paragraphs = entries.chunk_by(|a, b| !a.is_a_paragraph() && !b.is_a_paragraph());
        let texts: Vec<_> = paragraphs
            .map(|paragraph| self.paragraph(paragraph))
            .collect();
        texts.join("\n")
    }

    fn paragraph(self, entries: &[Entry]) -> String {
        let (first, indent) = (&entries[0], self.indent());
        let mut out = self.description(&first.description);
        if matches!(first.content, Content::Block(_)) {
            let label = first
                .label
                .as_deref()
                .map(|label| render::quoted(label) + " ");
            out += &format!(
                "{indent}{} {}{}\n",
                first.name,
                label.unwrap_or_default(),
                self.content(first)
            );
        } else if self.syntax == Syntax::Dotenv {
            for entry in entries {
                out += &format!("{}={}\n", entry.name, self.content(entry));
            }
        } else {
            let assignments = entries.iter().map(|entry| {
                let name = if self.is_object {
                    render::key(&entry.name)
                } else {
                    Cow::from(&entry.name)
                };
                (name, self.content(entry))
            });
            out += &render::aligned(assignments, self.depth);
        }
        out
    }

    pub fn description(self, text: &str) -> String {
        if text.is_empty() {
            return String::new();
        }
        let lines = text
            .split('\n')
            .map(|line| format!("{}{MARKER} {line}", self.indent()));
        lines
            .map(|line| line.trim_end().to_owned() + "\n")
            .collect()
    }

    /// What follows the equals sign, or a block with its braces.
    pub fn content(self, entry: &Entry) -> String {
        match &entry.content {
            Content::Block(entries) if entries.is_empty() => "{}".to_owned(),
            Content::Block(entries) => format!(
                "{{\n{}{}}}",
                self.inside(entry).render(entries),
                self.indent()
            ),
            Content::Value(Value::String(text)) if self.syntax == Syntax::Dotenv => {
                // Any other value is in a block, or stays exactly as someone typed it.
                dotenv_word(text).unwrap_or_default()
            }
            Content::Value(value) => render::at_depth(value, self.depth),
        }
    }
}

/// `None` if a line of a dotenv file cannot hold `text`.
pub(super) fn dotenv_word(text: &str) -> Option<String> {
    match text {
        // A bare `NAME=` could be taken for the end of wrapped base64.
        "" => Some("\"\"".to_owned()),
        _ if text.contains(is_unprintable) => None,
        _ => Some(envfile::assignment(Format::Dotenv, "", text).ok()?[1..].to_owned()),
    }
}
