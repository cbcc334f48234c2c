//! What replacing a resource costs, which property forces it, and how to avoid it.

use indexmap::IndexSet;

use super::scope::StackContext;
use super::will_fail::{names, type_change};
use super::words::{is_or_may_be, listed};
use super::{custom, data, routine};
use crate::model::plan::{Action, Change, Impact, PolicyAction, PropertyChange};
use crate::review::{Code, Finding};
use crate::value::cause::{Cause, ResourceEvent};

pub fn check(scope: StackContext) -> Vec<Finding> {
    scope
        .changes(&[Action::Replace])
        // CloudFormation refuses a new type, so nothing is replaced.
        .filter(|change| type_change::types(change).is_none())
        .map(|change| judge(scope, change))
        .collect()
}

fn judge(scope: StackContext, change: &Change) -> Finding {
    let forcing = forcing(change);
    let paths = listed(forcing.iter().map(|property| &property.path).collect::<IndexSet<_>>());
    let reason = match (forcing.is_empty(), change.certain) {
        (true, true) => "CloudFormation reports a replacement".to_owned(),
        (true, false) => "CloudFormation may decide on a replacement".to_owned(),
        (false, true) => format!("changing {paths} forces a replacement"),
        (false, false) => format!("changing {paths} may force a replacement"),
    };
    let (code, effect) = if scope.holds_data(change) {
        let successor = match change.fate.unwrap_or_default() {
            PolicyAction::Deleted => String::new(),
            _ => format!(", and {}", data::successor_starts(change)),
        };
        (Code::DataLoss, format!("the old {}{successor}", data::loss(change)))
    } else if routine::is_routine(&change.resource_type) || custom::is_harmless(change) {
        return scope.about(change, Code::RoutineReplace, format!("{reason}, by design"));
    } else if routine::is_interchangeable(&change.resource_type) && !change.is_retained() {
        let message = format!("{reason}, and the new one takes over at once");
        return scope.about(change, Code::RoutineReplace, message);
    } else {
        let verb = is_or_may_be(change.certain);
        (Code::Replace, format!("a new one {verb} created and the old one {}", data::fate(change)))
    };
    // A certain one is a `will-fail` of its own.
    let name = match names::kept_name(change).filter(|_| !change.certain) {
        Some(name) => format!(", which would fail because it keeps the name {name}"),
        None => String::new(),
    };
    let way_out = forcing.first().map_or_else(
        || "undo the changes to this resource".to_owned(),
        |property| way_out(property, &paths),
    );
    scope.about(change, code, format!("{effect}: {reason}{name}")).next(way_out)
}

/// The properties with the strongest claim to cause the replacement.
fn forcing(change: &Change) -> Vec<&PropertyChange> {
    let claim = |property: &PropertyChange| (property.impact, property.certain);
    let replacing = change.properties.iter().filter(|property| property.impact > Impact::InPlace);
    let strongest = replacing.clone().map(claim).max();
    replacing.filter(|property| Some(claim(property)) == strongest).collect()
}

fn way_out(property: &PropertyChange, paths: &str) -> String {
    let outside = |cause: &&Cause| !matches!(cause, Cause::Code | Cause::ChangeSet { .. });
    let root = property.chains.iter().find_map(|chain| chain.iter().rfind(outside));
    let is_false = |side: &serde_json::Value| *side == false || side == "false";
    match root {
        Some(Cause::Ssm { name, .. }) if name.starts_with("/aws/service/") => format!(
            "AWS moves {name}: pin the value in the code, or with a cached lookup (cachedInContext)"
        ),
        Some(Cause::Ssm { written_by: Some(writer), .. }) => {
            format!("undo the change to {writer}, or pin {paths} in the code")
        }
        Some(Cause::Ssm { name, .. }) => {
            format!("put the old value back in SSM {name}, or pin {paths} in the code")
        }
        Some(Cause::Parameter { name, .. }) => {
            format!("give parameter {name} its deployed value with --parameters")
        }
        Some(Cause::Context { key }) => {
            format!("keep the cached value of {key} with --keep-context")
        }
        Some(Cause::Stack { name, output }) => format!("keep {output} of {name} as it is"),
        Some(Cause::Resource { address, event }) if *event != ResourceEvent::Created => {
            format!("undo the change to {address}")
        }
        _ if property.before.is_none() && property.after.as_ref().is_some_and(is_false) => {
            format!("leave {} out: even spelling out its default counts as a change", property.path)
        }
        _ => format!("undo the change to {paths}"),
    }
}
