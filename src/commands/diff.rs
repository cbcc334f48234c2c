//! `cdkx diff`: plans what `deploy` would do, and changes nothing.

use std::path::Path;

use super::console::write_result;
use super::flags::Format;
use super::freshness::Synthesis;
use super::session::{Session, is_read_only};
use super::survey::Survey;
use super::{desired, gate, start};
use crate::error::{EXIT_ERROR, Error, Result};
use crate::files::replace;
use crate::plan::model::{Action, Plan, StackAction, StackPlan};
use crate::plan::offline;
use crate::plan::request::DesiredStack;
use crate::plan::snapshot::{Env, Snapshot};
use crate::report;
use crate::review::Review;

/// The options of `cdk diff` that cdkx leaves to it.
const LEFT_TO_CDK: [&str; 4] = ["include-moves", "processed", "context-lines", "change-set-name"];

pub async fn run(session: &Session) -> Result<u8> {
    if let Some(option) = option_left_to_cdk(session) {
        return hand_over(session, option).await;
    }
    let fail_on = fail_on(session)?;
    let (synthesis, snapshot) = start::synthesize(session, Vec::new()).await?;
    let stacks = match session.invocation.value("template") {
        Some(file) => vec![against_file(session, &synthesis, Path::new(file))?],
        None => against_account(session, &synthesis, snapshot).await?,
    };
    let review = gate::judge(session, Plan { stacks, context: synthesis.entries() }, &[])?;
    let stop = (session.flags.safe && gate::stops(&review))
        .then(|| gate::refusal(&review).context("a deploy would stop"));
    let written = write(session, &review).and_then(|()| synthesis.save_new_lookups());
    match stop {
        Some(stop) => Err(stop),
        None => written.map(|()| {
            if fails(&review, fail_on, session.is_on("strict")) { EXIT_ERROR } else { 0 }
        }),
    }
}

async fn against_account(
    session: &Session,
    synthesis: &Synthesis,
    snapshot: Snapshot,
) -> Result<Vec<StackPlan>> {
    let mut survey =
        Survey::new(session, synthesis, synthesis.selected().to_vec(), snapshot).await?;
    let insists = session.invocation.value("method") == Some("change-set");
    let previews_new_stacks = insists || session.is_on("import-existing-resources");
    let may_write = !is_read_only(&session.invocation);
    survey
        .complete(session, |prediction| {
            may_write && (previews_new_stacks || prediction.plan.action == StackAction::Update)
        })
        .await?;
    match survey.unwitnessed.iter().min_by_key(|(id, _)| *id).filter(|_| insists) {
        Some((id, error)) => {
            Err(error.clone().context(format!("cannot make a change set for {id}")))
        }
        None => Ok(survey.plans()),
    }
}

fn against_file(session: &Session, synthesis: &Synthesis, file: &Path) -> Result<StackPlan> {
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
    if let Some(file) = &session.flags.out {
        replace(file, &report::json(review))?;
    }
    let options = report::Options {
        quiet: session.is_on("quiet"),
        security_only: session.is_on("security-only"),
        strict: session.is_on("strict"),
        ..session.console.report_options()
    };
    session.console.idle();
    match session.flags.format {
        Format::Text => session.console.show(&report::text(review, &options)),
        Format::Json => write_result(&report::json(review)),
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
    review.plan.stacks.iter().any(|stack| match level {
        "any-change" => stack.has_differences(strict),
        "broadening" => stack.security.iter().any(|row| row.widens),
        "destructive" => stack
            .changes
            .iter()
            .any(|change| change.action >= Action::Replace && !change.is_cdk_metadata()),
        _ => false,
    })
}

fn option_left_to_cdk(session: &Session) -> Option<&str> {
    let invocation = &session.invocation;
    let is_given = |name: &&str| {
        invocation.is_on(name)
            || (matches!(*name, "context-lines" | "change-set-name")
                && invocation.value(name).is_some())
    };
    LEFT_TO_CDK
        .into_iter()
        .find(is_given)
        .or_else(|| invocation.unfamiliar_options().first().copied())
}

async fn hand_over(session: &Session, option: &str) -> Result<u8> {
    if let Some(own) = session.invocation.own_words().first() {
        return Err(Error::new(format!("--{option} needs the real cdk diff, which has no {own}"))
            .hint("leave out one of the two"));
    }
    session.console.say(&format!(
        "cdkx does not implement --{option}, so this is the real cdk diff, without its checks."
    ));
    let call = session.cdk.forward(&session.invocation, "diff").words(&session.invocation.patterns);
    Ok(call.run(&session.interrupt).await?.code)
}
