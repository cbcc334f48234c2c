//! Secrets on their way through the real cdk: its command line, its log, and the app's.

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::support::projects::{starts, watch_cdk};
use crate::support::templates::{merged, topic};
use crate::support::{Project, Run};

const SECRET: &str = "canary-value";
/// The start of the Base64 of any text that starts with `canary`.
const ENCODED: &str = "Y2FuYXJ5";

fn with_outputs(version: &str) -> Value {
    let encoded = json!({"Fn::Base64": {"Ref": "Hidden"}});
    json!({"App": merged(json!({
        "Parameters": {"Hidden": {"Type": "String", "NoEcho": true, "Default": SECRET}},
        "Outputs": {
            "Encoded": {"Value": encoded},
            "Lines": {"Value": {"Fn::Join": ["\n", [{"Ref": "Topic"}, encoded, encoded]]}},
            "Plain": {"Value": "in sight"},
        },
    }), topic(version))})
}

fn assert_hides_outputs(run: Run) {
    run.succeeds()
        .says("App.Encoded = (sensitive)\nApp.Lines = (sensitive)\nApp.Plain = in sight\n")
        .never_says(ENCODED);
}

#[test]
fn an_output_built_from_a_secret_is_hidden_in_every_method() {
    let mut p = Project::light(with_outputs("new"));
    assert_hides_outputs(p.cdkx(&["deploy", "--outputs-file", "outputs.json"]));
    assert!(p.read("outputs.json").contains(ENCODED));
    assert_hides_outputs(p.cdkx(&["deploy"]).says("(no changes)"));
    for option in ["--ci", "--method=direct", "--hotswap-fallback", "--no-execute"] {
        p.light_app(with_outputs(option));
        assert_hides_outputs(p.cdkx(&["deploy", option]));
    }
    p.light_app(with_outputs("on a terminal"));
    assert_hides_outputs(p.terminal(&["deploy"]).finish());

    p.use_old_cdk();
    p.light_app(with_outputs("old"));
    let run = p.cdkx(&["deploy"]);
    assert_eq!(Some(run.stdout.trim()), p.account.stack("App").stack_id());
    assert_hides_outputs(run);
}

#[test]
fn a_prepared_stack_hides_the_secret_output_that_it_is_about_to_lose() {
    let p = Project::light(with_outputs("1"));
    p.deploy_directly();
    let mut app = with_outputs("2");
    app["App"]["Outputs"].as_object_mut().unwrap().remove("Encoded");
    p.light_app(app);
    assert_hides_outputs(p.cdkx(&["deploy", "--no-execute"]));
}

fn with_parameters(default: &str) -> Value {
    let value = json!({"Fn::Sub": "${Hidden}|${Size}"});
    json!({"App": {
        "Parameters": {
            "Hidden": {"Type": "String", "NoEcho": true},
            "Size": {"Type": "String", "Default": default},
        },
        "Resources": {"Echo": {
            "Type": "AWS::SSM::Parameter",
            "Properties": {"Name": "/echo", "Type": "String", "Value": value},
        }},
    }})
}

/// Deployed, after which a default has changed, and `CDK_PARAMETERS` gives another parameter.
fn with_two_parameters_to_send(hidden: &str) -> Project {
    let mut p = Project::light(with_parameters("small"));
    p.deploy_directly_with(&[("Hidden", "first")]);
    p.light_app(with_parameters("large"));
    p.set_env("CDK_PARAMETERS", format!("Hidden={hidden}"));
    p
}

#[test]
fn no_parameter_goes_on_the_command_line_of_any_cdk() {
    let hidden = "canary=\"é\" \\\n'x'";
    for choose_cdk in [|_: &mut Project| (), Project::use_old_cdk, Project::use_oldest_cdk] {
        let mut p = with_two_parameters_to_send(hidden);
        p.write("../odd \"tmp\"/file", "");
        p.set_env("TMPDIR", p.path("../odd \"tmp\""));
        p.write(
            "own.cjs",
            "require('fs').appendFileSync('starts', process.argv.join(' ') + '\\n')",
        );
        p.set_env("NODE_OPTIONS", "--require ./own.cjs");
        choose_cdk(&mut p);
        p.cdkx(&["deploy"]).succeeds();
        assert_eq!(p.account.ssm("/echo").unwrap(), format!("{hidden}|large"));
        assert_eq!(starts(&p, "--parameters").len(), 1);
        assert_eq!(starts(&p, "canary"), [""; 0]);
    }
}

#[test]
fn a_launcher_written_for_node_passes_no_parameter_on_the_command_line() {
    let mut p = with_two_parameters_to_send(SECRET);
    watch_cdk(&mut p);
    let launcher = "#!/usr/bin/env node\n\
        const words = process.argv.slice(2);\n\
        process.exit(require('child_process').spawnSync('./watched cdk', words, {stdio: 'inherit'}).status)";
    p.set_env("CDKX_CDK", p.write_script("launcher.cjs", launcher));
    p.cdkx(&["deploy"]).succeeds();
    assert_eq!(p.account.ssm("/echo").unwrap(), format!("{SECRET}|large"));
    assert_eq!(starts(&p, SECRET), [""; 0]);
}

#[test]
fn a_cdk_that_the_parameters_cannot_reach_deploys_nothing() {
    let mut p = with_two_parameters_to_send(SECRET);
    let launcher = "#!/bin/sh\nunset NODE_OPTIONS\nexec node_modules/.bin/cdk \"$@\"";
    p.set_env("CDKX_CDK", p.write_script("launcher", launcher));
    p.cdkx(&["deploy", "--method=direct"]).exits(1).says("CdkxNeedsNodeOptionsToReachCdk");
    assert_eq!(p.account.ssm("/echo").unwrap(), "first|small");
}

#[test]
fn what_the_app_prints_is_masked() {
    let mut p = Project::light(with_parameters("small"));
    let app = "echo out canary-context; echo err $CDK_PARAMETERS >&2; node app.js";
    p.settings(json!({"app": app, "context": {"dbPassword": "canary-context"}}));
    p.set_env("CDK_PARAMETERS", "ApiToken=canary-given");
    for option in ["--no-ci", "--ci", "--format=json"] {
        p.cdkx(&["diff", "--method=template", option])
            .says("out (sensitive)")
            .says("err ApiToken=(sensitive)")
            .never_says("canary");
    }
}

#[test]
fn a_prompt_of_the_app_shows_while_its_log_is_masked() {
    let p = Project::light(json!({"App": topic("1")}));
    let ask = "printf 'Use canary-context? ' >&2; read answer </dev/tty";
    let context = json!({"dbPassword": "canary-context"});
    p.settings(json!({"app": format!("{ask}; node app.js"), "context": context}));
    let diff = p.terminal(&["diff", "--method=template"]);
    diff.wait_for("Use (sensitive)?").send_line("y").finish().succeeds();
}

#[test]
fn the_log_of_watch_is_masked() {
    let mut p = Project::light(with_parameters("small"));
    let app = "echo canary-context $CDK_PARAMETERS; node app.js";
    p.settings(json!({"app": app, "watch": {}, "context": {"dbPassword": "canary-context"}}));
    p.set_env("CDK_PARAMETERS", format!("Hidden={SECRET}"));
    let watch = p.spawn(&["deploy", "--watch"]).wait_for("(sensitive) Hidden=(sensitive)");
    watch.signal(Signal::SIGTERM).finish().never_says("canary");
}
