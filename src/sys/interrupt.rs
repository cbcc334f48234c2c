//! Ctrl-C, SIGTERM and SIGHUP as something to await, so that a command can clean up.

use nix::sys::signal::Signal;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

use crate::error::{Error, Result};

/// A shared view of the last signal received.
#[derive(Clone, Debug)]
pub struct Interrupt(watch::Receiver<Option<Signal>>);

impl Interrupt {
    /// From now on these signals no longer end the process. Needs a tokio runtime.
    pub fn listen() -> Result<Self> {
        let (sender, receiver) = watch::channel(None);
        for name in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP] {
            let mut stream = signal(SignalKind::from_raw(name as i32))
                .map_err(|cause| Error::new(format!("cannot listen for {name}: {cause}")))?;
            let sender = sender.clone();
            tokio::spawn(async move {
                while stream.recv().await.is_some() {
                    sender.send_replace(Some(name));
                }
            });
        }
        Ok(Self(receiver))
    }

    pub fn received(&self) -> Option<Signal> {
        *self.0.borrow()
    }

    /// An error with the shell's exit code for the signal, once one has been received.
    pub fn check(&self) -> Result<()> {
        self.received().map_or(Ok(()), |signal| Err(interrupted(signal)))
    }

    /// Ends when a signal has been received, now or earlier, with the error that `check` gives.
    pub async fn wait(&self) -> Error {
        let mut own = self.clone();
        interrupted(match own.received() {
            Some(signal) => signal,
            None => own.next().await,
        })
    }

    /// Drops `work` at a signal. Not for a child process, which has to be waited for.
    pub async fn cancellable<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            error = self.wait() => Err(error),
            outcome = Box::pin(work) => outcome,
        }
    }

    /// The next signal that this handle has not yet returned.
    pub async fn next(&mut self) -> Signal {
        while self.0.changed().await.is_ok() {
            if let Some(signal) = *self.0.borrow_and_update() {
                return signal;
            }
        }
        std::future::pending().await
    }
}

pub fn interrupted(signal: Signal) -> Error {
    Error::new(format!("interrupted by {signal}")).exit_code(128 + signal as u8)
}
