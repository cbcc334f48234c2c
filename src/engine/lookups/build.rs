//! Builds the assembly that gets deployed, in the project's output folder.

use serde_json::Value as Json;

use super::{Session, makes_lookups, remember_secrets};
use crate::assembly::lock::ReadLock;
use crate::assembly::stack::StackArtifact;
use crate::assembly::{Assembly, MANIFEST_FILE};
use crate::cdk::arguments::Command;
use crate::cdk::lookups::Scratch;
use crate::cdk::process::{Call, Filter, Streams};
use crate::cdk::select::{self, Selection};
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
pub async fn first(session: &Session, read: &Values) -> Result<Built> {
    let settings = &session.settings;
    let call = call(session).await?;
    if !makes_lookups(session) {
        return run(session, call, || Ok(read.clone())).await;
    }
    let folder = settings.ready_assembly().unwrap_or_else(|| settings.output.clone());
    let written = || synth::last_written(&folder);
    let before = written();
    let omit = |line: &str| synth::is_advice(line) || line.starts_with("Context lookups have been");
    let offline = call.clone().set("lookups", "false").filter(Filter { ci: settings.ci, omit });
    let failure = match run(session, offline, || Ok(read.clone())).await {
        Ok(built) => return Ok(built),
        Err(failure) => failure,
    };
    session.interrupt.check()?;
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
    run(session, call, || scratch.cache()).await
}

/// Runs the app again, quietly, with `live` on top of `cache`.
pub async fn again(session: &Session, cache: &Values, live: &Values) -> Result<Built> {
    let scratch = Scratch::new(&session.settings)?;
    scratch.seed(cache, live)?;
    let call = scratch.host_app(call(session).await?, &session.settings.output);
    run(session, quiet(call), || scratch.cache()).await
}

/// The run of cdk that builds this invocation's assembly.
pub async fn call(session: &Session) -> Result<Call> {
    let call = synth::call(&session.cdk, &session.invocation, &session.settings);
    // Which parameters are NoEcho is not known before there is a template.
    let mut secrets = session.secrets().clone();
    for (key, value) in session.settings.parameters.all() {
        if secrets.is_secret_name(key) {
            secrets.remember(value);
        }
    }
    session.with_credentials(call.masking(secrets)).await
}

/// A quiet `cdk list`, which bundles nothing.
pub async fn list(session: &Session) -> Result<Call> {
    session.with_credentials(quiet(session.cdk.forward(&session.invocation, "list"))).await
}

/// For each run after the first, which has shown all that cdk and the app have to say.
pub fn quiet(call: Call) -> Call {
    call.set("notices", "false").streams(Streams::Capture)
}

/// `context` is about the whole app, stages included.
pub fn select(session: &Session, stacks: &[StackArtifact]) -> Result<Selection> {
    match session.invocation.command {
        Command::Context => Ok(Selection { stacks: stacks.to_vec(), ..Selection::default() }),
        _ => select::select(stacks, &session.invocation),
    }
}

async fn run(
    session: &Session,
    call: Call,
    cache: impl FnOnce() -> Result<Values>,
) -> Result<Built> {
    let Session { invocation, settings, interrupt, .. } = session;
    let synth::LockedAssembly { assembly, was_ready, lock } =
        synth::synthesize(call, invocation, settings, interrupt).await?;
    let selection = select(session, &assembly.stacks)?;
    if !assembly.missing.is_empty() && settings.ready_assembly().is_none() {
        forget_failed_lookups(&assembly)?;
    }
    let cache = cache()?;
    remember_secrets(session, &cache);
    Ok(Built { assembly, selection, was_ready, lock: Some(lock), cache })
}

/// Each cdk that is given the assembly would try them again, and then rewrite `cdk.context.json`.
/// The stacks that need them keep their errors.
fn forget_failed_lookups(assembly: &Assembly) -> Result<()> {
    let file = assembly.directory.join(MANIFEST_FILE);
    let mut manifest: Values = json_file::read(&file)?;
    manifest.shift_remove("missing");
    files::replace(&file, &format!("{:#}", Json::Object(manifest)))
}
