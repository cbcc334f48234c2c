//! Whether two shown values can be the same value, given that parts of either are not shown.

use serde_json::Value as Json;

use crate::template::secrets::MASK;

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

fn stands_for(pattern: &str, text: &str) -> bool {
    if pattern == MASK {
        return true;
    }
    let mut parts = pattern.split("${");
    let Some(mut rest) = parts.next().and_then(|start| text.strip_prefix(start)) else {
        return false;
    };
    let known: Option<Vec<_>> = parts.map(|part| Some(part.split_once('}')?.1)).collect();
    let Some((end, middle)) = known.as_deref().and_then(<[_]>::split_last) else { return false };
    for part in middle {
        let Some((_, after)) = rest.split_once(part) else { return false };
        rest = after;
    }
    rest.ends_with(end)
}
