//! The guarded commands: they wire the other modules together, prompt, and show progress.

pub mod console;
pub mod context;
pub mod destroy;
pub mod diff;
pub mod entry;
pub mod flags;
pub mod import;
pub mod orphan;
pub mod policy_files;
pub mod refactor;
pub mod self_command;
pub mod signals;
pub mod watch;

use std::io::Write;
use std::process::ExitCode;

pub use self::flags::check_own_words;
use self::flags::{Flags, Format};
use crate::cdk::arguments::{Command, Invocation};
use crate::engine::session::Session;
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
        Box::pin(session.previews.discard_all(&session)).await;
        outcome
    };
    let outcome = tokio::select! {
        outcome = Box::pin(work) => signals::account_for(&interrupt, outcome),
        error = signals::repeated(&interrupt) => Err(error),
    };
    session.console.idle();
    session.previews.abandon_all(&session);
    session.show_warnings();
    outcome.map_err(|error| session.redacted(error))
}

async fn command(session: &mut Session) -> Result<u8> {
    let is_watch = session.invocation.is_on("watch");
    match session.invocation.command {
        Command::Deploy if !is_watch => Box::pin(crate::engine::deploy::run(session)).await,
        Command::Deploy | Command::Watch => Box::pin(watch::run(session)).await,
        Command::Diff => Box::pin(diff::run(session)).await,
        Command::Destroy => Box::pin(destroy::run(session)).await,
        Command::Import => Box::pin(import::run(session)).await,
        Command::Orphan => Box::pin(orphan::run(session)).await,
        Command::Refactor => Box::pin(refactor::run(session)).await,
        Command::Context | Command::SelfCommand => {
            let Flags { refresh, keys, format, .. } = &session.flags;
            Box::pin(context::run(session, *refresh, keys, *format == Format::Json)).await
        }
    }
}
