//! The guarded commands.

use std::process::ExitCode;

use crate::cdk::arguments::Invocation;
use crate::environment::Environment;
use crate::error::Error;

pub fn run(invocation: Invocation, _environment: Environment) -> ExitCode {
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
