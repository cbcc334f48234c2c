//! Predicts a whole run, stack after stack, each seeing what the earlier ones will have done.

use std::collections::BTreeSet;

use super::effects::Effects;
use super::exports::Withdrawals;
use super::facts::{Facts, Needs};
use super::request::Request;
use super::secrecy::known_secrets;
use super::snapshot::Snapshot;
use super::stack::{self, Prediction};
use super::walk::Surroundings;
use crate::error::Result;
use crate::template::conceal::Concealer;
use crate::template::secrets::Secrets;

#[derive(Default)]
pub struct Forecast {
    /// One for each stack of the request. They mean nothing until `needs` is empty.
    pub predictions: Vec<Prediction>,
    pub needs: Needs,
    /// Needs that complete the plan of a changed stack, and do not alter which stacks change.
    pub details: Needs,
    /// The request should come back with its `siblings`.
    pub wants_siblings: bool,
    /// The request's secrets, and those that its inputs revealed.
    pub secrets: Secrets,
}

pub fn predict(request: &Request, snapshot: &Snapshot) -> Result<Forecast> {
    let known = known_secrets(request, snapshot);
    let forecast = predict_knowing(request, snapshot, &known)?;
    let mut plans = forecast.predictions.iter().map(|prediction| &prediction.plan);
    let shows_a_secret = forecast.needs.is_empty()
        && forecast.secrets.count() > known.count()
        && plans.any(|plan| plan.shows_any(&forecast.secrets));
    if !shows_a_secret {
        return Ok(forecast);
    }
    let secrets = forecast.secrets.clone();
    drop(forecast);
    predict_knowing(request, snapshot, &secrets)
}

fn predict_knowing(request: &Request, snapshot: &Snapshot, known: &Secrets) -> Result<Forecast> {
    let mut forecast = Forecast { secrets: known.clone(), ..Forecast::default() };
    let concealer = Concealer::new(known);
    let mut earlier = Effects::default();
    let mut withdrawals = Vec::new();
    for (position, desired) in request.stacks.iter().enumerate() {
        let facts = Facts::new(Some(snapshot), position);
        let around = Surroundings {
            facts: &facts,
            earlier: &earlier,
            secrets: &concealer,
            refreshes: &request.refreshes,
            baseline: None,
        };
        let (prediction, effects) =
            stack::predict(desired, around, request.change_sets.get(&desired.id), request.destroy)?;
        forecast.add_needs(facts.into_needs());
        forecast.secrets.remember_for_messages(prediction.plan.values_in_play());
        forecast.predictions.push(prediction);
        withdrawals.push(Withdrawals::of(&effects));
        effects.remember_secrets(&mut forecast.secrets);
        earlier.extend(effects);
    }
    forecast.secrets.remember_met(concealer.into_found());
    if !forecast.needs.is_empty() {
        // What follows from a placeholder is not worth a request.
        forecast.details.clear();
        return Ok(forecast);
    }
    for (position, withdrawn) in
        withdrawals.iter().enumerate().filter(|(_, withdrawn)| !withdrawn.is_empty())
    {
        let facts = Facts::new(Some(snapshot), position);
        let obstacles = withdrawn.obstacles(position, request, &forecast, &facts);
        forecast.predictions[position].plan.obstacles.extend(obstacles);
        forecast.add_needs(facts.into_needs());
        forecast.wants_siblings = request.siblings.is_none();
    }
    note_secret_references(&mut forecast.predictions);
    Ok(forecast)
}

impl Forecast {
    fn add_needs(&mut self, (needs, details): (Needs, Needs)) {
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
