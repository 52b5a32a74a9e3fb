//! A checksum in each report, which tells our own text from a person's additions.

use md5::{Digest, Md5};

use crate::text::hex;

const LABEL: &str = "tfvarsync report, checksum ";

/// What each format puts near its top, before any text of the user's.
pub(super) const BLANK: &str = "tfvarsync report, checksum 00000000000000000000000000000000";

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Seal {
    Intact,
    Broken,
    Missing,
}

/// Fills in the [`BLANK`].
pub(super) fn apply(text: &str) -> String {
    let checksum = hex(&Md5::digest(text.trim_end()));
    text.replacen(BLANK, &format!("{LABEL}{checksum}"), 1)
}

pub(crate) fn inspect(text: &str) -> Seal {
    let seal = text
        .find(LABEL)
        .and_then(|start| text.get(start..start + BLANK.len()));
    match seal {
        Some(seal) if apply(&text.replacen(seal, BLANK, 1)) == text => Seal::Intact,
        Some(_) => Seal::Broken,
        None => Seal::Missing,
    }
}
