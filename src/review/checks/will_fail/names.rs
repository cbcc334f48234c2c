//! Custom names that are still taken when a new resource needs them: CloudFormation creates first,
//! and deletes in its clean-up.

use std::collections::HashMap;

use super::type_change;
use crate::model::plan::{Action, Change};
use crate::resources::{self, DNS_RECORD};
use crate::review::checks::moves::Placed;
use crate::review::checks::scope::StackContext;
use crate::review::checks::values::{ValueKey, family};
use crate::review::{Code, Finding};
use crate::value::Value;

/// The resources that leave their stacks in this run, by environment, type and physical name.
pub struct Vacated<'a>(HashMap<([&'a str; 2], &'a str, ValueKey), Placed<'a>>);

impl<'a> Vacated<'a> {
    pub fn new(scopes: &[StackContext<'a>]) -> Self {
        let leaving = scopes.iter().flat_map(|&scope| {
            let changes = scope.changes(&[Action::Delete, Action::Replace]);
            changes.filter(|change| change.certain).filter_map(move |change| {
                Some((slot(scope, change, change.old_properties())?, Placed { scope, change }))
            })
        });
        Self(leaving.collect())
    }

    /// The resource that still has the name when `change` creates one.
    fn holder(&self, scope: StackContext<'a>, change: &'a Change) -> Option<Placed<'a>> {
        let old = *self.0.get(&slot(scope, change, change.new_properties())?)?;
        let goes_first = old.scope.order < scope.order
            || (old.scope.order == scope.order && scope.is_recreated());
        (old.change.is_retained() || !goes_first).then_some(old)
    }
}

pub fn check<'a>(scope: StackContext<'a>, vacated: &Vacated<'a>) -> Vec<Finding> {
    let judge = |change: &'a Change| {
        let property = resources::name_property(&change.resource_type)?;
        let name = change.new_properties().get(property);
        if kept_name(change).is_some() {
            let message = format!(
                "it needs replacing but keeps its custom name {name}, which the old one still has"
            );
            return Some(scope.about(change, Code::WillFail, message).next(format!(
                "change or drop {property} in this deploy; a second deploy can restore the name"
            )));
        }
        Some(collision(Placed { scope, change }, vacated.holder(scope, change)?, name))
    };
    let making = scope.changes(&[Action::Create, Action::Replace]).filter(|it| it.makes_one());
    making.filter(|change| type_change::types(change).is_none()).filter_map(judge).collect()
}

fn collision(new: Placed, Placed { scope, change: old }: Placed, name: &Value) -> Finding {
    let address = &old.address;
    let same_stack = scope.order == new.scope.order && old.nested_in == new.change.nested_in;
    let renamed = same_stack && old.action == Action::Delete && !scope.is_recreated();
    let keep_id =
        format!("keep the logical id with overrideLogicalId(\"{}\"), or ", old.logical_id);
    let keep_id = if renamed { keep_id.as_str() } else { "" };
    let two_deploys = format!("{keep_id}free the name in one deploy and take it in the next");

    if old.is_retained() {
        let message = format!("the name {name} is taken by {address}, which is retained");
        return (new.scope.about(new.change, Code::WillFail, message))
            .next(format!("{keep_id}adopt the old one with `cdk import`, or choose another name"));
    }
    if old.resource_type == DNS_RECORD {
        let message = format!(
            "{} is the same DNS record, {name}: removing this one afterwards deletes the live record",
            new.change.address
        );
        return scope.about(old, Code::DataLoss, message).next(two_deploys);
    }
    let message =
        format!("the name {name} is taken by {address}, which is deleted only afterwards");
    new.scope.about(new.change, Code::WillFail, message).next(two_deploys)
}

/// The custom name that a change has on both sides, in the same scope.
pub fn kept_name(change: &Change) -> Option<&Value> {
    let resource_type = &change.resource_type;
    let name = change.new_properties().get(resources::name_property(resource_type)?);
    (key(resource_type, change.old_properties())? == key(resource_type, change.new_properties())?)
        .then_some(name)
}

/// What no two live resources of a type can share.
pub fn key(resource_type: &str, properties: &Value) -> Option<ValueKey> {
    let identity = resources::physical_identity(resource_type, properties)?;
    Some(ValueKey::All(identity.iter().map(ValueKey::of).collect()))
}

fn slot<'a>(
    scope: StackContext<'a>,
    change: &'a Change,
    properties: &Value,
) -> Option<([&'a str; 2], &'a str, ValueKey)> {
    let resource_type = &change.resource_type;
    Some((scope.environment(), family(resource_type), key(resource_type, properties)?))
}
