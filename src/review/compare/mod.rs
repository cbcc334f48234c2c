//! What one plan of a stack would do that an approved plan did not show. Doing less is fine.

pub mod hash;
pub mod inputs;
pub mod resemble;

use std::collections::{HashMap, HashSet};

use serde_json::Value as Json;

use self::resemble::{fills_masks, resembles, text};
use crate::model::plan::{Action, Change, PolicyAction, PropertyChange, StackAction, StackPlan};
use crate::report::{brief, sanitize_line};
use crate::value::mask::MASK;

/// The inputs that moved, and the changes that are new or worse, one printable line each.
pub fn unapproved(approved: &StackPlan, fresh: &StackPlan) -> Vec<String> {
    let of_stack = [inputs::moved, action, settings, outputs]
        .into_iter()
        .flat_map(|compare| compare(approved, fresh))
        .map(|line| format!("{}: {line}", fresh.id));
    let lines = of_stack.chain(changes(approved, fresh)).chain(permissions(approved, fresh));
    lines.map(|line| sanitize_line(&line)).collect()
}

pub fn creates(stack: &StackPlan) -> bool {
    matches!(stack.action, StackAction::Create | StackAction::Recreate)
}

fn identity(change: &Change) -> (Option<&str>, &str, &str) {
    (change.nested_in.as_deref(), &change.logical_id, &change.resource_type)
}

fn action(approved: &StackPlan, fresh: &StackPlan) -> Vec<String> {
    let event = match fresh.action {
        StackAction::Delete if approved.action != StackAction::Delete => "deleted",
        StackAction::Create if !creates(approved) => "created",
        StackAction::Recreate if !creates(approved) => "deleted and created again",
        _ => return Vec::new(),
    };
    vec![format!("the stack would now be {event}")]
}

fn settings(approved: &StackPlan, fresh: &StackPlan) -> Vec<String> {
    let new = fresh.settings.iter().filter(|now| {
        !(approved.settings.iter()).any(|then| {
            (then.setting, &then.key) == (now.setting, &now.key)
                && (then.after == now.after
                    || then
                        .after
                        .as_ref()
                        .zip(now.after.as_ref())
                        .is_some_and(|(then, now)| fills_masks(now, then)))
        })
    });
    new.map(|now| {
        let key = now.key.as_ref().map(|key| format!(" {key}")).unwrap_or_default();
        format!("{}{key} would now {}", now.setting.label(), outcome(now.after.as_deref()))
    })
    .collect()
}

fn outputs(approved: &StackPlan, fresh: &StackPlan) -> Vec<String> {
    let known: HashMap<_, _> = approved.outputs.iter().map(|then| (&then.name, then)).collect();
    let json = |text: &Option<String>| text.clone().map(Json::String);
    let new = fresh.outputs.iter().filter(|now| {
        !known.get(&now.name).is_some_and(|then| {
            then.known_after_deploy || resembles(&json(&then.after), &json(&now.after))
        })
    });
    new.map(|now| format!("output {} would now {}", now.name, outcome(now.after.as_deref())))
        .collect()
}

/// Rows are compared by their resource alone: their text changes as unknown values resolve, and
/// the properties behind them are compared anyway.
fn permissions(approved: &StackPlan, fresh: &StackPlan) -> Vec<String> {
    fn widening(stack: &StackPlan) -> impl Iterator<Item = &String> {
        stack.security.iter().filter(|row| row.widens).map(|row| &row.address)
    }
    let mut seen: HashSet<_> = widening(approved).collect();
    (widening(fresh).filter(|address| seen.insert(address)))
        .map(|address| format!("{address}: would now widen permissions or network access"))
        .collect()
}

