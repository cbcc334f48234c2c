//! Keeps the termination protection that someone switches on while cdk runs. cdk would switch it off
//! again, as the app has it, and leave no trace of that.

use std::time::{Duration, Instant};

use crate::aws::Target;
use crate::engine::planner::Planner;
use crate::engine::session::Session;
use crate::error::Result;

const SHORTEST_PAUSE: Duration = Duration::from_millis(250);
/// cdk reads the protection before it makes a change set, and then waits 5 seconds for that.
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// The stack at `position`, if it is unprotected and the app leaves it so.
pub fn unprotected(planner: &Planner, position: usize) -> Option<(Target, String)> {
    let deployed = planner.predictions()[position].deployed.as_ref()?;
    let is_protected = planner.request.steps[position].stack.termination_protection
        || deployed.termination_protection == Some(true);
    (!is_protected).then(|| (planner.targets[position].clone(), deployed.name.clone()))
}

/// Watches the stack while `cdk` runs, and puts back the protection that cdk takes away.
pub async fn keep<T>(
    session: &Session,
    stack: Option<(Target, String)>,
    cdk: impl Future<Output = Result<T>>,
) -> Result<T> {
    let mut cdk = Box::pin(cdk);
    let Some((target, name)) = stack else { return cdk.await };
    let is_switched_on = tokio::select! {
        outcome = &mut cdk => return outcome,
        is_switched_on = Box::pin(watch(session, &target, &name)) => is_switched_on,
    };
    let outcome = cdk.await;
    if is_switched_on {
        session.aws.protect(&target, &name).await?;
        let remark =
            format!("someone has switched on termination protection for {name}; it stays on");
        session.console.warn(&remark);
    }
    outcome
}

/// Ends when the protection is on, or when the update has begun and cdk is past that step.
async fn watch(session: &Session, target: &Target, name: &str) -> bool {
    let started = Instant::now();
    loop {
        tokio::time::sleep((started.elapsed() / 8).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)).await;
        match session.aws.describe(target, name).await {
            Ok(Some(stack)) if stack.termination_protection == Some(true) => return true,
            Ok(Some(stack)) if !stack.status.is_busy() => {}
            _ => return false,
        }
    }
}
