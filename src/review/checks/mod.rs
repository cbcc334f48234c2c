//! Turns a plan into findings, one file for each family. Policy decides what they weigh.

mod custom;
mod data;
mod deployment;
mod diagnostics;
mod lookups;
mod moves;
mod removals;
mod replacements;
mod routine;
mod safeguards;
mod scope;
mod security;
mod stack;
#[cfg(test)]
mod tests;
mod values;
mod will_fail;
mod words;

use std::collections::HashSet;

use globset::GlobSet;

pub use self::deployment::Deployment;
use self::moves::Moves;
use self::scope::StackContext;
use self::will_fail::names::{self, Vacated};
use self::will_fail::{dynamodb, immutable_property, modules, stack_policy, subnets, type_change};
use super::{Code, Finding};
use crate::model::plan::Plan;

/// The lookups' findings, then each stack's in deploy order, by kind and then in the plan's order.
/// `stateful` holds the types that policy adds to those that hold data.
pub fn findings(plan: &Plan, stateful: &GlobSet, deployment: &Deployment) -> Vec<Finding> {
    let scopes: Vec<_> = (plan.steps.iter().enumerate())
        .map(|(order, stack)| StackContext { stack, order, stateful })
        .collect();
    let moves = Moves::new(&scopes);
    let vacated = Vacated::new(&scopes);

    let mut findings: Vec<_> = plan.context.iter().filter_map(lookups::check).collect();
    for &scope in &scopes {
        let families = [
            deployment::check(scope, deployment),
            stack::check(scope),
            diagnostics::check(scope),
            removals::check(scope, &moves),
            replacements::check(scope),
            custom::check_updates(scope),
            names::check(scope, &vacated),
            type_change::check(scope),
            immutable_property::check(scope),
            dynamodb::check(scope),
            subnets::check(scope),
            modules::check(scope),
            stack_policy::check(scope),
            safeguards::check(scope),
            security::check(scope),
        ];
        let start = findings.len();
        findings.extend(families.into_iter().flatten());
        findings[start..].sort_by_key(|finding| finding.code);
    }

    // A removal that turns out to lose something is not also a plain one.
    let losses = findings.iter().filter(|finding| finding.code == Code::DataLoss);
    let losses: HashSet<_> = losses.map(|finding| finding.address.clone()).collect();
    findings.retain(|finding| finding.code != Code::Delete || !losses.contains(&finding.address));
    findings
}
