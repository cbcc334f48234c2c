//! Plans every selected stack and gets the plan approved, before the first stack is touched.

use std::collections::HashSet;

use super::method::Method;
use super::real_cdk::{Prepared, RealCdk};
use crate::commands::freshness::{Synthesis, can_refresh};
use crate::commands::gate::{self, AT_THE_PROMPT};
use crate::commands::session::Session;
use crate::commands::survey::Survey;
use crate::error::{Error, Result};
use crate::plan::change_set::Outcome;
use crate::plan::model::{Plan, Setting, StackAction};
use crate::plan::parameters::HIDDEN;
use crate::plan::snapshot::Snapshot;
use crate::policy::PreviousParameters;
use crate::review::{Code, Judged, Review};
use crate::saved::SavedPlan;

const CDK_CHANGE_SET_NAME: &str = "cdk-deploy-change-set";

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

/// The answers given so far about stale inputs.
#[derive(Default)]
struct Decisions {
    kept: Vec<Judged>,
    /// The addresses of the parameters that follow the code.
    followed: HashSet<String>,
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
            if can_ask
                && self
                    .ask_about_stale_inputs(synthesis, &mut approved.review, &mut decisions)
                    .await?
            {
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
        if !decisions.followed.is_empty() {
            for stack in &mut survey.request.stacks {
                let path = stack.path().to_owned();
                let followed = stack
                    .previous
                    .iter_mut()
                    .filter(|(name, _)| decisions.followed.contains(&format!("{path}/{name}")));
                followed.for_each(|(_, previous)| *previous = PreviousParameters::Reset);
            }
            survey.predict(session).await?;
        }
        let review = |survey: &Survey| -> Result<Review> {
            // Lookups have no bearing on a change set that is already made.
            let context =
                if self.method == Method::ExecuteOnly { Vec::new() } else { synthesis.entries() };
            let mut review =
                gate::judge(session, Plan { stacks: survey.plans(), context }, &decisions.kept)?;
            let by_plan = review.findings.iter_mut().filter(|judged| {
                judged.stops() && self.saved.is_some_and(|saved| saved.approves(judged))
            });
            by_plan.for_each(|judged| judged.answered_by = Some("--plan".to_owned()));
            Ok(review)
        };
        let prepared = match self.method {
            Method::ExecuteOnly => Some((0, self.users_change_set(&mut survey).await?)),
            Method::TwoSteps
                if !gate::stops(&review(&survey)?)
                    && self.method.check(session, &survey).is_ok() =>
            {
                self.witness_and_prepare(synthesis, &mut survey).await?
            }
            method => {
                survey
                    .complete(session, |prediction| {
                        method != Method::Hotswap && prediction.plan.action == StackAction::Update
                    })
                    .await?;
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
        let first = survey
            .predictions()
            .iter()
            .position(|prediction| prediction.plan.action != StackAction::Unchanged);
        let first = first.filter(|position| {
            let prediction = &survey.predictions()[*position];
            prediction.plan.action == StackAction::Update
                && prediction.wants_change_set
                && prediction
                    .plan
                    .settings
                    .iter()
                    .all(|change| change.setting != Setting::TerminationProtection)
        });
        let cdk =
            first.map(|position| RealCdk::new(session, synthesis.assembly(), survey, position));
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

    /// Plans by the change set's own template and parameters, which need not be the assembly's.
    async fn users_change_set(&self, survey: &mut Survey) -> Result<Prepared> {
        let session = self.session;
        let [target] = &survey.targets[..] else {
            return Err(
                Error::new("--method execute-change-set takes one stack").hint("name exactly one")
            );
        };
        let name = session.invocation.value("change-set-name").unwrap_or(CDK_CHANGE_SET_NAME);
        let stack = &survey.request.stacks[0].name;
        let found = session
            .unless_interrupted(session.aws.read_change_set(target, stack, name, true))
            .await?;
        let deployed = survey.predictions()[0].deployed.clone();
        let change_set = found
            .filter(|found| deployed.as_ref().is_some_and(|stack| stack.arn == found.stack_arn))
            .ok_or_else(|| {
                Error::new(format!("{stack} has no change set {name}"))
                    .hint("make it with --method prepare-change-set")
            })?;
        if change_set.outcome == Outcome::Empty {
            return Err(Error::new(format!("change set {name} has no changes to execute"))
                .hint("there is nothing to deploy"));
        }
        let is_kept = |key: &str| {
            deployed.as_ref().is_some_and(|stack| {
                stack.status != "REVIEW_IN_PROGRESS" && stack.parameters.contains_key(key)
            })
        };
        let given = change_set
            .parameters
            .iter()
            .filter(|(key, parameter)| parameter.value != HIDDEN || !is_kept(key));
        let desired = &mut survey.request.stacks[0];
        desired.parameters =
            given.map(|(key, parameter)| (key.clone(), parameter.value.clone())).collect();
        desired.previous.clear();
        if let Some(template) = &change_set.processed_template {
            desired.template = template.clone();
        }
        survey.adopt(session, 0, change_set.clone()).await?;
        Ok(Prepared { own_name: None, change_set })
    }

    fn hold_to_saved_plan(&self, review: &Review) -> Result<()> {
        let differences = self.saved.map(|saved| saved.differences(review)).unwrap_or_default();
        if differences.is_empty() {
            Ok(())
        } else {
            Err(not_as_reviewed(self.session, &differences))
        }
    }

    /// Whether an answer changed what is to be deployed.
    async fn ask_about_stale_inputs(
        &self,
        synthesis: &mut Synthesis,
        review: &mut Review,
        decisions: &mut Decisions,
    ) -> Result<bool> {
        let (mut refresh, mut keep, mut follows) = (Vec::new(), Vec::new(), false);
        let Review { plan, findings, .. } = review;
        for judged in findings
            .iter_mut()
            .filter(|judged| judged.stops() && judged.verdict == crate::review::Verdict::Ask)
        {
            let (code, address) = (judged.finding.code, judged.finding.address.clone());
            let is_refreshable = match code {
                Code::StaleParameter => true,
                Code::StaleContext => {
                    plan.context.iter().any(|entry| entry.key == address && can_refresh(entry))
                }
                _ => continue,
            };
            let choices = if is_refreshable {
                "refresh, keep or stop? (r/k/s)"
            } else {
                "keep or stop? (k/s)"
            };
            match self
                .session
                .ask(&format!("{address} is stale: {choices}"))
                .await?
                .to_lowercase()
                .as_str()
            {
                "r" | "refresh" if code == Code::StaleParameter => {
                    follows |= decisions.followed.insert(address)
                }
                "r" | "refresh" if is_refreshable => refresh.push(address),
                "k" | "keep" => {
                    judged.answered_by = Some(AT_THE_PROMPT.to_owned());
                    decisions.kept.push(judged.clone());
                    keep.push(address);
                }
                _ => return Err(Error::stopped(format!("{address} is stale"))),
            }
        }
        synthesis.decide(self.session, &refresh, &keep).await?;
        Ok(follows || !refresh.is_empty())
    }
}

pub fn not_as_reviewed(session: &Session, differences: &[String]) -> Error {
    session
        .console
        .say(&format!("\nThese differ from the saved plan:\n  {}", differences.join("\n  ")));
    Error::stopped("the saved plan no longer holds")
        .hint("save a new one with `cdkx diff --out`, and have it reviewed")
}
