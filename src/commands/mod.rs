//! The guarded commands.

mod own;
mod policy_files;

use std::process::ExitCode;

use crate::cdk::arguments::{Command, Invocation};
use crate::environment::Environment;
use crate::error::Error;

pub fn run(invocation: Invocation, environment: Environment) -> ExitCode {
    if invocation.command == Command::Own {
        let runtime = tokio::runtime::Runtime::new().map_err(|cause| Error::new(cause.to_string()));
        let done =
            runtime.and_then(|runtime| runtime.block_on(own::run(&invocation, &environment)));
        return done.map_or_else(|error| report(&error), |()| ExitCode::SUCCESS);
    }
    report(&Error::new(format!("{} is not available", invocation.command.name())))
}

/// Shows an error, and gives its exit code.
pub fn report(error: &Error) -> ExitCode {
    if !error.message.is_empty() {
        eprintln!("error: {error}");
    }
    if let Some(hint) = &error.hint {
        eprintln!("hint: {hint}");
    }
    error.exit_code.into()
}
