//! Where the caller's credentials come from. The emulator takes a 12-digit key for the account.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use cdkx::aws::{Aws, Options};
use cdkx::error::Result;
use cdkx::model::state::Query;
use cdkx::sys::environment::Environment;
use serde_json::json;

use crate::support::in_process::{Connection, connect, connect_with, signers};
use crate::support::projects::{deployed_orders, synthesize};
use crate::support::templates::queue;
use crate::support::{Fault, Project, Run, When, block_on};

const OTHER: &str = "900000000001";
const LONG_AGO: &str = "2020-01-01T00:00:00Z";
const FAR_AHEAD: &str = "2099-01-01T00:00:00Z";

fn project(config: &str) -> Project {
    let p = Project::unbootstrapped();
    p.write("../home/.aws/config", config);
    p
}

fn profile(name: &str) -> Options {
    Options { profile: Some(name.into()), ..Options::default() }
}

fn account(p: &Project, options: Options) -> Result<String> {
    block_on(connect_with(p, options).identity()).map(|identity| identity.account)
}

fn key_profile(name: &str, key: &str) -> String {
    format!("[profile {name}]\naws_access_key_id = {key}\naws_secret_access_key = test\n")
}

#[test]
fn cdk_and_cdkx_mean_the_same_account_and_region() {
    let mut p = project(&format!("{}region = eu-west-1\n", key_profile("dev", OTHER)));
    p.light_app(json!({"Orders": queue("orders-1")}));
    p.remove_env("AWS_REGION");
    p.set_env("AWS_PROFILE", "dev");
    for (arguments, options, expected) in [
        (&["list", "--long"][..], Options::default(), &*p.account.id),
        (&["list", "--long", "--profile", "dev"], profile("dev"), OTHER),
    ] {
        let identity = block_on(connect_with(&p, options).identity()).unwrap();
        assert_eq!((&*identity.account, &*identity.region), (expected, "eu-west-1"));
        p.cdk(arguments).succeeds().says(&format!("aws://{expected}/eu-west-1"));
    }
}

#[test]
fn missing_credentials_fail_without_a_call_and_name_the_way_on() {
    let mut p = project("");
    p.remove_env("AWS_ACCESS_KEY_ID");
    assert!(block_on(connect(&p).child_environment()).unwrap().variables.is_empty());
    assert!(account(&p, Options::default()).unwrap_err().hint.unwrap().contains("--profile"));
    let error = account(&p, Options { plugins: true, ..Options::default() }).unwrap_err();
    assert!(error.hint.unwrap().contains("CDKX_BYPASS=1"));
    assert!(p.proxy.calls(When::anyone("*")).is_empty());
}

#[test]
fn a_credential_process_runs_again_only_when_its_credentials_expire() {
    let p = deployed_orders();
    let (script, runs) = (p.path("keys"), p.path("runs"));
    p.write(
        "../home/.aws/config",
        format!("[profile tool]\ncredential_process = {}", script.display()),
    );
    let stack = synthesize(&p);
    for (expiry, is_renewed) in [(FAR_AHEAD, false), (LONG_AGO, true)] {
        let keys = json!({
            "Version": 1, "AccessKeyId": p.account.id, "SecretAccessKey": "test", "Expiration": expiry,
        });
        p.write("runs", "");
        p.write_script("keys", &format!("#!/bin/sh\necho >> {}\necho '{keys}'", runs.display()));
        Connection::of(connect_with(&p, profile("tool")), stack.clone()).read_stack().unwrap();
        assert_eq!(p.read("runs").len() > 1, is_renewed, "{expiry}");
    }
}

#[test]
fn a_failing_credential_process_is_quoted_but_not_its_output() {
    let p = project("[profile tool]\ncredential_process = echo hunter2; echo locked >&2; exit 1");
    let error = account(&p, profile("tool")).unwrap_err();
    assert!(error.message.contains("locked") && !error.message.contains("hunter2"), "{error}");
}

#[test]
fn a_role_is_assumed_again_when_it_expires_or_aws_says_so() {
    let p = deployed_orders();
    p.proxy.on(When::cdkx("AssumeRole").times(1), |call| {
        call.forward().with_element("Expiration", LONG_AGO)
    });
    let connection = Connection::new(&p);
    connection.read_stack().unwrap();
    assert_eq!(signers(&p, "AssumeRole").len(), 2);

    p.proxy.inject(When::cdkx("GetTemplate").times(1), Fault::ExpiredToken);
    connection.read_stack().unwrap();
    assert_eq!(signers(&p, "AssumeRole").len(), 3);

    p.proxy.inject(When::cdkx("GetTemplate"), Fault::ExpiredToken);
    assert!(connection.read_stack().err().unwrap().message.contains("ExpiredToken"));
}

fn mfa_project() -> Project {
    let mut p = deployed_orders();
    let admin = format!(
        "[profile admin]\nrole_arn = arn:aws:iam::{}:role/admin\nsource_profile = user\n\
         mfa_serial = device-1\nduration_seconds = 7200\nregion = us-east-1\n",
        p.account.id
    );
    p.write("../home/.aws/config", key_profile("user", &p.account.id) + &admin);
    p.remove_env("AWS_ACCESS_KEY_ID");
    p.remove_env("AWS_REGION");
    p
}

