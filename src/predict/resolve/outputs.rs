//! A stack's outputs on each side, and what they publish to its parent and to later stacks.

use std::collections::{BTreeMap, BTreeSet};

use super::deployed::ResolvedStack;
use super::scope::StackScope;
use crate::model::plan::OutputChange;
use crate::model::redacted::RedactedText;
use crate::predict::cross_stack::upstream::OutputUpdate;
use crate::predict::predictor::{Predictor, Side, StackPath};
use crate::template::Template;
use crate::template::evaluate::Evaluator;
use crate::value::cause::Cause;
use crate::value::compare::{Comparison, compare};
use crate::value::functions::derived_as;
use crate::value::{UnknownKind, Value};

#[derive(Default)]
pub struct Output {
    /// As evaluated, which is how the two sides can be compared.
    evaluated: Value,
    /// What readers get: the real value where CloudFormation gives it.
    pub value: Value,
    export: Value,
}

pub fn evaluate_outputs(
    evaluator: &Evaluator,
    template: &Template,
    scope: &StackScope,
) -> BTreeMap<String, Output> {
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
        let evaluated = scope.walk.named(name, value);
        let real = scope
            .place
            .stack
            .as_ref()
            .filter(|_| scope.side == Side::Before)
            .and_then(|stack| stack.outputs.get(name));
        let real = real.map(|text| {
            scope.walk.named(name, Value::text(text.as_str())).built_from(&[&evaluated])
        });
        let export = evaluator.value(&declaration["Export"]["Name"], scope);
        let export = export
            .masking(scope.walk.ctx.secrets.occurrences(&export.spelled().unwrap_or_default()));
        Some((
            name.clone(),
            Output { value: real.unwrap_or_else(|| evaluated.clone()), evaluated, export },
        ))
    };
    template.section("Outputs").iter().filter_map(evaluate).collect()
}

impl Predictor<'_> {
    /// Compares the two sides' outputs, and records the exports for later readers.
    pub fn publish(
        &self,
        place: &StackPath,
        deployed: Option<&ResolvedStack>,
        new: &BTreeMap<String, Output>,
    ) -> BTreeMap<String, OutputUpdate> {
        let (no_outputs, missing) = (BTreeMap::new(), Output::default());
        let old = deployed.map_or(&no_outputs, |deployed| &deployed.outputs);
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
            let output = self.successor_of(old, new);
            if place.depth == 0 && (output.moves || compare(&old.export, &new.export).may_differ())
            {
                self.ledger().plan.outputs.push(describe(name, &output, old, new));
            }
            published.insert(name.clone(), output);
        }
        for (export, (old, new)) in exports {
            let (key, output) =
                ((self.env().clone(), export.to_owned()), self.successor_of(old, new));
            self.ledger().effects.exports.insert(key, output);
        }
        published
    }

    fn successor_of(&self, old: &Output, new: &Output) -> OutputUpdate {
        let comparison = match compare(&old.evaluated, &new.evaluated) {
            // The real value has the characters that the deployed template lost.
            Comparison::EqualUnlessNonAscii | Comparison::Unknown
                if new.evaluated.is_known() && old.value.is_known() =>
            {
                compare(&old.value, &new.evaluated)
            }
            comparison => comparison,
        };
        let moves = comparison.may_differ();
        let hidden = old.value.holds_sensitive() || new.value.holds_sensitive();
        let shown =
            |value: &Value| if hidden { value.clone().marked_sensitive() } else { value.clone() };
        OutputUpdate {
            stack_id: self.desired.id.clone(),
            before: shown(&old.value),
            after: shown(if moves { &new.value } else { &old.value }),
            moves,
            certain: comparison == Comparison::Different,
        }
    }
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
        certain: output.certain || !output.moves,
        chains: if causes.is_empty() { vec![vec![Cause::Code]] } else { causes.clone() },
    }
}
