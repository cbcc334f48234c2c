//! Deploys the approved stacks in dependency order, several at once under `--concurrency`.

use std::collections::{BTreeSet, HashMap};

use futures::stream::{FuturesUnordered, StreamExt};

use super::approval::Approved;
use super::method::Method;
use super::progress::Progress;
use super::real_cdk::concurrency;
use super::step::Step;
use crate::cdk::assembly::StandIn;
use crate::commands::session::Session;
use crate::error::Result;

pub async fn run(
    session: &Session,
    assembly: &StandIn,
    method: Method,
    approved: &Approved,
) -> Result<()> {
    let prerequisites = prerequisites(approved);
    let mut waiting: BTreeSet<usize> = (0..prerequisites.len()).collect();
    let mut running = FuturesUnordered::new();
    let mut progress = Progress::new(session, method, approved);
    let mut failure = None;
    loop {
        // After a failure, what has started runs to its end, and nothing else starts.
        while failure.is_none() && running.len() < concurrency(session) {
            let is_ready = |at: &usize| prerequisites[*at].iter().all(|at| progress.is_done(*at));
            let Some(position) = waiting.iter().copied().find(is_ready) else { break };
            waiting.remove(&position);
            let step = Step { session, assembly, method, approved, position };
            running.push(Box::pin(async move {
                let outcome = match step.run().await {
                    Ok(done) => Ok((done, step.result(done).await)),
                    Err(error) => Err(error),
                };
                (position, outcome)
            }));
        }
        let Some((position, outcome)) = running.next().await else { break };
        let recorded = match outcome {
            Ok((done, stack)) => progress.finish(position, done, stack),
            Err(error) => {
                progress.fail(position);
                Err(error)
            }
        };
        match recorded {
            Err(error) if failure.is_none() => failure = Some(error),
            // The run ends with the first failure, which would hide this one.
            Err(error) if !error.message.is_empty() => {
                session.console.warn(&session.scrubbed(error).message);
            }
            _ => {}
        }
    }
    let Some(failure) = failure else { return progress.write_outputs() };
    progress.summarize().await;
    Err(failure)
}

/// The manifest's dependencies, and those that only values show, such as an SSM parameter.
fn prerequisites(approved: &Approved) -> Vec<BTreeSet<usize>> {
    let survey = &approved.survey;
    let positions: HashMap<_, _> = survey
        .artifacts
        .iter()
        .enumerate()
        .map(|(position, stack)| (&stack.id, position))
        .collect();
    let mut prerequisites: Vec<BTreeSet<usize>> = Vec::new();
    for (position, (stack, prediction)) in
        survey.artifacts.iter().zip(survey.predictions()).enumerate()
    {
        let named = stack
            .dependencies
            .iter()
            .chain(&prediction.upstream)
            .filter_map(|id| positions.get(id).copied());
        // An importer that lets go of an export has to finish before the export can go.
        let withdraws = prediction
            .plan
            .outputs
            .iter()
            .any(|output| output.export.is_some() && output.before.is_some());
        prerequisites.push(if withdraws {
            (0..position).collect()
        } else {
            named.filter(|at| *at < position).collect()
        });
    }
    prerequisites
}
