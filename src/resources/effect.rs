//! What one edit does to its resource: our rule for the path if there is one, else the table's flag.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rules::{self, Case, Rule};
use super::{CDK_METADATA, NESTED_STACK, is_custom, table};
use crate::value::compare::{Comparison, compare};
use crate::value::{Kind, Value};

/// A node of a resource's properties that differs, or may differ.
#[derive(Clone, Copy, Debug)]
pub struct Edit<'a> {
    /// Map keys from the property's name down to the node. List positions are skipped.
    pub keys: &'a [&'a str],
    /// The node; absent when added or removed.
    pub before: &'a Value,
    pub after: &'a Value,
    pub old_properties: &'a Value,
    pub new_properties: &'a Value,
    /// The new template's `UpdatePolicy`, evaluated; absent if it has none. It decides whether a
    /// search domain, a sharded cache or an Auto Scaling group is replaced.
    pub update_policy: &'a Value,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Effect {
    pub impact: Impact,
    /// The documented rule that decided.
    pub note: Option<&'static str>,
}

/// What changing a property does to its resource.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Impact {
    #[default]
    InPlace,
    MayReplace,
    Replaces,
}

impl Impact {
    pub(super) const fn because(self, note: &'static str) -> Effect {
        Effect { impact: self, note: Some(note) }
    }

    pub(super) const fn plain(self) -> Effect {
        Effect { impact: self, note: None }
    }
}

pub fn effect(resource_type: &str, edit: &Edit) -> Effect {
    let ruled: Vec<_> = rules::of(resource_type).collect();
    if resource_type == CDK_METADATA || (is_custom(resource_type) && ruled.is_empty()) {
        return Impact::InPlace.plain();
    }
    let unruled = |path: &&str| !ruled.iter().any(|(ruled, _)| rules::covers(ruled, path));
    let facts = table::facts(resource_type);
    let replacing = facts.replacing.iter().copied().filter(unruled);
    let conditional = facts.conditional.iter().copied().filter(unruled);
    let fallback = ruled.iter().find(|(path, _)| *path == rules::EVERY_CONDITIONAL);
    let fallback: Rule = fallback.map_or(|_| Impact::MayReplace.plain(), |(_, rule)| *rule);
    let always: Rule = |_| Impact::Replaces.plain();
    replacing
        .map(|path| (path, always))
        .chain(conditional.map(|path| (path, fallback)))
        .chain(ruled.iter().copied())
        .filter_map(|(path, rule)| judge(edit, path, rule))
        .max()
        .unwrap_or_default()
}

/// Whether a rule, and not the mere lack of a flag, says what an edit at `keys` does. A change set
/// says `Conditional` of every edit to a custom resource, a nested stack or cdk's metadata.
pub fn has_rule(resource_type: &str, keys: &[&str]) -> bool {
    let reaches = |path: &str| path.split('.').zip(keys).all(|(it, key)| it == *key || it == "*");
    is_custom(resource_type)
        || [CDK_METADATA, NESTED_STACK].contains(&resource_type)
        || rules::of(resource_type).any(|(path, _)| match path {
            rules::EVERY_CONDITIONAL => table::facts(resource_type)
                .conditional
                .iter()
                .any(|path| path.split('.').next() == keys.first().copied()),
            path => reaches(path),
        })
}

/// The rule's answer, if the edit reaches its path.
fn judge(edit: &Edit, path: &str, rule: Rule) -> Option<Effect> {
    let path: Vec<_> = path.split('.').collect();
    if !path.iter().zip(edit.keys).all(|(wanted, key)| wanted == key || *wanted == "*") {
        return None;
    }
    let limit = match path.get(edit.keys.len()..) {
        None | Some([]) => Impact::Replaces,
        Some(below) => match compare(&select(edit.before, below), &select(edit.after, below)) {
            Comparison::Equal | Comparison::EqualUnlessNonAscii => return None,
            Comparison::Unknown => Impact::MayReplace,
            Comparison::Different => Impact::Replaces,
        },
    };
    let before = &select(edit.old_properties, &path);
    let after = &select(edit.new_properties, &path);
    let effect = rule(&Case { before, after, edit });
    Some(Effect { impact: effect.impact.min(limit), ..effect })
}

/// All that lies at `path`, through any lists on the way. An unknown stands for all inside it.
fn select(value: &Value, path: &[&str]) -> Value {
    let Some((key, rest)) = path.split_first() else { return value.clone() };
    let found = match &value.kind {
        Kind::Unknown(_) => return value.clone(),
        Kind::List(items) => Value::list(items.iter().map(|item| select(item, path))),
        Kind::Map(fields) if *key == "*" => {
            Value::map(fields.iter().map(|(key, field)| (key.clone(), select(field, rest))))
        }
        _ => return select(value.get(key), rest),
    };
    if found.children().next().is_some() { found } else { Value::default() }
}
