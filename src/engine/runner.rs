//! Runs the real cdk with the user's options, the run's credentials, and its log masked.

use std::cell::RefCell;
use std::io::IsTerminal;

use super::Ui;
use crate::assembly::stack::StackArtifact;
use crate::assembly::{Assembly, Edits, StandIn};
use crate::aws::Aws;
use crate::cdk::arguments::Invocation;
use crate::cdk::locate::Cdk;
use crate::cdk::process::{Call, Finished, Streams};
use crate::cdk::select::{self, Selection};
use crate::cdk::settings::Settings;
use crate::error::Result;
use crate::secrets::Secrets;
use crate::sys::interrupt::Interrupt;

#[derive(Clone, Copy)]
pub struct Runner<'a> {
    pub cli: &'a Cdk,
    /// Only forwarded. What an option means to cdkx is in the `Options` of each part.
    pub invocation: &'a Invocation,
    pub settings: &'a Settings,
    pub aws: &'a Aws,
    pub interrupt: &'a Interrupt,
    /// The secrets met so far in the run, which no later message may repeat.
    pub secrets: &'a RefCell<Secrets>,
}

impl Runner<'_> {
    /// `cdk COMMAND`, with those of the user's options that it accepts.
    pub fn forward(&self, command: &str) -> Call {
        self.cli.forward(self.invocation, command)
    }

    /// The stacks that cdk would select for the user's command.
    pub fn select(&self, stacks: &[StackArtifact]) -> Result<Selection> {
        select::select(stacks, self.invocation)
    }

    /// `assembly` as cdk is to get it. With an `error`, cdk refuses to deploy any of its stacks.
    pub async fn stand_in(&self, assembly: &Assembly, error: Option<&str>) -> Result<StandIn> {
        let caller = self.interrupt.cancellable(self.aws.identity()).await?;
        assembly.stand_in(Edits { account: &caller.account, region: &caller.region, error })
    }

    /// `cdk COMMAND` for the named stacks alone, on an assembly that is not built again.
    pub fn on(&self, assembly: &StandIn, command: &str) -> Call {
        let call = self.forward(command).without(&["all"]);
        let expands = self.invocation.accepts(command, "exclusively");
        if expands { call.set("exclusively", "true") } else { call }.on_assembly(assembly)
    }

    /// Hands the child the chosen region, and the credentials that an MFA code opened.
    pub async fn with_credentials(&self, call: Call) -> Result<Call> {
        let child = self.interrupt.cancellable(self.aws.child_environment()).await?;
        // Older CLIs ignore `--region` and the `region` setting.
        let region = self.settings.region.clone().map(|region| ("AWS_REGION", region));
        let variables = child.variables.into_iter().chain(region);
        let call = variables.fold(call, |call, (name, value)| call.variable(name, value));
        Ok(if child.withhold_profile { call.set("profile", "") } else { call })
    }

    pub async fn run(&self, call: Call) -> Result<Finished> {
        let call = call.masking(self.secrets.borrow().clone());
        self.with_credentials(call).await?.run(self.interrupt).await
    }

    /// Runs a cdk that may prompt, and fails as it does.
    pub async fn hand_over(&self, call: Call, ui: &dyn Ui) -> Result<()> {
        ui.idle();
        self.run(call.streams(streams_for_prompts(ui))).await?.success().map(drop)
    }
}

/// cdk can prompt only if its stdout stays a terminal, even while its log is masked.
pub fn streams_for_prompts(ui: &dyn Ui) -> Streams {
    let is_one_screen = ui.is_interactive() && std::io::stdout().is_terminal();
    if is_one_screen { Streams::StdoutToStderr } else { Streams::Inherit }
}
