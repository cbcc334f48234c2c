//! Compares two sets of templates with no deployed state: for `diff --template`, and to preview a
//! refresh. Every input is taken to be the same on both sides.

use super::context::Context;
use super::cross_stack::upstream::UpstreamChanges;
use super::secrecy::shows_any;
use super::stack::{self, Turn};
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
        let baseline = Some(before);
        let ctx = Context {
            desired: after,
            state,
            details: state,
            upstream,
            secrets,
            refreshes: &[],
            baseline,
        };
        Ok(stack::predict(ctx, &Turn::default())?.prediction.plan)
    };
    let marker = Marker::new(secrets);
    let plan = predict(&marker)?;
    let mut secrets = secrets.clone();
    secrets.remember_met(marker.into_found());
    if shows_any(&plan, &secrets) { predict(&Marker::new(&secrets)) } else { Ok(plan) }
}
