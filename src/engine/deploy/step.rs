//! Deploys one stack: reads it again, and holds it to its approval before cdk can act on it.

use std::sync::Arc;

use super::approval::Approved;
use super::protection;
use super::real_cdk::{Prepared, RealCdk, acts_when_prepared, busy};
use super::stack_approval::StackApproval;
use crate::assembly::StandIn;
use crate::engine::method::Method;
use crate::engine::planner::Planner;
use crate::engine::session::Session;
use crate::error::{Error, Result};
use crate::model::change_set::Outcome;
use crate::model::diagnostic::Diagnostic;
use crate::model::plan::{StackAction, StackPlan};
use crate::model::state::DeployedStack;
use crate::resources::is_custom;

pub struct Step<'a> {
    pub session: &'a Session,
    pub assembly: &'a StandIn,
    pub method: Method,
    pub approved: &'a Approved,
    pub position: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Done {
    /// Nothing had to be deployed.
    Skipped,
    /// Only its termination protection changed, which needs no change set to be executed.
    Reconfigured,
    /// By a plain `cdk deploy`, which prints the stack's ARN where scripts expect it.
    Deployed,
    Executed,
}

impl Step<'_> {
    pub async fn run(&self) -> Result<Done> {
        let Self { session, approved, position, method, .. } = *self;
        session.interrupt.check()?;
        let early = approved.prepared.as_ref().filter(|(at, _)| *at == position);
        let early = early.map(|(_, prepared)| prepared);
        if self.skips(self.planned()) && !self.may_have_unforeseen_inputs() {
            self.discard(early).await;
            return Ok(Done::Skipped);
        }
        self.introduce();
        busy(session, &format!("Checking {} again", self.planned().id));
        let mut standing = StackApproval::new(session, approved, position);
        let mut now = approved.planner.replan_stack(session, position).await?;
        if let Some(prepared) = early.filter(|early| self.still_holds(early, plan_of(&now))) {
            return self.execute(now, prepared, standing).await;
        }
        self.discard(early).await;
        if self.skips(plan_of(&now)) {
            return Ok(Done::Skipped);
        }
        if self.needs_check_first(plan_of(&now)) {
            now.complete(session, |prediction| method.previews(prediction)).await?;
            standing.recheck(&now).await?;
        }
        let cdk = RealCdk::new(session, self.assembly, &now, 0);
        let action = plan_of(&now).action;
        if method != Method::TwoSteps || action == StackAction::Delete {
            let overrides_skip = method == Method::OneStep && action == StackAction::Update;
            let deploy = cdk.deploy(overrides_skip, standing.answers_cdk()?);
            protection::keep(session, protection::unprotected(&now, 0), deploy).await?;
            return Ok(Done::Deployed);
        }
        let prepared =
            protection::keep(session, protection::unprotected(&now, 0), cdk.prepare()).await?;
        // Imports and SSM references are read on execution, so the change set does not pin them.
        let after = now.replan_stack(session, 0).await?;
        Ok(match self.execute(after, &prepared, standing).await? {
            Done::Skipped if acts_when_prepared(plan_of(&now)) => Done::Reconfigured,
            done => done,
        })
    }

    /// The stack as it is after [`Self::run`].
    pub async fn result(&self, done: Done) -> Result<Option<Arc<DeployedStack>>> {
        let (planner, plan) = (&self.approved.planner, self.planned());
        if done == Done::Skipped && plan.action == StackAction::Unchanged {
            return Ok(planner.predictions()[self.position].deployed.clone());
        }
        let described = self.session.aws.describe(&planner.targets[self.position], &plan.name);
        match self.session.unless_interrupted(described).await {
            Ok(stack) => Ok(stack.map(Arc::new)),
            Err(error) => Err(error.context(format!("cannot read the outputs of {}", plan.id))),
        }
    }

    /// cdk gets one stack at a time, so its own count is always 1 of 1.
    fn introduce(&self) {
        let count = |stacks: &[StackPlan]| stacks.iter().filter(|plan| !self.skips(plan)).count();
        let stacks = &self.approved.review.plan.steps;
        let (number, total) = (count(&stacks[..=self.position]), count(stacks));
        if total > 1 && !self.skips(self.planned()) {
            self.session
                .console
                .say(&format!("\n{} (stack {number} of {total})", self.planned().id));
        }
    }

    fn skips(&self, plan: &StackPlan) -> bool {
        plan.action == StackAction::Unchanged && self.method != Method::PrepareOnly
    }

    /// No plan can tell which SSM parameters a custom resource of an earlier stack writes.
    fn may_have_unforeseen_inputs(&self) -> bool {
        let earlier = &self.approved.review.plan.steps[..self.position];
        let mut changes = earlier.iter().flat_map(|stack| &stack.changes);
        let mut inputs = self.planned().inputs.desired.keys();
        inputs.any(|name| name.starts_with("SSM ") && !name.starts_with("SSM /cdk-bootstrap/"))
            && changes.any(|change| is_custom(&change.resource_type))
    }

    /// A change set lapses when somebody else deploys its stack. Ours can be made again.
    fn still_holds(&self, prepared: &Prepared, now: &StackPlan) -> bool {
        let planned = self.planned();
        prepared.own_name.is_none()
            || (planned.action != StackAction::Unchanged
                && now.inputs.deployed == planned.inputs.deployed
                && now.status == planned.status)
    }

    /// Whether something has moved, and cdk would act on it before a change set could be checked.
    fn needs_check_first(&self, now: &StackPlan) -> bool {
        let planned = self.planned();
        let acts_at_once =
            matches!(self.method, Method::OneStep | Method::Hotswap) || acts_when_prepared(now);
        now.status != planned.status
            || (acts_at_once && (now.inputs != planned.inputs || now.settings != planned.settings))
    }

    async fn execute(
        &self,
        mut now: Planner,
        prepared: &Prepared,
        mut standing: StackApproval<'_>,
    ) -> Result<Done> {
        let session = self.session;
        now.use_change_set(session, 0, prepared.change_set.clone()).await?;
        let plan = plan_of(&now);
        if prepared.change_set.outcome == Outcome::Empty {
            self.discard(Some(prepared)).await;
            if !plan.changes.is_empty() {
                session.console.warn(&format!(
                    "CloudFormation finds nothing to update in {}, so its changes wait for the \
                     next edit to it",
                    plan.id
                ));
            }
            return Ok(Done::Skipped);
        }
        if let Some(failure) = plan.diagnostics.iter().find_map(failure) {
            return Err(failure.context(format!("the change set of {} failed", plan.id)));
        }
        standing.recheck(&now).await?;
        let cdk = RealCdk::new(session, self.assembly, &now, 0);
        let execute = cdk.execute(prepared, standing.answers_cdk()?);
        protection::keep(session, protection::unprotected(&now, 0), execute).await?;
        Ok(Done::Executed)
    }

    async fn discard(&self, prepared: Option<&Prepared>) {
        if let Some(name) = prepared.and_then(|prepared| prepared.own_name.as_ref()) {
            self.session.previews.discard(self.session, name).await;
        }
    }

    fn planned(&self) -> &StackPlan {
        &self.approved.review.plan.steps[self.position]
    }
}

/// For a survey of one stack.
fn plan_of(planner: &Planner) -> &StackPlan {
    &planner.predictions()[0].plan
}

/// No approval makes a failed change set executable.
fn failure(diagnostic: &Diagnostic) -> Option<Error> {
    let Diagnostic::ChangeSetFailed { reason, details } = diagnostic else { return None };
    let lines: Vec<_> = std::iter::once(reason).chain(details).map(String::as_str).collect();
    Some(Error::stopped(lines.join("\n  ")).hint("correct this, then deploy again"))
}
