//! Deploys one stack, bound to its approval: whatever has moved since goes through the policy again.

use std::sync::Arc;

use super::approval::{Approved, not_as_reviewed};
use super::method::Method;
use super::real_cdk::{Prepared, RealCdk};
use crate::cdk::assembly::Assembly;
use crate::commands::gate;
use crate::commands::session::Session;
use crate::commands::survey::Survey;
use crate::error::{Error, Result};
use crate::plan::change_set::Outcome;
use crate::plan::model::{Obstacle, Plan, Setting, StackAction, StackPlan};
use crate::plan::snapshot::DeployedStack;
use crate::review::{Code, Review};
use crate::{report, saved};

pub struct Step<'a> {
    pub session: &'a Session,
    pub assembly: &'a Assembly,
    pub method: Method,
    pub approved: &'a Approved,
    pub position: usize,
    pub can_ask: bool,
}

pub enum Done {
    /// Nothing had to be deployed.
    Skipped,
    /// The real cdk has printed the stack's ARN where scripts expect it.
    Deployed,
    Executed,
}

impl Step<'_> {
    pub async fn run(&self) -> Result<Done> {
        let Self { session, approved, position, .. } = *self;
        let prepared = approved
            .prepared
            .as_ref()
            .filter(|(at, _)| *at == position)
            .map(|(_, prepared)| prepared);
        if self.planned().action == StackAction::Unchanged && self.method != Method::PrepareOnly {
            if let Some(name) = prepared.and_then(|prepared| prepared.own_name.as_ref()) {
                session.previews.discard(session, name).await;
            }
            return Ok(Done::Skipped);
        }
        if let Some(prepared) = prepared {
            return self.execute(&approved.survey, position, prepared).await;
        }
        session.console.busy(&format!("Checking {} again", self.planned().id));
        let mut now = approved.survey.afresh(session, position).await?;
        let plan = &now.predictions()[0].plan;
        let (action, is_as_planned) = (
            plan.action,
            plan.basis == self.planned().basis && plan.status == self.planned().status,
        );
        if action == StackAction::Unchanged && self.method != Method::PrepareOnly {
            return Ok(Done::Skipped);
        }
        let has_two_steps = self.method == Method::TwoSteps && action != StackAction::Delete;
        // Preparing is enough to delete a failed stack, or to switch off its protection.
        let acts_early = action == StackAction::Recreate
            || plan.settings.iter().any(|change| change.setting == Setting::TerminationProtection);
        let has_new_settings = plan.settings != self.planned().settings;
        let mut is_security_approved = approves_security(&approved.review, &self.planned().id);
        if (!is_as_planned || has_new_settings) && (acts_early || !has_two_steps) {
            now.complete(session, |prediction| {
                self.method != Method::Hotswap && prediction.plan.action == StackAction::Update
            })
            .await?;
            is_security_approved = self.check(&now).await?;
        }
        let cdk = RealCdk::new(session, self.assembly, &now, 0);
        if has_two_steps {
            let prepared = cdk.prepare().await?;
            return self.execute(&now, 0, &prepared).await;
        }
        cdk.deploy(
            self.method == Method::OneStep && action == StackAction::Update,
            is_security_approved,
        )
        .await?;
        Ok(Done::Deployed)
    }

    /// The stack as it is after [`Self::run`].
    pub async fn result(&self, done: &Done) -> Result<Option<Arc<DeployedStack>>> {
        let survey = &self.approved.survey;
        if matches!(done, Done::Skipped) && self.planned().action == StackAction::Unchanged {
            return Ok(survey.predictions()[self.position].deployed.clone());
        }
        let described =
            self.session.aws.describe(&survey.targets[self.position], &self.planned().name);
        let stack = self.session.unless_interrupted(described).await;
        Ok(stack
            .map_err(|error| {
                error.context(format!("cannot read the outputs of {}", self.planned().id))
            })?
            .map(Arc::new))
    }

    async fn execute(&self, survey: &Survey, position: usize, prepared: &Prepared) -> Result<Done> {
        let session = self.session;
        // Imports and SSM references are read on execution, so the change set does not pin them.
        let mut now = survey.afresh(session, position).await?;
        now.adopt(session, 0, prepared.change_set.clone()).await?;
        if prepared.change_set.outcome == Outcome::Empty {
            if let Some(name) = &prepared.own_name {
                session.previews.discard(session, name).await;
            }
            let plan = &now.predictions()[0].plan;
            if !plan.changes.is_empty() {
                session.console.warn(&format!("CloudFormation finds nothing to update in {}, so its changes wait for the next edit to it", plan.id));
            }
            return Ok(Done::Skipped);
        }
        if let Some(failure) = now.predictions()[0].plan.obstacles.iter().find_map(failure) {
            return Err(failure.context(format!("the change set of {} failed", self.planned().id)));
        }
        let is_security_approved = self.check(&now).await?;
        let executed = RealCdk::new(session, self.assembly, &now, 0)
            .execute(prepared, is_security_approved)
            .await;
        executed.map(|()| Done::Executed)
    }

    /// Judges the stack as it is now. Says whether its security findings are approved.
    async fn check(&self, now: &Survey) -> Result<bool> {
        let session = self.session;
        let plan = Plan { stacks: now.plans(), context: Vec::new() };
        let differences = saved::unapproved(self.planned(), &plan.stacks[0]);
        // A new stack's transforms are first expanded by this change set.
        let is_first_expansion =
            self.planned().action == StackAction::Create && now.predictions()[0].wants_processed;
        if self.approved.is_strict && !differences.is_empty() && !is_first_expansion {
            return Err(not_as_reviewed(session, &differences));
        }
        let standing =
            if differences.is_empty() { &self.approved.review.findings[..] } else { &[] };
        let mut review = gate::judge(session, plan, standing)?;
        review.unused_allows.clear();
        if !differences.is_empty() {
            session.console.say(&format!(
                "\n{} is no longer as planned:\n  {}\n",
                self.planned().id,
                differences.join("\n  ")
            ));
        }
        if !differences.is_empty() || gate::stops(&review) {
            gate::show(
                session,
                &review,
                report::Options { quiet: true, ..session.console.report_options() },
            )?;
        }
        self.method.check(session, now)?;
        gate::approve(session, &mut review, self.can_ask).await?;
        let id = &self.planned().id;
        Ok(approves_security(&review, id)
            || (differences.is_empty() && approves_security(&self.approved.review, id)))
    }

    fn planned(&self) -> &StackPlan {
        &self.approved.review.plan.stacks[self.position]
    }
}

/// For a review that no longer stops.
fn approves_security(review: &Review, stack: &str) -> bool {
    review
        .findings
        .iter()
        .any(|judged| judged.finding.code == Code::Security && judged.finding.stack == stack)
}

/// No approval makes a failed change set executable.
fn failure(obstacle: &Obstacle) -> Option<Error> {
    let Obstacle::ChangeSetFailed { reason, details } = obstacle else { return None };
    let lines: Vec<_> = std::iter::once(reason).chain(details).map(String::as_str).collect();
    Some(Error::stopped(lines.join("\n  ")).hint("correct this, then deploy again"))
}
