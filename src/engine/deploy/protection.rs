//! Keeps the termination protection that someone switches on while cdk runs. cdk would switch it off
//! again, as the app has it, and leave no trace of that.

use std::time::{Duration, Instant};

use crate::aws::{Aws, Target};
use crate::engine::Ui;
use crate::error::Result;

const SHORTEST_PAUSE: Duration = Duration::from_millis(250);
/// Shorter than cdk's 5-second wait for a change set, after which it switches the protection off.
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// Watches an unprotected stack while `cdk` runs, and puts back the protection that cdk takes away.
pub async fn keep<T>(
    aws: &Aws,
    ui: &dyn Ui,
    target: &Target,
    name: &str,
    cdk: impl Future<Output = Result<T>>,
) -> Result<T> {
    let mut cdk = Box::pin(cdk);
    let is_switched_on = tokio::select! {
        outcome = &mut cdk => return outcome,
        is_switched_on = Box::pin(watch(aws, target, name)) => is_switched_on,
    };
    let outcome = cdk.await;
    if is_switched_on {
        let attempt = format!("cdk has run, but termination protection for {name} may now be off");
        aws.protect(target, name).await.map_err(|error| error.context(attempt))?;
        let remark =
            format!("someone has switched on termination protection for {name}; it stays on");
        ui.warn(&remark);
    }
    outcome
}

/// Ends when the protection is on, or when the update has begun and cdk is past that step.
async fn watch(aws: &Aws, target: &Target, name: &str) -> bool {
    let started = Instant::now();
    loop {
        tokio::time::sleep((started.elapsed() / 8).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)).await;
        match aws.describe(target, name).await {
            Ok(Some(stack)) if stack.termination_protection == Some(true) => return true,
            Ok(Some(stack)) if !stack.status.is_busy() => {}
            // The next request may get through.
            Err(_) => {}
            Ok(_) => return false,
        }
    }
}
