//! The reconcile table: whether a parameter keeps its deployed value or follows the code.

use std::collections::BTreeMap;

use super::HIDDEN;
use crate::plan::model::ParameterChoice as Choice;
use crate::plan::request::DesiredStack;
use crate::plan::snapshot::DeployedStack;
use crate::policy::PreviousParameters;
use crate::template::compare::{Comparison, compare};
use crate::template::functions::comma_list;
use crate::template::model::Template;
use crate::template::parameter::Parameter;
use crate::template::value::Value;

/// What a deploy sends for a top-level stack's parameter.
#[derive(Clone, PartialEq, Eq)]
pub enum Sending {
    /// The user's value.
    Given(String),
    /// The template's default, in place of a deployed value that cdk would keep.
    DefaultInstead(String),
    Previous,
    /// The default applies, if there is one.
    Nothing,
}

pub type Sendings = BTreeMap<String, Sending>;

/// `deployed` has the template that the stack was deployed with.
pub fn choose(
    parameter: &Parameter,
    desired: &DesiredStack,
    deployed: Option<(&DeployedStack, &Template)>,
) -> (Choice, Sending) {
    if let Some(given) = desired.parameters.get(parameter.name) {
        return (Choice::Given, Sending::Given(given.clone()));
    }
    let Some((live, template)) = deployed
        .and_then(|(stack, template)| Some((stack.parameters.get(parameter.name)?, template)))
    else {
        return (Choice::Default, Sending::Nothing);
    };
    let old = template.parameter(parameter.name);
    let is_hidden = old.as_ref().is_some_and(|old| old.no_echo) || live.value == HIDDEN;
    let against_default = |declared: &Parameter| {
        // The spaces around a list's items are not part of it.
        let read = |text: &str| match Value::text(text) {
            text if declared.is_list && !declared.reads_ssm => comma_list(&text),
            text => text,
        };
        let default = declared.default.as_deref().filter(|_| !is_hidden)?;
        Some(compare(&read(default), &read(&live.value)))
    };
    let has_old_default =
        old.as_ref().and_then(against_default).is_some_and(|it| it <= Comparison::Lookalike);
    let previous =
        desired.previous.get(parameter.name).copied().unwrap_or(PreviousParameters::Reconcile);
    let follow = |choice| {
        (choice, parameter.default.clone().map_or(Sending::Nothing, Sending::DefaultInstead))
    };
    match previous {
        _ if against_default(parameter) == Some(Comparison::Equal) => {
            (Choice::Default, Sending::Previous)
        }
        PreviousParameters::Reset if has_old_default => follow(Choice::FollowsDefault),
        PreviousParameters::Reset => follow(Choice::Reset),
        _ if parameter.default.is_none() => (Choice::KeepsOverride, Sending::Previous),
        PreviousParameters::Keep if has_old_default => (Choice::KeepsOldDefault, Sending::Previous),
        PreviousParameters::Reconcile if has_old_default => follow(Choice::FollowsDefault),
        PreviousParameters::Reconcile if parameter.reads_ssm && !is_hidden => {
            (Choice::Stale, Sending::Previous)
        }
        PreviousParameters::Keep | PreviousParameters::Reconcile => {
            (Choice::KeepsOverride, Sending::Previous)
        }
    }
}
