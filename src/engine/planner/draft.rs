//! A plan in the making: its steps, what has been read for them, and the latest prediction.

use futures::future::{join_all, try_join};

use super::{Planner, desired, preview};
use crate::assembly::stack::StackArtifact;
use crate::aws::Target;
use crate::error::{Error, Result};
use crate::model::change_set::{ChangeSet, Outcome};
use crate::model::desired::{self as model, DesiredStack, Request};
use crate::model::diagnostic::Diagnostic;
use crate::model::plan::{ContextEntry, Plan, StackAction};
use crate::model::state::{Query, Snapshot};
use crate::predict::cross_stack::order;
use crate::predict::{self, PredictOutcome, Prediction};

pub struct Draft<'a> {
    planner: &'a Planner<'a>,
    /// One for each step of `request`, as are the predictions of `outcome`.
    sources: Vec<Source>,
    request: Request,
    outcome: PredictOutcome,
    /// The app's other stacks.
    others: Vec<StackArtifact>,
    snapshot: Snapshot,
}

/// A step's artifact and AWS target, and what has been fetched for it.
#[derive(Clone)]
struct Source {
    artifact: StackArtifact,
    target: Target,
    /// All that prediction has asked for on this step's behalf.
    queries: Vec<Query>,
    change_set_error: Option<Error>,
}

/// All that a draft holds of one step.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub artifact: &'a StackArtifact,
    pub target: &'a Target,
    pub desired: &'a DesiredStack,
    pub prediction: &'a Prediction,
    /// Why its change set could not be made.
    pub change_set_error: Option<&'a Error>,
}

impl<'a> Draft<'a> {
    pub(super) fn new(
        planner: &'a Planner,
        stacks: impl IntoIterator<Item = (StackArtifact, Target)>,
        request: Request,
        others: Vec<StackArtifact>,
        snapshot: Snapshot,
    ) -> Self {
        let source = |(artifact, target)| Source {
            artifact,
            target,
            queries: Vec::new(),
            change_set_error: None,
        };
        let sources = stacks.into_iter().map(source).collect();
        Self { planner, sources, request, outcome: PredictOutcome::default(), others, snapshot }
    }

