//! Whether two shown values can be the same value, given that parts of either are not shown.

use serde_json::Value as Json;

use crate::value::mask::MASK;

/// `${Queue.Arn}` and a mask stand for anything; all else must agree.
pub fn resembles(one: &Option<Json>, other: &Option<Json>) -> bool {
    match (one, other) {
        (Some(one), Some(other)) => agree(one, other),
        _ => one == other,
    }
}

fn agree(one: &Json, other: &Json) -> bool {
    match (one, other) {
        (Json::Array(one), Json::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(one, other)| agree(one, other))
        }
        (Json::Object(one), Json::Object(other)) => {
            one.len() == other.len()
                && one
                    .iter()
                    .all(|(key, one)| other.get(key).is_some_and(|other| agree(one, other)))
        }
        _ => {
            let (one, other) = (text(one), text(other));
            one == other || stands_for(&one, &other) || stands_for(&other, &one)
        }
    }
}

/// CloudFormation does not tell `true` from `"true"`.
pub fn text(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

/// Whether `text` is `pattern` with something in the place of each mask.
pub fn fills_masks(pattern: &str, text: &str) -> bool {
    has_parts(text, &pattern.split(MASK).collect::<Vec<_>>())
}

fn stands_for(pattern: &str, text: &str) -> bool {
    let mut parts = pattern.split("${");
    let start = parts.next();
    let rest = parts.map(|part| Some(part.split_once('}')?.1));
    let known: Option<Vec<_>> = std::iter::once(start).chain(rest).collect();
    let unmasked = |known: Vec<&str>| {
        has_parts(text, &known.iter().flat_map(|it| it.split(MASK)).collect::<Vec<_>>())
    };
    known.is_some_and(unmasked) || fills_masks(pattern, text)
}

/// Whether `text` is these parts, with anything between them.
fn has_parts(text: &str, parts: &[&str]) -> bool {
    let [start, middle @ .., end] = parts else { return parts == [text] };
    let rest = text.strip_prefix(start);
    let rest = middle.iter().fold(rest, |rest, part| Some(rest?.split_once(part)?.1));
    rest.is_some_and(|rest| rest.ends_with(end))
}
