//! JSON with every digit kept, and safe to print.

use std::collections::BTreeMap;
use std::io;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::hcl::Fault;
use crate::limits::NESTING;
use crate::text::is_unprintable;
use crate::value::{Number, Type, Value, normalized};

/// Indented JSON with a final newline, and nothing in it that a terminal would act on.
pub(crate) fn document(content: &impl serde::Serialize) -> String {
    let mut bytes = Vec::new();
    write_document(&mut bytes, content).expect("documents have string keys and known values");
    String::from_utf8(bytes).expect("JSON is UTF-8")
}

/// The same, written as it is made.
pub(crate) fn write_document(
    mut out: impl io::Write,
    content: &impl serde::Serialize,
) -> io::Result<()> {
    serde_json::to_writer_pretty(Printable(&mut out), content)?;
    out.write_all(b"\n")?;
    out.flush()
}

/// Serde never splits a character between two writes.
struct Printable<W>(W);

impl<W: io::Write> io::Write for Printable<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.iter().all(|&byte| byte <= b'~') {
            self.0.write_all(bytes)?;
        } else {
            let text = String::from_utf8_lossy(bytes).into_owned();
            self.0
                .write_all(escaped(text, |c| c != '\n' && is_unprintable(c)).as_bytes())?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Terraform's JSON reader trips over some raw characters, so its files get ASCII only.
pub(crate) fn ascii(json: String) -> String {
    escaped(json, |c| c > '~')
}

fn escaped(json: String, must_escape: impl Fn(char) -> bool) -> String {
    if !json.contains(&must_escape) {
        return json;
    }
    let mut out = String::with_capacity(json.len());
    for c in json.chars() {
        if must_escape(c) {
            out.extend(
                c.encode_utf16(&mut [0; 2])
                    .iter()
                    .map(|unit| format!("\\u{unit:04x}")),
            );
        } else {
            out.push(c);
        }
    }
    out
}

/// Parses `text`. Serde's own wording can quote the input, so only its syntax errors are kept.
pub(crate) fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, Fault> {
    serde_json::from_str(text).map_err(|error| {
        let line_start: usize = text
            .split_inclusive('\n')
            .take(error.line().saturating_sub(1))
            .map(str::len)
            .sum();
        let wording = error.to_string();
        let wording = wording
            .rsplit_once(" at line ")
            .map_or(wording.as_str(), |(cause, _)| cause);
        let message = match wording.rsplit_once(", expected ") {
            _ if !error.is_data() || wording.starts_with("missing field") => {
                format!("Invalid JSON: {wording}.")
            }
            Some((_, expected)) => format!("Invalid JSON: expected {expected}."),
            None => "This JSON is not what belongs here.".to_owned(),
        };
        Fault::new(line_start + error.column().saturating_sub(1), message)
    })
}

/// An object's members in source order, repeats included, each with its unparsed text.
pub(crate) struct Members<'a>(pub Vec<(String, &'a str)>);

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((name, raw)) = map.next_entry::<String, &RawValue>()? {
            self.0.push((name, raw.get()));
        }
        Ok(self)
    }
}

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

pub(crate) fn members(text: &str) -> Result<Vec<(String, &str)>, Fault> {
    parse::<Members>(text).map(|members| members.0)
}

pub(crate) fn elements(text: &str) -> Result<Vec<&str>, Fault> {
    Ok(parse::<Vec<&RawValue>>(text)?
        .into_iter()
        .map(RawValue::get)
        .collect())
}

/// A value as Terraform reads it from `.tfvars.json`, where strings are not templates.
pub(crate) fn value(text: &str) -> Result<Value, Fault> {
    nested(text, 0)
}

fn nested(text: &str, depth: usize) -> Result<Value, Fault> {
    let offset = |part: &str| part.as_ptr().addr() - text.as_ptr().addr();
    let inner = |part: &str| nested(part, depth + 1).map_err(|fault| fault.shifted(offset(part)));
    match text.bytes().next() {
        Some(b'[' | b'{') if depth == NESTING => Err(Fault::too_deep(0)),
        Some(b'[') => elements(text)?
            .into_iter()
            .map(inner)
            .collect::<Result<_, _>>()
            .map(Value::Tuple),
        Some(b'{') => {
            let mut entries = BTreeMap::new();
            for (name, part) in members(text)? {
                if entries.insert(normalized(&name), inner(part)?).is_some() {
                    return Err(Fault::new(
                        offset(part),
                        "This key is repeated, which Terraform refuses in JSON.",
                    ));
                }
            }
            Ok(Value::Object(entries))
        }
        Some(b'"') => parse::<String>(text).map(|text| Value::string(&text)),
        Some(b'-' | b'0'..=b'9') => Number::parse(text)
            .map(Value::Number)
            .map_err(|error| Fault::new(0, error.to_string())),
        _ => Ok(parse::<Option<bool>>(text)?.map_or(Value::Null(Type::Any), Value::Bool)),
    }
}
