//! How a signal ends a run: the first lets it clean up, and a second does not wait.

use std::time::Duration;

use crate::error::{Error, Result};
use crate::sys::interrupt::Interrupt;

/// npm and `timeout` pass on a signal that the whole process group has just had.
const ECHO_TIME: Duration = Duration::from_secs(1);

/// Ends at the second signal.
pub async fn repeated(interrupt: &Interrupt) -> Error {
    interrupt.wait().await;
    tokio::time::sleep(ECHO_TIME).await;
    let Ok(later) = Interrupt::listen() else { return std::future::pending().await };
    let error = later.wait().await;
    Error { message: format!("{}, a second time", error.message), ..error }
        .hint("CloudFormation goes on with whatever it has started; see the stack's status")
}

/// A run that fails after a signal has the signal's exit code, whatever cdk made of it.
pub fn account_for(interrupt: &Interrupt, outcome: Result<u8>) -> Result<u8> {
    match (outcome, interrupt.check()) {
        (outcome @ Ok(0), _) | (outcome, Ok(())) => outcome,
        (Err(error), Err(signal)) if !error.message.is_empty() => {
            Err(error.exit_code(signal.exit_code))
        }
        (_, Err(signal)) => Err(signal),
    }
}
