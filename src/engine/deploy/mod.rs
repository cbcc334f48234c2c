//! `cdkx deploy`: plan every stack, get the approval, then deploy stack by stack what was approved.

mod approval;
mod progress;
mod protection;
mod real_cdk;
mod rollout;
mod stack_approval;
mod stale;
mod step;

use self::approval::Approval;
pub use self::real_cdk::Prepared;
use super::method::Method;
use super::session::Session;
use super::{gate, synth};
use crate::error::Result;

pub async fn run(session: &Session) -> Result<u8> {
    let method = Method::choose(session).await?;
    let in_time = |error| gate::in_time(error, "nothing was deployed");
    let (mut synthesis, snapshot) = synth::synthesize(session).await.map_err(in_time)?;
    if synthesis.selected().is_empty() {
        session.console.say("This app contains no stacks");
        return Ok(0);
    }
    let approval = Approval { session, method };
    let approved = Box::pin(approval.obtain(&mut synthesis, snapshot)).await.map_err(in_time)?;
    synthesis.commit()?;
    let assembly = session.stand_in(synthesis.assembly(), None).await?;
    Box::pin(rollout::run(session, &assembly, method, &approved)).await?;
    Ok(0)
}
