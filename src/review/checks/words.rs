//! Phrases that several checks share.

use serde_json::Value as Json;

use crate::model::plan::PropertyChange;
use crate::report::brief;

const MOST_LISTED: usize = 4;

/// `a`, `a and b`, `a, b, c, d and 3 more`.
pub fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    let mut items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    if items.len() > MOST_LISTED + 1 {
        let more = items.split_off(MOST_LISTED).len();
        items.push(format!("{more} more"));
    }
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

pub fn is_or_may_be(certain: bool) -> &'static str {
    if certain { "is" } else { "may be" }
}

pub fn will_or_may(certain: bool) -> &'static str {
    if certain { "will" } else { "may" }
}

/// The two sides of a change, short enough for a sentence.
pub fn sides(change: &PropertyChange) -> [String; 2] {
    let [before, after] = [&change.before, &change.after].map(|side| match side {
        None => "nothing".to_owned(),
        Some(Json::String(text)) => text.clone(),
        Some(other) => other.to_string(),
    });
    brief(&before, &after)
}
