//! Predicts a whole run, stack after stack, each seeing what the earlier ones will have done.

use std::collections::BTreeSet;

use super::cross_stack::exports::RemovedExports;
use super::cross_stack::order;
use super::cross_stack::upstream::UpstreamChanges;
use super::inputs::state_reader::{Queries, StateReader};
use super::predictor::RunContext;
use super::secrecy::known_secrets;
use super::stack::{self, Prediction};
use crate::error::Result;
use crate::model::desired::{Operation, Request};
use crate::model::state::Snapshot;
use crate::secrets::Secrets;
use crate::secrets::marker::Marker;

#[derive(Default)]
pub struct PredictOutcome {
    /// One for each stack of the request. They mean nothing until `needs` is empty.
    pub predictions: Vec<Prediction>,
    pub needs: Queries,
    /// Needs that complete the plan of a changed stack, and do not alter which stacks change.
    pub details: Queries,
    /// The request should come back with its `siblings`.
    pub wants_siblings: bool,
    /// The request's secrets, and those that its inputs revealed.
    pub secrets: Secrets,
}

pub fn predict(request: &Request, snapshot: &Snapshot) -> Result<PredictOutcome> {
    let known = known_secrets(request, snapshot);
    let outcome = predict_knowing(request, snapshot, &known)?;
    let mut plans = outcome.predictions.iter().map(|prediction| &prediction.plan);
    let shows_a_secret = outcome.needs.is_empty()
        && outcome.secrets.count() > known.count()
        && plans.any(|plan| plan.shows_any(&outcome.secrets));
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
    let mut earlier = UpstreamChanges::default();
    let mut withdrawals = Vec::new();
    for (position, step) in request.steps.iter().enumerate() {
        let state = StateReader::new(Some(snapshot), position);
        let ctx = RunContext {
            state: &state,
            earlier: &earlier,
            secrets: &marker,
            refreshes: &request.refreshes,
            baseline: None,
        };
        let (prediction, effects) = stack::predict(
            &step.stack,
            ctx,
            step.change_set.as_ref(),
            step.operation == Operation::Delete,
        )?;
        outcome.add_needs(state.into_needs());
        outcome.secrets.remember_for_messages(prediction.plan.values_in_play());
        outcome.predictions.push(prediction);
        withdrawals.push(RemovedExports::of(&effects));
        effects.remember_secrets(&mut outcome.secrets);
        earlier.extend(effects);
    }
    outcome.secrets.remember_met(marker.into_found());
    if !outcome.needs.is_empty() {
        // What follows from a placeholder is not worth a request.
        outcome.details.clear();
        return Ok(outcome);
    }
    for (position, withdrawn) in
        withdrawals.iter().enumerate().filter(|(_, withdrawn)| !withdrawn.is_empty())
    {
        let state = StateReader::new(Some(snapshot), position);
        let diagnostics = withdrawn.diagnostics(position, request, &outcome, &state);
        outcome.predictions[position].plan.diagnostics.extend(diagnostics);
        outcome.add_needs(state.into_needs());
        outcome.wants_siblings = request.siblings.is_none();
    }
    let after = order::prerequisites(&request.steps, &outcome.predictions);
    outcome.predictions.iter_mut().zip(after).for_each(|(it, after)| it.plan.after = after);
    note_secret_references(&mut outcome.predictions);
    Ok(outcome)
}

impl PredictOutcome {
    fn add_needs(&mut self, (needs, details): (Queries, Queries)) {
        self.needs.extend(needs);
        self.details.extend(details);
    }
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
