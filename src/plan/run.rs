//! Predicts a whole run, stack after stack, each seeing what the earlier ones will have done.

use std::collections::BTreeSet;

use super::effects::Effects;
use super::exports::Withdrawals;
use super::facts::{Facts, Needs};
use super::request::Request;
use super::snapshot::Snapshot;
use super::stack::{self, Prediction};
use super::walk::Surroundings;
use crate::error::Result;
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
    let mut forecast =
        Forecast { secrets: known_secrets(request, snapshot), ..Forecast::default() };
    let mut earlier = Effects::default();
    let mut withdrawals = Vec::new();
    for (position, desired) in request.stacks.iter().enumerate() {
        let facts = Facts::new(Some(snapshot), position);
        let around = Surroundings {
            facts: &facts,
            earlier: &earlier,
            secrets: &forecast.secrets,
            refreshes: &request.refreshes,
            baseline: None,
        };
        let (prediction, effects) =
            stack::predict(desired, around, request.change_sets.get(&desired.id), request.destroy)?;
        forecast.add_needs(facts.into_needs());
        let sides = prediction.plan.changes.iter().flat_map(|it| it.before.iter().chain(&it.after));
        forecast.secrets.remember_for_messages(sides.map(|resource| &resource.properties));
        forecast.predictions.push(prediction);
        withdrawals.push(Withdrawals::of(&effects));
        effects.remember_secrets(&mut forecast.secrets);
        earlier.extend(effects);
    }
    if !forecast.needs.is_empty() {
        // What follows from a placeholder is not worth a request.
        forecast.details.clear();
        return Ok(forecast);
    }
    for (position, withdrawn) in
        withdrawals.iter().enumerate().filter(|(_, withdrawn)| !withdrawn.is_empty())
    {
        let facts = Facts::new(Some(snapshot), position);
        let obstacles = withdrawn.obstacles(position, request, &forecast.predictions, &facts);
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

/// Secret inputs are also masked by their text, since a transform or an error can repeat it anywhere.
fn known_secrets(request: &Request, snapshot: &Snapshot) -> Secrets {
    let named = &request.secrets;
    let mut secrets = named.clone();
    for ((_, name), parameter) in &snapshot.ssm {
        if let Some(text) = parameter
            .iter()
            .flatten()
            .find_map(|parameter| parameter.value.as_ref())
            .filter(|_| named.is_secret_name(name))
        {
            secrets.remember(text);
        }
    }
    for stack in &request.stacks {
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
    for stack in snapshot.stacks.values().flatten() {
        let is_secret =
            |key: &str, ssm_name: &str| named.is_secret_name(key) || named.is_secret_name(ssm_name);
        let parameters =
            stack.parameters.iter().filter(|(key, parameter)| is_secret(key, &parameter.value));
        parameters
            .filter_map(|(_, parameter)| parameter.resolved.as_ref())
            .for_each(|text| secrets.remember(text));
    }
    secrets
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
