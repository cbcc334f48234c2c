//! The reconcile table: whether a parameter keeps its deployed value or follows the code.

use std::collections::BTreeMap;

use super::HIDDEN;
use crate::model::desired::{DesiredStack, PreviousParameters};
use crate::model::plan::ParameterChoice as Choice;
use crate::model::state::DeployedStack;
use crate::template::Template;
use crate::template::parameter::Parameter;
use crate::value::Value;
use crate::value::compare::{Comparison, compare};
use crate::value::functions::comma_list;

/// What a deploy sends for a top-level stack's parameter.
#[derive(Clone, PartialEq, Eq)]
pub enum ParameterValue {
    /// The user's value.
    Explicit(String),
    /// The template's default, in place of a deployed value that cdk would keep.
    Default(String),
    UsePrevious,
    /// The default applies, if there is one.
    Omit,
}

pub type ParameterValues = BTreeMap<String, ParameterValue>;

/// `deployed` has the template that the stack was deployed with.
pub fn choose(
    parameter: &Parameter,
    desired: &DesiredStack,
    deployed: Option<(&DeployedStack, &Template)>,
) -> (Choice, ParameterValue) {
    if let Some(given) = desired.parameters.get(parameter.name) {
        return (Choice::Given, ParameterValue::Explicit(given.clone()));
    }
    let Some((live, template)) = deployed
        .and_then(|(stack, template)| Some((stack.parameters.get(parameter.name)?, template)))
    else {
        return (Choice::Default, ParameterValue::Omit);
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
    let has_old_default = old
        .as_ref()
        .and_then(against_default)
        .is_some_and(|it| it <= Comparison::EqualUnlessNonAscii);
    let previous =
        desired.previous.get(parameter.name).copied().unwrap_or(PreviousParameters::Reconcile);
    let follow = |choice| {
        (choice, parameter.default.clone().map_or(ParameterValue::Omit, ParameterValue::Default))
    };
    match previous {
        _ if against_default(parameter) == Some(Comparison::Equal) => {
            (Choice::Default, ParameterValue::UsePrevious)
        }
        PreviousParameters::Reset if has_old_default => follow(Choice::FollowsDefault),
        PreviousParameters::Reset => follow(Choice::Reset),
        _ if parameter.default.is_none() => (Choice::KeepsOverride, ParameterValue::UsePrevious),
        PreviousParameters::Keep if has_old_default => {
            (Choice::KeepsOldDefault, ParameterValue::UsePrevious)
        }
        PreviousParameters::Reconcile if has_old_default => follow(Choice::FollowsDefault),
        PreviousParameters::Reconcile if parameter.reads_ssm && !is_hidden => {
            (Choice::Stale, ParameterValue::UsePrevious)
        }
        PreviousParameters::Keep | PreviousParameters::Reconcile => {
            (Choice::KeepsOverride, ParameterValue::UsePrevious)
        }
    }
}
