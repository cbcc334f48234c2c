//! The runs of the real `cdk deploy` for one stack of the approved assembly.

use std::collections::BTreeSet;
use std::io::IsTerminal;
use std::path::PathBuf;

use crate::assembly::StandIn;
use crate::aws::Target;
use crate::cdk::process::{Call, Streams};
use crate::cdk::select::exact_pattern;
use crate::engine::planner::Planner;
use crate::engine::session::Session;
use crate::error::{Error, Result};
use crate::model::change_set::{ChangeSet, Outcome};
use crate::model::desired::PreviousParameters;
use crate::model::plan::{Setting, StackAction, StackPlan};
use crate::predict::Prediction;
use crate::predict::inputs::parameters::{ParameterValue, ParameterValues};
use crate::value::mask::MASK;

/// What shapes a change set, and is refused when one is executed.
const NOT_FOR_EXECUTION: &[&str] =
    &["force", "parameters", "import-existing-resources", "revert-drift", "execute", "watch"];

pub struct RealCdk<'a> {
    session: &'a Session,
    assembly: &'a StandIn,
    id: String,
    name: String,
    target: Target,
    hidden_outputs: BTreeSet<String>,
    parameter_values: ParameterValues,
    resets_all: bool,
    creates_stack: bool,
    wants_processed: bool,
}

#[derive(Clone)]
pub struct Prepared {
    /// `None` for the user's own change set, which is never deleted.
    pub own_name: Option<String>,
    pub change_set: ChangeSet,
}

/// Making a change set is enough for cdk to delete an emptied or a failed stack, and to switch its
/// termination protection.
pub fn acts_when_prepared(plan: &StackPlan) -> bool {
    matches!(plan.action, StackAction::Delete | StackAction::Recreate)
        || plan.settings.iter().any(|change| change.setting == Setting::TerminationProtection)
}

/// The outputs whose new or deployed values are sensitive. A stack that is only prepared or
/// hotswapped still has the deployed ones.
pub fn hidden_outputs(prediction: &Prediction) -> BTreeSet<String> {
    let changes = prediction.plan.outputs.iter();
    let replaced = changes.filter(|output| output.before.iter().any(|value| value.contains(MASK)));
    replaced.map(|output| &output.name).chain(&prediction.sensitive_outputs).cloned().collect()
}

/// How many stacks are deployed at once.
pub fn concurrency(session: &Session) -> usize {
    let given = session.invocation.value("concurrency").and_then(|text| text.parse().ok());
    given.unwrap_or(1_usize).max(1)
}

/// A spinner would draw over the log of another stack's deploy.
pub fn busy(session: &Session, activity: &str) {
    if concurrency(session) == 1 {
        session.console.busy(activity);
    }
}

impl<'a> RealCdk<'a> {
    pub fn new(
        session: &'a Session,
        assembly: &'a StandIn,
        planner: &Planner,
        position: usize,
    ) -> Self {
        let (desired, prediction) =
            (&planner.request.steps[position].stack, &planner.predictions()[position]);
        let previous = &desired.previous;
        Self {
            session,
            assembly,
            id: desired.id.clone(),
            name: desired.name.clone(),
            target: planner.targets[position].clone(),
            hidden_outputs: hidden_outputs(prediction),
            parameter_values: prediction.parameter_values.clone(),
            resets_all: !previous.is_empty()
                && previous.values().all(|previous| *previous == PreviousParameters::Reset),
            creates_stack: prediction.deployed.is_none()
                || prediction.plan.action == StackAction::Recreate,
            wants_processed: prediction.wants_processed,
        }
    }