fn answering(code: &'static str, asked: &Arc<AtomicUsize>) -> Options {
    let asked = Arc::clone(asked);
    let prompt = move |serial: &str| {
        assert_eq!(serial, "device-1");
        asked.fetch_add(1, Ordering::Relaxed);
        Ok(code.to_owned())
    };
    Options { mfa_prompt: Some(Arc::new(prompt)), ..profile("admin") }
}

#[test]
fn an_mfa_code_is_asked_for_once_and_cdk_does_not_ask_again() {
    let (mut p, asked) = (mfa_project(), Arc::default());
    let connection =
        Connection::of(connect_with(&p, answering(" 123456\n", &asked)), synthesize(&p));
    connection
        .fetch([connection.stack_query(), Query::Exports(connection.target.env.clone())])
        .unwrap();
    let child = block_on(connection.aws.child_environment()).unwrap();
    assert_eq!(asked.load(Ordering::Relaxed), 1);
    let assumed = p.proxy.calls(When::cdkx("AssumeRole"));
    let sent = ["SerialNumber", "TokenCode", "DurationSeconds"].map(|name| assumed[0].param(name));
    assert_eq!(sent, ["device-1", "123456", "7200"]);
    assert!(assumed[1].role.as_ref().unwrap().ends_with("role/admin"));

    assert!(child.withhold_profile);
    for (name, value) in child.variables {
        p.set_env(name, value);
    }
    p.settings(json!({"profile": "admin"}));
    p.set_env("CDK_PROFILE", "admin");
    p.cdk(&["list", "--long", "--profile="])
        .succeeds()
        .says(&format!("aws://{}/us-east-1", p.account.id));
    assert!(
        p.proxy.calls(When::cdk("GetCallerIdentity"))[0]
            .role
            .as_ref()
            .unwrap()
            .ends_with("role/admin")
    );
}

#[test]
fn mfa_with_no_terminal_or_a_malformed_code_sends_nothing() {
    let (p, asked) = (mfa_project(), Arc::default());
    assert!(account(&p, profile("admin")).unwrap_err().message.contains("no terminal"));
    let aws = connect_with(&p, answering("hunter2", &asked));
    assert_eq!(block_on(aws.identity()).unwrap_err().message, "an MFA code has six digits");
    assert!(block_on(aws.child_environment()).is_err());
    assert_eq!(asked.load(Ordering::Relaxed), 1);
    assert!(p.proxy.calls(When::anyone("*")).is_empty());
}

/// Some of the SDK's providers read the process's own environment, so this test starts itself
/// again inside the project's.
#[test]
fn sso_web_identity_and_container_credentials_are_fetched() {
    const THIS_TEST: &str =
        "aws::credentials::sso_web_identity_and_container_credentials_are_fetched";
    let environment = Environment::capture().unwrap();
    if environment.get("PRINT_IDENTITY").is_some() {
        let aws = Aws::new(&environment, Options::default()).unwrap();
        return println!("{:?}", block_on(aws.identity()));
    }
    let identity = |p: &Project| -> Run {
        p.run(std::env::current_exe().unwrap(), &["--exact", THIS_TEST, "--nocapture"]).succeeds()
    };
    // Requests that are not form posts have no action.
    let answer_once = |p: &Project, body: serde_json::Value| {
        p.proxy
            .on(When::anyone("").times(1), move |call| call.answer("").edit(|_| body.to_string()));
    };
    let mut p = project(
        "[profile work]\nsso_session = corp\nsso_account_id = 1\nsso_role_name = Dev\n\
         [sso-session corp]\nsso_region = us-east-1\nsso_start_url = https://sso.example.com\n",
    );
    p.remove_env("AWS_ACCESS_KEY_ID");
    p.set_env("PRINT_IDENTITY", "1");
    p.set_env("HTTPS_PROXY", p.proxy.url());

    p.set_env("AWS_PROFILE", "work");
    identity(&p).says("aws sso login --profile work");
    // The cache is named by the SHA-1 of the session's name.
    let token = json!({"accessToken": "token", "expiresAt": FAR_AHEAD});
    p.write(
        "../home/.aws/sso/cache/ee0bfd2552fbd840c02cc48b6e823320543c450f.json",
        token.to_string(),
    );
    answer_once(
        &p,
        json!({"roleCredentials": {
            "accessKeyId": OTHER, "secretAccessKey": "test", "expiration": 4_000_000_000_000_u64,
        }}),
    );
    identity(&p).says(&format!("account: \"{OTHER}\""));
    p.remove_env("AWS_PROFILE");

    p.set_env("AWS_CONTAINER_CREDENTIALS_FULL_URI", format!("{}/keys", p.proxy.url()));
    answer_once(
        &p,
        json!({
            "AccessKeyId": "900000000002", "SecretAccessKey": "test", "Token": "t", "Expiration": FAR_AHEAD,
        }),
    );
    identity(&p).says("account: \"900000000002\"");

    p.write("token", "signed");
    p.set_env("AWS_WEB_IDENTITY_TOKEN_FILE", "token");
    p.set_env("AWS_ROLE_ARN", "arn:aws:iam::900000000003:role/ci");
    p.proxy.on(When::cdkx("AssumeRoleWithWebIdentity").mentioning("signed"), |call| {
        call.forward().with_element("AccessKeyId", "900000000003")
    });
    identity(&p).says("account: \"900000000003\"");
}
