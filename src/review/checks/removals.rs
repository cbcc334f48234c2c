//! What removing a resource means: a loss, a move, an orphan, a handler's run, or nothing much.

use super::custom::{self, Handlers};
use super::data;
use super::moves::{Moves, Placed, Successor, known_outside_by};
use super::routine::Renewals;
use super::scope::StackContext;
use super::words::is_or_may_be;
use crate::model::plan::{Action, Change, PolicyAction};
use crate::review::{Code, Finding};

pub fn check<'a>(scope: StackContext<'a>, moves: &Moves<'a>) -> Vec<Finding> {
    let renewals = Renewals::new(scope);
    let handlers = Handlers::new(scope);
    let judge = |change: &'a Change| {
        if let Some(successor) = moves.successor(scope, change) {
            let handed_over =
                change.is_retained() && successor.placed.change.action == Action::Import;
            return (!handed_over).then(|| moved(scope, change, successor));
        }
        let holds_data = scope.holds_data(change);
        Some(if !holds_data && renewals.renews(change) {
            scope.about(change, Code::RoutineReplace, "a new one takes its place, by design")
        } else if change.is_retained() && scope.is_recreated() {
            scope.about(
                change,
                Code::Delete,
                "it is retained from the failed deploy, outside the stack",
            )
        } else if change.is_retained() || custom::leaves_its_data(change) {
            orphaned(scope, change, holds_data)
        } else if holds_data {
            lost(scope, change)
        } else {
            handlers.on_delete(change).unwrap_or_else(|| {
                let message = format!("it {} {}", is_or_may_be(change.certain), data::fate(change));
                scope.about(change, Code::Delete, message)
            })
        })
    };
    scope.changes(&[Action::Delete]).filter_map(judge).collect()
}

fn lost(scope: StackContext, change: &Change) -> Finding {
    let finding = scope.about(change, Code::DataLoss, format!("the {}", data::loss(change)));
    finding.next(match change.fate.unwrap_or_default() {
        PolicyAction::Snapshotted => {
            "to keep it running, first deploy it with RemovalPolicy.RETAIN"
        }
        _ => "to keep the data, first deploy it with RemovalPolicy.RETAIN, then remove it",
    })
}

fn orphaned(scope: StackContext, change: &Change, holds_data: bool) -> Finding {
    let what = if holds_data { data::contents(change) } else { "resource".to_owned() };
    let verb = match (change.certain, holds_data) {
        (false, _) => "may be",
        (true, true) => "are",
        (true, false) => "is",
    };
    let message = format!("the {what} {verb} retained, but no longer managed by the stack");
    scope
        .about(change, Code::Orphan, message)
        .next("delete it by hand once it is not needed, or adopt it with `cdk import`")
}

fn moved(scope: StackContext, old: &Change, successor: Successor) -> Finding {
    let Placed { scope: new_scope, change: new } = successor.placed;
    let same_stack = new_scope.order == scope.order && new.nested_in == old.nested_in;
    let destination = if new.address == old.address {
        format!("logical id {}", new.logical_id)
    } else {
        new.address.clone()
    };
    let (code, effect) = match known_outside_by(old).filter(|_| !scope.holds_data(old)) {
        Some(by) => {
            let verb = is_or_may_be(old.certain);
            (
                Code::Replace,
                format!("one {verb} {}, and the new one has another {by}", data::fate(old)),
            )
        }
        None => {
            (Code::DataLoss, format!("{}, and {}", data::loss(old), data::successor_starts(new)))
        }
    };
    let doubt = if successor.is_proved { "" } else { "what looks like " };
    let message = format!("{doubt}a move to {destination}: the old {effect}");
    let refactor = "move it first with `cdk refactor --unstable=refactor`";
    scope.about(old, code, message).next(if same_stack {
        format!("keep its logical id with overrideLogicalId(\"{}\"), or {refactor}", old.logical_id)
    } else {
        format!("{refactor}; overrideLogicalId cannot carry it to another stack")
    })
}
