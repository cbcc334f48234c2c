//! `cdkx diff`: plans what `deploy` would do, and changes nothing.

use std::cell::LazyCell;
use std::path::Path;

use super::console::write_result;
use super::flags::Format;
use crate::engine::lookups::SynthesizedApp;
use crate::engine::method::Method;
use crate::engine::planner::Planner;
use crate::engine::session::{Session, is_read_only};
use crate::engine::{desired, gate, synth, users_change_set};
use crate::error::{EXIT_ERROR, Error, Result};
use crate::model::desired::DesiredStack;
use crate::model::plan::{Change, Plan, StackAction, StackPlan};
use crate::model::state::{Env, Snapshot};
use crate::plan_file;
use crate::predict::{moves, offline};
use crate::report;
use crate::review::Review;
use crate::sys::files::replace;

pub async fn run(session: &Session) -> Result<u8> {
    if let Some(option) = session.invocation.unfamiliar_options().first() {
        return Err(Error::new(format!("cdkx diff does not know --{option}"))
            .hint("leave it out; CDKX_BYPASS=1 runs the real cdk diff, which masks no secret"));
    }
    let method = Method::asked_for(session)?;
    let fail_on = fail_on(session)?;
    let (synthesis, snapshot) = synth::synthesize(session).await?;
    let mut stacks = match session.invocation.value("template") {
        Some(file) => vec![against_file(session, &synthesis, Path::new(file))?],
        None => against_account(session, &synthesis, snapshot, method).await?,
    };
    if session.is_on("include-moves") {
        moves::note(&mut stacks);
    }
    // Lookups have no bearing on a change set that is already made.
    let context = if method == Method::ExecuteOnly { Vec::new() } else { synthesis.entries() };
    let review = gate::judge(session, Plan { steps: stacks, context }, synthesis.selected(), &[])?;
    let written = write(session, &review).and_then(|()| synthesis.save_new_lookups());
    let stop = gate::hold_to_saved_plan(session, &review).err();
    let stop = stop.or_else(|| gate::stops(&review).then(|| report::refusal(&review)));
    let stop = stop.filter(|_| session.flags.safe).map(|it| it.context("a deploy would stop"));
    match stop {
        Some(stop) => Err(stop),
        None => written.map(|()| {
            if fails(&review, fail_on, session.is_on("strict")) { EXIT_ERROR } else { 0 }
        }),
    }
}

async fn against_account(
    session: &Session,
    synthesis: &SynthesizedApp,
    snapshot: Snapshot,
    method: Method,
) -> Result<Vec<StackPlan>> {
    let mut planner =
        Planner::new(session, synthesis, synthesis.selected().to_vec(), snapshot).await?;
    if method == Method::ExecuteOnly {
        return users_change_set::use_change_set(session, &mut planner)
            .await
            .map(|_| planner.plans());
    }
    let insists = session.invocation.value("method") == Some("change-set");
    // A deploy checks a new stack's change set when its turn comes, and can stop there.
    let previews_new_stacks =
        insists || session.flags.safe || session.is_on("import-existing-resources");
    let may_write = !is_read_only(&session.invocation);
    planner
        .complete(session, |prediction| {
            let is_new = prediction.plan.action == StackAction::Create;
            may_write && ((is_new && previews_new_stacks) || insists || method.previews(prediction))
        })
        .await?;
    match planner.change_set_errors.iter().min_by_key(|(id, _)| *id).filter(|_| insists) {
        Some((id, error)) => {
            Err(error.clone().context(format!("cannot make a change set for {id}")))
        }
        None => Ok(planner.plans()),
    }
}

fn against_file(session: &Session, synthesis: &SynthesizedApp, file: &Path) -> Result<StackPlan> {
    let [stack] = synthesis.selected() else {
        return Err(Error::new("--template compares one stack")
            .hint("name one, with --exclusively if it has dependencies"));
    };
    if session.flags.out.is_some() {
        return Err(Error::new("a comparison with a file cannot be deployed")
            .hint("leave out --out, or --template"));
    }
    let env = Env::offline(stack.account.as_deref(), stack.region.as_deref());
    let new = desired::configure(session, stack, env)?;
    let mut old =
        DesiredStack { template: desired::read_template(file)?, nested: Vec::new(), ..new.clone() };
    old.nested = desired::nested_beside(file, &old.template)?;
    offline::compare(&old, &new, &session.secrets())
}

fn write(session: &Session, review: &Review) -> Result<()> {
    let json = LazyCell::new(|| plan_file::json(review, &fastrand::u128(..).to_le_bytes()));
    if let Some(file) = &session.flags.out {
        replace(file, &json)?;
    }
    let options = report::Options {
        quiet: session.is_on("quiet"),
        security_only: session.is_on("security-only"),
        strict: session.is_on("strict"),
        context_lines: session.invocation.value("context-lines").and_then(|it| it.parse().ok()),
        ..session.console.report_options()
    };
    session.console.idle();
    match session.flags.format {
        Format::Text => session.console.show(&report::text(review, &options)),
        Format::Json => write_result(&json),
        Format::Markdown => write_result(&report::markdown(review, &options)),
    }
}

fn fail_on(session: &Session) -> Result<&str> {
    let fails_by_default = session
        .settings
        .context
        .get("aws-cdk:enableDiffNoFail")
        .is_some_and(|entry| entry.value == false);
    match (session.invocation.flag("fail"), session.invocation.value("fail-on")) {
        (Some(_), Some(_)) => Err(Error::new("--fail cannot be used with --fail-on")
            .hint("--fail means --fail-on any-change")),
        (fail, level) => {
            let by_flag = if fail.unwrap_or(fails_by_default) { "any-change" } else { "never" };
            Ok(match level.unwrap_or(by_flag) {
                "any-change" if session.is_on("security-only") => "broadening",
                level => level,
            })
        }
    }
}

fn fails(review: &Review, level: &str, strict: bool) -> bool {
    review.plan.steps.iter().any(|stack| match level {
        "any-change" => stack.has_differences(strict),
        "broadening" => stack.security.iter().any(|row| row.widens),
        "destructive" => stack.changes.iter().any(Change::is_destructive),
        _ => false,
    })
}
