//! Plans every selected stack and gets the plan approved, before the first stack is touched.

use super::protection;
use super::real_cdk::{Prepared, RealCdk, acts_when_prepared};
use super::stale::Decisions;
use crate::engine::lookups::SynthesizedApp;
use crate::engine::method::Method;
use crate::engine::planner::Planner;
use crate::engine::session::Session;
use crate::engine::{gate, users_change_set};
use crate::error::Result;
use crate::model::plan::{Plan, StackAction};
use crate::model::state::Snapshot;
use crate::predict::Prediction;
use crate::review::Review;

pub struct Approval<'a> {
    pub session: &'a Session,
    pub method: Method,
}

pub struct Approved {
    pub planner: Planner,
    pub review: Review,
    /// A change set that is ready for execution, and its stack's position.
    pub prepared: Option<(usize, Prepared)>,
}

impl Approval<'_> {
    pub async fn obtain(
        &self,
        synthesis: &mut SynthesizedApp,
        mut snapshot: Snapshot,
    ) -> Result<Approved> {
        let session = self.session;
        let mut decisions = Decisions::default();
        loop {
            let mut approved =
                Box::pin(self.plan(synthesis, std::mem::take(&mut snapshot), &decisions)).await?;
            let options = crate::report::Options {
                quiet: approved.review.plan.steps.len() > 1,
                ..session.console.report_options()
            };
            gate::show(session, &approved.review, options)?;
            gate::hold_to_saved_plan(session, &approved.review)?;
            let can_ask = session.console.is_interactive && !gate::is_denied(&approved.review);
            if can_ask && decisions.ask(session, synthesis, &mut approved.review).await? {
                session.previews.discard_all(session).await;
                continue;
            }
            gate::approve(session, &mut approved.review, can_ask).await?;
            return Ok(approved);
        }
    }

    async fn plan(
        &self,
        synthesis: &SynthesizedApp,
        snapshot: Snapshot,
        decisions: &Decisions,
    ) -> Result<Approved> {
        let session = self.session;
        let stacks = synthesis.selected().to_vec();
        let mut planner = Planner::new(session, synthesis, stacks, snapshot).await?;
        decisions.apply(session, &mut planner).await?;
        let review = |planner: &Planner| -> Result<Review> {
            // Lookups have no bearing on a change set that is already made.
            let context =
                if self.method == Method::ExecuteOnly { Vec::new() } else { synthesis.entries() };
            let plan = Plan { steps: planner.plans(), context };
            gate::judge(session, plan, &planner.artifacts, &decisions.kept)
        };
        let prepared = match self.method {
            Method::ExecuteOnly => {
                Some((0, users_change_set::use_change_set(session, &mut planner).await?))
            }
            Method::TwoSteps if !gate::stops(&review(&planner)?) => {
                self.witness_and_prepare(synthesis, &mut planner).await?
            }
            method => {
                planner
                    .complete(session, |it| method.previews(it) || self.was_expanded(it))
                    .await?;
                None
            }
        };
        Ok(Approved { review: review(&planner)?, planner, prepared })
    }

    /// The first stack to be deployed needs no change set of ours: cdk's own can serve the plan,
    /// as long as preparing it does nothing but publish assets.
    async fn witness_and_prepare(
        &self,
        synthesis: &SynthesizedApp,
        planner: &mut Planner,
    ) -> Result<Option<(usize, Prepared)>> {
        let session = self.session;
        let first = self.stack_to_prepare(planner).await?;
        let assembly = session.stand_in(synthesis.assembly(), None).await?;
        let cdk = first.map(|position| RealCdk::new(session, &assembly, planner, position));
        let unprotected = first.and_then(|position| protection::unprotected(planner, position));
        let first_id = first.map(|position| planner.artifacts[position].id.clone());
        let others = planner.complete(session, |prediction| {
            (prediction.plan.action == StackAction::Update || self.was_expanded(prediction))
                && Some(&prediction.plan.id) != first_id.as_ref()
        });
        let Some((position, cdk)) = first.zip(cdk) else { return others.await.map(|()| None) };
        let prepare = protection::keep(session, unprotected, cdk.prepare());
        let (prepared, others) = futures::future::join(Box::pin(prepare), Box::pin(others)).await;
        let (prepared, ()) = (prepared?, others?);
        planner.use_change_set(session, position, prepared.change_set.clone()).await?;
        Ok(Some((position, prepared)))
    }

    async fn stack_to_prepare(&self, planner: &Planner) -> Result<Option<usize>> {
        let mut stacks = planner.predictions().iter().enumerate();
        let first = stacks.find(|(_, stack)| stack.plan.action != StackAction::Unchanged);
        let Some((position, Prediction { plan, .. })) = first.filter(|(_, stack)| {
            stack.plan.action == StackAction::Update
                && stack.wants_change_set
                && !acts_when_prepared(&stack.plan)
        }) else {
            return Ok(None);
        };
        // The plan's reading may be as old as the start of the synthesis.
        let described = self.session.aws.describe(&planner.targets[position], &plan.name);
        let is_as_read = self.session.unless_interrupted(described).await?.is_some_and(|now| {
            Some(&now.status) == plan.status.as_ref()
                && now.termination_protection.unwrap_or_default()
                    == planner.request.steps[position].stack.termination_protection
        });
        Ok(is_as_read.then_some(position))
    }

    /// A saved plan that shows what a new stack's transforms produce can only be compared with
    /// the same.
    fn was_expanded(&self, prediction: &Prediction) -> bool {
        let saved = self.session.saved.as_ref();
        prediction.wants_processed && saved.is_some_and(|it| it.had_change_set(&prediction.plan.id))
    }
}
