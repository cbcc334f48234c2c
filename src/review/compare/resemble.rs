//! Whether two redacted values can be the same value, given that parts of either are not shown.

use crate::model::redacted::{Part, Redacted, RedactedText};

/// An unknown or a masked part stands for anything; all else must agree.
pub fn resembles(one: &Option<Redacted>, other: &Option<Redacted>) -> bool {
    match (one, other) {
        (Some(one), Some(other)) => agree(one, other),
        _ => one == other,
    }
}

fn agree(one: &Redacted, other: &Redacted) -> bool {
    match (one, other) {
        (Redacted::List(one), Redacted::List(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(one, other)| agree(one, other))
        }
        (Redacted::Map(one), Redacted::Map(other)) => {
            one.len() == other.len()
                && one.iter().all(|(key, one)| other.get(key).is_some_and(|it| agree(one, it)))
        }
        _ => {
            let (one, other) = (one.to_text(), other.to_text());
            let is_gap = |part| part != Part::Known;
            one == other || fills(&one, &other, is_gap) || fills(&other, &one, is_gap)
        }
    }
}

/// Whether `text` is `pattern` with something in the place of each mask.
pub fn fills_masks(pattern: &RedactedText, text: &str) -> bool {
    fills(pattern, text, |part| part == Part::Masked)
}

fn fills(pattern: &RedactedText, text: &str, is_gap: fn(Part) -> bool) -> bool {
    let parts: Vec<_> = pattern.parts().collect();
    let between_gaps = parts.split(|(_, part)| is_gap(*part));
    let fixed: Vec<String> = between_gaps.map(|run| run.iter().map(|it| it.0).collect()).collect();
    let [start, middle @ .., end] = &fixed[..] else { return **pattern == *text };
    let rest = text.strip_prefix(start);
    let rest = middle.iter().fold(rest, |rest, piece| Some(rest?.split_once(piece)?.1));
    rest.is_some_and(|rest| rest.ends_with(end))
}
