//! Terraform 1.15.5's own verdicts on expressions and conversions.

use serde_json::Value as Json;

use super::*;
use crate::format::json;
use crate::model::Declaration;
use crate::value::{Mismatch, PathStep};

/// Valid in Terraform, but refused by the parser. `docs/limits.md` lists them.
const REFUSED: &[&str] = &[
    "object-022",
    "whitespace-018",
    "whitespace-019",
    "whitespace-024",
    "number-041",
    "for-030",
    "for-031",
    "for-032",
];
/// Invalid in Terraform, but accepted by the parser.
const ACCEPTED: &[&str] = &["object-027", "whitespace-013", "for-028"];

fn cases(lines: &str) -> Vec<Json> {
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// Compact JSON, which keeps the sign of zero. Terraform's order for sets of collections is
/// arbitrary, so those are sorted.
fn canonical(value: &Value, unordered: bool) -> String {
    let Some(items) = value.items().filter(|_| unordered) else {
        return serde_json::to_string(value).unwrap();
    };
    let mut items: Vec<_> = items.iter().map(|item| canonical(item, false)).collect();
    items.sort();
    items.join(",")
}

fn expected(verdict: &Json, unordered: bool) -> Option<String> {
    verdict["json"]
        .as_str()
        .map(|text| canonical(&json::value(text).unwrap(), unordered))
}

#[test]
fn expressions_agree_with_terraform() {
    let cases = cases(include_str!("../../tests/data/expressions.jsonl"));
    let (mut refused, mut accepted) = (Vec::new(), Vec::new());
    for case in &cases {
        let id = case["id"].as_str().unwrap();
        // A remote run reads values from a file, where a heredoc needs no final newline.
        let wanted = expected(case, false).or(expected(&case["tfvars"], false));
        match (Value::from_hcl(case["hcl"].as_str().unwrap()), wanted) {
            (Ok(value), Some(wanted)) => assert_eq!(canonical(&value, false), wanted, "{id}"),
            (Ok(_), None) => accepted.push(id),
            (Err(_), Some(_)) => refused.push(id),
            (Err(_), None) => {}
        }
    }
    assert_eq!(
        (refused.as_slice(), accepted.as_slice()),
        (REFUSED, ACCEPTED)
    );
    assert!((refused.len() + accepted.len()) * 100 <= cases.len() * 3);
}

#[test]
fn conversions_agree_with_terraform() {
    for case in cases(include_str!("../../tests/data/types.jsonl")) {
        let (id, ty) = (&case["id"], case["type"].as_str().unwrap());
        let Ok(constraint) = Constraint::parse(ty) else {
            assert_eq!(case["error"], "bad-declaration", "{id}");
            continue;
        };
        assert_ne!(case["error"], "bad-declaration", "{id}");
        let declaration = Declaration {
            constraint: Some(constraint),
            default: case["default"]
                .as_str()
                .map(|text| Value::from_hcl(text).unwrap()),
            nullable: case["nullable"] != false,
            ..Declaration::at(String::new())
        };
        let unordered = ty.starts_with("set(object") || ty.starts_with("set(list");
        let outcome = declaration.finish(&Value::from_hcl(case["hcl"].as_str().unwrap()).unwrap());
        assert_eq!(
            outcome
                .as_ref()
                .ok()
                .map(|value| canonical(value, unordered)),
            expected(&case, unordered),
            "{id}"
        );

        // Terraform names one fault, and at times only the collection around it.
        if let (Err(mismatches), Some(path)) = (
            outcome,
            case["path"]
                .as_array()
                .filter(|_| case["error"] != "no-common-type"),
        ) {
            let steps = |mismatch: &Mismatch| -> Vec<Json> {
                let step = |step: &PathStep| match step {
                    PathStep::Index(index) => Json::from(*index),
                    PathStep::Key(name) | PathStep::Attribute(name) => Json::from(name.as_str()),
                };
                mismatch.path.0.iter().map(step).collect()
            };
            assert!(
                mismatches
                    .iter()
                    .any(|mismatch| steps(mismatch).starts_with(path)),
                "{id}"
            );
        }
    }
}

fn json_of(hcl: &str) -> String {
    canonical(&Value::from_hcl(hcl).unwrap(), false)
}

/// The expected values are Terraform's.
#[test]
fn escapes_work_inside_directives() {
    assert_eq!(
        json_of(r#""%{ for v in [1, 2] }${v}\t\"$${\n%{ endfor }""#),
        r#""1\t\"${\n2\t\"${\n""#
    );
    assert_eq!(json_of(r#""%{ if true }%\n %{~ endif }$%""#), r#""%$%""#);
    assert_eq!(json_of("<<E\n%{ if true }\\n%{ endif }\nE\n"), r#""\\n\n""#);
    assert!(Value::from_hcl(r#""%{ if true }\q%{ endif }""#).is_err());
}

/// The result is rounded up to a power of two, where the floats' spacing doubles. The digits are Terraform's.
#[test]
fn a_number_is_printed_by_its_own_precision() {
    let text =
        Value::from_hcl("1 - 8 * 608e362 * 10000000000000000000000000000000000000000000500000000000000000000000 % 1.2")
            .unwrap()
            .to_string();
    assert!(
        text.trim_end_matches('0').ends_with("658136677178935"),
        "{text}"
    );
}

/// The verdicts are Terraform's.
#[test]
fn an_undecided_type_does_not_unify_with_a_collection() {
    assert_eq!(json_of("true ? {} : [nope].*.a"), "{}");
    assert!(Value::from_hcl("false ? [0, [], null] : [\"1\"]").is_err());
    assert!(
        Constraint::parse("set(list(any))")
            .unwrap()
            .apply(&Value::from_hcl("[[], [true]]").unwrap())
            .is_err()
    );
}

#[test]
fn an_empty_heredoc_does_not_swallow_the_next() {
    assert_eq!(
        json_of("{\na = <<E\nE\nb = <<E\nx\nE\n}"),
        r#"{"a":"","b":"x\n"}"#
    );
}

#[test]
fn a_wide_object_keeps_every_entry_and_the_last_of_a_repeated_key() {
    let entries: String = (0..1000)
        .map(|index| format!("k{} = {index}\n", index % 600))
        .collect();
    let value = Value::from_hcl(&format!("{{\n{entries}}}")).unwrap();
    let entries = value.entries().unwrap();
    assert_eq!(
        (
            entries.len(),
            entries["k0"].to_string(),
            entries["k599"].to_string()
        ),
        (600, "600".into(), "599".into())
    );
}

#[test]
fn a_fault_after_rewritten_text_is_placed_on_its_own_line() {
    let entries: String = (0..100)
        .map(|index| format!("k{index} = <<-E\n x\n E\n"))
        .collect();
    let error = Value::from_hcl(&format!("{{\n{entries}bad = nope\n}}")).unwrap_err();
    let snippet = error.diagnostics()[0].snippet.clone().unwrap();
    assert_eq!((snippet.line, snippet.column), (302, 7));
}

#[test]
fn runaway_input_is_refused() {
    let ten = "[0,1,2,3,4,5,6,7,8,9]";
    let doubling = (0..40).fold("[1]".to_owned(), |inner, _| {
        format!("[for v in {inner} : [v, v]]")
    });
    for text in [
        "[".repeat(100_000) + &"]".repeat(100_000),
        "1e999999999".to_owned(),
        "\"1e999999999\" + 1".to_owned(),
        "1e300 * 1e300 * 1e300 * 1e300".to_owned(),
        format!("[1]{}", "[*]".repeat(50_000)),
        format!("{}1", "-".repeat(100_000)),
        format!("1{}", " + 1".repeat(100_000)),
        format!(
            "{}1{}",
            format!("[for v in {ten} : ").repeat(12),
            "]".repeat(12)
        ),
        format!(
            "\"{}x{}\"",
            format!("%{{ for v in {ten} }}").repeat(12),
            "%{ endfor }".repeat(12)
        ),
        doubling,
    ] {
        assert!(
            Value::from_hcl(&text).is_err(),
            "{}",
            &text[..text.len().min(40)]
        );
    }
}
