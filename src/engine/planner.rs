//! Plans some stacks: fetches what prediction asks for until it asks no more, and gets change sets.

use std::collections::HashMap;

use futures::future::{join, join_all, try_join, try_join_all};

use super::desired;
use super::lookups::SynthesizedApp;
use super::session::{Session, is_read_only};
use crate::assembly::stack::StackArtifact;
use crate::aws::{self, Creation, Target};
use crate::cdk::arguments::Command;
use crate::error::{Error, Result};
use crate::model::change_set::{ChangeSet, Outcome};
use crate::model::desired::{Operation, Request, Step};
use crate::model::diagnostic::Diagnostic;
use crate::model::plan::{Action, StackAction, StackPlan};
use crate::model::state::{Query, Snapshot};
use crate::predict::cross_stack::order;
use crate::predict::inputs::parameters::ParameterValue;
use crate::predict::{self, PredictOutcome, Prediction};

pub struct Planner {
    /// These three have one entry for each stack, in the same order.
    pub artifacts: Vec<StackArtifact>,
    pub targets: Vec<Target>,
    pub request: Request,
    /// The app's other stacks.
    others: Vec<StackArtifact>,
    snapshot: Snapshot,
    outcome: PredictOutcome,
    /// Every need so far, with the position of a stack that had it.
    asked: Vec<(Query, usize)>,
    /// Why a change set could not be had, by stack id.
    pub change_set_errors: HashMap<String, Error>,
}

impl Planner {
    /// Predicts `artifacts`, which are in the order of the run, without change sets.
    pub async fn new(
        session: &Session,
        synthesis: &SynthesizedApp,
        mut artifacts: Vec<StackArtifact>,
        snapshot: Snapshot,
    ) -> Result<Self> {
        session.console.busy("Reading the deployed stacks");
        let destroy = session.invocation.command == Command::Destroy;
        let operation = if destroy { Operation::Delete } else { Operation::Deploy };
        let targets = session
            .unless_interrupted(try_join_all(
                artifacts.iter().map(|stack| session.aws.target(stack)),
            ))
            .await?;
        desired::place_legacy_assets(session, &mut artifacts, &targets).await?;
        let stacks = artifacts
            .iter()
            .zip(&targets)
            .map(|(stack, target)| desired::configure(session, stack, target.env.clone()));
        let stacks = stacks.collect::<Result<Vec<_>>>()?;
        desired::check_parameters(session, &stacks)?;
        let others = synthesis
            .assembly()
            .stacks
            .iter()
            .filter(|stack| artifacts.iter().all(|selected| selected.id != stack.id));
        let mut planner = Self {
            request: Request {
                steps: stacks
                    .into_iter()
                    .map(|stack| Step { operation, stack, change_set: None })
                    .collect(),
                refreshes: synthesis.refreshed(),
                ..Request::default()
            },
            others: others.cloned().collect(),
            artifacts,
            targets: targets.clone(),
            snapshot,
            outcome: PredictOutcome::default(),
            asked: Vec::new(),
            change_set_errors: HashMap::new(),
        };
        let checked =
            targets.iter().filter(|_| !destroy).map(|target| session.aws.check_bootstrap(target));
        let (bootstrapped, predicted) =
            join(session.unless_interrupted(try_join_all(checked)), planner.predict(session)).await;
        // A missing bootstrap explains whatever else failed.
        bootstrapped.and(predicted)?;
        planner.put_writers_first(session).await?;
        Ok(planner)
    }

    /// A reader that now follows its writer may write something new in turn, hence the loop.
    async fn put_writers_first(&mut self, session: &Session) -> Result<()> {
        fn reorder<T: Clone>(items: &mut Vec<T>, order: &[usize]) {
            *items = order.iter().map(|at| items[*at].clone()).collect();
        }
        for _ in 0..self.artifacts.len() {
            let Some(order) = order::writers_first(&self.request.steps, self.predictions()) else {
                break;
            };
            reorder(&mut self.artifacts, &order);
            reorder(&mut self.targets, &order);
            reorder(&mut self.request.steps, &order);
            for (_, asker) in &mut self.asked {
                *asker = order.iter().position(|at| at == asker).unwrap_or_default();
            }
            self.predict(session).await?;
        }
        Ok(())
    }

