//! Reads back the values and paths that format 1 stores only as they are shown.

use serde_json::Value as Json;

use crate::model::property_path::PropertyPath;
use crate::model::redacted::{Part, Redacted, RedactedText};

const MASK: &str = "(sensitive)";

pub fn value(json: &Json) -> Redacted {
    match json {
        Json::String(shown) => text(shown).into(),
        Json::Array(items) => Redacted::List(items.iter().map(value).collect()),
        Json::Object(fields) => Redacted::Map(Box::new(
            fields.iter().map(|(key, field)| (key.clone(), value(field))).collect(),
        )),
        // CloudFormation does not tell `true` from `"true"`.
        scalar => scalar.to_string().as_str().into(),
    }
}

/// The file does not tell an unknown part from a literal such as `${aws:username}`, so both count
/// as unknown. A text with an unclosed `${` has no unknown part.
pub fn text(shown: &str) -> RedactedText {
    let with_unknowns = || {
        let mut pieces = shown.split("${");
        let mut text = RedactedText::from(pieces.next()?);
        for piece in pieces {
            let (label, known) = piece.split_once('}')?;
            text.push(&format!("${{{label}}}"), Part::Unknown);
            text.push(known, Part::Known);
        }
        Some(text)
    };
    with_unknowns().unwrap_or_else(|| shown.into()).with_gaps(&[(MASK, Part::Masked)])
}

/// For a text in which nothing is unknown, such as an input or a finding's message.
pub fn known_text(shown: &str) -> RedactedText {
    RedactedText::from(shown).with_gaps(&[(MASK, Part::Masked)])
}

/// The version in an input that reads `(sensitive), version 2`.
pub fn version(shown: &str) -> Option<i64> {
    shown.strip_prefix(MASK)?.strip_prefix(", version ")?.parse().ok()
}

pub fn path(shown: &str) -> PropertyPath {
    let mut path = PropertyPath::default();
    for mut key in shown.split('.') {
        let mut positions = Vec::new();
        while let Some((rest, position)) = split_position(key) {
            key = rest;
            positions.push(position);
        }
        path.push_key(key);
        positions.into_iter().rev().for_each(|position| path.push_position(position));
    }
    // An odd key, such as `a[01]`, does not survive the split.
    if path == shown { path } else { shown.into() }
}

fn split_position(key: &str) -> Option<(&str, usize)> {
    let (rest, digits) = key.strip_suffix(']')?.rsplit_once('[')?;
    Some((rest, digits.parse().ok()?))
}
