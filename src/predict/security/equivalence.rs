//! Whether a grant's old and new values mean the same.
//!
//! Order and repetition in lists mean nothing, nor does a list of one. A grant that follows a
//! replaced resource to its successor, as to each new task definition, is the same grant.

use std::slice;

use super::grants::Grant;
use crate::model::plan::{Action, Change, Resource};
use crate::resources;
use crate::value::compare::{compare, pieces};
use crate::value::{Kind, Piece, Unknown, UnknownKind, Value};

pub(super) struct GrantEquivalence<'a> {
    /// Each replaced resource and its successor.
    replaced: Vec<(&'a Resource, &'a Resource)>,
}

impl<'a> GrantEquivalence<'a> {
    pub fn new(changes: &'a [Change]) -> Self {
        let replaced = changes
            .iter()
            .filter(|change| change.action == Action::Replace)
            .filter_map(|change| change.before.as_deref().zip(change.after.as_deref()));
        Self { replaced: replaced.collect() }
    }

    /// Also takes a function's new version for the successor of its old one, though cdk does not.
    pub fn across_versions(changes: &'a [Change]) -> Self {
        let versions = |action| {
            let is_version = |change: &Change| change.resource_type == resources::LAMBDA_VERSION;
            changes.iter().filter(move |change| change.action == action && is_version(change))
        };
        let renewed = versions(Action::Delete).filter_map(|old| {
            let new = versions(Action::Create).find(|new| new.address == old.address)?;
            old.before.as_deref().zip(new.after.as_deref())
        });
        let mut equivalence = Self::new(changes);
        equivalence.replaced.extend(renewed);
        equivalence
    }

    /// A grant may move between the resources of one template, as when cdk splits a long policy.
    pub fn has_one_attachment(&self, old: &Grant, new: &Grant) -> bool {
        old.kind == new.kind
            && old.resource.nested_in == new.resource.nested_in
            && self.holds(&old.attachment.key, &new.attachment.key)
    }

    pub fn holds(&self, old: &Value, new: &Value) -> bool {
        match (&old.kind, &new.kind) {
            _ if !compare(old, new).may_differ() => true,
            (Kind::List(_), _) | (_, Kind::List(_)) => self.same_set(members(old), members(new)),
            (Kind::Map(before), Kind::Map(after)) => {
                before.keys().len() == after.keys().len()
                    && before.iter().all(|(key, field)| self.holds(field, new.get(key)))
            }
            _ => self.follows(old, new),
        }
    }

    fn same_set(&self, old: &[Value], new: &[Value]) -> bool {
        let mut matched = vec![false; new.len()];
        let every_old = old.iter().all(|old| {
            let mut found = false;
            for (new, matched) in new.iter().zip(&mut matched) {
                if self.holds(old, new) {
                    (found, *matched) = (true, true);
                }
            }
            found
        });
        every_old && !matched.contains(&false)
    }

    /// Whether `new` is `old` with successors in place of replaced resources.
    fn follows(&self, old: &Value, new: &Value) -> bool {
        let (Some(old), Some(new)) = (pieces(old), pieces(new)) else { return false };
        let successors: Vec<_> = new
            .iter()
            .filter_map(|piece| match piece {
                Piece::Unknown(unknown) if self.is_successor(unknown) => Some(unknown),
                _ => None,
            })
            .collect();
        let spell = |piece: &Piece| match piece {
            Piece::Text(text) => text.to_string(),
            Piece::Unknown(unknown)
                if successors.iter().any(|new| new.stands_for == unknown.stands_for) =>
            {
                format!("\0{:?}\0", unknown.stands_for)
            }
            Piece::Unknown(unknown) => format!("\0\0{}\0", unknown.identity),
        };
        let as_before = new.iter().flat_map(|piece| self.predecessor(piece));
        !successors.is_empty()
            && old.iter().map(spell).collect::<String>()
                == as_before.map(|piece| spell(&piece)).collect::<String>()
    }

    fn is_successor(&self, unknown: &Unknown) -> bool {
        !matches!(unknown.kind, UnknownKind::Existing { .. })
            && self.replaced.iter().any(|(_, after)| unknown.refers_to(&after.address))
    }

    /// The old physical id for a successor's `Ref`; any other piece as it is.
    fn predecessor(&self, piece: &Piece) -> Vec<Piece> {
        let is_reference = |after: &Resource| {
            matches!((&after.reference.kind, piece),
                (Kind::Unknown(reference), Piece::Unknown(unknown)) if reference == unknown)
        };
        let replaced = self.replaced.iter().find(|(_, after)| is_reference(after));
        let old_id = replaced.and_then(|(before, _)| pieces(&before.reference));
        old_id.unwrap_or_else(|| vec![piece.clone()])
    }
}

/// The items of a list, or a lone value as a list of one.
pub(super) fn members(value: &Value) -> &[Value] {
    match &value.kind {
        Kind::Absent | Kind::List(_) => value.items(),
        _ => slice::from_ref(value),
    }
}
