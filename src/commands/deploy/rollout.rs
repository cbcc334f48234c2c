//! Deploys the approved stacks in dependency order, and says how far that got.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use futures::stream::{FuturesUnordered, StreamExt};
use serde_json::{Map, Value as Json};

use super::approval::Approved;
use super::method::Method;
use super::step::{Done, Step};
use crate::cdk::assembly::Assembly;
use crate::commands::console::write_result;
use crate::commands::session::Session;
use crate::error::Result;
use crate::files::replace;
use crate::plan::model::{StackAction, StackPlan};
use crate::plan::snapshot::DeployedStack;

pub async fn run(
    session: &Session,
    assembly: &Assembly,
    method: Method,
    approved: &Approved,
) -> Result<()> {
    let stacks = &approved.review.plan.stacks;
    let concurrency = session
        .invocation
        .value("concurrency")
        .and_then(|text| text.parse().ok())
        .unwrap_or(1_usize)
        .max(1);
    // As in cdk, nothing prompts while several stacks share the terminal.
    let can_ask = session.console.is_interactive && concurrency == 1;
    let prerequisites = prerequisites(approved);
    let mut waiting: BTreeSet<usize> = (0..stacks.len()).collect();
    let mut running = FuturesUnordered::new();
    let (mut finished, mut deployed, mut attempted) =
        (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    let mut outputs = Map::new();
    let mut failure = None;
    loop {
        while failure.is_none() && running.len() < concurrency {
            let Some(position) =
                waiting.iter().copied().find(|at| prerequisites[*at].is_subset(&finished))
            else {
                break;
            };
            waiting.remove(&position);
            let step = Step { session, assembly, method, approved, position, can_ask };
            running.push(Box::pin(async move {
                let outcome = match session.interrupt.check().map(|()| step.run()) {
                    Ok(running) => running.await,
                    Err(error) => Err(error),
                };
                let result = match &outcome {
                    Ok(done) => step.result(done).await,
                    Err(_) => Ok(None),
                };
                (position, outcome, result)
            }));
        }
        let Some((position, outcome, result)) = running.next().await else { break };
        match &outcome {
            Ok(Done::Skipped) => drop(finished.insert(position)),
            Ok(_) => drop((finished.insert(position), deployed.insert(position))),
            Err(_) => drop(attempted.insert(position)),
        }
        let announced = outcome.and_then(|done| {
            let stack = result?;
            announce(session, &stacks[position], stack.as_deref(), &done)?;
            let published = stack.filter(|stack| !stack.outputs.is_empty());
            outputs.extend(published.map(|stack| {
                (stack.name.clone(), stack.outputs.clone().into_iter().collect::<Json>())
            }));
            Ok(())
        });
        failure = failure.or(announced.err());
    }
    if let Some(failure) = failure {
        summarize(session, approved, &deployed, &finished, &attempted).await;
        return Err(failure);
    }
    session
        .settings
        .outputs_file
        .as_ref()
        .map_or(Ok(()), |file| replace(file, &format!("{:#}\n", Json::Object(outputs))))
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

/// Prints what cdk would have for a stack that it did not deploy, and the ARN that scripts read.
fn announce(
    session: &Session,
    plan: &StackPlan,
    stack: Option<&DeployedStack>,
    done: &Done,
) -> Result<()> {
    let Some(stack) = stack else { return Ok(()) };
    match done {
        Done::Deployed => return Ok(()),
        Done::Executed if session.settings.ci => return Ok(()),
        Done::Executed => {}
        Done::Skipped => {
            let is_settings_only = plan.action == StackAction::Update && !plan.settings.is_empty();
            let mut text = format!(
                "\n ✅  {}{}\n",
                plan.id,
                if is_settings_only { "" } else { " (no changes)" }
            );
            text += if stack.outputs.is_empty() { "" } else { "\nOutputs:\n" };
            for (name, value) in &stack.outputs {
                let _ = writeln!(
                    text,
                    "{}.{name} = {}",
                    plan.name,
                    crate::report::plain(&session.secrets().scrub(value))
                );
            }
            session.console.say(&(text + "Stack ARN:"));
        }
    }
    write_result(&format!("{}\n", stack.arn))
}

async fn summarize(
    session: &Session,
    approved: &Approved,
    deployed: &BTreeSet<usize>,
    finished: &BTreeSet<usize>,
    attempted: &BTreeSet<usize>,
) {
    let stacks = &approved.review.plan.stacks;
    let left = (0..stacks.len())
        .filter(|at| !finished.contains(at) && stacks[*at].action != StackAction::Unchanged);
    let list = |positions: Vec<usize>| {
        let ids: Vec<_> = positions.into_iter().map(|at| stacks[at].id.as_str()).collect();
        if ids.is_empty() { "none".to_owned() } else { ids.join(", ") }
    };
    session.console.say(&format!(
        "\nDeployed: {}\nNot deployed: {}",
        list(deployed.iter().copied().collect()),
        list(left.collect())
    ));
    for position in attempted {
        let id = &stacks[*position].id;
        match status(session, approved, *position).await {
            Ok(Some(status))
                if status.ends_with("_IN_PROGRESS") && status != "REVIEW_IN_PROGRESS" =>
            {
                session.console.say(&format!("CloudFormation is still working on {id} ({status}), and will go on without cdkx."));
            }
            Ok(_) if session.interrupt.received().is_some() => {
                session.console.say(&format!("CloudFormation is not working on {id}."))
            }
            Ok(_) => {}
            Err(error) => session
                .console
                .say(&format!("CloudFormation may still be working on {id}: {error}")),
        }
    }
}

async fn status(session: &Session, approved: &Approved, position: usize) -> Result<Option<String>> {
    let (target, name) =
        (&approved.survey.targets[position], &approved.review.plan.stacks[position].name);
    Ok(session.aws.describe(target, name).await?.map(|stack| stack.status))
}
