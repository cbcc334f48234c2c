//! Protections that a deploy weakens, and those that stand in the way of a deletion.

use super::scope::StackContext;
use super::words::{is_or_may_be, listed};
use crate::model::plan::{Action, Change, Resource, Setting, StackAction};
use crate::model::policy_action;
use crate::resources;
use crate::review::{Code, Finding};
use crate::value::Value;
use crate::value::compare::compare;

const SWITCHES: &[&str] = &[
    "DeleteProtection",
    "DeletionProtection",
    "DeletionProtectionEnabled",
    "DisableApiTermination",
    "EnableTerminationProtection",
    "TerminationProtected",
    "TerminationProtectionEnabled",
];

/// A list, the field that names an entry, and the field that holds its switch.
const LISTED_SWITCHES: &[(&str, &str, &str)] = &[
    ("LoadBalancerAttributes", "Key", "Value"),
    ("Replicas", "Region", "DeletionProtectionEnabled"),
];

pub fn check(scope: StackContext) -> Vec<Finding> {
    let unprotected = scope.stack.settings.iter().any(|change| {
        change.setting == Setting::TerminationProtection
            && change.before.as_deref() == Some("true")
            && change.after.as_deref() != Some("true")
    });
    let stack = unprotected.then(|| {
        (scope.about_stack(Code::Safeguard, "termination protection is switched off"))
            .next("set terminationProtection: true on the stack to keep it")
    });
    let resources = scope.stack.changes.iter().filter_map(|change| weakened(scope, change));
    let leaving = scope.changes(&[Action::Delete, Action::Replace]);
    let refused = leaving.filter_map(|change| undeletable(scope, change));
    stack.into_iter().chain(resources).chain(refused).collect()
}

/// The old resource keeps its deployed switch, whatever the new template says.
fn undeletable(scope: StackContext, change: &Change) -> Option<Finding> {
    if !change.certain || change.is_retained() {
        return None;
    }
    let old = change.old_properties();
    let (name, ..) = switches(old, old).find(|(_, switch, _)| is_on(switch))?;
    let outcome = match scope.stack.action {
        StackAction::Delete | StackAction::Recreate => "the stack ends in DELETE_FAILED",
        _ => "the update goes through, and leaves the old one running outside the stack",
    };
    let message = format!("its {name} is on, so deleting it fails: {outcome}");
    Some(
        scope.about(change, Code::WillFail, message).next(
            "first deploy it with the protection off, or with RemovalPolicy.RETAIN to keep it",
        ),
    )
}

fn weakened(scope: StackContext, change: &Change) -> Option<Finding> {
    let (old, new) = (change.before.as_deref()?, change.after.as_deref()?);
    let switches =
        switches(&old.properties, &new.properties).filter_map(|(name, before, after)| {
            let lowered = is_on(before) && !is_on(after);
            lowered.then(|| format!("{name} {} switched off", is_or_may_be(after.is_known())))
        });
    let policies = policies(old).into_iter().zip(policies(new));
    let policies = policies.filter_map(|((name, before), (_, after))| {
        let lowered = compare(&before, &after).may_differ()
            && policy_action::under(new, &after) < policy_action::under(old, &before);
        let verb = is_or_may_be(after.is_known());
        lowered.then(|| format!("{name} {verb} weakened from {before} to {after}"))
    });
    let weakened: Vec<_> = switches.chain(policies).collect();
    (!weakened.is_empty()).then(|| {
        (scope.about(change, Code::Safeguard, format!("its {}", listed(weakened))))
            .next("restore the setting, unless you mean to delete or replace this resource next")
    })
}

/// Each protection's name, with its old and new value.
fn switches<'a>(
    old: &'a Value,
    new: &'a Value,
) -> impl Iterator<Item = (String, &'a Value, &'a Value)> {
    let plain = SWITCHES.iter().map(|name| ((*name).to_owned(), old.get(name), new.get(name)));
    let in_lists = LISTED_SWITCHES.iter().flat_map(move |&(list, key, switch)| {
        old.get(list).items().iter().filter_map(move |entry| {
            let name = entry.get(key);
            let mut successors = new.get(list).items().iter();
            let successor = successors.find(|it| !compare(name, it.get(key)).may_differ());
            let label = match list {
                // A replica that goes altogether is a loss, not a weakening.
                "Replicas" => successor.map(|_| format!("{switch} in {name}"))?,
                _ if name.as_text() == Some("deletion_protection.enabled") => name.to_string(),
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
        resources::default_deletion_policy(&resource.resource_type, &resource.properties);
    [
        ("DeletionPolicy", or(&resource.deletion_policy, on_delete)),
        ("UpdateReplacePolicy", or(&resource.update_replace_policy, "Delete")),
    ]
}