    /// Publishes the stack's assets and makes its change set. cdk's approval is left for `execute`.
    pub async fn prepare(&self) -> Result<Prepared> {
        let Session { aws, previews, .. } = self.session;
        busy(
            self.session,
            &format!("Publishing the assets of {} and making its change set", self.id),
        );
        let name = previews.begin(&self.target, &self.name, self.creates_stack);
        // Its log would report a success and the old outputs, before anything is approved.
        let is_verbose = self.session.invocation.count("verbose") > 0;
        let streams = if is_verbose { self.log_streams() } else { Streams::Capture };
        let call = self
            .shaped()
            .without(&["execute"])
            .set("method", "prepare-change-set")
            .set("change-set-name", &name);
        let call = call.set("require-approval", "never").streams(streams);
        let sweep = async {
            // If this fails, the next run tries again.
            if !self.creates_stack {
                let _ = self.session.unless_interrupted(aws.sweep(&self.target, &self.name)).await;
            }
        };
        let (finished, ()) = futures::future::join(self.run(call), sweep).await;
        let finished = finished?;
        self.session.interrupt.check()?;
        let read = self
            .session
            .unless_interrupted(aws.read_change_set(
                &self.target,
                &self.name,
                &name,
                self.wants_processed,
            ))
            .await;
        let change_set = match (finished.code, read) {
            (0, read) => read?.ok_or_else(|| {
                Error::new(format!("cdk made no change set for {}", self.id))
                    .hint("check that nothing else deletes its change sets, and deploy again")
            })?,
            (_, Ok(Some(failed))) if matches!(failed.outcome, Outcome::Failed { .. }) => failed,
            (code, _) => {
                let log = [finished.stdout.trim(), finished.stderr.trim()].join("\n");
                return Err(Error::new(format!(
                    "cdk could not prepare {}\n{}",
                    self.id,
                    log.trim()
                ))
                .exit_code(code));
            }
        };
        Ok(Prepared { own_name: Some(name), change_set })
    }

    /// `is_answered` switches off cdk's own prompt, which is otherwise the backstop.
    pub async fn execute(&self, prepared: &Prepared, is_answered: bool) -> Result<()> {
        let call = self
            .base()
            .without(NOT_FOR_EXECUTION)
            .set("method", "execute-change-set")
            .set("change-set-name", &prepared.change_set.arn)
            // In this mode cdk would look for log groups to follow, as if it were watching.
            .set("logs", "false");
        self.deploy_with(call.streams(self.log_streams()), is_answered).await?;
        prepared.own_name.iter().for_each(|name| self.session.previews.forget(name));
        Ok(())
    }

    /// The user's own method. `overrides_skip` is for inputs that moved where cdk does not look.
    pub async fn deploy(&self, overrides_skip: bool, is_answered: bool) -> Result<()> {
        let call = if overrides_skip { self.shaped().set("force", "true") } else { self.shaped() };
        // cdk can prompt only if its stdout stays a terminal, even while its log is masked.
        let is_one_screen = self.session.console.is_interactive && std::io::stdout().is_terminal();
        let streams = if is_one_screen { Streams::StdoutToStderr } else { Streams::Inherit };
        self.deploy_with(call.streams(streams), is_answered).await
    }

    async fn deploy_with(&self, call: Call, is_answered: bool) -> Result<()> {
        self.session.console.idle();
        let call = if is_answered { call.set("require-approval", "never") } else { call };
        self.run(call).await?.success().map(drop)
    }

    async fn run(&self, call: Call) -> Result<crate::cdk::process::Finished> {
        // Each run would overwrite the user's file with its own stack's outputs alone.
        let scratch = crate::sys::files::private_folder()
            .map_err(|cause| Error::new(format!("cannot make a temporary folder: {cause}")))?;
        let outputs: PathBuf = scratch.path().join("outputs.json");
        let call = self.session.with_credentials(call.set("outputs-file", outputs)).await?;
        let secrets = self.session.secrets().clone();
        let call = call.masking(secrets).masking_outputs(self.hidden_outputs.clone());
        call.run(&self.session.interrupt).await
    }

    fn base(&self) -> Call {
        self.session.cdk_on(self.assembly, "deploy").words([exact_pattern(&self.id)])
    }

    /// Outside CI, stdout is for the stack's ARN, which cdk does not put there in two steps.
    fn log_streams(&self) -> Streams {
        if self.session.settings.ci { Streams::Inherit } else { Streams::StdoutToStderr }
    }

    /// With the parameters of the plan.
    fn shaped(&self) -> Call {
        let call = self.base().set("previous-parameters", (!self.resets_all).to_string());
        let values = self.parameter_values.iter().filter_map(|(key, sending)| match sending {
            ParameterValue::Default(_) if self.resets_all => None,
            ParameterValue::Explicit(value) | ParameterValue::Default(value) => Some((key, value)),
            ParameterValue::UsePrevious | ParameterValue::Omit => None,
        });
        let assignments: Vec<_> =
            values.map(|(key, value)| format!("{}:{key}={value}", self.name)).collect();
        // What came by CDK_PARAMETERS was kept off the command line on purpose.
        let is_inherited = self.session.invocation.variables().any(|(_, it)| it == "parameters");
        let secrets = self.session.secrets();
        call.parameters(
            &assignments,
            is_inherited || assignments.iter().any(|it| secrets.redact(it) != *it),
        )
    }
}
