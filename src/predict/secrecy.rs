//! A value that is hidden once is hidden everywhere, in whatever order a run meets its places.

use crate::model::desired::{Request, Step};
use crate::model::plan::{StackAction, StackPlan};
use crate::model::shown_texts;
use crate::model::state::Snapshot;
use crate::secrets::Secrets;
use crate::value::Value;

/// Secret inputs are also masked by their text, since a transform or an error can repeat it anywhere.
pub fn known_secrets(request: &Request, snapshot: &Snapshot) -> Secrets {
    let named = &request.secrets;
    let mut secrets = named.clone();
    for Step { stack, .. } in &request.steps {
        for parameter in stack
            .template
            .parameters()
            .filter(|parameter| parameter.no_echo || named.hides(&stack.id, parameter.name))
        {
            let default = parameter.default.as_ref().filter(|_| parameter.no_echo);
            let texts = stack.parameters.get(parameter.name).into_iter().chain(default);
            texts.filter(|_| !parameter.reads_ssm).for_each(|text| secrets.remember(text));
        }
    }
    let stored = snapshot.ssm.iter().filter(|((_, name), _)| named.is_secret_name(name));
    secrets.remember_met(stored.filter_map(|(_, it)| it.as_ref().ok()?.as_ref()?.value.clone()));
    let deployed = snapshot.stacks.values().flatten().flat_map(|stack| &stack.parameters);
    let deployed =
        deployed.filter(|(key, it)| named.is_secret_name(key) || named.is_secret_name(&it.value));
    secrets.remember_met(deployed.filter_map(|(_, parameter)| parameter.resolved.clone()));
    secrets
}

/// What a deploy sends or changes, which CloudFormation's events and cdk's log can repeat.
pub fn values_in_play(plan: &StackPlan) -> impl Iterator<Item = &Value> {
    let resources = plan.changes.iter().flat_map(|it| it.before.iter().chain(&it.after));
    let inputs = plan.inputs.values().filter(|_| plan.action != StackAction::Unchanged);
    resources.flat_map(|it| [&it.properties, &it.metadata]).chain(inputs)
}

/// Whether a report or a finding could show one of these secrets, so that it must be made again.
pub fn shows_any(plan: &StackPlan, secrets: &Secrets) -> bool {
    fn shows(value: &Value, secrets: &Secrets) -> bool {
        let shown =
            value.mask.as_ref().map(|mask| (&mask.shown).into()).or_else(|| value.spelled());
        !value.sensitive
            && (shown.is_some_and(|text| secrets.occur_in(&text))
                || value.children().any(|child| shows(child, secrets)))
    }
    let document = shown_texts::of_step(plan);
    let kept = plan.kept.iter().filter(|_| !plan.changes.is_empty());
    let deployed = plan.inputs.deployed.values().flat_map(|it| &it.parameters);
    secrets.occur_in(&format!("{document}{:?}", plan.diagnostics))
        || (values_in_play(plan).chain(kept.map(|it| &it.properties)))
            .chain(deployed.map(|parameter| &parameter.resolved.0))
            .any(|value| shows(value, secrets))
}
