//! `cdkx deploy`: plan every stack, get the approval, then deploy stack by stack what was approved.

mod approval;
mod backstop;
mod method;
mod progress;
mod real_cdk;
mod rollout;
mod stale;
mod standing;
mod step;
mod users_change_set;

use self::approval::Approval;
use self::method::Method;
use super::session::Session;
use super::{gate, start};
use crate::cdk::select::exact_pattern;
use crate::error::{Error, Result};
use crate::saved::SavedPlan;

pub async fn run(session: &mut Session) -> Result<u8> {
    let method = Method::choose(session).await?;
    let saved = saved_plan(session)?;
    let selects_for_itself =
        saved.is_some() && session.invocation.patterns.is_empty() && !session.is_on("all");
    if let Some(saved) = saved.as_ref().filter(|_| selects_for_itself) {
        session.invocation.patterns = saved.stack_ids().into_iter().map(exact_pattern).collect();
    }
    let session = &*session;
    let refresh_keys =
        saved.iter().flat_map(SavedPlan::refreshed_context).map(str::to_owned).collect();
    let in_time = |error| gate::in_time(error, "nothing was deployed");
    let (mut synthesis, snapshot) =
        start::synthesize(session, refresh_keys).await.map_err(in_time)?;
    if synthesis.selected().is_empty() {
        session.console.say("This app contains no stacks");
        return Ok(0);
    }
    let adds_upstream = !selects_for_itself && method != Method::ExecuteOnly;
    let approval = Approval { session, method, saved: saved.as_ref(), adds_upstream };
    let approved = Box::pin(approval.obtain(&mut synthesis, snapshot)).await.map_err(in_time)?;
    synthesis.commit()?;
    let assembly = session.stand_in(synthesis.assembly(), None).await?;
    Box::pin(rollout::run(session, &assembly, method, &approved)).await?;
    Ok(0)
}

fn saved_plan(session: &Session) -> Result<Option<SavedPlan>> {
    let Some(file) = &session.flags.plan else { return Ok(None) };
    let text = std::fs::read_to_string(file)
        .map_err(|cause| Error::new(cause.to_string()).hint("`cdkx diff --out FILE` saves a plan"));
    let saved = text.and_then(|text| SavedPlan::parse(&text));
    saved
        .map(Some)
        .map_err(|error| error.context(format!("cannot read the plan {}", file.display())))
}
