//! Plans every selected stack and gets the plan approved, before the first stack is touched.

use futures::future::join;

use super::Options;
use super::real_cdk::{Prepared, RealCdk};
use super::stale::Answers;
use crate::engine::Engine;
use crate::engine::lookups::SynthesizedApp;
use crate::engine::planner::{Draft, Planner, Step, users_change_set};
use crate::error::Result;
use crate::model::desired::Operation;
use crate::model::method::Method;
use crate::model::plan::StackAction;
use crate::model::state::Snapshot;
use crate::predict::Prediction;
use crate::review::Review;
use crate::review::approval::{Origin, acts_when_prepared};

pub struct Planned<'a> {
    pub draft: Draft<'a>,
    pub review: Review,
    /// A change set that is ready for execution, and its step's position.
    pub prepared: Option<(usize, Prepared)>,
}

/// Plans again whenever the answer about a stale input changes what is to be deployed.
pub async fn approved<'a>(
    engine: &'a Engine<'a>,
    options: Options,
    app: &mut SynthesizedApp<'_>,
    mut snapshot: Snapshot,
) -> Result<Planned<'a>> {
    let Engine { synthesizer, planner, gate, ui, .. } = engine;
    let mut answers = Answers::default();
    loop {
        let snapshot = std::mem::take(&mut snapshot);
        let mut planned = Box::pin(plan(engine, options, app, snapshot, &answers)).await?;
        let review = &mut planned.review;
        planned.draft.explain();
        gate.show(review, review.plan.steps.len() > 1)?;
        gate.hold_to_saved_plan(review)?;
        if ui.is_interactive()
            && !review.is_denied()
            && answers.ask(synthesizer, app, review).await?
        {
            planner.change_sets.discard_all().await;
            continue;
        }
        gate.approve(review).await?;
        return Ok(planned);
    }
}

async fn plan<'a>(
    engine: &'a Engine<'a>,
    options: Options,
    app: &SynthesizedApp<'_>,
    snapshot: Snapshot,
    answers: &Answers,
) -> Result<Planned<'a>> {
    let (Engine { planner, gate, .. }, method) = (engine, options.method);
    let mut draft =
        planner.start(Operation::Deploy, app, app.selected().to_vec(), snapshot).await?;
    answers.apply(&mut draft).await?;
    let review = |draft: &Draft| {
        gate.review(draft.plan(app.entries_for(method)), app.selected(), &answers.kept)
    };
    // A saved plan that shows what a new stack's transforms produce can only be compared with the same.
    let needs_change_set = |it: &Prediction| {
        method.previews(&it.plan)
            || it.wants_processed
                && gate.saved.is_some_and(|saved| saved.had_change_set(&it.plan.id))
    };
    let is_clear = method == Method::ChangeSet && !review(&draft).stops();
    let first = if is_clear { step_to_prepare(planner, &draft).await? } else { None };
    let prepared = if method == Method::ExecuteChangeSet {
        let change_set = users_change_set::adopt(planner, &mut draft).await?;
        Some((0, Prepared { origin: Origin::User, own_name: None, change_set }))
    } else if let Some(position) = first {
        let assembly = engine.cdk.stand_in(app.assembly(), None).await?;
        let cdk = RealCdk::new(engine, options, &assembly, draft.step(position));
        let id = draft.step(position).desired.id.clone();
        let others = draft.complete(|it| needs_change_set(it) && it.plan.id != id);
        let (prepared, others) =
            join(Box::pin(cdk.prepare(Origin::BeforeApproval)), Box::pin(others)).await;
        let (prepared, ()) = (prepared?, others?);
        draft.use_change_set(position, prepared.change_set.clone()).await?;
        Some((position, prepared))
    } else {
        draft.complete(needs_change_set).await?;
        None
    };
    Ok(Planned { review: review(&draft), draft, prepared })
}

/// The first stack to be deployed needs no preview: the change set that cdk will execute can serve
/// the plan, as long as preparing it does nothing but publish assets.
async fn step_to_prepare(planner: &Planner<'_>, draft: &Draft<'_>) -> Result<Option<usize>> {
    let mut steps = draft.steps().enumerate();
    let first = steps.find(|(_, step)| step.prediction.plan.action != StackAction::Unchanged);
    let Some((position, Step { target, desired, prediction, .. })) = first else { return Ok(None) };
    let plan = &prediction.plan;
    if plan.action != StackAction::Update
        || !prediction.wants_change_set
        || acts_when_prepared(plan)
    {
        return Ok(None);
    }
    // The plan's reading of the stack may be as old as the start of the synthesis.
    let now = planner.interrupt.cancellable(planner.aws.describe(target, &plan.name)).await?;
    let is_as_read = now.is_some_and(|now| {
        Some(&now.status) == plan.status.as_ref()
            && now.termination_protection.unwrap_or_default() == desired.termination_protection
    });
    Ok(is_as_read.then_some(position))
}
