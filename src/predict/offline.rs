//! Compares two sets of templates with no deployed state: for `diff --template`, and to preview a
//! refresh. Every input is taken to be the same on both sides.

use super::cross_stack::upstream::UpstreamChanges;
use super::inputs::state_reader::StateReader;
use super::predictor::RunContext;
use super::stack;
use crate::error::Result;
use crate::model::desired::DesiredStack;
use crate::model::plan::StackPlan;
use crate::secrets::Secrets;
use crate::secrets::marker::Marker;

pub fn compare(
    before: &DesiredStack,
    after: &DesiredStack,
    secrets: &Secrets,
) -> Result<StackPlan> {
    let (state, earlier) = (StateReader::new(None, 0), UpstreamChanges::default());
    let predict = |secrets: &Marker| -> Result<StackPlan> {
        let baseline = Some(before);
        let ctx =
            RunContext { state: &state, earlier: &earlier, secrets, refreshes: &[], baseline };
        Ok(stack::predict(after, ctx, None, false)?.0.plan)
    };
    let marker = Marker::new(secrets);
    let plan = predict(&marker)?;
    let mut secrets = secrets.clone();
    secrets.remember_met(marker.into_found());
    if plan.shows_any(&secrets) { predict(&Marker::new(&secrets)) } else { Ok(plan) }
}