    /// One stack, with everything about it read again.
    pub async fn replan_stack(&self, session: &Session, position: usize) -> Result<Self> {
        let rest = self.artifacts.iter().filter(|stack| stack.id != self.artifacts[position].id);
        let former_producers =
            self.snapshot.producers.iter().chain(&self.snapshot.former_producers);
        let mut planner = Self {
            artifacts: vec![self.artifacts[position].clone()],
            targets: vec![self.targets[position].clone()],
            request: Request {
                steps: vec![Step { change_set: None, ..self.request.steps[position].clone() }],
                refreshes: self.request.refreshes.clone(),
                ..Request::default()
            },
            others: self.others.iter().chain(rest).cloned().collect(),
            snapshot: Snapshot {
                former_producers: former_producers
                    .map(|(key, stack)| (key.clone(), stack.clone()))
                    .collect(),
                ..Snapshot::default()
            },
            outcome: PredictOutcome::default(),
            asked: Vec::new(),
            change_set_errors: HashMap::new(),
        };
        // One round of requests, where prediction would take two for each level of nesting.
        let own = self.asked.iter().filter(|(_, asker)| *asker == position);
        let stack = &self.request.steps[position].stack;
        let likely = own
            .map(|(need, _)| need.clone())
            .chain([Query::Stack(stack.env.clone(), stack.name.clone())]);
        let likely = planner.with_targets(likely.map(|need| (need, 0)));
        // What fails may be gone by now. If it still matters, prediction asks for it again.
        let _ = session.unless_interrupted(session.aws.fetch(likely, &mut planner.snapshot)).await;
        planner.predict(session).await?;
        Ok(planner)
    }

    pub fn predictions(&self) -> &[Prediction] {
        &self.outcome.predictions
    }

    pub fn plans(&self) -> Vec<StackPlan> {
        let complete = |prediction: &Prediction| {
            let mut plan = prediction.plan.clone();
            plan.diagnostics.extend(self.change_set_errors.get(&plan.id).map(|error| {
                Diagnostic::Unverified {
                    address: plan.id.clone(),
                    what: "the prediction against a change set".to_owned(),
                    why: self.outcome.secrets.redact(&error.message),
                    // Where the templates alone leave a gap, that has an obstacle of its own.
                    may_hide_loss: false,
                }
            }));
            plan
        };
        self.predictions().iter().map(complete).collect()
    }

    /// Predicts as far as telling which stacks change. [`Self::complete`] does the rest.
    pub async fn predict(&mut self, session: &Session) -> Result<()> {
        loop {
            self.request.secrets = session.secrets().clone();
            // Two plans of a large app at once would double the peak of memory.
            self.outcome = PredictOutcome::default();
            self.outcome = predict::predict(&self.request, &self.snapshot)?;
            session.secrets().absorb(&self.outcome.secrets);
            if self.outcome.needs.is_empty() {
                return Ok(());
            }
            let needs = std::mem::take(&mut self.outcome.needs);
            let needs = self.with_targets(needs);
            session.unless_interrupted(session.aws.fetch(needs, &mut self.snapshot)).await?;
        }
    }

    /// Finishes the plan, with a change set of our own for each stack that `needs_change_set` picks.
    pub async fn complete(
        &mut self,
        session: &Session,
        needs_change_set: impl Fn(&Prediction) -> bool,
    ) -> Result<()> {
        let picked = |position: &usize| {
            self.predictions()[*position].wants_change_set
                && needs_change_set(&self.predictions()[*position])
        };
        let mut positions: Vec<_> = (0..self.artifacts.len()).filter(picked).collect();
        if !positions.is_empty() {
            session.console.busy("Waiting for change sets");
        }
        // A run that was killed while it created a stack left it in review.
        let in_review = |at: &usize| {
            !positions.contains(at) && self.predictions()[*at].plan.action == StackAction::Create
        };
        if !is_read_only(&session.invocation)
            && self.request.steps.iter().all(|it| it.change_set.is_none())
        {
            let in_review = (0..self.artifacts.len()).filter(in_review);
            let sweeps = join_all(in_review.map(|position| self.sweep(session, position)));
            session.unless_interrupted(async { Ok(sweeps.await) }).await?;
        }
        while !positions.is_empty()
            || !self.outcome.details.is_empty()
            || self.outcome.wants_siblings
        {
            let details = std::mem::take(&mut self.outcome.details);
            let details = self.with_targets(details);
            let mut snapshot = std::mem::take(&mut self.snapshot);
            let previews = async {
                Ok(join_all(positions.iter().map(|position| self.preview(session, *position)))
                    .await)
            };
            let ((), previews) = session
                .unless_interrupted(try_join(session.aws.fetch(details, &mut snapshot), previews))
                .await?;
            self.snapshot = snapshot;
            for (position, preview) in positions.drain(..).zip(previews) {
                let id = self.artifacts[position].id.clone();
                match preview {
                    Ok(ChangeSet { outcome: Outcome::Failed { reason, .. }, .. })
                        if self.is_premature(position, &reason) =>
                    {
                        self.change_set_errors.insert(id, Error::new(reason));
                    }
                    Ok(change_set) => self.request.steps[position].change_set = Some(change_set),
                    Err(error) => drop(self.change_set_errors.insert(id, error)),
                }
            }
            if self.outcome.wants_siblings {
                self.load_siblings(session).await?;
            }
            self.predict(session).await?;
        }
        session.show_warnings();
        Ok(())
    }

