//! The attributes and blocks of a file, in HCL or JSON, parsed only when asked for.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::{Source, json};
use crate::hcl::scan::{Group, Kind, Scanner, Token};
use crate::hcl::{Budget, Fault, render};
use crate::text::{did_you_mean, listed};
use crate::value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Syntax {
    Hcl,
    /// The CLI configuration's older dialect: names may be quoted, commas may separate
    /// attributes, and strings are not templates.
    Hcl1,
    Json,
}

/// What could be read of a file or block. `faults` tells of the rest.
pub(crate) struct Body<'a> {
    pub items: Vec<Item<'a>>,
    pub faults: Vec<Fault>,
}

/// An attribute or a block. JSON does not tell them apart.
#[derive(Clone)]
pub(crate) struct Item<'a> {
    source: &'a Source,
    syntax: Syntax,
    pub name: String,
    pub labels: Vec<String>,
    pub is_block: bool,
    /// All of it, with a comment that follows on its last line.
    pub span: Range<usize>,
    /// An attribute's expression, or a block with its braces.
    pub content: &'a str,
}

impl<'a> Body<'a> {
    pub fn parse(source: &'a Source, syntax: Syntax) -> Self {
        Self::of(source, syntax, &source.text)
    }

    /// Where the items are in `text`, a part of `source` that may be a block's inside or an object's.
    pub fn for_layout(source: &'a Source, text: &'a str) -> Self {
        Self::of(source, Syntax::Hcl1, text)
    }

    fn of(source: &'a Source, syntax: Syntax, text: &'a str) -> Self {
        let mut body = Self {
            items: Vec::new(),
            faults: Vec::new(),
        };
        let outcome = if syntax == Syntax::Json {
            body.read_json(source, text)
        } else {
            body.read_hcl(source, syntax, text)
        };
        body.faults.extend(
            outcome
                .err()
                .map(|fault| fault.shifted(source.offset_of(text))),
        );
        body
    }

    fn read_json(&mut self, source: &'a Source, text: &'a str) -> Result<(), Fault> {
        self.items
            .extend(json::members(text)?.into_iter().map(|(name, content)| {
                let start = source.offset_of(content);
                Item {
                    source,
                    syntax: Syntax::Json,
                    name,
                    labels: Vec::new(),
                    is_block: false,
                    span: start..start + content.len(),
                    content,
                }
            }));
        Ok(())
    }

    fn read_hcl(&mut self, source: &'a Source, syntax: Syntax, text: &'a str) -> Result<(), Fault> {
        let mut statement: Vec<Token> = Vec::new();
        let end = Token {
            kind: Kind::Newline,
            span: text.len()..text.len(),
            depth: 0,
        };
        for token in Scanner::new(text).chain([Ok(end)]) {
            let token = token?;
            let ends = token.kind == Kind::Newline
                || syntax == Syntax::Hcl1 && token.kind == Kind::Symbol(',');
            if token.depth > 0 || token.kind == Kind::Comment {
                continue;
            }
            if !ends {
                statement.push(token);
            } else if !statement.is_empty() {
                match Item::read(source, syntax, text, &statement, token.span.start) {
                    Ok(item) => self.items.push(item),
                    Err(fault) => self.faults.push(fault.shifted(source.offset_of(text))),
                }
                statement.clear();
            }
        }
        Ok(())
    }

    pub fn attribute(&self, name: &str) -> Option<&Item<'a>> {
        self.items.iter().rev().find(|item| item.name == name)
    }

    /// The blocks of one type, each with `labels` labels however the syntax nests them.
    pub fn blocks(&mut self, name: &str, labels: usize) -> Vec<Item<'a>> {
        let mut pending: Vec<_> = self
            .items
            .iter()
            .rev()
            .filter(|item| item.name == name)
            .cloned()
            .collect();
        let mut blocks = Vec::new();
        while let Some(item) = pending.pop() {
            if item.syntax == Syntax::Json && item.content.starts_with('[') {
                let elements = json::elements(item.content).unwrap_or_default();
                let objects = elements
                    .into_iter()
                    .rev()
                    .filter(|content| content.starts_with('{'));
                pending.extend(objects.map(|content| Item {
                    content,
                    ..item.clone()
                }));
            } else if item.content == "null" {
                continue;
            } else if item.labels.len() > labels
                || !item.content.starts_with('{')
                || !item.content.ends_with('}')
            {
                self.faults
                    .push(item.fault(format!("This is not a well-formed {name} block.")));
            } else if item.labels.len() == labels {
                blocks.push(item);
            } else {
                let inner = item.body();
                self.faults.extend(inner.faults);
                pending.extend(
                    inner
                        .items
                        .into_iter()
                        .rev()
                        .filter(|child| child.name != "//")
                        .map(|child| {
                            let labels = item
                                .labels
                                .iter()
                                .chain([&child.name])
                                .chain(&child.labels)
                                .cloned()
                                .collect();
                            Item { labels, ..child }
                        }),
                );
            }
        }
        blocks
    }

    /// Records a fault for each item that is not among `known`, and for each repeated attribute.
    pub fn allow_only(&mut self, known: &[&str]) {
        let mut seen = BTreeSet::new();
        for item in &self.items {
            if !known.contains(&item.name.as_str()) {
                let advice = did_you_mean(&item.name, known.iter().copied())
                    .unwrap_or(format!("Expected one of: {}.", listed(known)));
                self.faults.push(
                    item.fault(format!("\"{}\" has no meaning here.", item.name))
                        .advise(advice),
                );
            } else if !item.is_block && !seen.insert(&item.name) {
                self.faults
                    .push(item.fault(format!("\"{}\" is set twice.", item.name)));
            }
        }
    }

    /// Reads an attribute with `read`, recording a fault if it is invalid or not `expected`.
    pub fn read<T>(
        &mut self,
        name: &str,
        expected: &str,
        read: impl FnOnce(Value) -> Option<T>,
    ) -> Option<T> {
        let item = self.attribute(name)?;
        let outcome = item.value().and_then(|value| {
            read(value).ok_or_else(|| item.fault(format!("\"{name}\" must be {expected}.")))
        });
        outcome.map_err(|fault| self.faults.push(fault)).ok()
    }

    pub fn string(&mut self, name: &str) -> Option<String> {
        self.read(name, "a string", |value| value.as_str().map(str::to_owned))
    }

    pub fn map(&mut self, name: &str) -> BTreeMap<String, Value> {
        self.read(name, "a map", |value| value.entries().cloned())
            .unwrap_or_default()
    }

    pub fn strings(&mut self, name: &str) -> Option<Vec<String>> {
        self.read(name, "a list of strings", |value| {
            value
                .items()?
                .iter()
                .map(|item| item.as_str().map(str::to_owned))
                .collect()
        })
    }
}

