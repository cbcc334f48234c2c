//! How a signal ends a run: the first lets it clean up, and a second does not wait.

use std::io::stdin;
use std::time::Duration;

use nix::sys::termios::{SetArg, Termios, tcgetattr, tcsetattr};
use nix::unistd::{getpgrp, tcgetpgrp};

use crate::cdk::interrupt::Interrupt;
use crate::error::{Error, Result};

/// npm and `timeout` pass on a signal that the whole process group has just had.
const ECHO_TIME: Duration = Duration::from_secs(1);

/// The terminal's settings, which a prompt that is cut short does not put back.
pub struct TerminalModes(Option<Termios>);

impl TerminalModes {
    /// `None` in the background, where the settings are those of another program.
    pub fn save() -> Self {
        Self(tcgetattr(stdin()).ok().filter(|_| tcgetpgrp(stdin()) == Ok(getpgrp())))
    }

    pub fn restore(&self) {
        if let (Some(saved), Self(Some(now))) = (&self.0, Self::save())
            && *saved != now
        {
            // A terminal that has gone needs no repair.
            let _ = tcsetattr(stdin(), SetArg::TCSAFLUSH, saved);
            let _ = console::Term::stderr().show_cursor();
        }
    }
}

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
