//! The one error type that reaches users: what failed, and the next step.

pub type Result<T, E = Error> = std::result::Result<T, E>;

pub const EXIT_ERROR: u8 = 1;
/// Stopped by policy, a declined prompt or a stale input.
pub const EXIT_STOPPED: u8 = 3;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// Lower case, with no final full stop. Empty when a child process has already explained.
    pub message: String,
    pub hint: Option<String>,
    pub exit_code: u8,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), hint: None, exit_code: EXIT_ERROR }
    }

    pub fn stopped(message: impl Into<String>) -> Self {
        Self::new(message).exit_code(EXIT_STOPPED)
    }

    #[must_use]
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    #[must_use]
    pub fn exit_code(self, exit_code: u8) -> Self {
        Self { exit_code, ..self }
    }

    /// Puts what was being attempted in front of the cause.
    #[must_use]
    pub fn context(self, attempt: impl std::fmt::Display) -> Self {
        Self { message: format!("{attempt}: {}", self.message), ..self }
    }
}
