//! Problems as values, which render as text or JSON.

use std::fmt;

use serde::Serialize;

use crate::code::Code;
use crate::remedy::Remedy;
use crate::text::printable;

/// The result of anything that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The job cannot be done.
    Error,
    /// The job can be done, but perhaps not as meant.
    Warning,
    /// Worth knowing.
    Note,
}

/// One problem, with its cause and the next step. It never holds a secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// The kind of problem.
    pub code: Code,
    /// The problem in one line.
    pub summary: String,
    /// The variable concerned, with the path inside its value.
    pub subject: Option<String>,
    /// The workspace, set or file that the problem is in.
    pub source: Option<String>,
    /// The place in the source text.
    pub snippet: Option<Snippet>,
    /// The cause.
    pub detail: Option<String>,
    /// What to do next.
    pub help: Option<String>,
    #[serde(skip)]
    pub(crate) remedies: Vec<Remedy>,
}

impl Diagnostic {
    fn new(severity: Severity, code: Code, summary: String) -> Self {
        Self {
            severity,
            code,
            summary,
            subject: None,
            source: None,
            snippet: None,
            detail: None,
            help: None,
            remedies: Vec::new(),
        }
    }

    pub(crate) fn error(code: Code, summary: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, summary.into())
    }

    pub(crate) fn warning(code: Code, summary: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, summary.into())
    }

    pub(crate) fn note(code: Code, summary: impl Into<String>) -> Self {
        Self::new(Severity::Note, code, summary.into())
    }

    pub(crate) fn subject(self, subject: impl fmt::Display) -> Self {
        Self {
            subject: Some(subject.to_string()),
            ..self
        }
    }

    pub(crate) fn source(self, source: impl fmt::Display) -> Self {
        Self {
            source: Some(source.to_string()),
            ..self
        }
    }

    pub(crate) fn snippet(self, snippet: Snippet) -> Self {
        Self {
            snippet: Some(snippet),
            ..self
        }
    }

    pub(crate) fn undeclared(subject: impl fmt::Display) -> Self {
        Self::warning(
            Code::Undeclared,
            format!("{subject} has a value, but the module does not declare it"),
        )
        .subject(subject)
    }

    pub(crate) fn invalid_expression(subject: impl fmt::Display) -> Self {
        Self::error(
            Code::InvalidExpression,
            format!("Invalid expression for {subject}"),
        )
        .subject(subject)
    }

    pub(crate) fn detail(self, detail: impl fmt::Display) -> Self {
        Self {
            detail: Some(detail.to_string()),
            ..self
        }
    }

    pub(crate) fn help(self, help: impl fmt::Display) -> Self {
        self.help_if(Some(help))
    }

    pub(crate) fn help_if(self, help: Option<impl fmt::Display>) -> Self {
        Self {
            help: help.map(|help| help.to_string()).or(self.help),
            ..self
        }
    }

    pub(crate) fn remedy(mut self, remedy: Remedy) -> Self {
        self.remedies.push(remedy);
        self
    }

    /// The same problem, where it does not stop the job.
    pub(crate) fn into_warning(self) -> Self {
        Self {
            severity: self.severity.max(Severity::Warning),
            ..self
        }
    }

    /// The same problem, where it does.
    pub(crate) fn into_error(self) -> Self {
        Self {
            severity: Severity::Error,
            ..self
        }
    }

    /// Without the ways out that only a migration has.
    pub(crate) fn outside_a_migration(mut self) -> Self {
        self.remedies
            .retain(|remedy| !remedy.is_only_for_migrations());
        self
    }

    /// Whether it stops the job.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        })
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.severity, printable(&self.summary))?;
        if let Some(source) = &self.source {
            write!(f, "\n  in {}", printable(source))?;
        }
        if let Some(Snippet { line, text, column }) = &self.snippet {
            let gutter = line.to_string().len();
            write!(
                f,
                "\n  {line} | {}\n  {:gutter$} | {:>column$}",
                printable(text),
                "",
                "^"
            )?;
        }
        for line in self.detail.iter().flat_map(|detail| detail.lines()) {
            write!(f, "\n  {}", printable(line))?;
        }
        for (index, line) in self.help.iter().flat_map(|help| help.lines()).enumerate() {
            write!(
                f,
                "\n  {:5} {}",
                if index == 0 { "help:" } else { "" },
                printable(line)
            )?;
        }
        Ok(())
    }
}

/// Part of a line of source text, and a position in it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Snippet {
    /// The line's number, from 1.
    pub line: usize,
    /// The text around the position, masked if it could hold a secret.
    pub text: String,
    /// The position in `text`, in characters from 1.
    pub column: usize,
}

impl Snippet {
    pub(crate) fn at(source: &str, offset: usize) -> Self {
        const CONTEXT: usize = 40;
        let (before, after) =
            source.split_at(source.floor_char_boundary(offset.min(source.trim_end().len())));
        let lead: Vec<char> = before
            .chars()
            .rev()
            .take_while(|&c| c != '\n')
            .take(CONTEXT)
            .collect();
        let rest = after
            .chars()
            .take_while(|&c| c != '\n' && c != '\r')
            .take(CONTEXT);
        Self {
            line: before.bytes().filter(|&byte| byte == b'\n').count() + 1,
            column: lead.len() + 1,
            text: lead
                .into_iter()
                .rev()
                .chain(rest)
                .map(|c| if c == '\t' { ' ' } else { c })
                .collect(),
        }
    }

    /// Keeps the punctuation that explains a syntax error, and nothing else.
    pub(crate) fn masked(self) -> Self {
        let mask = |c| if " \"'\\[]{}(),=".contains(c) { c } else { '*' };
        Self {
            text: self.text.chars().map(mask).collect(),
            ..self
        }
    }
}

/// Everything that stopped a job: one [`Diagnostic`] or more.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Vec<Diagnostic>);

impl Error {
    /// Fails with the errors among `diagnostics`, or returns the rest if there are none.
    pub(crate) fn check(mut diagnostics: Vec<Diagnostic>) -> Result<Vec<Diagnostic>> {
        if !diagnostics.iter().any(Diagnostic::is_error) {
            return Ok(diagnostics);
        }
        diagnostics.retain(Diagnostic::is_error);
        Err(Self(diagnostics))
    }

    /// Every success, or every failure.
    pub(crate) fn collect<T>(results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
        let (mut values, mut problems) = (Vec::new(), Vec::new());
        for result in results {
            match result {
                Ok(value) => values.push(value),
                Err(error) => problems.extend(error),
            }
        }
        problems.dedup();
        if problems.is_empty() {
            Ok(values)
        } else {
            Err(Self(problems))
        }
    }

    /// The problems, in the order found.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0
    }

    /// The kind of the first problem.
    pub fn code(&self) -> Code {
        self.0[0].code
    }

    /// The first problem and its cause, on one line.
    pub(crate) fn brief(&self) -> String {
        match &self.0[0] {
            Diagnostic {
                summary,
                detail: Some(detail),
                ..
            } => format!("{summary}: {detail}"),
            Diagnostic { summary, .. } => summary.clone(),
        }
    }

    pub(crate) fn map(self, change: impl FnMut(Diagnostic) -> Diagnostic) -> Self {
        Self(self.0.into_iter().map(change).collect())
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl IntoIterator for Error {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rendered: Vec<_> = self.0.iter().map(Diagnostic::to_string).collect();
        f.write_str(&rendered.join("\n"))
    }
}

impl std::error::Error for Error {}
