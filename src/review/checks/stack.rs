//! Findings about a stack as a whole: its deletion, and parameters stuck on an old SSM name.

use super::scope::StackContext;
use crate::model::plan::{ParameterChoice, ParameterPlan, StackAction};
use crate::review::{Code, Finding};
use crate::text::quoted;

pub fn check(scope: StackContext) -> Vec<Finding> {
    let deletion = match scope.stack.action {
        StackAction::Delete => Some("the whole stack is deleted"),
        StackAction::Recreate => {
            Some("its first deploy failed, so the stack is deleted and created again")
        }
        StackAction::Unchanged | StackAction::Create | StackAction::Update => None,
    };
    let stale = scope.stack.parameters.iter().filter(|it| it.choice == ParameterChoice::Stale);
    (deletion.map(|message| scope.about_stack(Code::Delete, message)).into_iter())
        .chain(stale.map(|parameter| stale_parameter(scope, parameter)))
        .collect()
}

fn stale_parameter(scope: StackContext, parameter: &ParameterPlan) -> Finding {
    let ParameterPlan { name, before, default, .. } = parameter;
    let [deployed, wanted] = [before, default].map(|side| side.as_deref().unwrap_or_default());
    let message = format!("the stack keeps reading SSM {deployed}, while the code says {wanted}");
    let assignment = quoted(&format!("{}:{name}={wanted}", scope.stack.name));
    scope
        .finding(Code::StaleParameter, &format!("{}/{name}", scope.stack.id), message)
        .next(format!("follow the code with --parameters {assignment}"))
}