    /// Takes a change set that the real cdk made as a stack's witness.
    pub async fn use_change_set(
        &mut self,
        session: &Session,
        position: usize,
        change_set: ChangeSet,
    ) -> Result<()> {
        self.request.steps[position].change_set = Some(change_set);
        self.predict(session).await?;
        self.complete(session, |_| false).await
    }

    /// Deletes what killed runs left on a stack. If that fails, the next run tries again.
    pub async fn sweep(&self, session: &Session, position: usize) {
        if let Some(stack) = &self.predictions()[position].deployed {
            let _ = Box::pin(session.aws.sweep(&self.targets[position], &stack.name)).await;
        }
    }

    async fn preview(&self, session: &Session, position: usize) -> Result<ChangeSet> {
        let (target, desired, prediction) = (
            &self.targets[position],
            &self.request.steps[position].stack,
            &self.predictions()[position],
        );
        let name = session.previews.begin(target, &desired.name, prediction.deployed.is_none());
        let parameters =
            prediction.parameter_values.iter().filter_map(|(key, sending)| match sending {
                ParameterValue::Explicit(value) | ParameterValue::Default(value) => {
                    Some((key.clone(), Some(value.clone())))
                }
                ParameterValue::UsePrevious => Some((key.clone(), None)),
                ParameterValue::Omit => None,
            });
        let request = aws::ChangeSetSpec {
            name: name.clone(),
            create: prediction.plan.action == StackAction::Create,
            parameters: parameters.collect(),
            tags: desired.tags.clone(),
            notification_arns: desired.notification_arns.clone(),
            rollback_triggers: desired.rollback_triggers.clone(),
            role_arn: session.invocation.value("role-arn").map(str::to_owned),
            import_existing: session.is_on("import-existing-resources"),
            revert_drift: session.is_on("revert-drift"),
            toolkit_stack_name: session.settings.toolkit_stack_name.clone(),
        };
        let made = async {
            match session.aws.create_change_set(target, &self.artifacts[position], request).await? {
                Creation::Rejected(reason) => Ok(ChangeSet {
                    outcome: Outcome::Failed { reason, details: Vec::new() },
                    ..ChangeSet::default()
                }),
                Creation::Started(id) => {
                    let read = session
                        .aws
                        .read_change_set(target, &desired.name, &id, prediction.wants_processed)
                        .await?;
                    read.ok_or_else(|| {
                        Error::new("the change set was deleted before it could be read")
                    })
                }
            }
        };
        let (change_set, ()) = join(Box::pin(made), self.sweep(session, position)).await;
        Box::pin(session.previews.discard(session, &name)).await;
        change_set
    }

    /// Whether a change set of ours may have failed only because it was made ahead of its turn.
    fn is_premature(&self, position: usize, reason: &str) -> bool {
        let mut earlier = self.predictions()[..position].iter().flat_map(|it| &it.plan.changes);
        let name_may_be_freed = reason.contains("ResourceExistenceCheck")
            && earlier.any(|change| change.action >= Action::Replace);
        // We publish templates alone, and a transform or a nested stack can read any file.
        let lacks_a_file = self.artifacts[position].has_other_assets
            && ["S3 error", "S3 object"].iter().any(|words| reason.contains(words));
        name_may_be_freed || lacks_a_file
    }

    /// Pairs each need with the roles that can fetch it, and notes it for [`Self::replan_stack`].
    fn with_targets(
        &mut self,
        needs: impl IntoIterator<Item = (Query, usize)>,
    ) -> Vec<(Target, Query)> {
        let earlier = self.asked.len();
        self.asked.extend(needs);
        self.asked[earlier..]
            .iter()
            .map(|(need, asker)| (self.targets[*asker].clone(), need.clone()))
            .collect()
    }

    async fn load_siblings(&mut self, session: &Session) -> Result<()> {
        let targets = session
            .unless_interrupted(try_join_all(
                self.others.iter().map(|stack| session.aws.target(stack)),
            ))
            .await?;
        let siblings =
            self.others.iter().zip(targets).map(|(stack, target)| desired::load(stack, target.env));
        self.request.siblings = Some(siblings.collect::<Result<_>>()?);
        Ok(())
    }
}