    pub fn step(&self, position: usize) -> Step<'_> {
        let source = &self.sources[position];
        Step {
            artifact: &source.artifact,
            target: &source.target,
            desired: &self.request.steps[position].stack,
            prediction: &self.outcome.predictions[position],
            change_set_error: source.change_set_error.as_ref(),
        }
    }

    pub fn steps(&self) -> impl ExactSizeIterator<Item = Step<'_>> {
        (0..self.sources.len()).map(|position| self.step(position))
    }

    /// The step of a draft that has one, such as [`Self::reread`] gives.
    pub fn only(&self) -> Step<'_> {
        self.step(0)
    }

    /// After an edit, [`Self::predict`] again.
    pub fn desired_mut(&mut self) -> impl Iterator<Item = &mut DesiredStack> {
        self.request.steps.iter_mut().map(|step| &mut step.stack)
    }

    pub fn plan(&self, context: Vec<ContextEntry>) -> Plan {
        let stack_plan = |step: Step| {
            let mut plan = step.prediction.plan.clone();
            plan.diagnostics.extend(step.change_set_error.map(|error| Diagnostic::Unverified {
                address: plan.id.as_str().into(),
                what: "the prediction against a change set".to_owned(),
                why: self.outcome.secrets.redact(&error.message),
                // Where the templates alone leave a gap, prediction reports that gap itself.
                may_hide_loss: false,
            }));
            plan
        };
        Plan { steps: self.steps().map(stack_plan).collect(), context }
    }

    /// Under `--verbose`, says of each deployed stack why it could not be skipped.
    pub fn explain(&self) {
        for Step { prediction, .. } in self.steps().filter(|_| self.planner.options.explains) {
            for reason in &prediction.not_proven {
                let line = format!("{} is not proved unchanged: {reason}", prediction.plan.id);
                self.planner.ui.say(&self.outcome.secrets.redact(&line));
            }
        }
    }

    /// Predicts as far as telling which stacks change. [`Self::complete`] does the rest.
    pub async fn predict(&mut self) -> Result<()> {
        let Planner { aws, secrets, interrupt, .. } = self.planner;
        loop {
            self.request.secrets = secrets.borrow().clone();
            // Two plans of a large app at once would double the peak of memory.
            self.outcome = PredictOutcome::default();
            self.outcome = predict::predict(&self.request, &self.snapshot)?;
            secrets.borrow_mut().absorb(&self.outcome.secrets);
            if self.outcome.needs.is_empty() {
                return Ok(());
            }
            let queries = std::mem::take(&mut self.outcome.needs);
            let queries = self.with_targets(queries);
            interrupt.cancellable(aws.fetch(queries, &mut self.snapshot)).await?;
        }
    }

    /// Finishes the plan, with a change set of our own for each stack that `needs_change_set` picks.
    pub async fn complete(&mut self, needs_change_set: impl Fn(&Prediction) -> bool) -> Result<()> {
        let planner = self.planner;
        let (mut picked, others): (Vec<_>, Vec<_>) = (0..self.sources.len()).partition(|at| {
            let prediction = self.step(*at).prediction;
            prediction.wants_change_set && needs_change_set(prediction)
        });
        if !picked.is_empty() {
            planner.ui.busy("Waiting for change sets");
        }
        let is_first_pass = self.request.steps.iter().all(|step| step.change_set.is_none());
        if is_first_pass && !planner.options.is_read_only {
            // A run that was killed while it created a stack left that stack in review.
            let new = others.into_iter().map(|at| self.step(at));
            let new = new.filter(|step| step.prediction.plan.action == StackAction::Create);
            let sweeps = join_all(new.map(|step| preview::sweep(planner.aws, step)));
            planner.interrupt.cancellable(async { Ok(sweeps.await) }).await?;
        }
        while !picked.is_empty() || !self.outcome.details.is_empty() || self.outcome.wants_siblings
        {
            let details = std::mem::take(&mut self.outcome.details);
            let details = self.with_targets(details);
            let mut snapshot = std::mem::take(&mut self.snapshot);
            let previews = join_all(picked.iter().map(|at| preview::make(planner, self.step(*at))));
            let both =
                try_join(planner.aws.fetch(details, &mut snapshot), async { Ok(previews.await) });
            let ((), previews) = planner.interrupt.cancellable(both).await?;
            self.snapshot = snapshot;
            picked.drain(..).zip(previews).for_each(|(at, preview)| self.record(at, preview));
            if self.outcome.wants_siblings {
                let targets = planner.targets(&self.others).await?;
                let siblings =
                    self.others.iter().zip(targets).map(|(it, at)| desired::load(it, at.env));
                self.request.siblings = Some(siblings.collect::<Result<_>>()?);
            }
            self.predict().await?;
        }
        planner.aws.take_warnings().iter().for_each(|warning| planner.ui.warn(warning));
        Ok(())
    }

    /// Finishes the plan with a change set that the real cdk made for a step.
    pub async fn use_change_set(&mut self, position: usize, change_set: ChangeSet) -> Result<()> {
        self.request.steps[position].change_set = Some(change_set);
        self.predict().await?;
        self.complete(|_| false).await
    }

    /// A draft of one step alone, with everything about its stack read again.
    pub async fn reread(&self, position: usize) -> Result<Self> {
        let Source { artifact, target, queries, .. } = &self.sources[position];
        let step = model::Step { change_set: None, ..self.request.steps[position].clone() };
        let stack = Query::Stack(step.stack.env.clone(), step.stack.name.clone());
        let refreshes = self.request.refreshes.clone();
        let request = Request { steps: vec![step], refreshes, ..Request::default() };
        let rest = self.sources.iter().map(|it| &it.artifact).filter(|it| it.id != artifact.id);
        let others = self.others.iter().chain(rest).cloned().collect();
        let producers = self.snapshot.producers.iter().chain(&self.snapshot.former_producers);
        let former_producers = producers.map(|(key, stack)| (key.clone(), stack.clone())).collect();
        let snapshot = Snapshot { former_producers, ..Snapshot::default() };
        let source = [(artifact.clone(), target.clone())];
        let mut draft = Self::new(self.planner, source, request, others, snapshot);

        // Repeating the earlier queries takes one round of requests, where prediction would take
        // two for each level of nesting. One that fails is asked again only if it still matters.
        let likely = draft.with_targets(queries.iter().cloned().chain([stack]).map(|it| (it, 0)));
        let Planner { aws, interrupt, .. } = self.planner;
        let _ = interrupt.cancellable(aws.fetch(likely, &mut draft.snapshot)).await;
        draft.predict().await?;
        Ok(draft)
    }

    /// Orders the steps so that a stack that writes an SSM parameter comes before those that read
    /// it. A reader that has moved may write something new in turn, hence the loop.
    pub(super) async fn put_writers_first(&mut self) -> Result<()> {
        for _ in 0..self.sources.len() {
            let Some(order) = order::writers_first(&self.request.steps, &self.outcome.predictions)
            else {
                break;
            };
            let step = |at: usize| (self.sources[at].clone(), self.request.steps[at].clone());
            (self.sources, self.request.steps) = order.into_iter().map(step).unzip();
            self.predict().await?;
        }
        Ok(())
    }

    fn record(&mut self, position: usize, preview: Result<ChangeSet>) {
        match preview {
            Ok(ChangeSet { outcome: Outcome::Failed { reason, .. }, .. })
                if preview::is_premature(
                    self.step(position),
                    self.steps().take(position),
                    &reason,
                ) =>
            {
                self.sources[position].change_set_error = Some(Error::new(reason));
            }
            Ok(change_set) => self.request.steps[position].change_set = Some(change_set),
            Err(error) => self.sources[position].change_set_error = Some(error),
        }
    }

    /// Pairs each query with the roles of the step that has it, and notes it for [`Self::reread`].
    fn with_targets(
        &mut self,
        queries: impl IntoIterator<Item = (Query, usize)>,
    ) -> Vec<(Target, Query)> {
        let with_target = |(query, position): (Query, usize)| {
            let source = &mut self.sources[position];
            source.queries.push(query.clone());
            (source.target.clone(), query)
        };
        queries.into_iter().map(with_target).collect()
    }
}
