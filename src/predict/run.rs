//! Predicts a whole run, step after step, each seeing what the earlier ones will have done.
//!
//! A run is predicted a second time if it learns a secret too late. A value can be shown in one
//! place, say as a tag, before another place reveals it to be a secret, say a parameter named
//! `Password`. If any plan shows such a text, the run is made again with that text known.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::context::Context;
use super::cross_stack::exports::RemovedExports;
use super::cross_stack::order;
use super::cross_stack::upstream::UpstreamChanges;
use super::secrecy::{known_secrets, shows_any, values_in_play};
use super::stack::{self, Predicted, Prediction, Turn};
use crate::error::Result;
use crate::model::desired::Request;
use crate::model::state::{Query, Snapshot, StateReader};
use crate::secrets::Secrets;
use crate::secrets::marker::Marker;

/// Each query, with the position of a step whose roles can answer it.
pub type Queries = BTreeMap<Query, usize>;

#[derive(Default)]
pub struct PredictOutcome {
    /// One for each step of the request. They mean nothing until `needs` is empty.
    pub predictions: Vec<Prediction>,
    pub needs: Queries,
    /// Queries that complete the plan of a changed stack, and do not alter which stacks change.
    pub details: Queries,
    /// The request should come back with its `siblings`.
    pub wants_siblings: bool,
    /// The request's secrets, and those that its inputs revealed.
    pub secrets: Secrets,
}

pub fn predict(request: &Request, snapshot: &Snapshot) -> Result<PredictOutcome> {
    let known = known_secrets(request, snapshot);
    let outcome = predict_knowing(request, snapshot, &known)?;
    let shows_a_secret = outcome.needs.is_empty()
        && outcome.secrets.count() > known.count()
        && outcome.predictions.iter().any(|it| shows_any(&it.plan, &outcome.secrets));
    if !shows_a_secret {
        return Ok(outcome);
    }
    let secrets = outcome.secrets.clone();
    drop(outcome);
    predict_knowing(request, snapshot, &secrets)
}

fn predict_knowing(
    request: &Request,
    snapshot: &Snapshot,
    known: &Secrets,
) -> Result<PredictOutcome> {
    let mut outcome = PredictOutcome { secrets: known.clone(), ..PredictOutcome::default() };
    let marker = Marker::new(known);
    let mut upstream = UpstreamChanges::default();
    let mut left_behind = HashMap::new();
    let mut removed_exports = Vec::new();
    for (position, step) in request.steps.iter().enumerate() {
        let [state, details] = [(); 2].map(|()| StateReader::new(Some(snapshot)));
        let ctx = Context {
            desired: &step.stack,
            state: &state,
            details: &details,
            upstream: &upstream,
            secrets: &marker,
            refreshes: &request.refreshes,
            baseline: None,
            stated: &BTreeMap::new(),
        };
        let earlier_step = left_behind.remove(&step.stack.key());
        let turn = Turn {
            operation: step.operation,
            change_set: step.change_set.as_ref(),
            earlier_step: earlier_step.as_ref(),
            is_followed: request.steps[position + 1..]
                .iter()
                .any(|it| it.stack.key() == step.stack.key()),
        };
        let Predicted { prediction, writes, after } = stack::predict(ctx, &turn)?;
        left_behind.extend(after.map(|after| (step.stack.key(), after)));
        outcome.needs.extend(state.into_missing().map(|query| (query, position)));
        outcome.details.extend(details.into_missing().map(|query| (query, position)));
        outcome.secrets.remember_for_messages(values_in_play(&prediction.plan));
        outcome.predictions.push(prediction);
        removed_exports.push(RemovedExports::of(&writes, position));
        writes.remember_secrets(&mut outcome.secrets);
        upstream.extend(writes);
    }
    outcome.secrets.remember_met(marker.into_found());
    if !outcome.needs.is_empty() {
        // These follow from predictions that lack their inputs, and may never be needed.
        outcome.details.clear();
        return Ok(outcome);
    }
    for (position, removed) in removed_exports.iter().enumerate().filter(|(_, it)| !it.is_empty()) {
        let details = StateReader::new(Some(snapshot));
        let found = removed.diagnostics(request, &outcome.predictions, &details, &outcome.secrets);
        outcome.predictions[position].plan.diagnostics.extend(found);
        outcome.details.extend(details.into_missing().map(|query| (query, position)));
        outcome.wants_siblings = request.siblings.is_none();
    }
    let after = order::prerequisites(&request.steps, &outcome.predictions);
    outcome.predictions.iter_mut().zip(after).for_each(|(it, after)| it.plan.after = after);
    note_secret_references(&mut outcome.predictions);
    Ok(outcome)
}

/// Says once in a run which Secrets Manager references were not checked.
fn note_secret_references(predictions: &mut [Prediction]) {
    let mut said = BTreeSet::new();
    for prediction in predictions {
        let unsaid: Vec<_> = prediction
            .secret_references
            .iter()
            .filter(|id| said.insert((*id).clone()))
            .map(String::as_str)
            .collect();
        if !unsaid.is_empty() {
            let note = format!(
                "not checked: whether these Secrets Manager secrets have new values: {}",
                unsaid.join(", ")
            );
            prediction.plan.notes.push(note);
        }
    }
}
