//! Finding the real cdk and handing commands to it. A script stands in for cdk where only the
//! process matters.

use std::os::unix::fs::symlink;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::json;

use crate::support::{Project, tools};

const CDKX: &str = env!("CARGO_BIN_EXE_cdkx");

/// A project whose cdk is this shell script.
fn with_stand_in(script: &str) -> Project {
    let mut p = Project::unbootstrapped();
    let stand_in = p.write_script("stand in", &format!("#!/bin/sh\n{script}\n"));
    p.set_env("CDKX_CDK", stand_in);
    p
}

/// A project with no cdk of its own, and these folders of it first on PATH.
fn with_path(folders: &[&str]) -> Project {
    let mut p = Project::unbootstrapped();
    std::fs::remove_file(p.path("node_modules")).unwrap();
    let path = std::env::join_paths(folders.iter().map(|folder| p.path(folder)));
    p.set_env("PATH", path.unwrap());
    p
}

#[test]
fn words_streams_and_exit_code_pass_through() {
    let p = with_stand_in(r#"printf '[%s]' "$@"; echo complaint >&2; exit 42"#);
    p.write("cdkx.toml", "broken, and never read");
    let run = p.cdkx(&["--profile", "deploy", "synth", "a b", "", "--new=é", "--", "-x"]).exits(42);
    assert_eq!(run.stdout, "[--profile][deploy][synth][a b][][--new=é][--][-x]");
    assert_eq!(run.stderr, "complaint\n");
}

#[test]
fn cdk_takes_over_the_process() {
    let p = with_stand_in("echo \"pid $$.\"; exec sleep 100");
    let running = p.spawn(&["ls"]);
    let pid = running.pid().unwrap();
    running.wait_for(&format!("pid {pid}.")).signal(Signal::SIGTERM).finish().exits(143);
}

#[test]
fn the_bypass_passes_everything_and_our_variables_stay_ours() {
    let mut p = with_stand_in(r#"echo "got $*"; env | grep ^CDK"#);
    p.set_env("CDKX_BYPASS", "1");
    p.cdkx(&["deploy", "A"]).succeeds().says("got deploy A").says("CDK_NOTICES").never_says("CDKX");
}

#[test]
fn the_projects_cdk_beats_that_on_path() {
    let p = with_path(&["global"]);
    p.cdkx(&["ls"]).exits(1).says("cannot find the AWS CDK CLI").says("npm install");
    p.write_script("global/cdk", "#!/bin/sh\necho global");
    p.cdkx(&["ls"]).says("global");
    p.write_script("../node_modules/.bin/cdk", "#!/bin/sh\necho local");
    p.cdkx(&["ls"]).says("local");
}

#[test]
fn a_wrong_cdkx_cdk_is_an_error() {
    let mut p = Project::unbootstrapped();
    for wrong in ["/no/such/cdk", CDKX] {
        p.set_env("CDKX_CDK", wrong);
        p.cdkx(&["ls"]).exits(1).says("not an executable cdk");
    }
}

#[test]
fn links_shims_and_version_managers_that_lead_back_are_passed_over() {
    let p = with_path(&["link", "shim", "manager", "real"]);
    p.write_script("shim/cdk", include_str!("../../../shims/cdk"));
    p.write_script("manager/cdk", &format!("#!/bin/sh\nexec '{CDKX}' \"$@\""));
    std::fs::create_dir(p.path("link")).unwrap();
    symlink(CDKX, p.path("link/cdk")).unwrap();
    symlink(CDKX, p.path("link/cdkx")).unwrap();
    p.cdkx(&["ls"]).exits(1).says("cannot find the AWS CDK CLI");

    p.write_script("real/cdk", "#!/bin/sh\necho \"real $*\"");
    for entry in ["link/cdk", "shim/cdk", "manager/cdk"] {
        assert_eq!(p.run(p.path(entry), &["ls", "-l"]).succeeds().stdout, "real ls -l\n");
    }
    for entry in ["link/cdk", "shim/cdk"] {
        assert_eq!(p.run(p.path(entry), &["--version"]).stdout, "real --version\n");
    }
}

#[test]
fn a_deploy_started_beneath_cdk_is_still_guarded() {
    let p = with_path(&["real"]);
    let script = format!("#!/bin/sh\necho \"real $*\"\n[ $1 != ls ] || '{CDKX}' deploy --saef");
    p.write_script("real/cdk", &script);
    p.cdkx(&["ls"]).exits(1).says("cdkx has --safe").never_says("real deploy");
}

#[test]
fn endless_nesting_ends() {
    let p = with_path(&["real"]);
    p.write_script("real/cdk", &format!("#!/bin/sh\nexec '{CDKX}' \"$@\" more"));
    p.cdkx(&["ls"]).exits(1).says("levels inside itself");
}

#[test]
fn no_odd_spelling_of_a_guarded_command_reaches_cdk() {
    let p = with_stand_in("echo reached");
    for line in ["--force -- destroy", "--new deploy", "--force deploy A", "--_=destroy"] {
        p.cdkx(&line.split(' ').collect::<Vec<_>>()).exits(1).never_says("reached");
    }
}

#[test]
fn version_and_help_cover_both_programs() {
    let p = Project::unbootstrapped();
    let package = std::fs::read(tools().join("node_modules/aws-cdk/package.json")).unwrap();
    let package: serde_json::Value = serde_json::from_slice(&package).unwrap();
    let both =
        format!("cdkx {}\ncdk {}", env!("CARGO_PKG_VERSION"), package["version"].as_str().unwrap());
    p.cdkx(&["--version"]).succeeds().says(&both);
    p.cdkx(&["--help"]).succeeds().says("cdk bootstrap").says("cdkx self --help");
}

#[test]
fn a_signal_reaches_the_child_of_a_guarded_command() {
    for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP] {
        let p = with_stand_in("echo $$ >pid; echo started; exec sleep 100");
        p.spawn(&["diff"]).wait_for("started").signal(signal).finish().exits(128 + signal as i32);
        let child = Pid::from_raw(p.read("pid").trim().parse().unwrap());
        assert!(kill(child, None).is_err(), "{signal} left the child running");
    }
}

#[test]
fn a_failed_synthesis_keeps_its_exit_code_and_its_words() {
    with_stand_in("echo 'the app broke' >&2; exit 7")
        .cdkx(&["diff"])
        .exits(7)
        .says("the app broke");
}

#[test]
fn synthesis_is_quiet_and_is_not_failed_by_other_stacks() {
    let topic = json!({"Topic": {"Type": "AWS::SNS::Topic"}});
    let mut p = Project::light(json!({
        "A": {"Resources": topic, "Stack": {"warnings": ["mind the gap"]}},
        "B": {"Resources": topic},
        "Broken": {"Resources": topic, "Stack": {"errors": ["no good"], "validateOnSynth": true}},
    }));
    // `cdk synth` fails on the first of these, and never ends with the second.
    p.set_env("CDK_TAGS", "team=orders");
    p.set_env("CDK_WATCH", "true");
    let run = p.cdkx(&["diff", "A", "B", "--method", "template"]).succeeds();
    let run = run.never_says("Supply a stack id").never_says("Unknown option");
    assert_eq!(run.text().matches("mind the gap").count(), 1, "{}", run.text());
    p.cdkx(&["diff", "Broken", "--method", "template"]).exits(1).says("no good");
}

#[test]
fn a_ready_assembly_needs_no_cdk() {
    let mut p = Project::light(json!({"A": {"Resources": {"Topic": {"Type": "AWS::SNS::Topic"}}}}));
    p.cdk(&["synth", "-q"]).succeeds();
    p.set_env("CDKX_CDK", p.write_script("stand in", "#!/bin/sh\necho \"started $1\""));
    let diff = ["diff", "--app", "cdk.out", "--method", "template"];
    p.cdkx(&diff).succeeds().says("AWS::SNS::Topic").never_says("started synth");
    p.settings(json!({"build": "true"}));
    p.cdkx(&diff).succeeds().says("started synth");
}
