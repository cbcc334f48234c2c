//! What scripts and people rely on in cdk's command line, through the whole product.

use serde_json::json;

use crate::scenery::{queue, role, starts, topic, watch_cdk};
use crate::support::{Project, Run, Running, When};

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

/// A ready assembly in which the queue `orders-1` of stack `Orders` is replaced.
fn about_to_lose_a_queue() -> Project {
    let p = Project::light(json!({"Orders": queue("orders-1", json!({}))}));
    p.deploy_directly();
    p.light_app(json!({"Orders": queue("orders-2", json!({}))}));
    p.cdk(&["synth", "-q"]).succeeds();
    p.settings(json!({"app": "cdk.out"}));
    p
}

#[test]
fn no_spelling_of_deploy_escapes_the_guard() {
    let mut p = about_to_lose_a_queue();
    // A cdk that does nothing keeps this quick: the guard must not need it.
    let script = "#!/bin/sh\n[ \"$1\" = --version ] && echo 2.1119.0 || echo \"$*\" >>starts";
    p.set_env("CDKX_CDK", p.write_script("idle cdk", script));
    p.write("starts", "");
    for line in [
        "--region us-east-1 deploy",
        "-c deploy=1 --ci deploy Orders",
        "--requireApproval never deploy --all",
        "--yes true deploy -fe Ord*",
        "-y deploy --require-approval=never --no-previousParameters",
        "deploy --method direct --yes -- Other",
        "deploy --hotswap-fallback --watch=false",
        "deploy --help=false --version=false",
        "deploy --no-help --from-a-newer-cdk=1",
    ] {
        p.cdkx(&words(line)).exits(3).says("data-loss");
    }
    assert_eq!(p.read("starts"), "");
}

#[test]
fn variables_settings_and_newer_options_reach_each_stacks_run() {
    let mut p = Project::light(json!({"A": queue("a", json!({})), "B": queue("b", json!({}))}));
    let role = format!("arn:aws:iam::{}:role/mine", p.account.id);
    p.write("../home/.cdk.json", json!({"tags": [{"Key": "team", "Value": "é"}]}).to_string());
    p.settings(json!({"output": "my büild", "outputsFile": "outputs.json"}));
    p.set_env("CDK_ALL", "true");
    p.set_env("CDK_ROLE_ARN", &role);
    watch_cdk(&mut p);
    p.cdkx(&["deploy", "--from-a-newer-cdk=1", "--force"]).succeeds();
    assert_eq!(p.account.queues(), ["a", "b"]);
    for stack in p.account.stacks() {
        assert_eq!(stack.tags()[0].value(), Some("é"));
    }
    let made = p.proxy.calls(When::cdk("CreateChangeSet"));
    assert_eq!(made.iter().map(|call| call.param("RoleARN")).collect::<Vec<_>>(), [&role; 2]);
    assert_eq!(starts(&p, "--from-a-newer-cdk=1").len(), 4);
    assert_eq!(p.read_json("outputs.json"), json!({}));
}

#[test]
fn stdout_and_the_outputs_file_are_cdks_own_and_warnings_come_once() {
    let app = |label: &str| {
        let sections =
            |stack| json!({"Stack": stack, "Outputs": {"Z": {"Value": "z"}, "A": {"Value": "é"}}});
        json!({
            "Same": topic("same", sections(json!({"warnings": ["mind the step"]}))),
            "Base": topic(label, json!({"Stack": {"warnings": ["mind the gap"], "dependsOn": ["Same"]}})),
            "Top": topic(label, sections(json!({"warnings": ["mind the door"], "dependsOn": ["Base"]}))),
        })
    };
    let p = Project::light(app("one"));
    let deploy = ["deploy", "Top", "-O", "outputs.json"];
    p.deploy_directly();
    p.light_app(app("two"));
    let (theirs, their_outputs) = (p.cdk(&deploy).succeeds(), p.read_json("outputs.json"));
    p.write("outputs.json", "");
    p.light_app(app("three"));
    let ours = p.cdkx(&deploy).succeeds();
    assert_eq!((&ours.stdout, p.read_json("outputs.json")), (&theirs.stdout, their_outputs));
    let count = |warning| ours.text().matches(warning).count();
    assert_eq!(["mind the step", "mind the gap", "mind the door"].map(count), [1; 3], "{ours:?}");
    assert!(count("NodeVersionSupportWarning") <= 1, "{ours:?}");
}

#[test]
fn ci_mode_logs_to_stdout_and_an_ignored_error_stays_ignored() {
    let stack = json!({"Stack": {"errors": ["no good"], "warnings": ["mind the gap"]}});
    let mut p = Project::light(json!({"A": queue("a", stack)}));
    p.set_env("CI", "true");
    p.set_env("NODE_NO_WARNINGS", "1");
    let run = p.cdkx(&["deploy", "--ignore-errors"]).succeeds();
    let arn = p.account.stack("A").stack_id.unwrap();
    assert!(run.stdout.contains("AWS::SQS::Queue"), "{run:?}");
    assert_eq!(run.stdout.lines().filter(|line| *line == arn).count(), 1, "{run:?}");
    assert!(!run.stderr.contains("AWS::SQS::Queue"), "{run:?}");
    assert_eq!(run.text().matches("mind the gap").count(), 1, "{run:?}");
}

