//! Compares two sets of templates with no deployed state: for `diff --template`, and to preview a
//! refresh. Every input is taken to be the same on both sides, except an SSM parameter that the
//! templates write.

use super::context::Context;
use super::cross_stack::upstream::UpstreamChanges;
use super::inputs::stated::{StatedValues, stated_values};
use super::secrecy::shows_any;
use super::stack::{self, Prediction, Turn};
use crate::error::Result;
use crate::model::desired::DesiredStack;
use crate::model::plan::StackPlan;
use crate::model::state::StateReader;
use crate::secrets::Secrets;
use crate::secrets::marker::Marker;

pub fn compare(
    before: &DesiredStack,
    after: &DesiredStack,
    secrets: &Secrets,
) -> Result<StackPlan> {
    let (state, upstream) = (&StateReader::new(None), &UpstreamChanges::default());
    let predict = |secrets: &Marker| -> Result<StackPlan> {
        let mut stated = StatedValues::new();
        // Each round settles one more link of a chain of parameters that are built from others.
        let mut rounds = 0;
        loop {
            let ctx = Context {
                desired: after,
                state,
                details: state,
                upstream,
                secrets,
                refreshes: &[],
                baseline: Some(before),
                stated: &stated,
            };
            let Prediction { plan, reads, .. } = stack::predict(ctx, &Turn::default())?.prediction;
            let mut found = stated_values(after, &plan);
            found.retain(|parameter, _| reads.contains(parameter));
            let is_settled =
                found.iter().all(|(key, new)| stated.get(key).is_some_and(|old| old.is_same(new)));
            if is_settled || rounds >= found.len() {
                return Ok(plan);
            }
            (stated, rounds) = (found, rounds + 1);
        }
    };
    let marker = Marker::new(secrets);
    let plan = predict(&marker)?;
    let mut secrets = secrets.clone();
    secrets.remember_met(marker.into_found());
    if shows_any(&plan, &secrets) { predict(&Marker::new(&secrets)) } else { Ok(plan) }
}
