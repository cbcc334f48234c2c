//! The command line: parses it, calls the engine, and shows the result.

mod console;
mod context;
mod deploy;
mod diff;
pub mod entry;
mod flags;
mod options;
mod policy_files;
mod self_command;
mod session;
mod signals;

use std::io::Write;
use std::process::ExitCode;

pub use self::flags::check_own_words;
use self::session::{Session, redacted};
use crate::cdk::arguments::{Command, Invocation};
use crate::engine::gate::Verb;
use crate::engine::{Ui, destroy, orphan};
use crate::error::{Error, Result};
use crate::sys::environment::Environment;

pub fn run(invocation: Invocation, environment: Environment) -> ExitCode {
    let runtime = match tokio::runtime::Runtime::new() {
        Ok(runtime) => runtime,
        Err(cause) => return report(&Error::new(format!("cannot start: {cause}"))),
    };
    let outcome = runtime.block_on(Box::pin(dispatch(invocation, environment)));
    // A prompt that was interrupted is still waiting for its line.
    runtime.shutdown_background();
    outcome.map_or_else(|error| report(&error), ExitCode::from)
}

/// Shows an error, and gives its exit code.
pub fn report(error: &Error) -> ExitCode {
    let label = if error.exit_code == crate::error::EXIT_STOPPED { "stopped" } else { "error" };
    let message = Some(&error.message).filter(|message| !message.is_empty());
    for (label, text) in [(label, message), ("hint", error.hint.as_ref())] {
        if let Some(text) = text {
            // The exit code still tells, if stderr is gone.
            let _ = writeln!(std::io::stderr(), "{label}: {}", console::sanitize(text));
        }
    }
    error.exit_code.into()
}

async fn dispatch(invocation: Invocation, environment: Environment) -> Result<u8> {
    if invocation.command == Command::SelfCommand {
        return self_command::run(&invocation, &environment).await.map(|()| 0);
    }
    if invocation.wants_help() {
        return flags::help(&invocation, &environment).await;
    }
    let mut session = Session::open(invocation, environment)?;
    let interrupt = session.interrupt.clone();
    let work = async {
        let outcome = command(&mut session).await;
        session.console.idle();
        Box::pin(session.change_sets.discard_all()).await;
        outcome
    };
    let outcome = tokio::select! {
        outcome = Box::pin(work) => signals::account_for(&interrupt, outcome),
        error = signals::repeated(&interrupt) => Err(error),
    };
    session.console.idle();
    session.change_sets.abandon_all();
    session.aws.take_warnings().iter().for_each(|warning| session.console.warn(warning));
    outcome.map_err(|error| redacted(error, &session.secrets.borrow()))
}

/// Gives the exit code.
async fn command(session: &mut Session) -> Result<u8> {
    match session.invocation.command {
        Command::Deploy if !options::watches(&session.invocation) => deploy::run(session).await?,
        Command::Deploy | Command::Watch => return deploy::watch(session).await,
        Command::Diff => return diff::run(session).await,
        Command::Destroy => return Box::pin(destroy::run(&session.engine(Verb::Destroy)?)).await,
        Command::Import => deploy::import(session).await?,
        Command::Orphan => {
            let paths = &session.invocation.patterns;
            Box::pin(orphan::run(&session.engine(Verb::Orphan)?, paths)).await?;
        }
        Command::Refactor => deploy::refactor(session).await?,
        Command::Context => return Box::pin(context::run(session)).await,
        Command::SelfCommand => unreachable!("`cdkx self` opens no session"),
    }
    Ok(0)
}
