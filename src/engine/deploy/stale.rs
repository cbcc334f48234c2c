//! The questions about stale inputs, whose answers can change what is to be deployed.

use std::collections::HashSet;

use crate::assembly::validation;
use crate::engine::lookups::{SynthesizedApp, can_refresh};
use crate::engine::planner::Planner;
use crate::engine::session::Session;
use crate::error::{Error, Result};
use crate::model::desired::PreviousParameters;
use crate::review::{ApprovedBy, Code, Decision, Review, Verdict};

/// The answers given so far.
#[derive(Default)]
pub struct Decisions {
    pub kept: Vec<Decision>,
    /// The addresses of the parameters that follow the code.
    followed: HashSet<String>,
}

impl Decisions {
    /// Says whether an answer calls for a new plan.
    pub async fn ask(
        &mut self,
        session: &Session,
        synthesis: &mut SynthesizedApp,
        review: &mut Review,
    ) -> Result<bool> {
        let (mut refresh, mut keep, mut follows) = (Vec::new(), Vec::new(), false);
        let Review { plan, findings, .. } = review;
        let open = findings.iter_mut().filter(|it| it.stops() && it.verdict == Verdict::Ask);
        for decision in open {
            let (code, address) = (decision.finding.code(), decision.finding.address.clone());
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
            let answer = session.ask(&format!("{address} is stale: {choices}")).await?;
            match answer.to_lowercase().as_str() {
                "r" | "refresh" if code == Code::StaleParameter => {
                    follows |= self.followed.insert(address);
                }
                "r" | "refresh" if is_refreshable => refresh.push(address),
                "k" | "keep" => {
                    decision.approved_by = Some(ApprovedBy::Prompt);
                    self.kept.push(decision.clone());
                    keep.push(address);
                }
                _ => return Err(Error::stopped(format!("{address} is stale"))),
            }
        }
        synthesis.decide(session, &refresh, &keep).await?;
        if !refresh.is_empty() {
            validation::check(synthesis.assembly(), synthesis.selected(), &session.invocation)?;
        }
        Ok(follows || !refresh.is_empty())
    }

    /// Has the parameters that were to be refreshed follow the code.
    pub async fn apply(&self, session: &Session, planner: &mut Planner) -> Result<()> {
        if self.followed.is_empty() {
            return Ok(());
        }
        for stack in planner.request.steps.iter_mut().map(|step| &mut step.stack) {
            for (name, previous) in &mut stack.previous {
                if self.followed.contains(&format!("{}/{name}", stack.id)) {
                    *previous = PreviousParameters::Reset;
                }
            }
        }
        planner.predict(session).await
    }
}