fn changes(approved: &StackPlan, fresh: &StackPlan) -> Vec<String> {
    let known: HashMap<_, _> = approved.changes.iter().map(|then| (identity(then), then)).collect();
    // Only a change set knows just which resources these touch, and none alters what they are.
    let retags = approved.changes_tags();
    let incidental = |change: &Change| {
        change.is_cdk_metadata()
            || (retags && change.is_retagging())
            || (change.is_nested_stack()
                && change.action == Action::Update
                && change.properties.is_empty())
    };
    let mut lines = Vec::new();
    for now in fresh.changes.iter().filter(|change| !incidental(change)) {
        let problems = match known.get(&identity(now)) {
            None => vec![format!("{}, and was to stay as it is", prospect(now))],
            Some(then) if is_worse(then, now) => {
                vec![format!("{}, and was to be {}", prospect(now), deed(then))]
            }
            Some(then) => properties(then, now),
        };
        lines.extend(problems.iter().map(|problem| format!("{}: {problem}", now.address)));
    }
    lines
}

/// What may happen was approved as if it would, so certainty makes nothing worse.
fn is_worse(then: &Change, now: &Change) -> bool {
    match (then.action, now.action) {
        (Action::Replace, Action::Update) => false,
        (Action::Replace, Action::Replace) | (Action::Delete, Action::Delete) => {
            now.fate.unwrap_or_default() < then.fate.unwrap_or_default()
        }
        (then, now) => then != now,
    }
}

fn properties(then: &Change, now: &Change) -> Vec<String> {
    let known: HashMap<_, _> = then.properties.iter().map(|then| (&then.path, then)).collect();
    let problem = |now: &PropertyChange| {
        let same = known.get(&now.path);
        if same.is_some_and(|then| then.known_after_deploy || resembles(&then.after, &now.after))
            || then.properties.iter().any(|then| accounts_for(then, now, same.is_some()))
        {
            return None;
        }
        let after = now.after.as_ref().map(text);
        Some(match (same.and_then(|then| then.after.as_ref()), after) {
            // An earlier release may have saved in the clear what is masked now.
            (Some(_), Some(after)) if after.contains(MASK) => {
                format!("{} would now become another value, which is masked", now.path)
            }
            (Some(then), Some(after)) => {
                let [then, after] = brief(&text(then), &after);
                format!("{} was to become {then}, and would now become {after}", now.path)
            }
            (_, None) if now.known_after_deploy => format!("{} would now change", now.path),
            (_, after) => format!("{} would now {}", now.path, outcome(after.as_deref())),
        })
    };
    now.properties.iter().filter_map(problem).collect()
}

/// Whether an approved change at another path is this one. Once an unknown value is known, its
/// parts show as changes of their own, and the items of its list may line up differently.
fn accounts_for(then: &PropertyChange, now: &PropertyChange, contradicted: bool) -> bool {
    fn list(path: &str) -> &str {
        path.split_once('[').map_or(path, |(list, _)| list)
    }
    let within = |inner: &str, outer: &str| {
        inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let (old, new) = (list(&then.path), list(&now.path));
    // A text that is masked as a whole does not show which of its parts change.
    let is_masked = |change: &PropertyChange| change.after.as_ref().is_some_and(|it| it == MASK);
    let open = then.known_after_deploy
        || !then.certain
        || (old != new && (is_masked(then) || is_masked(now)));
    (open && !contradicted && (within(old, new) || within(new, old)))
        || (old == new
            && resembles(&then.before, &now.before)
            && resembles(&then.after, &now.after))
}

fn outcome(after: Option<&str>) -> String {
    after.map_or("be removed".into(), |value| format!("become {}", brief("", value)[1]))
}

fn prospect(change: &Change) -> String {
    format!("{} now be {}", if change.certain { "would" } else { "may" }, deed(change))
}

fn deed(change: &Change) -> &'static str {
    match (change.action, change.fate.unwrap_or_default()) {
        (Action::Create, _) => "created",
        (Action::Import, _) => "imported",
        (Action::Update, _) => "updated in place",
        (Action::Replace, PolicyAction::Deleted) => "replaced",
        (Action::Replace, PolicyAction::Snapshotted) => "replaced after a snapshot",
        (Action::Replace, PolicyAction::Retained) => "replaced with the old one retained",
        (Action::Delete, PolicyAction::Deleted) => "deleted",
        (Action::Delete, PolicyAction::Snapshotted) => "deleted after a snapshot",
        (Action::Delete, PolicyAction::Retained) => "orphaned",
    }
}
