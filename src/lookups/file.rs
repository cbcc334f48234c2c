//! The text of `cdk.context.json` after some of its keys are updated.

use serde_json::Value as Json;

use super::Values;
use crate::error::{Error, Result};

/// `read` is what the file held when this run began, and `current` what it holds now. Updated keys
/// stay in their places, and new ones go last, as with cdk. `None` when there is nothing to write.
///
/// Someone else's edit is never undone: it wins over a new lookup, and is an error for a refresh.
pub fn rewrite(read: &Values, current: &Values, updates: &Values) -> Result<Option<String>> {
    let mut next = current.clone();
    for (key, value) in updates {
        if current.get(key) == read.get(key) {
            next.insert(key.clone(), value.clone());
        } else if read.contains_key(key) && current.get(key) != Some(value) {
            return Err(Error::new(format!("{key} was edited while cdkx was running"))
                .hint("the edit is kept; run the command again"));
        }
    }
    Ok((next != *current).then(|| format!("{:#}\n", Json::Object(next))))
}
