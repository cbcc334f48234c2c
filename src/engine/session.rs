//! All that one guarded command works with.

use std::io::IsTerminal;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};

use tracing_subscriber::prelude::*;

use super::change_sets::ChangeSets;
use crate::assembly::{Assembly, Edits, StandIn};
use crate::aws::{self, Aws, MfaPrompt};
use crate::cdk::arguments::{Command, Invocation};
use crate::cdk::locate::Cdk;
use crate::cdk::process::{Call, Streams};
use crate::cdk::select::exact_pattern;
use crate::cdk::settings::Settings;
use crate::cli::console::{Console, read_line};
use crate::cli::flags::{Flags, Format};
use crate::cli::policy_files;
use crate::error::{Error, Result};
use crate::plan_file::SavedPlan;
use crate::review::policy::{Policy, RequireApproval};
use crate::secrets::Secrets;
use crate::sys::environment::Environment;
use crate::sys::interrupt::Interrupt;
use crate::sys::sync::lock;

pub struct Session {
    pub invocation: Invocation,
    pub flags: Flags,
    pub settings: Settings,
    pub policy: Policy,
    /// The file that `--plan` names.
    pub saved: Option<SavedPlan>,
    pub cdk: Cdk,
    pub aws: Aws,
    pub interrupt: Interrupt,
    pub console: Console,
    pub previews: ChangeSets,
    secrets: Mutex<Secrets>,
}

impl Session {
    pub fn open(mut invocation: Invocation, environment: Environment) -> Result<Self> {
        let flags = Flags::read(&invocation)?;
        let cdk = Cdk::locate(&environment)?;
        let settings = Settings::load(&invocation, &environment)?;
        let policy = policy_files::load(&environment)?;
        let saved = flags.plan.as_deref().map(read_plan).transpose()?;
        if let Some(saved) = &saved {
            invocation.select_by_default(saved.stack_ids().into_iter().map(exact_pattern));
        }
        let console = Console::new(&settings, flags.format != Format::Text);
        if invocation.count("verbose") > 0 {
            log_requests();
        }
        let ask_for_code: MfaPrompt =
            Arc::new(|serial| read_line(&format!("MFA token for {serial}")));
        let options = aws::Options {
            mfa_prompt: console.is_interactive.then_some(ask_for_code),
            read_only: is_read_only(&invocation),
            ..aws_options(&settings)
        };
        Ok(Self {
            aws: Aws::new(&environment, options)?,
            interrupt: Interrupt::listen()?,
            previews: ChangeSets::default(),
            secrets: Mutex::new(Secrets::new(policy.masks())),
            invocation,
            flags,
            settings,
            policy,
            saved,
            cdk,
            console,
        })
    }

    pub fn is_safe(&self) -> bool {
        self.flags.safe || self.policy.safe()
    }

    pub fn is_on(&self, option: &str) -> bool {
        self.invocation.is_on(option)
    }

    pub fn no_rollback(&self) -> bool {
        !self.settings.rollback.unwrap_or(!self.is_on("express"))
    }

    pub fn require_approval(&self) -> Result<RequireApproval> {
        let Some(level) = self.settings.require_approval.as_deref() else {
            return Ok(RequireApproval::default());
        };
        serde_json::from_value(level.into()).map_err(|_| {
            Error::new(format!("requireApproval is {level}"))
                .hint("use never, any-change, broadening or destructive")
        })
    }

