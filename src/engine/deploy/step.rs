//! Takes one step of an approved deploy: does what [`approval::next`] says, until it is done.

use super::Options;
use super::plan::Planned;
use super::real_cdk::{Prepared, RealCdk};
use crate::assembly::StandIn;
use crate::engine::Engine;
use crate::engine::planner::{Draft, Step};
use crate::error::{Error, Result};
use crate::model::change_set::Outcome;
use crate::model::diagnostic::Diagnostic;
use crate::model::plan::StackPlan;
use crate::report;
use crate::review::approval::{self, Approval, Check, Facts, Next, Origin, Status, Stop};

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

pub struct StepRun<'a> {
    engine: &'a Engine<'a>,
    options: Options,
    assembly: &'a StandIn,
    approved: &'a Planned<'a>,
    position: usize,
    approval: Approval<'a>,
    /// This step alone, as it was last read.
    now: Option<Draft<'a>>,
    prepared: Option<Prepared>,
    check: Option<Check>,
    /// cdk has already acted on the stack while it prepared the change set.
    is_reconfigured: bool,
}

impl<'a> StepRun<'a> {
    pub fn new(
        engine: &'a Engine<'a>,
        options: Options,
        assembly: &'a StandIn,
        approved: &'a Planned<'a>,
        position: usize,
    ) -> Self {
        let prepared = approved.prepared.as_ref().filter(|(at, _)| *at == position);
        Self {
            engine,
            options,
            assembly,
            approved,
            position,
            approval: Approval::of_step(&approved.review, position),
            now: None,
            prepared: prepared.map(|(_, prepared)| prepared.clone()),
            check: None,
            is_reconfigured: false,
        }
    }

    pub async fn run(mut self) -> Result<Done> {
        self.engine.cdk.interrupt.check()?;
        loop {
            match self.next() {
                Next::Skip => return Ok(self.skip().await),
                Next::Reread => {
                    self.introduce();
                    self.reread().await?;
                }
                Next::Discard => self.discard().await,
                Next::Prepare => self.prepare().await?,
                Next::Check => self.check().await?,
                Next::Ask => self.ask().await?,
                Next::Execute => {
                    let (cdk, is_answered) = self.hand_over();
                    let prepared = self.prepared.as_ref().expect("only a change set is executed");
                    return cdk.execute(prepared, is_answered).await.map(|()| Done::Executed);
                }
                Next::Deploy { force } => {
                    let (cdk, is_answered) = self.hand_over();
                    return cdk.deploy(force, is_answered).await.map(|()| Done::Deployed);
                }
                Next::Stop(reason) => return Err(self.stop(reason)),
            }
        }
    }

    fn next(&self) -> Next {
        let steps = &self.approved.review.plan.steps;
        let status = |prepared: &Prepared| match prepared.change_set.outcome {
            Outcome::Empty => Status::Empty,
            _ if failure(self.plan()).is_some() => Status::Failed,
            _ => Status::Ready,
        };
        approval::next(Facts {
            method: self.options.method,
            earlier: &steps[..self.position],
            planned: &steps[self.position],
            reads_ssm: self.step().prediction.reads_ssm,
            now: self.now.as_ref().map(|_| self.plan()),
            change_set: self.prepared.as_ref().map(|prepared| (prepared.origin, status(prepared))),
            check: self.check.as_ref(),
            is_saved: self.engine.gate.saved.is_some(),
            // As in cdk, nothing prompts while several stacks share the terminal.
            can_ask: self.engine.ui.is_interactive() && self.options.concurrency == 1,
        })
    }

