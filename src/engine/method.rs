//! How the real cdk is to deploy, as the options and the CLI's version have it.

use semver::Version;
use serde_json::Value as Json;

use super::session::Session;
use crate::error::{Error, Result};
use crate::model::diagnostic::Diagnostic;
use crate::model::plan::StackAction;
use crate::predict::Prediction;
use crate::review::checks::Deployment;
use crate::sys::json_file;

/// The first CLI with `--method execute-change-set`.
const FIRST_WITH_TWO_STEPS: Version = Version::new(2, 1120, 0);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    /// Prepare a change set, check it, execute it.
    TwoSteps,
    /// Read the inputs again, then run a plain `cdk deploy`: `--method direct`, or an older CLI.
    OneStep,
    /// The same, without the wait for a change set.
    Hotswap,
    /// The user's `--method prepare-change-set`.
    PrepareOnly,
    /// The user's `--method execute-change-set`.
    ExecuteOnly,
}

impl Method {
    pub async fn choose(session: &Session) -> Result<Self> {
        match Self::asked_for(session)? {
            Self::TwoSteps
                if session.cdk.version(&session.interrupt).await? < FIRST_WITH_TWO_STEPS =>
            {
                Ok(Self::OneStep)
            }
            method => Ok(method),
        }
    }

    pub fn asked_for(session: &Session) -> Result<Self> {
        let invocation = &session.invocation;
        let (method, execute) = (invocation.value("method"), invocation.flag("execute"));
        if method.is_some() && execute.is_some() {
            return Err(Error::new("--execute and --no-execute cannot be used with --method")
                .hint("give --method alone"));
        }
        Ok(match method {
            Some("execute-change-set") => Self::ExecuteOnly,
            _ if session.is_on("hotswap") || session.is_on("hotswap-fallback") => Self::Hotswap,
            Some("prepare-change-set") => Self::PrepareOnly,
            Some("direct") => Self::OneStep,
            _ if execute == Some(false) => Self::PrepareOnly,
            _ => Self::TwoSteps,
        })
    }

    /// Whether a stack is worth a change set that only serves the plan.
    pub fn previews(self, prediction: &Prediction) -> bool {
        let has_gap = prediction.plan.diagnostics.iter().any(Diagnostic::may_hide_loss);
        (self != Self::Hotswap || has_gap) && prediction.plan.action == StackAction::Update
    }
}

/// What the checks need to know of the deploy that the options ask for.
pub fn deployment(session: &Session) -> Result<Deployment> {
    let method = Method::asked_for(session)?;
    // cdk passes over a file that it cannot read.
    let migration = json_file::read::<Json>(&session.settings.directory.join("migrate.json")).ok();
    let source = migration.and_then(|json| json["Source"].as_str().map(str::to_owned));
    Ok(Deployment {
        hotswaps_under_safe: method == Method::Hotswap && session.is_safe(),
        executes: method != Method::PrepareOnly,
        no_rollback: session.no_rollback(),
        migration_source: source.filter(|_| method != Method::ExecuteOnly),
        // A saved plan was read as a whole.
        require_approval: Some(session.require_approval()?).filter(|_| session.saved.is_none()),
    })
}
