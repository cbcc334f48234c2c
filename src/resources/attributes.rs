//! How a `Ref` or `Fn::GetAtt` value behaves when its resource is updated or replaced.

use self::Attribute::{Follows, Identity, Stable, Volatile};
use super::{is_custom, of};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Attribute {
    /// Stays in an update in place, and differs after a replacement.
    #[default]
    Identity,
    /// Stays in an update in place, and may be anything after a replacement.
    Stable,
    /// Equals this top-level property when that is set.
    Mirrors(&'static str),
    /// Moves in place only when one of these top-level properties changes.
    Follows(&'static [&'static str]),
    /// May move in any update.
    Volatile,
}

/// Words that mark an attribute which an update can move.
const MOVING: &[&str] =
    &["ETag", "Etag", "Hash", "Latest", "Modified", "Revision", "State", "Status", "Update"];

pub fn attribute(resource_type: &str, name: &str) -> Attribute {
    let matches = |pattern: &str| match (pattern.strip_suffix('*'), pattern.strip_prefix('*')) {
        (Some(start), _) => name.starts_with(start),
        (_, Some(end)) => name.ends_with(end),
        _ => name == pattern,
    };
    match of(resource_type).attributes.iter().find(|(pattern, _)| matches(pattern)) {
        Some(&(_, documented)) => documented,
        None if is_custom(resource_type) => Volatile,
        None => by_name(resource_type, name),
    }
}

/// A guess for an attribute that no entry lists: `QueueArn` identifies, and `Status` moves.
fn by_name(resource_type: &str, name: &str) -> Attribute {
    let noun = resource_type.rsplit("::").next().unwrap_or(resource_type);
    let own = match name.split_at_checked(noun.len()) {
        Some((start, rest)) if start.eq_ignore_ascii_case(noun) => rest,
        _ => name,
    };
    let first_key = name.split('.').next().unwrap_or(name);
    let echoes = &of(resource_type).echoes;
    if let Some(property) = echoes.iter().find(|property| **property == first_key) {
        // The same name does not prove the same value.
        Follows(std::slice::from_ref(property))
    } else if ["arn", "id", "url", "uri"].iter().any(|word| own.eq_ignore_ascii_case(word)) {
        Identity
    } else if first_key == "Outputs"
        || MOVING.iter().any(|word| own.contains(word))
        || (own.contains("Version") && !noun.ends_with("Version"))
    {
        Volatile
    } else {
        Stable
    }
}