#[test]
fn diff_exits_as_cdk_does() {
    let plain = || topic("one", json!({}));
    let p = Project::light(json!({
        "Same": plain(), "Edited": plain(), "Widened": plain(), "Warned": plain(),
        "Replaced": queue("a", json!({})),
    }));
    p.deploy_directly();
    p.light_app(json!({
        "Same": plain(),
        "Edited": topic("two", json!({})),
        "Widened": topic("one", json!({"Resources": {"Role": role()}})),
        "Warned": topic("one", json!({"Stack": {"warnings": ["mind the gap"]}})),
        "Replaced": queue("b", json!({})),
    }));
    p.cdk(&["synth", "-q"]).succeeds();
    let diff = |options| format!("diff --app cdk.out --method template {options}");
    for (options, code) in [
        ("Replaced", 0),
        ("Same --fail --strict", 0),
        ("Edited --fail --quiet", 1),
        ("Edited --fail-on any-change --security-only", 0),
        ("Widened --fail --security-only", 1),
        ("Edited Replaced --fail-on broadening", 0),
        ("Widened --fail-on broadening", 1),
        ("Edited Widened --fail-on destructive", 0),
        ("Replaced --fail-on destructive", 1),
        ("Warned --strict", 1),
        ("Same --no-fail --fail-on never", 1),
    ] {
        p.cdk(&words(&diff(options))).exits(code);
        p.cdkx(&words(&diff(options))).exits(code);
    }
    p.cdkx(&words(&diff("Same Edited --quiet"))).says("Stack Edited").never_says("Stack Same");
    p.cdkx(&words(&diff("* --security-only"))).says("sts:AssumeRole").never_says("DisplayName");
}

#[test]
fn json_is_alone_on_stdout_even_when_the_app_and_its_build_print() {
    let mut p = Project::light(json!({"A": topic("a", json!({"Stack": {"warnings": ["mind"]}}))}));
    p.settings(json!({"app": "echo chatter && node app.js", "build": "echo building"}));
    for ci in ["false", "true"] {
        p.set_env("CI", ci);
        let run = p.cdkx(&["diff", "--format", "json"]).succeeds().says("chatter");
        assert_eq!(run.json()["stacks"][0]["id"], "A");
    }
}

#[test]
fn colour_follows_the_terminal_the_options_and_no_color() {
    let mut p = about_to_lose_a_queue();
    let is_coloured = |run: Run| {
        let run = run.succeeds().says("orders-2");
        ["\x1b[31m", "\x1b[33m", "\x1b[1m"]
            .iter()
            .any(|code| (run.stdout.clone() + &run.stderr).contains(code))
    };
    let diff = |option| ["diff", "--method", "template", option];
    assert!(!is_coloured(p.cdkx(&diff("Orders"))));
    assert!(is_coloured(p.cdkx(&diff("--color"))));
    assert!(is_coloured(p.terminal(&diff("Orders")).finish()));
    assert!(!is_coloured(p.terminal(&diff("--no-color")).finish()));
    p.set_env("NO_COLOR", "1");
    assert!(!is_coloured(p.terminal(&diff("Orders")).finish()));
}

#[test]
fn help_on_a_guarded_command_is_cdks_and_then_ours() {
    let text = Project::unbootstrapped().cdkx(&["deploy", "--help"]).succeeds().stdout;
    let (theirs, ours) = text.split_once("Options that cdkx adds").unwrap();
    assert!(theirs.contains("--require-approval"));
    assert!(ours.contains("--allow") && !ours.contains("--format"));
}

#[test]
fn files_saved_on_windows_work_in_a_folder_with_an_awkward_name() {
    let warned = json!({"Stack": {"warnings": ["mind the gap"]}});
    let p = Project::light(json!({"A": queue(json!({"App::SsmLookup": "/name"}), warned)}));
    p.account.put_ssm("/name", "new");
    let at = |name: &str| format!("my café's app/{name}");
    let save = |name: &str, text: &str| {
        p.write(&at(name), format!("\u{feff}{}", text.replace('\n', "\r\n")));
    };
    let cdkx = |args: &[&str]| {
        let mut command = p.cdkx_command(args);
        command.current_dir(p.path(at("")));
        Running::start(command).finish()
    };
    for name in ["app.js", "stacks.json"] {
        p.write(&at(name), p.read(name));
    }
    save("cdk.json", &format!("{:#}", json!({"app": "node app.js"})));
    save("cdk.context.json", &format!("{:#}", json!({p.ssm_key("/name"): "cached"})));
    save("cdkx.toml", "# Café\nstale-context = 'refresh'\n");
    let template = "Resources:\n  Queue:\n    Type: AWS::SQS::Queue\n    Properties:\n      QueueName: !Sub old\n";
    save("old é.yaml", template);
    cdkx(&["diff", "--template", "old é.yaml"]).succeeds().says("old → cached");
    cdkx(&["diff", "--out", "plan é.json"]).succeeds();
    save("plan é.json", &p.read(&at("plan é.json")));
    cdkx(&["deploy", "--plan", "plan é.json"]).succeeds();
    assert_eq!(p.account.queues(), ["new"]);
}
