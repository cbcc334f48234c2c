//! `cdkx diff`: plans what `deploy` would do, and changes nothing.

use std::path::{Path, PathBuf};

use super::Engine;
use super::lookups::SynthesizedApp;
use super::planner::{Planner, desired, users_change_set};
use crate::assembly::stack::StackArtifact;
use crate::error::{Error, Result};
use crate::model::desired::{DesiredStack, Operation};
use crate::model::method::Method;
use crate::model::plan::{Plan, StackAction, StackPlan};
use crate::model::state::{Env, Snapshot};
use crate::predict::{Prediction, moves, offline};
use crate::review::Review;

pub struct Options {
    /// Of the deploy that is planned.
    pub method: Method,
    /// `--template`: compare with this file, and not with the account.
    pub template: Option<PathBuf>,
    pub previews: Previews,
    pub includes_moves: bool,
}

/// Which of the stacks that change get a change set.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Previews {
    None,
    /// Those that a deploy would preview.
    Updates,
    /// New stacks too, whose change sets a deploy checks only when their turn comes.
    UpdatesAndNew,
    /// Every one, and it is an error if one cannot be made.
    Required,
}

/// Also gives the app, whose new lookups are to be saved once the review is written.
pub async fn run<'a>(
    engine: &Engine<'a>,
    options: &Options,
) -> Result<(Review, SynthesizedApp<'a>)> {
    let Engine { synthesizer, planner, gate, .. } = engine;
    let (app, snapshot) = synthesizer.synthesize().await?;
    let mut steps = match &options.template {
        Some(file) => vec![against_file(planner, app.selected(), file)?],
        None => against_account(planner, &app, snapshot, options).await?,
    };
    if options.includes_moves {
        moves::note(&mut steps);
    }
    let plan = Plan { steps, context: app.entries_for(options.method) };
    Ok((gate.review(plan, app.selected(), &[]), app))
}

async fn against_account(
    planner: &Planner<'_>,
    app: &SynthesizedApp<'_>,
    snapshot: Snapshot,
    &Options { method, previews, .. }: &Options,
) -> Result<Vec<StackPlan>> {
    let mut draft =
        planner.start(Operation::Deploy, app, app.selected().to_vec(), snapshot).await?;
    let needs_change_set = |Prediction { plan, .. }: &Prediction| match previews {
        Previews::None => false,
        Previews::Updates => method.previews(plan),
        Previews::UpdatesAndNew => method.previews(plan) || plan.action == StackAction::Create,
        Previews::Required => true,
    };
    if method == Method::ExecuteChangeSet {
        users_change_set::adopt(planner, &mut draft).await?;
    } else {
        draft.complete(needs_change_set).await?;
    }
    let errors = draft.steps().filter_map(|it| Some((&it.desired.id, it.change_set_error?)));
    if let Some((id, error)) =
        errors.min_by_key(|(id, _)| *id).filter(|_| previews == Previews::Required)
    {
        return Err(error.clone().context(format!("cannot make a change set for {id}")));
    }
    draft.explain();
    Ok(draft.plan(Vec::new()).steps)
}

fn against_file(planner: &Planner, selected: &[StackArtifact], file: &Path) -> Result<StackPlan> {
    let [stack] = selected else {
        return Err(Error::new("--template compares one stack")
            .hint("name one, with --exclusively if it has dependencies"));
    };
    let env = Env::offline(stack.account.as_deref(), stack.region.as_deref());
    let new = desired::configure(stack, env, &planner.options.overrides, planner.policy)?;
    let template = desired::read_template(file)?;
    let nested = desired::nested_beside(file, &template)?;
    offline::compare(
        &DesiredStack { template, nested, ..new.clone() },
        &new,
        &planner.secrets.borrow(),
    )
}
