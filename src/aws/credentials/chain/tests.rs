use super::*;
use crate::aws::settings::tests::load;

const CONFIG: &str = "
[profile dev]
aws_access_key_id = DEV
aws_secret_access_key = secret
[profile both]
aws_access_key_id = BOTH
aws_secret_access_key = secret
credential_process = tool
[profile tool]
credential_process = tool
sso_start_url = https://sso.example.com
[profile admin]
role_arn = admin
source_profile = dev
mfa_serial = device
[profile far]
role_arn = far
source_profile = admin
[profile own]
role_arn = own
source_profile = own
aws_access_key_id = OWN
aws_secret_access_key = secret
[profile build]
role_arn = build
credential_source = Environment
[profile loop]
role_arn = loop
source_profile = loop
[profile orphan]
role_arn = orphan
source_profile = gone
[profile half]
sso_session = gone
[profile bare]
region = eu-west-1
";

const KEYS: [(&str, &str); 2] = [("AWS_ACCESS_KEY_ID", "ENV"), ("AWS_SECRET_ACCESS_KEY", "secret")];

/// The chain in words, or the error.
fn find_on(on_ec2: bool, profile: Option<&str>, variables: &[(&str, &str)]) -> String {
    let chain =
        match CredentialChain::find(&load(CONFIG, profile, variables).unwrap(), "here", on_ec2) {
            Ok(chain) => chain,
            Err(error) => return error.message,
        };
    let root = match &chain.root {
        Root::AccessKeys(keys) => keys.access_key_id().to_owned(),
        other => other.describe().0,
    };
    chain.roles.iter().fold(root, |words, role| format!("{words} > {}", role.role_arn))
}

fn find(profile: Option<&str>, variables: &[(&str, &str)]) -> String {
    find_on(false, profile, variables)
}

#[test]
fn the_option_beats_keys_and_keys_beat_the_variable() {
    assert_eq!(find(Some("dev"), &KEYS), "DEV");
    assert_eq!(find(None, &[KEYS[0], KEYS[1], ("AWS_PROFILE", "dev")]), "ENV");
    assert_eq!(find(None, &[KEYS[0], ("AWS_PROFILE", "dev")]), "DEV");
    assert_eq!(find(None, &[("AWS_DEFAULT_PROFILE", "dev")]), "DEV");
    assert_eq!(find(None, &[("AMAZON_ACCESS_KEY_ID", "OLD"), KEYS[1]]), "OLD");
}

#[test]
fn the_option_never_falls_back_on_keys() {
    assert_eq!(find(Some("typo"), &KEYS), "no AWS credentials: there is no profile `typo`");
    assert_eq!(find(Some("bare"), &KEYS), "no AWS credentials: profile `bare` has none");
}

#[test]
fn a_profiles_sources_rank_as_in_cdk() {
    assert_eq!(find(Some("both"), &[]), "BOTH");
    assert_eq!(find(Some("tool"), &[]), "credential_process");
}

#[test]
fn roles_chain_from_their_source() {
    assert_eq!(find(Some("far"), &[]), "DEV > admin > far");
    assert_eq!(find(Some("own"), &[]), "OWN > own");
    assert_eq!(find(Some("build"), &KEYS), "ENV > build");
}

#[test]
fn a_broken_profile_is_explained() {
    assert!(find(Some("loop"), &[]).ends_with("`loop` leads back to it"));
    assert!(find(Some("orphan"), &[]).ends_with("`gone` has no credentials"));
    assert!(find(Some("build"), &[]).ends_with("`Environment` has no credentials"));
    assert!(find(Some("half"), &[]).ends_with("it has no sso_start_url"));
}

#[test]
fn instance_metadata_comes_last_and_only_where_cdk_would_use_it() {
    let (none, instance) = ("no AWS credentials were found", "instance metadata");
    assert_eq!(find(None, &[]), none);
    assert_eq!(find_on(true, None, &[]), instance);
    assert_eq!(find_on(true, None, &[("AWS_EC2_METADATA_DISABLED", "true")]), none);
    assert_eq!(find(None, &[("AWS_EC2_METADATA_DISABLED", "false")]), instance);
    let container = ("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "/keys");
    assert_eq!(find_on(true, None, &[container]), "the container");
    let web = [container, ("AWS_WEB_IDENTITY_TOKEN_FILE", "token"), ("AWS_ROLE_ARN", "ci")];
    assert_eq!(find_on(true, None, &web), "the web identity for ci");
}
