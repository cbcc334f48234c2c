//! What stops a deploy for the way in which it is asked for, and not for its changes alone.

use super::scope::StackContext;
use crate::model::plan::{Action, StackAction};
use crate::review::policy::RequireApproval;
use crate::review::{Code, Finding};
use crate::text::quoted;

/// The options and files that decide how cdk would deploy.
#[derive(Clone, Debug, Default)]
pub struct Deployment {
    pub hotswaps_under_safe: bool,
    /// False if the change set is only prepared.
    pub executes: bool,
    pub no_rollback: bool,
    /// The `Source` in `migrate.json`: `localfile`, or a stack's ARN.
    pub migration_source: Option<String>,
    pub require_approval: Option<RequireApproval>,
}

pub fn check(scope: StackContext, deployment: &Deployment) -> Vec<Finding> {
    let refusals = [hotswap, migration, rollback].map(|check| check(scope, deployment));
    let refusals = refusals.into_iter().flatten().map(|it| Finding { is_refusal: true, ..it });
    refusals.chain(approval(scope, deployment)).collect()
}

fn hotswap(scope: StackContext, deployment: &Deployment) -> Option<Finding> {
    let message = "a hotswap bypasses CloudFormation, which --safe and `safe = true` rule out";
    deployment
        .hotswaps_under_safe
        .then(|| scope.about_stack(Code::Unverified, message).next("deploy without --hotswap"))
}

/// With a `migrate.json`, cdk imports resources before it makes any change set.
fn migration(scope: StackContext, deployment: &Deployment) -> Option<Finding> {
    let applies = match deployment.migration_source.as_ref()?.split(':').collect::<Vec<_>>()[..] {
        ["localfile", ..] => true,
        [_, _, _, region, account, ..] => scope.environment() == [account, region],
        _ => false,
    };
    applies.then(|| {
        (scope.about_stack(
            Code::Unverified,
            "migrate.json makes cdk import resources ahead of the plan",
        ))
        .next("run this first deploy unguarded, with CDKX_BYPASS=1; cdk then removes the file")
    })
}

/// In both cases cdk would make another change set, and execute it unchecked.
fn rollback(scope: StackContext, deployment: &Deployment) -> Option<Finding> {
    let stack = scope.stack;
    if stack.action != StackAction::Update || !deployment.executes {
        return None;
    }
    let replaces = stack.changes.iter().any(|change| change.action == Action::Replace);
    let paused = stack.status.as_ref().filter(|status| status.is_paused());
    if let Some(status) = paused.filter(|_| replaces || !deployment.no_rollback) {
        let message =
            format!("it is paused in {status}, and cdk would roll it back outside the plan");
        let step = format!("run `cdk rollback {}`, then deploy again", quoted(&stack.id));
        return Some(scope.about_stack(Code::WillFail, message).next(step));
    }
    let message = "it has a replacement, which CloudFormation does not make while rollback is off";
    (replaces && deployment.no_rollback)
        .then(|| scope.about_stack(Code::WillFail, message).next("deploy with --rollback"))
}

/// The question that cdk would ask in the middle of the deploy. `broadening` is `security`.
fn approval(scope: StackContext, deployment: &Deployment) -> Option<Finding> {
    let level = deployment.require_approval?;
    let event = match level {
        RequireApproval::AnyChange if scope.stack.action != StackAction::Unchanged => "changes",
        RequireApproval::Destructive
            if scope.stack.changes.iter().any(|it| it.is_destructive()) =>
        {
            "replaces or removes a resource"
        }
        _ => return None,
    };
    Some(scope.about_stack(Code::Approval, format!("it {event}, and requireApproval is {level}")))
}
