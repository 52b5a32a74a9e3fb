//! A problem at a position in source text.

use std::borrow::Cow;

use crate::limits::NESTING;
use crate::{Diagnostic, Snippet};

/// Its wording never quotes the source, which may hold a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Fault {
    pub offset: usize,
    pub message: Cow<'static, str>,
    pub advice: Option<Cow<'static, str>>,
}

impl Fault {
    pub fn new(offset: usize, message: impl Into<Cow<'static, str>>) -> Self {
        Self {
            offset,
            message: message.into(),
            advice: None,
        }
    }

    pub fn too_deep(offset: usize) -> Self {
        Self::new(
            offset,
            format!("The value passes the limit of {NESTING} levels of nesting."),
        )
    }

    pub fn advise(self, advice: impl Into<Cow<'static, str>>) -> Self {
        Self {
            advice: Some(advice.into()),
            ..self
        }
    }

    /// The same fault, in a text where the faulty part starts at `start`.
    pub fn shifted(self, start: usize) -> Self {
        Self {
            offset: self.offset + start,
            ..self
        }
    }

    /// Adds the cause, the advice and a masked snippet of `text` to a diagnostic.
    pub(crate) fn explain(&self, diagnostic: Diagnostic, text: &str) -> Diagnostic {
        diagnostic
            .snippet(Snippet::at(text, self.offset).masked())
            .detail(&self.message)
            .help_if(self.advice.as_ref())
    }
}
