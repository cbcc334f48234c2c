//! Synthesizes once, so that the assembly is the one that cdk would build for the same command.

use super::arguments::{Command, Invocation};
use super::locate::Cdk;
use super::process::{Call, Filter, Streams};
use super::settings::Settings;
use crate::assembly::lock::ReadLock;
use crate::assembly::{Assembly, MANIFEST_FILE};
use crate::error::{Error, Result};
use crate::sys::interrupt::Interrupt;

/// An assembly that no other cdk can rewrite while this value lives.
#[derive(Debug)]
pub struct LockedAssembly {
    pub assembly: Assembly,
    /// cdk was not needed, so nothing has shown the app's warnings yet.
    pub was_ready: bool,
    pub lock: ReadLock,
}

/// Runs `call`, which is what [`call`] gave with whatever the caller added, unless the assembly
/// is ready.
pub async fn synthesize(
    call: Call,
    invocation: &Invocation,
    settings: &Settings,
    interrupt: &Interrupt,
) -> Result<LockedAssembly> {
    if settings.app.is_none() {
        return Err(Error::new(
            "there is no CDK app here: --app is not given, and no cdk.json names one",
        )
        .hint("change to the folder that holds cdk.json, or give --app"));
    }
    if settings.build.is_none() && settings.ready_assembly().is_some() {
        let ready = open(settings, true)?;
        if ready.assembly.missing.is_empty() {
            return Ok(ready);
        }
    }
    let written = || last_written(&settings.output);
    let before = written();
    let finished = call.run(interrupt).await?;
    interrupt.check()?;
    match finished.success() {
        Ok(_) => open(settings, false),
        // `cdk synth` has no --ignore-no-stacks, and fails after writing the empty assembly.
        Err(failure) if invocation.is_on("ignore-no-stacks") && written() != before => {
            open(settings, false)
                .ok()
                .filter(|empty| empty.assembly.stacks.is_empty())
                .ok_or(failure)
        }
        Err(failure) => Err(failure),
    }
}

/// The run of cdk that builds the assembly for `invocation`. To build it elsewhere, set the
/// call's directory and its `output` option, run it, and read that folder.
pub fn call(cdk: &Cdk, invocation: &Invocation, settings: &Settings) -> Call {
    let call = match invocation.command {
        // Like these commands, `ls` bundles no assets. Its pattern leaves it a blank line to print.
        Command::Destroy | Command::Orphan | Command::Context => {
            cdk.forward(invocation, "list").words(["!**"]).streams(Streams::StdoutToStderr)
        }
        // The patterns decide what is bundled under --exclusively, and whose warnings are shown.
        // Which errors are fatal is left to `validation`: synth would look at other stacks.
        _ => cdk
            .forward(invocation, "synth")
            .words(&invocation.patterns)
            .without(&["watch", "strict"])
            .set("quiet", "true")
            .set("ignore-errors", "true"),
    };
    // The app inherits cdk's stdout.
    let keeps_stdout = settings.prints_templates || invocation.prints_result();
    let call = if keeps_stdout { call.streams(Streams::StdoutToStderr) } else { call };
    call.filter(Filter { ci: settings.ci, omit: is_advice })
}

/// When an app last wrote an assembly into this folder.
pub fn last_written(folder: &std::path::Path) -> Option<std::time::SystemTime> {
    folder.join(MANIFEST_FILE).metadata().and_then(|file| file.modified()).ok()
}

fn open(settings: &Settings, was_ready: bool) -> Result<LockedAssembly> {
    let directory = settings.ready_assembly().unwrap_or_else(|| settings.output.clone());
    let lock = ReadLock::acquire(&directory)?;
    Ok(LockedAssembly { assembly: Assembly::read(&directory)?, was_ready, lock })
}

/// What only `cdk synth` says, even with `--quiet`, and would mislead in a deploy.
pub fn is_advice(line: &str) -> bool {
    line.starts_with("Successfully synthesized to ")
        || line.starts_with("Supply a stack id (")
        || line.ends_with("Run 'cdk flags --unstable=flags' to learn more.")
}
