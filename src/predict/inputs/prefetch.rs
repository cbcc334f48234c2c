//! Asks for the facts that evaluating a stack is sure to need, before evaluating it. Each one that
//! evaluation found missing would cost another round of requests, and another evaluation.

use super::parameters::{ParameterValue, choose};
use crate::model::state::DeployedStack;
use crate::predict::predictor::Predictor;
use crate::template::Template;

impl Predictor<'_> {
    /// `deployed` is the stack that is to be updated, with its template.
    pub fn prefetch(&self, deployed: Option<(&DeployedStack, &Template)>) {
        let (state, desired) = (self.ctx.state, self.desired);
        let parameters = desired.template.parameters();
        for parameter in
            parameters.filter(|it| it.reads_ssm && !it.is_bootstrap_check && !it.no_echo)
        {
            let name = match choose(&parameter, desired, deployed).1 {
                ParameterValue::Explicit(name) | ParameterValue::Default(name) => Some(name),
                ParameterValue::Omit => parameter.default,
                ParameterValue::UsePrevious => deployed
                    .and_then(|(stack, _)| stack.parameters.get(parameter.name))
                    .map(|live| live.value.clone())
                    .filter(|name| name != super::parameters::HIDDEN),
            };
            name.and_then(|name| state.ssm(self.env(), &name));
        }
        let edited = deployed.filter(|(_, old)| old.digest() != desired.template.digest());
        if let Some((stack, _)) = edited {
            state.resources(&stack.arn);
            state.need_stack_policy(&stack.arn);
        }
    }
}
