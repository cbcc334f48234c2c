//! Custom names that are still taken when a new resource needs them: CloudFormation creates first,
//! and deletes in its clean-up.

use std::collections::HashMap;

use super::edits;
use crate::model::plan::{Action, Change};
use crate::resources::{self, DNS_RECORD, family};
use crate::review::checks::scope::{StackChange, StackContext};
use crate::review::checks::values::ValueKey;
use crate::review::{Code, Finding, FindingKind, Remedy};
use crate::value::Value;
use crate::value::address::Address;

/// Who has the name. `holder` and `successor` are addresses.
#[derive(Clone, Debug, PartialEq)]
pub enum NameClash {
    /// The resource that it replaces.
    Replaced,
    Retained {
        holder: Address,
    },
    DeletedLater {
        holder: Address,
    },
    /// Route 53 lets `successor` take over the record, which the old resource's deletion then
    /// removes. This finding is about the old resource.
    DnsRecord {
        successor: Address,
    },
}

impl NameClash {
    pub fn code(&self) -> Code {
        match self {
            Self::DnsRecord { .. } => Code::DataLoss,
            _ => Code::WillFail,
        }
    }
}

/// The resources that leave their stacks in this run, by environment, type and physical name.
pub struct Vacated<'a>(HashMap<([&'a str; 2], &'a str, ValueKey), StackChange<'a>>);

impl<'a> Vacated<'a> {
    pub fn new(scopes: &[StackContext<'a>]) -> Self {
        let leaving = scopes.iter().flat_map(|&scope| {
            let changes = scope.changes(&[Action::Delete, Action::Replace]);
            changes.filter(|change| change.certain).filter_map(move |change| {
                Some((slot(scope, change, change.old_properties())?, StackChange { scope, change }))
            })
        });
        Self(leaving.collect())
    }

    /// The resource that still has the name when `change` creates one.
    fn holder(&self, scope: StackContext<'a>, change: &'a Change) -> Option<StackChange<'a>> {
        let old = *self.0.get(&slot(scope, change, change.new_properties())?)?;
        let goes_first =
            old.scope.step < scope.step || (old.scope.step == scope.step && scope.is_recreated());
        (old.change.is_retained() || !goes_first).then_some(old)
    }
}

pub fn check<'a>(scope: StackContext<'a>, vacated: &Vacated<'a>) -> Vec<Finding> {
    let finding = |change: &'a Change| {
        let property = resources::of(&change.resource_type).name_property?;
        let name = change.new_properties().get(property);
        if kept_name(change).is_some() {
            let kind =
                FindingKind::NameClash { name: name.to_string(), clash: NameClash::Replaced };
            return Some(scope.about(change, kind).with_remedy(Remedy::Rename { property }));
        }
        Some(collision(StackChange { scope, change }, vacated.holder(scope, change)?, name))
    };
    let making = scope.changes(&[Action::Create, Action::Replace]).filter(|it| it.makes_one());
    making.filter(|change| edits::new_type(change).is_none()).filter_map(finding).collect()
}

fn collision<'a>(new: StackChange<'a>, old: StackChange<'a>, name: &Value) -> Finding {
    let is_renamed = old.shares_template(new)
        && old.change.action == Action::Delete
        && !old.scope.is_recreated();
    let remedy = is_renamed.then(|| Remedy::PinLogicalId {
        address: new.change.address.clone(),
        logical_id: old.change.logical_id.clone(),
    });
    let holder = old.change.address.clone();
    let (subject, clash) = if old.change.is_retained() {
        (new, NameClash::Retained { holder })
    } else if old.change.resource_type == DNS_RECORD {
        (old, NameClash::DnsRecord { successor: new.change.address.clone() })
    } else {
        (new, NameClash::DeletedLater { holder })
    };
    let kind = FindingKind::NameClash { name: name.to_string(), clash };
    subject.scope.about(subject.change, kind).with_remedy(remedy)
}

/// The custom name that a change has on both sides, in the same scope.
pub fn kept_name(change: &Change) -> Option<&Value> {
    let resource_type = &change.resource_type;
    let name = change.new_properties().get(resources::of(resource_type).name_property?);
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
