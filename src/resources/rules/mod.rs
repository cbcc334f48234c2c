//! Replacement rules that the table lacks or has wrong.
//!
//! They come from the CloudFormation reference, the registry's resource schemas and the published
//! resource handlers. A rule replaces every flag of the table at its path and below.

mod compute;
mod custom;
mod outdated;
mod rds;
mod stores;

use super::{Edit, Effect, Impact};
use crate::value::compare::compare;
use crate::value::{Kind, Value};

/// In place of a path: every conditional path of the type that has no rule of its own.
pub(super) const EVERY_CONDITIONAL: &str = "?";

pub(super) type Rule = fn(&Case) -> Effect;

/// A type, the paths that share a rule (separated by spaces), and the rule.
type Entry = (&'static str, &'static str, Rule);

pub(super) struct Case<'a> {
    /// What lies at the rule's path.
    pub before: &'a Value,
    pub after: &'a Value,
    pub edit: &'a Edit<'a>,
}

/// Each ruled path of a type, with its rule.
pub(super) fn of(resource_type: &str) -> impl Iterator<Item = (&'static str, Rule)> {
    entries()
        .filter(move |(ruled, ..)| *ruled == resource_type)
        .flat_map(|(_, paths, rule)| paths.split_whitespace().map(move |path| (path, rule)))
}

pub(super) fn entries() -> impl Iterator<Item = Entry> {
    let in_place: Rule = |_| Impact::InPlace.plain();
    let outdated = outdated::FLAGS.iter().map(move |&(kind, paths)| (kind, paths, in_place));
    [rds::RULES, stores::RULES, compute::RULES, custom::RULES]
        .into_iter()
        .flatten()
        .copied()
        .chain(outdated)
}

/// Whether `path` is `ruled` or lies below it.
pub(super) fn covers(ruled: &str, path: &str) -> bool {
    path.strip_prefix(ruled).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// For a rule that settles the matter either way, and whose note explains both.
fn in_place_if(condition: bool, note: &'static str) -> Effect {
    if condition { Impact::InPlace } else { Impact::Replaces }.because(note)
}

impl Case<'_> {
    fn added(&self) -> bool {
        !self.before.is_set()
    }

    fn removed(&self) -> bool {
        !self.after.is_set()
    }

    /// Whether the value goes from the first text of a pair to the second.
    fn moves(&self, pairs: &[(&str, &str)]) -> bool {
        let is =
            |value: &Value, text| value.as_text().is_some_and(|v| v.eq_ignore_ascii_case(text));
        pairs.iter().any(|(from, to)| is(self.before, from) && is(self.after, to))
    }

    fn deployed(&self, property: &str) -> &Value {
        self.edit.old_properties.get(property)
    }

    fn desired(&self, property: &str) -> &Value {
        self.edit.new_properties.get(property)
    }

    /// Whether the two sides are equal but for these keys, at any depth.
    fn differs_only_in(&self, keys: &[&str]) -> bool {
        !compare(&without(self.before, keys), &without(self.after, keys)).may_differ()
    }
}

fn without(value: &Value, keys: &[&str]) -> Value {
    match &value.kind {
        Kind::List(items) => Value::list(items.iter().map(|item| without(item, keys))),
        Kind::Map(fields) => {
            let kept = fields.iter().filter(|(key, _)| !keys.contains(&key.as_str()));
            Value::map(kept.map(|(key, field)| (key.clone(), without(field, keys))))
        }
        _ => value.clone(),
    }
}
