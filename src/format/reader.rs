//! Parsing the assignments of a variable file, in any format.

use std::collections::BTreeMap;
use std::ops::Range;

use super::body::{Body, Item, Syntax};
use super::pulled::Record;
use super::sops::{Layout, holds_ciphertext};
use super::{Format, Secrecy, Source, envfile};
use crate::hcl::scan::{Kind, Scanner};
use crate::hcl::{Budget, Fault, is_expression, shell_damage};
use crate::limits::{FILE_ELEMENTS, FILE_VARIABLES};
use crate::model::{Assignment, Assignments, Category, Declaration, Origin};
use crate::value::Value;
use crate::{Code, Diagnostic};

pub(super) type Declarations = BTreeMap<String, Declaration>;

#[derive(Clone, Copy)]
pub(super) enum Purpose<'a> {
    Values,
    /// Any word may be a secret, so no message repeats one.
    Secrets,
    /// To get what Terraform would, in a module with these declarations.
    Terraform(&'a Declarations),
}

pub(super) struct Contents {
    pub values: Assignments,
    pub spans: BTreeMap<String, Range<usize>>,
    pub problems: Vec<Diagnostic>,
}

pub(super) struct Reader<'a> {
    source: &'a Source,
    purpose: Purpose<'a>,
    secrecy: &'a Secrecy,
    record: Option<&'a Record>,
    values: Assignments,
    spans: BTreeMap<String, Range<usize>>,
    problems: Vec<Diagnostic>,
}

impl<'a> Reader<'a> {
    pub fn new(
        source: &'a Source,
        purpose: Purpose<'a>,
        secrecy: &'a Secrecy,
        record: Option<&'a Record>,
    ) -> Self {
        let (values, spans, problems) = Default::default();
        Self {
            source,
            purpose,
            secrecy,
            record,
            values,
            spans,
            problems,
        }
    }

    pub fn read(mut self, format: Format) -> Contents {
        match format {
            Format::Tfvars => self.read_body(Syntax::Hcl),
            Format::Json => self.read_body(Syntax::Json),
            Format::Dotenv | Format::Shell => self.read_env(format),
        }
        Contents {
            values: self.values,
            spans: self.spans,
            problems: self.problems,
        }
    }

    fn may_name(&self, key: &str) -> bool {
        !matches!(self.purpose, Purpose::Secrets) && !self.secrecy.covers(key)
    }

    /// What `pull` wrote is the server's value, however odd it looks.
    fn is_pulled(&self, key: &str) -> bool {
        self.record
            .is_some_and(|record| !record.has_placeholder(key))
    }

    /// Terraform keeps a file's CRLF inside a heredoc, so a stored value may well have them.
    fn add_crlf_reading(&mut self, item: &Item, budget: &mut Budget) {
        if self.source.had_crlf
            && item.content.contains("<<")
            && let Some(assignment) = self.values.get_mut(&item.name)
        {
            let as_saved = format!("{}\n", item.content).replace('\n', "\r\n");
            assignment.with_crlf = budget.evaluate(&as_saved).ok().map(Box::new);
        }
    }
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
                Ok(value) => {
                    self.assign(
                        &item.name,
                        value,
                        (syntax == Syntax::Hcl).then_some(item.content),
                        item.span.clone(),
                    );
                    self.add_crlf_reading(item, &mut budget);
                }
                Err(_) if self.is_passed_over(item) => {
                    let subject = Category::Terraform.subject(&item.name);
                    self.problems
                        .push(Diagnostic::undeclared(subject).source(item.place()));
                }
                Err(fault) if !self.may_name(&item.name) => self.refuse(&fault),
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

        if matches!(self.purpose, Purpose::Terraform(_))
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
        matches!(self.purpose, Purpose::Terraform(declared) if !declared.contains_key(&item.name))
            && is_expression(item.content)
    }

    fn read_env(&mut self, format: Format) {
        let statements: Vec<_> = envfile::read(format, &self.source.text)
            .take(FILE_VARIABLES + 1)
            .collect();
        if !self.admits(statements.len()) {
            return;
        }
        let is_from_sops = matches!(
            self.secrecy,
            Secrecy::Encrypted {
                layout: Layout::Dotenv,
                ..
            }
        );
        let mut previous: Option<(String, Range<usize>)> = None;
        for statement in statements {
            match statement {
                Ok((key, text, span)) => {
                    let line = &self.source.text[span.clone()];
                    let above = previous.replace((key.clone(), span.clone()));
                    if let Some((name, above)) = above
                        && above.end + 1 == span.start
                        && !self.is_pulled(&name)
                        && envfile::continues_base64(&self.source.text[above], line)
                    {
                        let fault = Fault::new(
                            span.start,
                            "This looks like the end of a value that was wrapped from the line above.",
                        );
                        self.refuse(&fault.advise(
                            "Join the two lines. If it is an empty variable, write NAME=\"\".",
                        ));
                    } else if is_from_sops && envfile::has_bare_line_break(line) {
                        let fault = Fault::new(
                            span.start,
                            "SOPS takes \\n for a line break here, and other readers do not.",
                        );
                        self.refuse(
                            &fault.advise("With `sops edit`, put the value in double quotes."),
                        );
                    } else {
                        self.assign(&key, Value::String(text), None, span);
                    }
                }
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
        if holds_ciphertext(&value) && !self.is_pulled(key) {
            let fault = Fault::new(
                span.start,
                "This value is still encrypted, and the file lacks what SOPS needs to decrypt it.",
            );
            return self.refuse(&fault.advise("Give the whole file as SOPS wrote it."));
        }
        if let Some(first) = self.spans.get(key) {
            let name = if self.may_name(key) { key } else { "This name" };
            let message = format!(
                "{name} is already set on line {}.",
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
