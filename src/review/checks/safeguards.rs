//! Protections that a deploy weakens, and those that stand in the way of a deletion.

use super::scope::StackContext;
use crate::model::plan::{Action, Change, Resource, Setting, StackAction};
use crate::model::policy_action;
use crate::resources::{self, LISTED_PROTECTIONS, PROTECTIONS};
use crate::review::{Code, Finding, FindingKind};
use crate::value::Value;
use crate::value::compare::compare;

#[derive(Clone, Debug, PartialEq)]
pub enum Safeguard {
    TerminationProtectionOff,
    Weakened(Vec<Weakening>),
    /// A protection is on, so deleting its resource fails. Only a stack's deletion fails with it:
    /// in an update, CloudFormation gives up on the clean-up and reports success.
    BlocksDeletion {
        switch: Switch,
        deletes_stack: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Weakening {
    SwitchedOff {
        switch: Switch,
        certain: bool,
    },
    /// `name` is `DeletionPolicy` or `UpdateReplacePolicy`.
    Policy {
        name: &'static str,
        before: String,
        after: String,
        certain: bool,
    },
}

/// A setting that protects a resource from deletion.
#[derive(Clone, Debug, PartialEq)]
pub struct Switch {
    pub name: String,
    /// The replica's region, if it protects one replica of a global table.
    pub region: Option<String>,
}

impl Safeguard {
    pub fn code(&self) -> Code {
        match self {
            Self::BlocksDeletion { .. } => Code::WillFail,
            _ => Code::Safeguard,
        }
    }
}

pub fn check(scope: StackContext) -> Vec<Finding> {
    let unprotected = scope.stack.settings.iter().any(|change| {
        change.setting == Setting::TerminationProtection
            && change.before.as_deref() == Some("true")
            && change.after.as_deref() != Some("true")
    });
    let stack = unprotected
        .then(|| scope.about_stack(FindingKind::Safeguard(Safeguard::TerminationProtectionOff)));
    let weakened = scope.stack.changes.iter().map(|change| (change, weakened(change)));
    let leaving = scope.changes(&[Action::Delete, Action::Replace]);
    let blocked = leaving.map(|change| (change, blocks_deletion(scope, change)));
    let resources = (weakened.chain(blocked))
        .filter_map(|(change, found)| Some(scope.about(change, FindingKind::Safeguard(found?))));
    stack.into_iter().chain(resources).collect()
}

/// The old resource keeps its deployed switch, whatever the new template says.
fn blocks_deletion(scope: StackContext, change: &Change) -> Option<Safeguard> {
    if !change.certain || change.is_retained() {
        return None;
    }
    let old = change.old_properties();
    let (switch, ..) = switches(old, old).find(|(_, value, _)| is_on(value))?;
    let deletes_stack = matches!(scope.stack.action, StackAction::Delete | StackAction::Recreate);
    Some(Safeguard::BlocksDeletion { switch, deletes_stack })
}

fn weakened(change: &Change) -> Option<Safeguard> {
    let (old, new) = (change.before.as_deref()?, change.after.as_deref()?);
    let switches = switches(&old.properties, &new.properties)
        .filter(|(_, before, after)| is_on(before) && !is_on(after))
        .map(|(switch, _, after)| Weakening::SwitchedOff { switch, certain: after.is_known() });
    let policies = policies(old).into_iter().zip(policies(new));
    let policies = policies.filter_map(|((name, before), (_, after))| {
        let lowered = compare(&before, &after).may_differ()
            && policy_action::under(new, &after) < policy_action::under(old, &before);
        lowered.then(|| Weakening::Policy {
            name,
            before: before.to_string(),
            after: after.to_string(),
            certain: after.is_known(),
        })
    });
    let weakened: Vec<_> = switches.chain(policies).collect();
    (!weakened.is_empty()).then_some(Safeguard::Weakened(weakened))
}

/// Each protection, with its old and new value.
fn switches<'a>(
    old: &'a Value,
    new: &'a Value,
) -> impl Iterator<Item = (Switch, &'a Value, &'a Value)> {
    let plain = PROTECTIONS.iter().map(|name| {
        (Switch { name: (*name).to_owned(), region: None }, old.get(name), new.get(name))
    });
    let in_lists = LISTED_PROTECTIONS.iter().flat_map(move |&(list, key, switch)| {
        old.get(list).items().iter().filter_map(move |entry| {
            let name = entry.get(key);
            let mut successors = new.get(list).items().iter();
            let successor = successors.find(|it| !compare(name, it.get(key)).may_differ());
            let label = match list {
                // A replica that goes altogether is a loss, not a weakening.
                "Replicas" => successor
                    .map(|_| Switch { name: switch.to_owned(), region: Some(name.to_string()) })?,
                _ if name.as_text() == Some("deletion_protection.enabled") => {
                    Switch { name: name.to_string(), region: None }
                }
                _ => return None,
            };
            Some((label, entry.get(switch), successor.map_or(Value::absent(), |it| it.get(switch))))
        })
    });
    plain.chain(in_lists)
}

fn is_on(switch: &Value) -> bool {
    switch.is_true()
        || switch.as_text().is_some_and(|text| {
            ["ACTIVE", "ENABLED"].contains(&text) || text.starts_with("prevent-")
        })
}

/// Both policies as they apply, with CloudFormation's defaults filled in.
fn policies(resource: &Resource) -> [(&'static str, Value); 2] {
    let or = |policy: &Value, default| {
        if policy.is_set() { policy.clone() } else { Value::text(default) }
    };
    let on_delete =
        resources::of(&resource.resource_type).default_deletion_policy(&resource.properties);
    [
        ("DeletionPolicy", or(&resource.deletion_policy, on_delete)),
        ("UpdateReplacePolicy", or(&resource.update_replace_policy, "Delete")),
    ]
}
