//! Builds the assembly that gets deployed, in the project's output folder.

use serde_json::Value as Json;

use super::{Runner, remember_secrets};
use crate::assembly::lock::ReadLock;
use crate::assembly::{Assembly, MANIFEST_FILE};
use crate::cdk::lookups::Scratch;
use crate::cdk::process::{Call, Filter, Streams};
use crate::cdk::select::Selection;
use crate::cdk::synth;
use crate::error::Result;
use crate::lookups::Values;
use crate::sys::{files, json_file};

pub struct Built {
    pub assembly: Assembly,
    pub selection: Selection,
    pub was_ready: bool,
    pub lock: Option<ReadLock>,
    /// What `cdk.context.json` would have to hold for cdk to build the same.
    pub cache: Values,
}

/// Runs the app as cdk would, but with lookups off, since cdk saves each one at once. An app that
/// lacks some is run again from a scratch folder, whose copy of the file takes them.
pub async fn first(cdk: Runner<'_>, read: &Values) -> Result<Built> {
    let settings = cdk.settings;
    let call = call(cdk).await?;
    if cdk.settings.no_lookups {
        return run(cdk, call, || Ok(read.clone())).await;
    }
    let folder = settings.ready_assembly().unwrap_or_else(|| settings.output.clone());
    let written = || synth::last_written(&folder);
    let before = written();
    let omit = |line: &str| synth::is_advice(line) || line.starts_with("Context lookups have been");
    let offline = call.clone().set("lookups", "false").filter(Filter { ci: settings.ci, omit });
    let failure = match run(cdk, offline, || Ok(read.clone())).await {
        Ok(built) => return Ok(built),
        Err(failure) => failure,
    };
    cdk.interrupt.check()?;
    let is_current = written() != before || settings.ready_assembly().is_some();
    if !is_current || Assembly::read(&folder).is_ok_and(|assembly| assembly.missing.is_empty()) {
        return Err(failure);
    }
    let scratch = Scratch::new(settings)?;
    scratch.seed(read, &Values::new())?;
    let mut call = scratch.host_app(call, &settings.output);
    // Here the manifest says nothing of whether the build step got through.
    if let (Some(build), Some(_)) = (&settings.build, settings.ready_assembly()) {
        call = call.set("build", scratch.in_project(build));
    }
    run(cdk, call, || scratch.cache()).await
}

/// Runs the app again, quietly, with `live` on top of `cache`.
pub async fn again(cdk: Runner<'_>, cache: &Values, live: &Values) -> Result<Built> {
    let scratch = Scratch::new(cdk.settings)?;
    scratch.seed(cache, live)?;
    let call = scratch.host_app(call(cdk).await?, &cdk.settings.output);
    run(cdk, quiet(call), || scratch.cache()).await
}

/// The run of cdk that builds this invocation's assembly.
pub async fn call(cdk: Runner<'_>) -> Result<Call> {
    let call = synth::call(cdk.cli, cdk.invocation, cdk.settings);
    // Which parameters are NoEcho is not known before there is a template.
    let mut secrets = cdk.secrets.borrow().clone();
    for (key, value) in cdk.settings.parameters.all() {
        if secrets.is_secret_name(key) {
            secrets.remember(value);
        }
    }
    cdk.with_credentials(call.masking(secrets)).await
}

/// A quiet `cdk list`, which bundles nothing.
pub async fn list(cdk: Runner<'_>) -> Result<Call> {
    cdk.with_credentials(quiet(cdk.forward("list"))).await
}

/// For each run after the first, which has shown all that cdk and the app have to say.
pub fn quiet(call: Call) -> Call {
    call.set("notices", "false").streams(Streams::Capture)
}

async fn run(cdk: Runner<'_>, call: Call, cache: impl FnOnce() -> Result<Values>) -> Result<Built> {
    let Runner { invocation, settings, interrupt, .. } = cdk;
    let synth::LockedAssembly { assembly, was_ready, lock } =
        synth::synthesize(call, invocation, settings, interrupt).await?;
    let selection = cdk.select(&assembly.stacks)?;
    if !assembly.missing.is_empty() && settings.ready_assembly().is_none() {
        forget_failed_lookups(&assembly)?;
    }
    let cache = cache()?;
    remember_secrets(&mut cdk.secrets.borrow_mut(), &cache);
    Ok(Built { assembly, selection, was_ready, lock: Some(lock), cache })
}

/// Each cdk that is given the assembly would try its failed lookups again, and then rewrite `cdk.context.json`.
/// The stacks that need them keep their errors.
fn forget_failed_lookups(assembly: &Assembly) -> Result<()> {
    let file = assembly.directory.join(MANIFEST_FILE);
    let mut manifest: Values = json_file::read(&file)?;
    manifest.shift_remove("missing");
    files::replace(&file, &format!("{:#}", Json::Object(manifest)))
}
