//! Asks for the facts that evaluating a stack is sure to need, before evaluating it. Each one that
//! evaluation found missing would cost another round of requests, and another evaluation.

use super::parameters::{Sending, choose};
use super::snapshot::DeployedStack;
use super::walk::Walk;
use crate::template::model::Template;

impl Walk<'_> {
    /// `deployed` is the stack that is to be updated, with its template.
    pub fn foresee_needs(&self, deployed: Option<(&DeployedStack, &Template)>) {
        let (facts, desired) = (self.around.facts, self.desired);
        let parameters = desired.template.parameters();
        for parameter in
            parameters.filter(|it| it.reads_ssm && !it.is_bootstrap_check && !it.no_echo)
        {
            let name = match choose(&parameter, desired, deployed).1 {
                Sending::Given(name) | Sending::DefaultInstead(name) => Some(name),
                Sending::Nothing => parameter.default,
                Sending::Previous => deployed
                    .and_then(|(stack, _)| stack.parameters.get(parameter.name))
                    .map(|live| live.value.clone())
                    .filter(|name| name != super::parameters::HIDDEN),
            };
            name.and_then(|name| facts.ssm(self.env(), &name));
        }
        let edited = deployed.filter(|(_, old)| old.digest() != desired.template.digest());
        if let Some((stack, _)) = edited {
            facts.resources(&stack.arn);
            facts.need_stack_policy(&stack.arn);
        }
    }
}
