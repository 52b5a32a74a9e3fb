//! A file's text, and problems placed in it.

use std::borrow::Cow;

use crate::hcl::Fault;
use crate::{Code, Diagnostic, Error, Result};

/// After this many, a file is plainly not what it was taken for.
const MOST_FAULTS: usize = 100;

#[derive(Clone)]
pub(crate) struct Source {
    pub name: String,
    pub text: String,
    /// Whether its lines ended in CRLF as it was saved.
    pub had_crlf: bool,
    line_breaks: std::sync::OnceLock<Vec<usize>>,
}

impl Source {
    /// Line endings become `\n`, so a file means the same wherever it was checked out.
    pub fn new(name: impl Into<String>, text: String) -> Self {
        let ending = if text.contains('\n') { "\r\n" } else { "\r" };
        let had_crlf = text.contains("\r\n");
        let text = if text.contains(ending) {
            text.replace(ending, "\n")
        } else {
            text
        };
        Self {
            name: name.into(),
            text,
            had_crlf,
            line_breaks: Default::default(),
        }
    }

    /// UTF-8, or UTF-16 with a byte order mark.
    pub fn decode(name: String, bytes: Vec<u8>) -> Result<Self> {
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        // A snapshot may be most of the process's memory, so plain UTF-8 is not copied.
        let text = match text {
            Cow::Borrowed(plain) if plain.len() == bytes.len() => {
                String::from_utf8(bytes).expect("the decoder has checked it")
            }
            other => other.into_owned(),
        };
        let source = Self::new(name, text);
        let fault = if malformed {
            source.text.find(['\0', char::REPLACEMENT_CHARACTER])
        } else {
            source.text.find('\0')
        };
        match fault {
            Some(offset) => Err(source
                .invalid(
                    &Fault::new(offset, "This is not UTF-8 text.")
                        .advise("Save the file as UTF-8."),
                )
                .into()),
            None => Ok(source),
        }
    }

    /// Like [`Self::decode`], with the line ends left as they are.
    pub fn decode_verbatim(name: String, bytes: &[u8]) -> Result<String> {
        Self::decode(name, bytes.to_vec())?;
        Ok(encoding_rs::UTF_8.decode(bytes).0.into_owned())
    }

    pub fn line(&self, offset: usize) -> usize {
        let breaks = self.line_breaks.get_or_init(|| {
            self.text
                .match_indices('\n')
                .map(|(offset, _)| offset)
                .collect()
        });
        breaks.partition_point(|&position| position < offset) + 1
    }

    /// `name:line`
    pub fn place(&self, offset: usize) -> String {
        format!("{}:{}", self.name, self.line(offset))
    }

    /// Where `part`, a slice of the text, starts.
    pub fn offset_of(&self, part: &str) -> usize {
        part.as_ptr().addr() - self.text.as_ptr().addr()
    }

    pub fn explain(&self, diagnostic: Diagnostic, fault: &Fault) -> Diagnostic {
        fault
            .explain(diagnostic, &self.text)
            .source(self.place(fault.offset.min(self.text.trim_end().len())))
    }

    pub fn invalid(&self, fault: &Fault) -> Diagnostic {
        self.explain(
            Diagnostic::error(Code::InvalidFile, format!("Cannot read {}", self.name)),
            fault,
        )
    }

    /// Fails if there are any faults.
    pub fn refuse(&self, faults: &[Fault]) -> Result<()> {
        Error::check(
            faults
                .iter()
                .take(MOST_FAULTS)
                .map(|fault| self.invalid(fault))
                .collect(),
        )
        .map(drop)
    }

    pub fn has_enough(problems: &[Diagnostic]) -> bool {
        problems.len() >= MOST_FAULTS
    }
}
