//! Projects that are ready for a test, and ways to watch and judge them.

use cdkx::assembly::Assembly;
use cdkx::assembly::stack::StackArtifact;
use serde_json::{Value, json};

use super::templates::queue;
use super::{Project, Running, When, tools};

pub const ASKS_FOR_NAME: &str = "type the stack's name";

/// An app that is not deployed yet. Its assembly is ready, which spares a start of cdk.
pub fn undeployed(stacks: Value) -> Project {
    let p = Project::light(json!({}));
    edit(&p, stacks);
    p
}

pub fn deployed(stacks: Value) -> Project {
    let p = undeployed(stacks);
    p.deploy_directly();
    p
}

/// Deployed while each of these SSM parameters has its value.
pub fn deployed_with(ssm: &[(&str, &str)], stacks: Value) -> Project {
    let p = undeployed(stacks);
    ssm.iter().for_each(|(name, value)| p.account.put_ssm(name, value));
    p.deploy_directly();
    p
}

pub fn edit(p: &Project, stacks: Value) {
    p.light_app(stacks);
    let context = json!({
        "aws:cdk:enable-path-metadata": true,
        "aws:cdk:enable-asset-metadata": true,
        "aws:cdk:version-reporting": true,
    });
    let mut synth = p.command("node", &["app.js"]);
    synth
        .env("CDK_OUTDIR", p.path("ready"))
        // The newest that the old CLI reads too.
        .env("CDK_CLI_ASM_VERSION", "53.0.0")
        .env("CDK_CONTEXT_JSON", context.to_string())
        .env("CDK_DEFAULT_ACCOUNT", &p.account.id)
        .env("CDK_DEFAULT_REGION", &p.account.region);
    std::fs::create_dir_all(p.path("ready")).unwrap();
    Running::start(synth).finish().succeeds();
    p.settings(json!({"app": "ready"}));
}

/// The label of a deployed [`topic`].
pub fn label(p: &Project, stack: &str) -> Value {
    p.account.template(stack)["Resources"]["Topic"]["Properties"]["DisplayName"].take()
}

/// Has an SSM value move while the deploy of `stack` is under way.
pub fn move_ssm_during(p: &Project, stack: &str, name: &'static str, value: &'static str) {
    let account = p.account.clone();
    let execution = When::cdk("ExecuteChangeSet").mentioning(stack);
    p.proxy.before(execution, move || account.put_ssm(name, value));
}

/// Asserts that no command has tried to alter a stack, or left anything behind.
#[track_caller]
pub fn assert_untouched(p: &Project) {
    let actions = [
        "CreateStack",
        "DeleteStack",
        "ExecuteChangeSet",
        "RollbackStack",
        "UpdateStack",
        "UpdateTerminationProtection",
    ];
    let calls: Vec<_> = actions.iter().flat_map(|it| p.proxy.calls(When::anyone(it))).collect();
    assert!(calls.is_empty(), "{calls:?}");
    p.account.assert_nothing_left_behind();
}

/// Unlike [`deployed`], an app that cdk still has to synthesize.
pub fn deployed_light(stacks: Value) -> Project {
    let p = Project::light(stacks);
    p.deploy_directly();
    p
}

/// An app whose one stack, `Orders`, is deployed.
pub fn deployed_orders() -> Project {
    deployed_light(json!({"Orders": queue("orders-1")}))
}

/// Puts a script ahead of the real cdk, which writes a line to `starts` for each start: its words,
/// whether stdout is a terminal, the locks on `cdk.out`, and any variable of ours.
pub fn watch_cdk(p: &mut Project) {
    let script = format!(
        "#!/bin/sh\n\
         [ \"$1\" != --version ] || exec echo 2.1149.0\n\
         [ -t 1 ] && stdout=terminal\n\
         echo \"$* stdout:$stdout\" $(ls cdk.out/*.lock 2>/dev/null) $(env | grep ^CDKX) >>'{}'\n\
         exec '{}' \"$@\"\n",
        p.path("starts").display(),
        tools().join("node_modules/.bin/cdk").display(),
    );
    p.set_env("CDKX_CDK", p.write_script("watched cdk", &script));
}

/// The lines of `starts` that have this text.
pub fn starts(p: &Project, text: &str) -> Vec<String> {
    p.read("starts").lines().filter(|line| line.contains(text)).map(Into::into).collect()
}

/// The first stack of the project's light app, freshly synthesized.
pub fn synthesize(p: &Project) -> StackArtifact {
    let switches = ["enable-path-metadata", "enable-asset-metadata", "version-reporting"];
    let context: Value =
        switches.map(|name| (format!("aws:cdk:{name}"), true)).into_iter().collect();
    let mut app = p.command("node", &["app.js"]);
    app.env("CDK_OUTDIR", p.path("cdk.out"))
        .env("CDK_CONTEXT_JSON", context.to_string())
        .env("CDK_DEFAULT_ACCOUNT", &p.account.id)
        .env("CDK_DEFAULT_REGION", &p.account.region);
    std::fs::create_dir_all(p.path("cdk.out")).unwrap();
    Running::start(app).finish().succeeds();
    Assembly::read(&p.path("cdk.out")).unwrap().stacks.remove(0)
}
