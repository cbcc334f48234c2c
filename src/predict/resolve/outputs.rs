//! A stack's outputs on each side, and what they publish to its parent and to later stacks.

use std::collections::{BTreeMap, BTreeSet};

use super::scope::StackScope;
use crate::model::plan::OutputChange;
use crate::model::redacted::RedactedText;
use crate::predict::context::{Side, StackPath};
use crate::predict::cross_stack::upstream::OutputUpdate;
use crate::predict::diff::record::Recorder;
use crate::predict::inputs::external::mask_by_name;
use crate::template::Template;
use crate::template::evaluate::Evaluator;
use crate::value::cause::Cause;
use crate::value::compare::{Comparison, compare};
use crate::value::functions::derived_as;
use crate::value::{UnknownKind, Value};

pub type Outputs = BTreeMap<String, Output>;
pub type OutputUpdates = BTreeMap<String, OutputUpdate>;

#[derive(Default)]
pub struct Output {
    /// As evaluated, which is how the two sides can be compared.
    evaluated: Value,
    /// What readers get: the real value where CloudFormation gives it.
    pub value: Value,
    export: Value,
}

pub fn evaluate(evaluator: &Evaluator, template: &Template, scope: &StackScope) -> Outputs {
    let ctx = scope.inputs.ctx;
    let evaluate = |(name, declaration): (&String, &serde_json::Value)| {
        let presence = evaluator.presence(declaration, scope);
        let value = match presence.as_truth() {
            Some(false) => return None,
            Some(true) => evaluator.value(&declaration["Value"], scope).because(&presence.causes),
            None => derived_as(
                UnknownKind::Optional,
                "Fn::If",
                &[&presence, &evaluator.value(&declaration["Value"], scope)],
            ),
        };
        let evaluated = mask_by_name(ctx, name, value);
        let real = scope
            .path
            .stack
            .as_ref()
            .filter(|_| scope.side == Side::Before)
            .and_then(|stack| stack.outputs.get(name));
        let real = real.map(|text| {
            mask_by_name(ctx, name, Value::text(text.as_str())).built_from(&[&evaluated])
        });
        let export = evaluator.value(&declaration["Export"]["Name"], scope);
        let export = export.masking(ctx.secrets.occurrences(&export.spelled().unwrap_or_default()));
        Some((
            name.clone(),
            Output { value: real.unwrap_or_else(|| evaluated.clone()), evaluated, export },
        ))
    };
    template.section("Outputs").iter().filter_map(evaluate).collect()
}

/// Compares the two sides' outputs, and records the exports for later readers.
pub fn publish(
    recorder: &mut Recorder,
    path: &StackPath,
    old: Option<&Outputs>,
    new: &Outputs,
) -> OutputUpdates {
    let (no_outputs, missing) = (BTreeMap::new(), Output::default());
    let old = old.unwrap_or(&no_outputs);
    let stack = recorder.ctx.desired;
    let mut exports: BTreeMap<&str, (&Output, &Output)> = BTreeMap::new();
    let mut published = BTreeMap::new();
    for name in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let (old, new) = (old.get(name).unwrap_or(&missing), new.get(name).unwrap_or(&missing));
        if let Some(export) = old.export.as_text() {
            exports.entry(export).or_insert((&missing, &missing)).0 = old;
        }
        if let Some(export) = new.export.as_text() {
            exports.entry(export).or_insert((&missing, &missing)).1 = new;
        }
        let output = update(&stack.id, old, new);
        if path.depth == 0 && (output.changes || compare(&old.export, &new.export).may_differ()) {
            recorder.diff.outputs.push(describe(name, &output, old, new));
        }
        published.insert(name.clone(), output);
    }
    for (export, (old, new)) in exports {
        let (key, output) = ((stack.env.clone(), export.to_owned()), update(&stack.id, old, new));
        recorder.writes.borrow_mut().exports.insert(key, output);
    }
    published
}

fn update(stack_id: &str, old: &Output, new: &Output) -> OutputUpdate {
    let comparison = match compare(&old.evaluated, &new.evaluated) {
        // The real value has the characters that the deployed template lost.
        Comparison::EqualUnlessNonAscii | Comparison::Unknown
            if new.evaluated.is_known() && old.value.is_known() =>
        {
            compare(&old.value, &new.evaluated)
        }
        comparison => comparison,
    };
    let changes = comparison.may_differ();
    let hidden = old.value.holds_sensitive() || new.value.holds_sensitive();
    let shown =
        |value: &Value| if hidden { value.clone().marked_sensitive() } else { value.clone() };
    OutputUpdate {
        stack_id: stack_id.to_owned(),
        before: shown(&old.value),
        after: shown(if changes { &new.value } else { &old.value }),
        changes,
        certain: comparison == Comparison::Different,
    }
}

/// The new side's outputs, as the next step on the stack finds them.
pub fn once_deployed(mut outputs: Outputs, updates: &OutputUpdates) -> Outputs {
    for (name, output) in &mut outputs {
        output.value = Value { causes: Vec::new(), ..updates[name].after.clone() };
    }
    outputs
}

fn describe(name: &str, output: &OutputUpdate, old: &Output, new: &Output) -> OutputChange {
    let shown = |value: &Value| (!value.is_absent()).then(|| value.to_string());
    let is_hidden = output.before.is_hidden() || output.after.is_hidden();
    let side = |value: &Value| {
        (!value.is_absent()).then(|| if is_hidden { RedactedText::masked() } else { value.into() })
    };
    let causes = &output.after.causes;
    OutputChange {
        name: name.to_owned(),
        export: shown(&new.export).or_else(|| shown(&old.export)),
        before: side(&output.before),
        after: side(&output.after),
        known_after_deploy: !output.after.is_known(),
        certain: output.certain || !output.changes,
        chains: if causes.is_empty() { vec![vec![Cause::Code]] } else { causes.clone() },
    }
}
