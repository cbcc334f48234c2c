//! Deploys the approved stacks in dependency order, several at once under `--concurrency`.

use std::collections::BTreeSet;

use futures::stream::{FuturesUnordered, StreamExt};

use super::approval::Approved;
use super::progress::Progress;
use super::real_cdk::concurrency;
use super::step::Step;
use crate::assembly::StandIn;
use crate::engine::method::Method;
use crate::engine::session::Session;
use crate::error::Result;

pub async fn run(
    session: &Session,
    assembly: &StandIn,
    method: Method,
    approved: &Approved,
) -> Result<()> {
    let prerequisites =
        approved.review.plan.steps.iter().map(|step| &step.after).collect::<Vec<_>>();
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
                session.console.warn(&session.redacted(error).message);
            }
            _ => {}
        }
    }
    let Some(failure) = failure else { return progress.write_outputs() };
    progress.summarize().await;
    Err(failure)
}
