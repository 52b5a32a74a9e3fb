//! String templates and heredocs.

use std::ops::Range;

use hcl::edit::expr::Expression;
use hcl::edit::template::{
    Directive, Element, ForTemplateExpr, HeredocTemplate, StringTemplate, Strip, Template,
};

use super::eval::{Evaluator, Outcome};
use super::parse::Parsed;
use super::{Fault, render};
use crate::value::{Type, Value};

enum Node<'a> {
    /// A range of [`Layout::pieces`].
    Text(Range<usize>),
    Value(&'a Expression),
    If(&'a Expression, Vec<Node<'a>>, Vec<Node<'a>>),
    For(&'a ForTemplateExpr, Vec<Node<'a>>),
}

/// A template's text in source order, whatever the nesting, as stripping and dedenting see it.
#[derive(Default)]
struct Layout {
    /// Literal text, or `None` for a `${...}` or `%{...}`.
    pieces: Vec<Option<String>>,
    /// In a heredoc, `~` strips no further than one line, and backslashes are plain text.
    is_heredoc: bool,
    strip_next: bool,
    open_directives: usize,
    is_malformed: bool,
}

impl Layout {
    fn nodes<'a>(&mut self, elements: impl Iterator<Item = &'a Element>) -> Vec<Node<'a>> {
        elements.map(|element| self.node(element)).collect()
    }

    fn body<'a>(&mut self, opener: Strip, body: &'a Template) -> Vec<Node<'a>> {
        self.marker(opener);
        self.open_directives += 1;
        let nodes = self.nodes(body.iter());
        self.open_directives -= 1;
        nodes
    }

    fn node<'a>(&mut self, element: &'a Element) -> Node<'a> {
        match element {
            // The parser leaves backslashes alone inside a directive, even between quotes.
            Element::Literal(text) if !self.is_heredoc && self.open_directives > 0 => {
                let quoted = format!("\"{}\"", render::without_markers(text));
                let parsed = hcl::edit::parser::parse_expr(&quoted).ok();
                let unescaped = parsed.as_ref().and_then(Expression::as_str);
                self.is_malformed |= unescaped.is_none();
                self.text(unescaped.unwrap_or_default())
            }
            Element::Literal(text) => self.text(text),
            Element::Interpolation(interpolation) => {
                self.marker(interpolation.strip);
                Node::Value(&interpolation.expr)
            }
            Element::Directive(directive) => match &**directive {
                Directive::If(branches) => {
                    let yes = self.body(branches.if_expr.strip, &branches.if_expr.template);
                    let no = branches.else_expr.as_ref().map_or(Vec::new(), |branch| {
                        self.body(branch.strip, &branch.template)
                    });
                    self.marker(branches.endif_expr.strip);
                    Node::If(&branches.if_expr.cond_expr, yes, no)
                }
                Directive::For(repeat) => {
                    let body = self.body(repeat.for_expr.strip, &repeat.for_expr.template);
                    self.marker(repeat.endfor_expr.strip);
                    Node::For(&repeat.for_expr, body)
                }
            },
        }
    }

    fn text<'a>(&mut self, text: &str) -> Node<'a> {
        let start = self.pieces.len();
        for piece in text.split_inclusive(|c| self.is_heredoc && c == '\n') {
            let strip = std::mem::take(&mut self.strip_next);
            self.pieces.push(Some(
                if strip { piece.trim_start() } else { piece }.to_owned(),
            ));
        }
        Node::Text(start..self.pieces.len())
    }

    fn marker(&mut self, strip: Strip) {
        if strip.strip_start()
            && let Some(Some(previous)) = self.pieces.last_mut()
        {
            previous.truncate(previous.trim_end().len());
        }
        self.pieces.push(None);
        self.strip_next = strip.strip_end();
    }

    /// Removes the indentation that all lines share. Blank lines neither count nor change.
    fn dedent(&mut self) {
        let mut line_starts = Vec::new();
        let mut at_line_start = true;
        for piece in &mut self.pieces {
            let ends_line = piece.as_ref().is_some_and(|text| text.ends_with('\n'));
            match piece {
                _ if !at_line_start => {}
                None => return,
                Some(text) if ends_line && text.trim().is_empty() => {}
                Some(text) => line_starts.push(text),
            }
            at_line_start = ends_line;
        }
        let indent = line_starts
            .iter()
            .map(|text| text.chars().take_while(|c| c.is_whitespace()).count())
            .min();
        for text in line_starts {
            *text = text.chars().skip(indent.unwrap_or(0)).collect();
        }
    }
}

impl<'a> Evaluator<'a> {
    pub(super) fn quoted_template(&mut self, template: &'a StringTemplate) -> Outcome {
        match template.as_single_element() {
            // "${x}" is x itself, whatever its type.
            Some(Element::Interpolation(only)) => self.eval(&only.expr),
            _ => self.template(template.iter(), false, false),
        }
    }

    pub(super) fn heredoc(&mut self, heredoc: &'a HeredocTemplate) -> Outcome {
        self.template(heredoc.template.iter(), true, Parsed::is_indented(heredoc))
    }

    fn template(
        &mut self,
        elements: impl Iterator<Item = &'a Element>,
        is_heredoc: bool,
        dedent: bool,
    ) -> Outcome {
        let mut layout = Layout {
            is_heredoc,
            ..Layout::default()
        };
        let nodes = layout.nodes(elements);
        if layout.is_malformed {
            let fault = Fault::new(0, "A string holds an escape sequence that does not exist.");
            self.record(Some(fault.advise("Write \\\\ for a backslash.")));
        }
        self.spend(
            layout
                .pieces
                .iter()
                .map(|piece| 1 + piece.as_ref().map_or(0, String::len) / 16)
                .sum(),
        )?;
        if dedent {
            layout.dedent();
        }
        Ok(self
            .render(&nodes, &layout)?
            .map_or(Value::Unknown(Type::String), |text| Value::string(&text)))
    }

    /// `None` is unknown, or a recorded fault.
    fn render(&mut self, nodes: &[Node<'a>], layout: &Layout) -> Outcome<Option<String>> {
        let parts = nodes.iter().map(|node| {
            let part = match node {
                Node::Text(range) => Some(
                    layout.pieces[range.clone()]
                        .iter()
                        .flatten()
                        .map(String::as_str)
                        .collect(),
                ),
                Node::Value(expression) => self.text(expression, "A value inside a string")?,
                Node::If(condition, yes, no) => match self.condition(condition)? {
                    Some(condition) => self.render(if condition { yes } else { no }, layout)?,
                    None => None,
                },
                Node::For(head, body) => self.repeat(head, body, layout)?,
            };
            self.spend(1 + part.as_ref().map_or(0, String::len) / 16)?;
            Ok(part)
        });
        Ok(parts.collect::<Outcome<Vec<_>>>()?.into_iter().collect())
    }

    fn repeat(
        &mut self,
        head: &'a ForTemplateExpr,
        body: &[Node<'a>],
        layout: &Layout,
    ) -> Outcome<Option<String>> {
        let names = (head.key_var.as_ref(), &head.value_var);
        let Some(elements) = self.elements(&head.collection_expr)? else {
            return Ok(None);
        };
        let rounds = elements
            .into_iter()
            .map(|element| self.binding(names, element, |this| this.render(body, layout)));
        Ok(rounds.collect::<Outcome<Vec<_>>>()?.into_iter().collect())
    }
}
