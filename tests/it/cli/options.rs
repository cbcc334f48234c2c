//! What scripts and people rely on in cdk's command line, through the whole product.

use serde_json::json;

use crate::support::projects::{assert_untouched, starts, undeployed, watch_cdk};
use crate::support::templates::{merged, queue, role, topic};
use crate::support::{Project, Run, Running, When};

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

/// A ready assembly in which the queue `orders-1` of stack `Orders` is replaced.
fn about_to_lose_a_queue() -> Project {
    let p = Project::light(json!({"Orders": queue("orders-1")}));
    p.deploy_directly();
    p.light_app(json!({"Orders": queue("orders-2")}));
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
    let mut p = Project::light(json!({"A": queue("a"), "B": queue("b")}));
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
            "Same": merged(sections(json!({"warnings": ["mind the step"]})), topic("same")),
            "Base": merged(json!({"Stack": {"warnings": ["mind the gap"], "dependsOn": ["Same"]}}), topic(label)),
            "Top": merged(sections(json!({"warnings": ["mind the door"], "dependsOn": ["Base"]})), topic(label)),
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
    let mut p = Project::light(json!({"A": merged(stack, queue("a"))}));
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
    let plain = || topic("one");
    let p = Project::light(json!({
        "Same": plain(), "Edited": plain(), "Widened": plain(), "Warned": plain(),
        "Replaced": queue("a"),
    }));
    p.deploy_directly();
    p.light_app(json!({
        "Same": plain(),
        "Edited": topic("two"),
        "Widened": merged(json!({"Resources": {"Role": role()}}), topic("one")),
        "Warned": merged(json!({"Stack": {"warnings": ["mind the gap"]}}), topic("one")),
        "Replaced": queue("b"),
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
    let mut p =
        Project::light(json!({"A": merged(json!({"Stack": {"warnings": ["mind"]}}), topic("a"))}));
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
    let p = Project::light(json!({"A": merged(warned, queue(json!({"App::SsmLookup": "/name"})))}));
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

#[test]
fn bad_input_gets_one_error_with_the_next_step() {
    let refused = |p: &Project, run: Run, error: &str, step: &str| {
        let run = run.exits(1).says(error).says(step);
        let starting = |word| run.stderr.lines().filter(|line| line.starts_with(word)).count();
        assert_eq!((starting("error: "), starting("hint: ")), (1, 1), "{}", run.stderr);
        assert_untouched(p);
        assert_eq!(p.account.status("Orders"), "ABSENT");
    };
    let deploy = |p: &Project| p.cdkx(&["deploy", "--safe"]);
    let app = json!({"Orders": queue("orders")});

    let mut p = undeployed(app.clone());
    refused(&p, p.cdkx(&["deploy", "Ordres"]), "Ordres", "Orders");
    refused(&p, p.cdkx(&["deploy", "--plan", "missing.json"]), "missing.json", "diff --out");
    p.write("cdkx.toml", "safe = true\nstale-contxt = \"keep\"\n");
    refused(&p, deploy(&p), "cdkx.toml:2", "stale-context");
    p.write("cdkx.toml", "");
    p.remove_env("AWS_ACCESS_KEY_ID");
    p.remove_env("AWS_SECRET_ACCESS_KEY");
    refused(&p, deploy(&p), "no AWS credentials", "--profile");
    std::fs::remove_file(p.path("cdk.json")).unwrap();
    refused(&p, deploy(&p), "no CDK app", "--app");
    std::fs::remove_file(p.path("node_modules")).unwrap();
    p.set_env("PATH", p.path("../bin"));
    refused(&p, deploy(&p), "cannot find the AWS CDK CLI", "npm install");

    let p = Project::unbootstrapped();
    p.light_app(app);
    refused(&p, deploy(&p), "is not bootstrapped", "cdk bootstrap aws://");
}

#[test]
fn synthesis_loses_no_stack_to_a_deploy_option_and_checks_upstream() {
    let p = Project::light(json!({
        "Base": merged(json!({"Stack": {"errors": ["no good"]}}), topic("a")),
        "Top": merged(json!({"Stack": {"dependsOn": ["Base"]}}), topic("b")),
    }));
    let run = p.cdkx(&["deploy", "--force", "Top"]).exits(1).says("no good");
    assert_eq!(run.never_says("Unknown option").stdout, "");
    assert!(p.account.stacks().is_empty());
}

#[test]
fn cdk_keeps_the_terminal_and_an_mfa_code_is_typed_once() {
    let mut p = Project::light(json!({"A": queue("orders")}));
    let account = &p.account.id;
    let config = format!(
        "[profile user]\naws_access_key_id = {account}\naws_secret_access_key = test\n\
         [profile admin]\nrole_arn = arn:aws:iam::{account}:role/admin\nsource_profile = user\n\
         mfa_serial = device-1\n"
    );
    p.write("../home/.aws/config", config);
    p.remove_env("AWS_ACCESS_KEY_ID");
    watch_cdk(&mut p);
    let deploy = p.terminal(&["deploy", "--profile", "admin"]);
    deploy.wait_for("MFA token").send_line("123456").finish().succeeds();
    assert_eq!(p.account.queues(), ["orders"]);
    assert_eq!(p.proxy.calls(When::anyone("AssumeRole").mentioning("device-1")).len(), 1);
    assert!(starts(&p, "execute-change-set")[0].contains("stdout:terminal"));
}
