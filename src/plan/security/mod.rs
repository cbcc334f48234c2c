//! The permissions and network rules that a deploy adds and removes, on resolved values.
//!
//! The unit is cdk's: a whole statement, attachment or rule. An edited statement is one removal and
//! one addition, so whatever cdk calls broadening widens here too, unless the values are the same.

mod document;
mod grants;
mod holders;
mod rows;
mod sameness;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use self::grants::Grant;
use self::holders::Holders;
use self::sameness::Sameness;
use super::model::{Change, Resource, SecurityChange, StackPlan};

/// Additions, then removals, each in the order of the plan's changes.
pub fn changes(stack: &StackPlan) -> Vec<SecurityChange> {
    let old = grants_on(stack, |change| change.before.as_deref());
    let new = grants_on(stack, |change| change.after.as_deref());
    let sameness = Sameness::new(&stack.changes);
    // A grant may move between the resources of one template, as when cdk splits a long policy.
    let same = |old: &Grant, new: &Grant| {
        old.kind == new.kind
            && old.resource.nested_in == new.resource.nested_in
            && sameness.holds(&old.holder.key, &new.holder.key)
            && sameness.holds(&old.body, &new.body)
    };
    // A policy that loses its last identity becomes its own holder, which grants nothing new.
    let detached = |old: &Grant, new: &Grant| {
        new.holder.is(new.resource)
            && new.resource.resource_type == "AWS::IAM::ManagedPolicy"
            && old.resource.address == new.resource.address
            && sameness.holds(&old.body, &new.body)
    };
    let added =
        new.iter().filter(|new| !old.iter().any(|old| same(old, new) || detached(old, new)));
    let removed = old.iter().filter(|old| !new.iter().any(|new| same(old, new)));
    let survives = |grant: &Grant| {
        let declares = |change: &&Change| change.address == grant.resource.address;
        stack.changes.iter().filter(declares).any(|change| change.after.is_some())
    };
    added
        .map(rows::addition)
        .chain(removed.map(|grant| rows::removal(grant, survives(grant))))
        .collect()
}

fn grants_on(stack: &StackPlan, side: fn(&Change) -> Option<&Resource>) -> Vec<Grant<'_>> {
    let changed = || stack.changes.iter().filter_map(side);
    let holders = Holders::new(changed().chain(stack.kept.iter().map(Arc::as_ref)));
    changed().flat_map(|resource| grants::declared_by(resource, &holders)).collect()
}