    /// The latest reading of the step.
    fn step(&self) -> Step<'_> {
        self.now.as_ref().map_or_else(|| self.approved.draft.step(self.position), Draft::only)
    }

    fn plan(&self) -> &StackPlan {
        &self.step().prediction.plan
    }

    /// cdk gets one stack at a time, so its own count is always 1 of 1.
    fn introduce(&self) {
        let (steps, ui) = (&self.approved.review.plan.steps, self.engine.ui);
        let is_counted = |plan: &&StackPlan| !self.options.method.skips(plan);
        let count = |steps: &[StackPlan]| steps.iter().filter(is_counted).count();
        let (plan, total) = (&steps[self.position], count(steps));
        if total > 1 && is_counted(&plan) {
            let number = count(&steps[..=self.position]);
            ui.say(&format!("\n{} (stack {number} of {total})", plan.id));
        }
        self.options.busy(ui, &format!("Checking {} again", plan.id));
    }

    async fn prepare(&mut self) -> Result<()> {
        self.accept_check();
        self.is_reconfigured = approval::acts_when_prepared(self.plan());
        self.prepared = Some(self.real_cdk().prepare(Origin::AfterApproval).await?);
        // CloudFormation reads imports and SSM references on execution, so a change set does not
        // pin them, and they may have changed while cdk published the assets.
        self.reread().await
    }

    async fn reread(&mut self) -> Result<()> {
        self.now = Some(match &self.now {
            Some(now) => now.reread(0).await?,
            None => self.approved.draft.reread(self.position).await?,
        });
        Ok(())
    }

    async fn check(&mut self) -> Result<()> {
        let (Engine { gate, ui, .. }, method) = (self.engine, self.options.method);
        let now = self.now.as_mut().expect("a step is read again before it is checked");
        match &self.prepared {
            Some(prepared) => now.use_change_set(0, prepared.change_set.clone()).await?,
            None => now.complete(|prediction| method.previews(&prediction.plan)).await?,
        }
        let Step { artifact, prediction, .. } = now.only();
        let review =
            |plan, answered: &_| gate.review(plan, std::slice::from_ref(artifact), answered);
        self.check =
            Some(self.approval.check(now.plan(Vec::new()), prediction.wants_processed, review));

        let is_over = matches!(
            self.next(),
            Next::Skip | Next::Stop(Stop::ChangeSetFailed | Stop::NotAsSaved)
        );
        let Some(check) = self.check.as_ref().filter(|_| !is_over) else { return Ok(()) };
        if check.voids_approval {
            let differences = report::differences(&check.differences).join("\n  ");
            ui.say(&format!("\n{} is no longer as planned:\n  {differences}", self.plan().id));
        }
        if !check.differences.is_empty() || check.review.stops() {
            ui.say("");
            gate.show(&check.review, true)?;
        }
        Ok(())
    }

    async fn ask(&mut self) -> Result<()> {
        let check = self.check.as_mut().expect("only a check has findings to ask about");
        self.engine.gate.ask(&mut check.review).await?;
        self.accept_check();
        // An input may have changed while the user was reading.
        self.reread().await
    }

    /// cdk for the approved step, and whether its own prompt has been answered.
    fn hand_over(&mut self) -> (RealCdk<'a>, bool) {
        self.accept_check();
        let gate = &self.engine.gate;
        let level = gate.approvals.require_approval;
        (self.real_cdk(), self.approval.answers_cdk(level, gate.saved.is_some()))
    }

    async fn skip(&mut self) -> Done {
        self.discard().await;
        if self.check.is_some() && !self.plan().changes.is_empty() {
            self.engine.ui.warn(&format!(
                "CloudFormation finds nothing to update in {}, so its changes wait for the next \
                 edit to it",
                self.plan().id
            ));
        }
        if self.is_reconfigured { Done::Reconfigured } else { Done::Skipped }
    }

    fn stop(&self, reason: Stop) -> Error {
        let check = self.check.as_ref().expect("only a check stops a step");
        match reason {
            Stop::Findings => report::refusal(&check.review),
            Stop::NotAsSaved => self.engine.gate.not_as_saved(&check.differences),
            Stop::ChangeSetFailed => Error::stopped(failure(self.plan()).unwrap_or_default())
                .context(format!("the change set of {} failed", self.plan().id))
                .hint("correct this, then deploy again"),
        }
    }

    async fn discard(&mut self) {
        if let Some(name) = self.prepared.take().and_then(|prepared| prepared.own_name) {
            self.engine.planner.change_sets.discard(&name).await;
        }
    }

    fn accept_check(&mut self) {
        if let Some(check) = self.check.take() {
            self.approval.extend(check);
        }
    }

    fn real_cdk(&self) -> RealCdk<'a> {
        RealCdk::new(self.engine, self.options, self.assembly, self.step())
    }
}

/// Why the stack's change set failed, if it did.
fn failure(plan: &StackPlan) -> Option<String> {
    plan.diagnostics.iter().find_map(|diagnostic| {
        let Diagnostic::ChangeSetFailed { reason, details } = diagnostic else { return None };
        let lines: Vec<_> = std::iter::once(reason).chain(details).map(String::as_str).collect();
        Some(lines.join("\n  "))
    })
}
