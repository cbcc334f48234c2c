//! What has been approved for one stack so far. Whatever goes beyond it meets the policy again.

use std::borrow::Cow;

use super::approval::Approved;
use super::real_cdk::concurrency;
use crate::engine::gate;
use crate::engine::planner::Planner;
use crate::engine::session::Session;
use crate::error::Result;
use crate::model::plan::{Plan, StackAction, StackPlan};
use crate::report;
use crate::review::{Decision, cdk_prompt, compare};

pub struct StackApproval<'a> {
    session: &'a Session,
    plan: Cow<'a, StackPlan>,
    findings: Vec<Decision>,
}

impl<'a> StackApproval<'a> {
    pub fn new(session: &'a Session, approved: &'a Approved, position: usize) -> Self {
        let plan = &approved.review.plan.steps[position];
        let own = approved.review.findings.iter().filter(|it| it.finding.is_in_stack(&plan.id));
        let findings = own.cloned().collect();
        Self { session, plan: Cow::Borrowed(plan), findings }
    }

    /// Judges `now`, a survey of this stack alone, and asks what has to be asked.
    pub async fn recheck(&mut self, now: &Planner) -> Result<()> {
        let session = self.session;
        let plan = Plan { steps: now.plans(), context: Vec::new() };
        let differences = report::differences(&compare::unapproved(&self.plan, &plan.steps[0]));
        let has_moved = !differences.is_empty();
        // A new stack's transforms are first expanded by this change set.
        let is_first_expansion = self.plan.action == StackAction::Create
            && now.predictions()[0].wants_processed
            && compare::has_same_inputs(&self.plan, &plan.steps[0]);
        if has_moved && !is_first_expansion {
            if session.saved.is_some() {
                return Err(gate::not_as_reviewed(session, &differences));
            }
            // An answer was given to the plan as a whole.
            self.findings.clear();
            let (id, differences) = (&self.plan.id, differences.join("\n  "));
            session.console.say(&format!("\n{id} is no longer as planned:\n  {differences}"));
        }
        let mut review = gate::judge(session, plan, &now.artifacts, &self.findings)?;
        // They may have been meant for another stack.
        review.unused_allows.clear();
        if has_moved || gate::stops(&review) {
            session.console.say("");
            let options = report::Options { quiet: true, ..session.console.report_options() };
            gate::show(session, &review, options)?;
        }
        // As in cdk, nothing prompts while several stacks share the terminal.
        let can_ask = session.console.is_interactive && concurrency(session) == 1;
        gate::approve(session, &mut review, can_ask).await?;
        self.findings.extend(review.findings);
        if has_moved {
            self.plan = Cow::Owned(review.plan.steps.swap_remove(0));
        }
        Ok(())
    }

    /// Whether cdk's own prompt can be switched off.
    pub fn answers_cdk(&self) -> Result<bool> {
        let level = self.session.require_approval()?;
        Ok(cdk_prompt::is_answered(level, &self.findings, self.session.saved.is_some()))
    }
}
