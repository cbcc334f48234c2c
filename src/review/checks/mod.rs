//! Turns a plan into findings. Each family of checks has one file, which also defines the facts
//! that it reports.

mod data_loss;
mod deployment;
mod diagnostics;
mod safeguards;
mod scope;
mod security;
mod stale;
#[cfg(test)]
mod tests;
mod values;
mod will_fail;

use std::collections::HashSet;

use globset::GlobSet;

pub use self::data_loss::custom::HandlerEffect;
pub use self::data_loss::in_place::InPlaceLoss;
use self::data_loss::moves::Moves;
pub use self::data_loss::removals::{MoveCost, Removal};
pub use self::data_loss::replacements::{Cost, Replacement};
pub use self::data_loss::{Disposal, NewContents};
use self::data_loss::{custom, in_place, removals, replacements};
pub use self::deployment::{Deployment, Refusal};
pub(super) use self::diagnostics::diagnostic_code;
pub use self::safeguards::{Safeguard, Switch, Weakening};
use self::scope::StackContext;
pub use self::stale::Lookup;
pub use self::will_fail::edits::RefusedEdit;
pub use self::will_fail::names::NameClash;
use self::will_fail::names::Vacated;
use self::will_fail::{edits, modules, names, stack_policy, subnets};
use super::{Code, Finding};
use crate::model::plan::Plan;

/// The lookups' findings, then each stack's in deploy order, by code and then in the plan's order.
/// `stateful` holds the types that policy adds to those that hold data.
pub fn findings(plan: &Plan, stateful: &GlobSet, deployment: &Deployment) -> Vec<Finding> {
    let scopes: Vec<_> = (plan.steps.iter().enumerate())
        .map(|(step, stack)| StackContext { stack, step, stateful })
        .collect();
    let moves = Moves::new(&scopes);
    let vacated = Vacated::new(&scopes);

    let mut findings: Vec<_> = plan.context.iter().filter_map(stale::check_lookup).collect();
    for &scope in &scopes {
        let families = [
            deployment::check(scope, deployment),
            stale::check_parameters(scope),
            diagnostics::check(scope),
            removals::check(scope, &moves),
            replacements::check(scope),
            custom::check_updates(scope),
            names::check(scope, &vacated),
            edits::check(scope),
            in_place::check(scope),
            subnets::check(scope),
            modules::check(scope),
            stack_policy::check(scope),
            safeguards::check(scope),
            security::check(scope),
        ];
        let start = findings.len();
        findings.extend(families.into_iter().flatten());
        findings[start..].sort_by_key(Finding::code);
    }

    // A removal that turns out to lose something is not also a plain one.
    let losses = findings.iter().filter(|finding| finding.code() == Code::DataLoss);
    let losses: HashSet<_> = losses.map(|finding| finding.address.clone()).collect();
    findings.retain(|finding| finding.code() != Code::Delete || !losses.contains(&finding.address));
    findings
}
