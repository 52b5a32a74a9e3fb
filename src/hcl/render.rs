//! Writing values as HCL that Terraform reads back unchanged and `terraform fmt` leaves alone.

use std::borrow::Cow;
use std::fmt;

use unicode_segmentation::UnicodeSegmentation;

use super::scan::is_identifier;
use crate::text::{is_unprintable, listed};
use crate::value::{Path, PathStep, Value};

const SHORT_LIST_WIDTH: usize = 72;
/// A longer name gets a paragraph of its own, or it would pad all its neighbours.
const ALIGNED_NAME_WIDTH: usize = 64;

pub(crate) fn quoted(text: &str) -> String {
    let mut out = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\n' | '\r' | '\t' => out.extend(c.escape_default()),
            _ if is_unprintable(c) => out += &format!("\\u{:04x}", c as u32),
            _ => out.push(c),
        }
    }
    without_markers(&out) + "\""
}

/// Escapes whatever would start an interpolation or a directive.
pub(crate) fn without_markers(text: &str) -> String {
    text.replace("${", "$${").replace("%{", "%%{")
}

pub(crate) fn key(name: &str) -> Cow<'_, str> {
    let is_plain = name.is_ascii()
        && is_identifier(name)
        && !matches!(name, "for" | "null" | "true" | "false");
    if is_plain {
        name.into()
    } else {
        quoted(name).into()
    }
}

/// The value over as many lines as read well.
pub(crate) fn expanded(value: &Value) -> String {
    at_depth(value, 0)
}

/// The same, to stand in a block or an object that is `depth` levels deep.
pub(crate) fn at_depth(value: &Value, depth: usize) -> String {
    let indent = "  ".repeat(depth);
    if let Some(entries) = value.entries().filter(|entries| !entries.is_empty()) {
        let lines = entries
            .iter()
            .map(|(name, value)| (key(name), at_depth(value, depth + 1)));
        return format!("{{\n{}{indent}}}", aligned(lines, depth + 1));
    }
    let Some(items) = value.items() else {
        return value.to_string();
    };
    if !items.iter().any(Value::is_collection)
        && let line = value.to_string()
        && line.len() <= SHORT_LIST_WIDTH
    {
        return line;
    }
    let lines: String = items
        .iter()
        .map(|item| format!("{indent}  {},\n", at_depth(item, depth + 1)))
        .collect();
    format!("[\n{lines}{indent}]")
}

/// As `terraform fmt` measures it: in graphemes, which do not reach across a quote or a marker.
pub(crate) fn width(name: &str) -> usize {
    if name.is_ascii() {
        return name.len();
    }
    name.split(['"', '$', '%'])
        .map(|piece| piece.graphemes(true).count() + 1)
        .sum::<usize>()
        - 1
}

/// `name = text` lines, with the equals signs of neighbouring one-line values in a column.
pub(crate) fn aligned<'a>(
    assignments: impl IntoIterator<Item = (Cow<'a, str>, String)>,
    depth: usize,
) -> String {
    let assignments: Vec<_> = assignments
        .into_iter()
        .map(|(name, text)| (width(&name), name, text))
        .collect();
    let lines_up = |(width, _, text): &(usize, _, String)| {
        *width <= ALIGNED_NAME_WIDTH && !text.contains('\n')
    };
    let mut out = String::new();
    let mut previous = None;
    for run in assignments.chunk_by(|a, b| lines_up(a) && lines_up(b)) {
        let column = run.iter().map(|(width, ..)| *width).max().unwrap_or(0);
        if previous.is_some_and(|previous: usize| previous.max(column) > ALIGNED_NAME_WIDTH) {
            out.push('\n');
        }
        previous = Some(column);
        for (width, name, text) in run {
            out.extend([
                &"  ".repeat(depth),
                &**name,
                &" ".repeat(column - width),
                " = ",
                text,
                "\n",
            ]);
        }
    }
    out
}

/// HCL on one line. An unknown, which HCL cannot spell, shows as `(sensitive)`.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        OneLine {
            value: self,
            unknown: "(sensitive)",
        }
        .fmt(f)
    }
}

/// A value whose secret parts have been replaced by unknowns.
pub(crate) fn outline(value: &Value) -> String {
    OneLine {
        value,
        unknown: "(masked)",
    }
    .to_string()
}

struct OneLine<'a> {
    value: &'a Value,
    unknown: &'static str,
}

impl fmt::Display for OneLine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let part = |value| OneLine { value, ..*self };
        match self.value {
            Value::Unknown(_) => f.write_str(self.unknown),
            Value::Null(_) => f.write_str("null"),
            Value::Bool(flag) => flag.fmt(f),
            Value::Number(number) => number.fmt(f),
            Value::String(text) => f.write_str(&quoted(text)),
            Value::Tuple(items) | Value::List(_, items) | Value::Set(_, items) => {
                write!(f, "[{}]", listed(items.iter().map(part)))
            }
            Value::Object(entries) | Value::Map(_, entries) if entries.is_empty() => {
                f.write_str("{}")
            }
            Value::Object(entries) | Value::Map(_, entries) => {
                let entries = entries
                    .iter()
                    .map(|(name, value)| format!("{} = {}", key(name), part(value)));
                write!(f, "{{ {} }}", listed(entries))
            }
        }
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|step| match step {
            PathStep::Index(index) => write!(f, "[{index}]"),
            PathStep::Key(key) => write!(f, "[{}]", quoted(key)),
            PathStep::Attribute(name) => write!(f, ".{name}"),
        })
    }
}
