//! How the real cdk is to deploy, and the ways of deploying that cannot be guarded.

use semver::Version;
use serde_json::Value as Json;

use crate::cdk::json_file;
use crate::commands::session::Session;
use crate::commands::survey::Survey;
use crate::error::{Error, Result};
use crate::plan::Prediction;
use crate::plan::model::{Action, Obstacle, StackAction};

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
        let invocation = &session.invocation;
        let (method, execute) = (invocation.value("method"), invocation.flag("execute"));
        if method.is_some() && execute.is_some() {
            return Err(Error::new("--execute and --no-execute cannot be used with --method")
                .hint("give --method alone"));
        }
        if session.is_on("hotswap") || session.is_on("hotswap-fallback") {
            if session.is_safe() {
                return Err(Error::stopped(
                    "a hotswap bypasses CloudFormation, which --safe and `safe = true` rule out",
                )
                .hint("deploy without --hotswap"));
            }
            if method != Some("execute-change-set") {
                return Ok(Self::Hotswap);
            }
        }
        Ok(match method {
            Some("execute-change-set") => Self::ExecuteOnly,
            Some("prepare-change-set") => Self::PrepareOnly,
            Some("direct") => Self::OneStep,
            _ if execute == Some(false) => Self::PrepareOnly,
            _ if session.cdk.version(&session.interrupt).await? < FIRST_WITH_TWO_STEPS => {
                Self::OneStep
            }
            _ => Self::TwoSteps,
        })
    }

    /// Whether a stack is worth a change set that only serves the plan.
    pub fn previews(self, prediction: &Prediction) -> bool {
        let has_gap = prediction.plan.obstacles.iter().any(Obstacle::may_hide_loss);
        (self != Self::Hotswap || has_gap) && prediction.plan.action == StackAction::Update
    }

    /// Refuses what would make cdk act outside the plan.
    pub fn check(self, session: &Session, survey: &Survey) -> Result<()> {
        if self != Self::ExecuteOnly {
            check_migration(session, survey)?;
        }
        let mut stacks = survey.predictions().iter().zip(&survey.request.stacks);
        stacks.try_for_each(|(prediction, desired)| {
            self.check_rollback(prediction, desired.keeps_failures)
        })
    }

    fn check_rollback(self, prediction: &Prediction, keeps_failures: bool) -> Result<()> {
        let plan = &prediction.plan;
        if plan.action != StackAction::Update || self == Self::PrepareOnly {
            return Ok(());
        }
        let replaces = plan.changes.iter().any(|change| change.action == Action::Replace);
        let status = plan.status.as_deref().unwrap_or_default();
        let is_paused =
            matches!(status, "CREATE_FAILED" | "UPDATE_FAILED" | "UPDATE_ROLLBACK_FAILED");
        if is_paused && (replaces || !keeps_failures) {
            return Err(Error::stopped(format!(
                "{} is paused in {status}, and cdk would roll it back outside the plan",
                plan.id
            ))
            .hint("run `cdk rollback` on it, then deploy again"));
        }
        if replaces && keeps_failures {
            return Err(Error::stopped(format!(
                "{} has a replacement, which CloudFormation does not make while rollback is off",
                plan.id
            ))
            .hint("deploy with --rollback"));
        }
        Ok(())
    }
}

/// With a `migrate.json`, cdk imports resources before it makes any change set.
fn check_migration(session: &Session, survey: &Survey) -> Result<()> {
    // cdk passes over a file that it cannot read.
    let Ok(Some(migration)) =
        json_file::read_optional::<Json>(&session.settings.directory.join("migrate.json"))
    else {
        return Ok(());
    };
    let source: Vec<_> = migration["Source"].as_str().unwrap_or_default().split(':').collect();
    let applies = survey.targets.iter().any(|target| match source[..] {
        ["localfile", ..] => true,
        [_, _, _, region, account, ..] => {
            region == target.env.region && account == target.env.account
        }
        _ => false,
    });
    if applies {
        return Err(Error::stopped("migrate.json makes cdk import resources ahead of the plan")
            .hint(
                "run this first deploy unguarded, with CDKX_BYPASS=1; cdk then removes the file",
            ));
    }
    Ok(())
}
