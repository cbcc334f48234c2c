//! Compares two sets of templates with no deployed state: for `diff --template`, and to preview a
//! refresh. Every input is taken to be the same on both sides.

use super::effects::Effects;
use super::facts::Facts;
use super::model::StackPlan;
use super::request::DesiredStack;
use super::stack;
use super::walk::Surroundings;
use crate::error::Result;
use crate::template::conceal::Concealer;
use crate::template::secrets::Secrets;

pub fn compare(
    before: &DesiredStack,
    after: &DesiredStack,
    secrets: &Secrets,
) -> Result<StackPlan> {
    let (facts, earlier) = (Facts::new(None, 0), Effects::default());
    let predict = |secrets: &Concealer| -> Result<StackPlan> {
        let baseline = Some(before);
        let around =
            Surroundings { facts: &facts, earlier: &earlier, secrets, refreshes: &[], baseline };
        Ok(stack::predict(after, around, None, false)?.0.plan)
    };
    let concealer = Concealer::new(secrets);
    let plan = predict(&concealer)?;
    let mut secrets = secrets.clone();
    secrets.remember_met(concealer.into_found());
    if plan.shows_any(&secrets) { predict(&Concealer::new(&secrets)) } else { Ok(plan) }
}
