//! Plans every selected stack and gets the plan approved, before the first stack is touched.

use super::method::Method;
use super::real_cdk::{Prepared, RealCdk, acts_when_prepared};
use super::stale::Decisions;
use super::users_change_set;
use crate::commands::freshness::Synthesis;
use crate::commands::gate;
use crate::commands::session::Session;
use crate::commands::survey::Survey;
use crate::error::{Error, Result};
use crate::plan::Prediction;
use crate::plan::model::{Plan, StackAction};
use crate::plan::snapshot::Snapshot;
use crate::review::Review;
use crate::saved::SavedPlan;

const BY_SAVED_PLAN: &str = "--plan";

pub struct Approval<'a> {
    pub session: &'a Session,
    pub method: Method,
    pub saved: Option<&'a SavedPlan>,
    pub adds_upstream: bool,
}

pub struct Approved {
    pub survey: Survey,
    pub review: Review,
    /// A change set that is ready for execution, and its stack's position.
    pub prepared: Option<(usize, Prepared)>,
    /// It holds a saved plan, from which nothing may differ.
    pub is_strict: bool,
}

impl Approval<'_> {
    pub async fn obtain(
        &self,
        synthesis: &mut Synthesis,
        mut snapshot: Snapshot,
    ) -> Result<Approved> {
        let session = self.session;
        let mut decisions = Decisions::default();
        loop {
            let mut approved =
                Box::pin(self.plan(synthesis, std::mem::take(&mut snapshot), &decisions)).await?;
            let options = crate::report::Options {
                quiet: approved.review.plan.stacks.len() > 1,
                ..session.console.report_options()
            };
            gate::show(session, &approved.review, options)?;
            self.hold_to_saved_plan(&approved.review)?;
            self.method.check(session, &approved.survey)?;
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
        synthesis: &Synthesis,
        snapshot: Snapshot,
        decisions: &Decisions,
    ) -> Result<Approved> {
        let session = self.session;
        let added = &synthesis.selection().added;
        let stacks = synthesis
            .selected()
            .iter()
            .filter(|stack| self.adds_upstream || !added.contains(&stack.id));
        let mut survey =
            Survey::new(session, synthesis, stacks.cloned().collect(), snapshot).await?;
        decisions.apply(session, &mut survey).await?;
        let review = |survey: &Survey| -> Result<Review> {
            // Lookups have no bearing on a change set that is already made.
            let context =
                if self.method == Method::ExecuteOnly { Vec::new() } else { synthesis.entries() };
            let mut review =
                gate::judge(session, Plan { stacks: survey.plans(), context }, &decisions.kept)?;
            let by_plan = review.findings.iter_mut().filter(|judged| {
                judged.stops() && self.saved.is_some_and(|saved| saved.approves(judged))
            });
            by_plan.for_each(|judged| judged.answered_by = Some(BY_SAVED_PLAN.to_owned()));
            Ok(review)
        };
        let prepared = match self.method {
            Method::ExecuteOnly => Some((0, users_change_set::adopt(session, &mut survey).await?)),
            Method::TwoSteps
                if !gate::stops(&review(&survey)?)
                    && self.method.check(session, &survey).is_ok() =>
            {
                self.witness_and_prepare(synthesis, &mut survey).await?
            }
            method => {
                survey.complete(session, |prediction| method.previews(prediction)).await?;
                None
            }
        };
        Ok(Approved { review: review(&survey)?, survey, prepared, is_strict: self.saved.is_some() })
    }

    /// The first stack to be deployed needs no change set of ours: cdk's own can serve the plan,
    /// as long as preparing it does nothing but publish assets.
    async fn witness_and_prepare(
        &self,
        synthesis: &Synthesis,
        survey: &mut Survey,
    ) -> Result<Option<(usize, Prepared)>> {
        let session = self.session;
        let first = self.stack_to_prepare(survey).await?;
        let assembly = session.stand_in(synthesis.assembly(), None).await?;
        let cdk = first.map(|position| RealCdk::new(session, &assembly, survey, position));
        let first_id = first.map(|position| survey.artifacts[position].id.clone());
        let others = survey.complete(session, |prediction| {
            prediction.plan.action == StackAction::Update
                && Some(&prediction.plan.id) != first_id.as_ref()
        });
        let Some((position, cdk)) = first.zip(cdk) else { return others.await.map(|()| None) };
        let (prepared, others) =
            futures::future::join(Box::pin(cdk.prepare()), Box::pin(others)).await;
        let (prepared, ()) = (prepared?, others?);
        survey.adopt(session, position, prepared.change_set.clone()).await?;
        Ok(Some((position, prepared)))
    }

    async fn stack_to_prepare(&self, survey: &Survey) -> Result<Option<usize>> {
        let mut stacks = survey.predictions().iter().enumerate();
        let first = stacks.find(|(_, stack)| stack.plan.action != StackAction::Unchanged);
        let Some((position, Prediction { plan, .. })) = first.filter(|(_, stack)| {
            stack.plan.action == StackAction::Update
                && stack.wants_change_set
                && !acts_when_prepared(&stack.plan)
        }) else {
            return Ok(None);
        };
        // The plan's reading may be as old as the start of the synthesis.
        let described = self.session.aws.describe(&survey.targets[position], &plan.name);
        let is_as_read = self.session.unless_interrupted(described).await?.is_some_and(|now| {
            Some(&now.status) == plan.status.as_ref()
                && now.termination_protection.unwrap_or_default()
                    == survey.request.stacks[position].termination_protection
        });
        Ok(is_as_read.then_some(position))
    }

    fn hold_to_saved_plan(&self, review: &Review) -> Result<()> {
        let differences = self.saved.map(|saved| saved.differences(review)).unwrap_or_default();
        if differences.is_empty() {
            Ok(())
        } else {
            Err(not_as_reviewed(self.session, &differences))
        }
    }
}

pub fn not_as_reviewed(session: &Session, differences: &[String]) -> Error {
    session
        .console
        .say(&format!("\nThese differ from the saved plan:\n  {}", differences.join("\n  ")));
    Error::stopped("the saved plan no longer holds")
        .hint("save a new one with `cdkx diff --out`, and have it reviewed")
}