impl<'a> Item<'a> {
    /// `tokens` are the statement's outermost ones, with offsets into `text`.
    fn read(
        source: &'a Source,
        syntax: Syntax,
        text: &'a str,
        tokens: &[Token],
        line_end: usize,
    ) -> Result<Self, Fault> {
        let start = tokens[0].span.start;
        let (mut words, mut rest) = (Vec::new(), tokens);
        loop {
            match rest {
                [word, after @ ..] if word.kind == Kind::Word => {
                    words.push(text[word.span.clone()].to_owned());
                    rest = after;
                }
                [open, close, after @ ..]
                    if open.kind == Kind::Open(Group::Quotes)
                        && (syntax == Syntax::Hcl1 || !words.is_empty()) =>
                {
                    let raw = &text[open.span.end..close.span.start];
                    let unescaped = raw
                        .contains(['\\', '{'])
                        .then(|| {
                            Budget::default()
                                .evaluate(&text[open.span.start..close.span.end])
                                .ok()
                        })
                        .flatten();
                    words.push(
                        unescaped
                            .as_ref()
                            .and_then(Value::as_str)
                            .unwrap_or(raw)
                            .to_owned(),
                    );
                    rest = after;
                }
                _ => break,
            }
        }
        let (is_block, content) = match rest {
            [equals, first, ..] if equals.kind == Kind::Symbol('=') && words.len() == 1 => {
                (false, first)
            }
            [equals] if equals.kind == Kind::Symbol('=') => {
                return Err(Fault::new(
                    equals.span.start,
                    "A value is missing after the equals sign.",
                ));
            }
            [open, _] if open.kind == Kind::Open(Group::Braces) && !words.is_empty() => {
                (true, open)
            }
            _ => {
                let advice = "A name is not quoted, starts with a letter, and holds only letters, digits, - and _.";
                return Err(
                    Fault::new(start, "Expected a line of the form name = value.").advise(advice),
                );
            }
        };
        let content = &text[content.span.start..tokens[tokens.len() - 1].span.end];
        let base = source.offset_of(text);
        Ok(Self {
            source,
            syntax,
            name: words.remove(0),
            labels: words,
            is_block,
            span: base + start..base + line_end,
            content,
        })
    }

    pub fn place(&self) -> String {
        self.source.place(self.span.start)
    }

    pub fn fault(&self, message: String) -> Fault {
        Fault::new(self.span.start, message)
    }

    /// Places a fault that was found in the content.
    pub fn locate(&self, fault: Fault) -> Fault {
        fault.shifted(self.source.offset_of(self.content))
    }

    pub fn value(&self) -> Result<Value, Fault> {
        self.value_within(&mut Budget::default())
    }

    pub fn value_within(&self, budget: &mut Budget) -> Result<Value, Fault> {
        let outcome = match self.syntax {
            Syntax::Hcl => budget.evaluate(self.content),
            Syntax::Hcl1 => budget.evaluate(&render::without_markers(self.content)),
            Syntax::Json => json::value(self.content),
        };
        outcome.map_err(|fault| self.locate(fault))
    }

    /// An attribute's expression in HCL. In a JSON configuration, a string is a template.
    pub fn expression(&self) -> String {
        let template = match self.syntax {
            Syntax::Json if let Ok(Value::String(template)) = self.value() => template,
            _ => return self.content.to_owned(),
        };
        let alone = template
            .strip_prefix("${")
            .and_then(|rest| rest.strip_suffix('}'));
        match alone.filter(|inner| Scanner::new(inner).all(|token| token.is_ok())) {
            Some(inner) => format!("({inner})"),
            None => format!("chomp(<<END_OF_TEMPLATE\n{template}\nEND_OF_TEMPLATE\n)"),
        }
    }

    /// What is between the braces.
    pub fn body(&self) -> Body<'a> {
        let inside = self
            .content
            .strip_prefix('{')
            .and_then(|rest| rest.strip_suffix('}'));
        Body::of(
            self.source,
            self.syntax,
            inside
                .filter(|_| self.syntax != Syntax::Json)
                .unwrap_or(self.content),
        )
    }
}
