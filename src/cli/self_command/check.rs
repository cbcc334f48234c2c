//! `cdkx self check`: what cdkx would use here, and which ways of calling cdk it does not see.

use super::init::PROJEN_ADVICE;
use super::print;
use super::scripts::Package;
use crate::assembly::Assembly;
use crate::aws::Aws;
use crate::cdk::arguments::Invocation;
use crate::cdk::locate::{Cdk, Source, in_project, is_cdkx, on_path};
use crate::cdk::process::Streams;
use crate::cdk::settings::Settings;
use crate::cli::{options, policy_files};
use crate::engine::synth;
use crate::error::{Error, Result};
use crate::sys::environment::Environment;
use crate::sys::files;
use crate::sys::interrupt::Interrupt;

/// Shows every section, and then fails if cdk, the routes or the policy could not be read.
/// Having no credentials just now is no fault of the set-up.
pub async fn run(invocation: &Invocation, environment: &Environment) -> Result<()> {
    let interrupt = Interrupt::listen()?;
    print(concat!("cdkx ", env!("CARGO_PKG_VERSION"), "\n"))?;
    let sound = [
        section("cdk", cdk(environment, &interrupt).await)?,
        section("Routes", routes(environment))?,
        section("Policy", policy(invocation, environment, &interrupt).await)?,
    ];
    let settings = Settings::load(invocation, environment);
    let identity = tokio::select! {
        identity = async { identity(settings.as_ref().map_err(Clone::clone)?, environment).await } => identity,
        interrupted = interrupt.wait() => return Err(interrupted),
    };
    section("Identity", identity)?;
    if sound.contains(&false) || settings.is_err() {
        return Err(Error::new("cdkx cannot work here until the problems above are fixed"));
    }
    Ok(())
}

/// Whether there was anything to show but an error.
fn section(title: &str, lines: Result<Vec<String>>) -> Result<bool> {
    let is_sound = lines.is_ok();
    let lines = lines.unwrap_or_else(|error| {
        let hint = error.hint.map(|hint| format!("hint: {hint}"));
        [format!("problem: {}", error.message)].into_iter().chain(hint).collect()
    });
    let lines: String =
        lines.iter().flat_map(|text| text.lines()).map(|line| format!("  {line}\n")).collect();
    print(&format!("\n{title}\n{lines}"))?;
    Ok(is_sound)
}

async fn cdk(environment: &Environment, interrupt: &Interrupt) -> Result<Vec<String>> {
    let cdk = Cdk::locate(environment)?;
    let source = match cdk.source {
        Source::Variable => "named by CDKX_CDK",
        Source::Project => "installed in the project",
        Source::Path => "found on PATH",
    };
    Ok(vec![format!("{} at {}, {source}", cdk.version(interrupt).await?, cdk.program.display())])
}

async fn policy(
    invocation: &Invocation,
    environment: &Environment,
    interrupt: &Interrupt,
) -> Result<Vec<String>> {
    let policy = policy_files::load(environment)?;
    let mut lines = policy.summary();
    if policy.has_guarding_rule() {
        match list_stacks(invocation, environment, interrupt).await {
            Ok(assembly) => {
                let idle = synth::idle_rules(&policy, &assembly).into_iter();
                lines.extend(idle.map(|(_, complaint)| format!("warning: {complaint}")));
            }
            Err(_) => lines.push(
                "warning: the rules could not be held against the app's stacks; see `cdk list`"
                    .into(),
            ),
        }
    }
    Ok(lines)
}

/// Runs the app without its lookups and into a folder of its own, so that the project stays as it is.
async fn list_stacks(
    invocation: &Invocation,
    environment: &Environment,
    interrupt: &Interrupt,
) -> Result<Assembly> {
    let settings = Settings::load(invocation, environment)?;
    if let Some(ready) = settings.ready_assembly() {
        return Assembly::read(&ready);
    }
    let folder = files::private_folder()?;
    let call = Cdk::locate(environment)?.forward(invocation, "list").streams(Streams::Capture);
    // A missing lookup fails the command, but leaves the assembly.
    call.set("output", folder.path()).set("lookups", "false").run(interrupt).await?;
    Assembly::read(folder.path())
}

fn routes(environment: &Environment) -> Result<Vec<String>> {
    let guarded = |route: &str| format!("guarded      {route}");
    let unguarded = |route: &str, advice: &str| format!("not guarded  {route}: {advice}");
    let mut lines = vec![guarded("cdkx")];
    lines.push(match on_path("cdk", environment).next() {
        Some(first) if is_cdkx(&first) => guarded("cdk"),
        Some(first) => unguarded(
            "cdk",
            &format!(
                "unless it is an alias, it runs {}; put cdkx's shim before it on PATH",
                first.display()
            ),
        ),
        None => unguarded("cdk", "cdkx's shim is not on PATH"),
    });
    let local = in_project("cdk", &environment.directory).next();
    lines.push(match local {
        Some(local) if is_cdkx(&local) => guarded("npx cdk"),
        _ => unguarded("npx cdk", "npx looks at neither aliases nor PATH; use cdkx"),
    });
    let Some(package) = Package::find(&environment.directory)? else { return Ok(lines) };
    for script in &package.scripts {
        let route = format!("npm run {}", script.name.escape_debug());
        if script.guarded.is_some() {
            lines.push(unguarded(&route, "run cdkx self init"));
        } else if script.command.split_whitespace().any(|word| word == "cdkx") {
            lines.push(guarded(&route));
        }
    }
    let tasks = std::fs::read_to_string(package.file.with_file_name(".projen/tasks.json"));
    if tasks.is_ok_and(|tasks| tasks.contains("cdk deploy")) {
        lines.push(unguarded("npx projen deploy", PROJEN_ADVICE));
    }
    Ok(lines)
}

async fn identity(settings: &Settings, environment: &Environment) -> Result<Vec<String>> {
    let options = options::aws(settings);
    let identity = Aws::new(environment, options)?.identity().await?;
    Ok(vec![identity.arn, format!("account {}, region {}", identity.account, identity.region)])
}