    /// The secrets met so far in the run, which no later message may repeat.
    pub fn secrets(&self) -> MutexGuard<'_, Secrets> {
        lock(&self.secrets)
    }

    pub fn redacted(&self, error: Error) -> Error {
        redacted(error, &self.secrets())
    }

    /// `assembly` as cdk is to get it. With an `error`, cdk refuses to deploy any of its stacks.
    pub async fn stand_in(&self, assembly: &Assembly, error: Option<&str>) -> Result<StandIn> {
        let caller = self.unless_interrupted(self.aws.identity()).await?;
        assembly.stand_in(Edits { account: &caller.account, region: &caller.region, error })
    }

    /// The user's `command`, for named stacks of an assembly that is not built again.
    pub fn cdk_on(&self, assembly: &StandIn, command: &str) -> Call {
        let call = self.cdk.forward(&self.invocation, command).without(&["all"]);
        let expands = self.invocation.accepts(command, "exclusively");
        if expands { call.set("exclusively", "true") } else { call }.on_assembly(assembly)
    }

    /// Runs a cdk that may prompt, with its log masked, and fails as it does.
    pub async fn hand_over(&self, call: Call) -> Result<()> {
        self.console.idle();
        // cdk can prompt only if its stdout stays a terminal, even while its log is masked.
        let is_one_screen = self.console.is_interactive && std::io::stdout().is_terminal();
        let call =
            call.streams(if is_one_screen { Streams::StdoutToStderr } else { Streams::Inherit });
        let secrets = self.secrets().clone();
        let call = self.with_credentials(call.masking(secrets)).await?;
        call.run(&self.interrupt).await?.success().map(drop)
    }

    /// Hands the child the chosen region, and the session that an MFA code opened.
    pub async fn with_credentials(&self, call: Call) -> Result<Call> {
        let child = self.unless_interrupted(self.aws.child_environment()).await?;
        // Older CLIs ignore `--region` and the `region` setting.
        let region = self.settings.region.clone().map(|region| ("AWS_REGION", region));
        let variables = child.variables.into_iter().chain(region);
        let call = variables.fold(call, |call, (name, value)| call.variable(name, value));
        Ok(if child.withhold_profile { call.set("profile", "") } else { call })
    }

    /// Not for a child process, which has to be waited for.
    pub async fn unless_interrupted<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            error = self.interrupt.wait() => Err(error),
            outcome = Box::pin(work) => outcome,
        }
    }

    pub async fn ask(&self, question: &str) -> Result<String> {
        self.unless_interrupted(self.console.ask(question)).await
    }

    pub fn show_warnings(&self) {
        self.aws.take_warnings().iter().for_each(|warning| self.console.warn(warning));
    }
}

fn read_plan(file: &Path) -> Result<SavedPlan> {
    let text = std::fs::read_to_string(file)
        .map_err(|cause| Error::new(cause.to_string()).hint("`cdkx diff --out FILE` saves a plan"));
    let saved = text.and_then(|text| SavedPlan::parse(&text));
    saved.map_err(|error| error.context(format!("cannot read the plan {}", file.display())))
}

fn redacted(error: Error, secrets: &Secrets) -> Error {
    let hint = error.hint.map(|hint| secrets.redact(&hint));
    Error { message: secrets.redact(&error.message), hint, ..error }
}

pub fn aws_options(settings: &Settings) -> aws::Options {
    aws::Options {
        profile: settings.profile.clone(),
        region: settings.region.clone(),
        proxy: settings.proxy.clone(),
        ca_bundle: settings.ca_bundle.clone(),
        plugins: !settings.plugins.is_empty(),
        mfa_prompt: None,
        read_only: true,
    }
}

/// Whether the command writes nothing to AWS, and so needs the lookup role alone.
pub fn is_read_only(invocation: &Invocation) -> bool {
    match (invocation.command, invocation.value("method")) {
        (Command::Diff, _) if invocation.value("template").is_some() => true,
        (Command::Diff, None | Some("auto")) => invocation.flag("change-set") == Some(false),
        (Command::Diff, Some(method)) => method == "template",
        (command, _) => command == Command::Context,
    }
}

/// Our own events only: the SDK's hold request bodies.
fn log_requests() {
    let ours =
        tracing_subscriber::filter::Targets::new().with_target("cdkx", tracing::Level::DEBUG);
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    tracing_subscriber::registry().with(lines).with(ours).init();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_the_message_nor_the_hint_repeats_a_secret() {
        let mut secrets = Secrets::default();
        secrets.remember("hunter2-value");
        let error = |text| Error::stopped(format!("bad {text}")).hint(format!("change {text}"));
        assert_eq!(redacted(error("hunter2-value"), &secrets), error("(sensitive)"));
    }
}
