//! The permissions and network rules that a deploy adds and removes, on resolved values.
//!
//! The unit is cdk's: a whole statement, attachment or rule. An edited statement is one removal and
//! one addition, so whatever cdk calls broadening widens here too. Where that gives no more access
//! than before, the row says why (`harmless`).

mod attachments;
mod cdk_parity;
mod cover;
mod document;
mod equivalence;
mod grants;
mod not_broadening;
mod rows;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use self::attachments::Attachments;
pub use self::cdk_parity::respelled;
use self::equivalence::GrantEquivalence;
use self::grants::Grant;
use self::not_broadening::NotBroadening;
use crate::model::plan::{Change, Resource, SecurityChange, StackPlan};
use crate::resources;
use crate::value::cause::{Cause, Chain, ResourceEvent};

/// Additions, then removals, each in the order of the plan's changes.
pub fn changes(stack: &StackPlan) -> Vec<SecurityChange> {
    let old = grants_on(stack, |change| change.before.as_deref());
    let new = grants_on(stack, |change| change.after.as_deref());
    let (added, removed) = difference(&old, &new, &GrantEquivalence::new(&stack.changes));
    let survives = |grant: &Grant| {
        let declares = |change: &&Change| change.address == grant.resource.address;
        stack.changes.iter().filter(declares).any(|change| change.after.is_some())
    };
    let not_broadening = NotBroadening::new(&stack.changes, &old, &new);
    let excused = |row: SecurityChange, grant| SecurityChange {
        harmless: row
            .widens
            .then(|| not_broadening.of(grant, row.added))
            .flatten()
            .map(str::to_owned),
        ..row
    };
    let additions = added.into_iter().map(|grant| excused(rows::addition(grant), grant));
    let removal = |grant| excused(rows::removal(grant, survives(grant)), grant);
    additions.chain(removed.into_iter().map(removal)).collect()
}

/// The grants that are only among the new, and those only among the old.
fn difference<'g, 'a>(
    old: &'g [Grant<'a>],
    new: &'g [Grant<'a>],
    equivalence: &GrantEquivalence,
) -> (Vec<&'g Grant<'a>>, Vec<&'g Grant<'a>>) {
    let same = |old: &Grant, new: &Grant| {
        equivalence.has_one_attachment(old, new) && equivalence.holds(&old.body, &new.body)
    };
    // A policy that loses its last identity counts as attached to itself, which grants nothing new.
    let detached = |old: &Grant, new: &Grant| {
        new.attachment.is(new.resource)
            && new.resource.resource_type == resources::MANAGED_POLICY
            && old.resource.address == new.resource.address
            && equivalence.holds(&old.body, &new.body)
    };
    let added =
        new.iter().filter(|new| !old.iter().any(|old| same(old, new) || detached(old, new)));
    let removed = old.iter().filter(|old| !new.iter().any(|new| same(old, new)));
    (added.collect(), removed.collect())
}

fn grants_on(stack: &StackPlan, side: fn(&Change) -> Option<&Resource>) -> Vec<Grant<'_>> {
    let changed = stack.changes.iter().filter_map(side);
    let attachments =
        Attachments::new(changed.chain(stack.kept.iter().map(Arc::as_ref)), &stack.id);
    let declaring = stack.changes.iter().filter(|change| !only_follows(change)).filter_map(side);
    declaring.flat_map(|resource| grants::declared_by(resource, &attachments)).collect()
}

/// Whether a resource changes only by naming the successors of replaced resources, in whichever
/// stack they are and however their ids are taken apart.
fn only_follows(change: &Change) -> bool {
    let is_from_successor = |chain: &Chain| {
        use ResourceEvent::{MayBeReplaced, Replaced};
        let nearest = chain.iter().find(|cause| !matches!(cause, Cause::Stack { .. }));
        matches!(nearest, Some(Cause::Resource { event: Replaced | MayBeReplaced, .. }))
    };
    !change.properties.is_empty()
        && change.properties.iter().all(|property| {
            property.known_after_deploy
                && !property.chains.is_empty()
                && property.chains.iter().all(is_from_successor)
        })
}
