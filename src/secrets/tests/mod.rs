mod corpus;

use serde_json::json;

use super::marker::Marker;
use super::*;
use crate::value::Value;

fn knowing(text: &str) -> Secrets {
    let mut secrets = Secrets::default();
    secrets.remember(text);
    secrets
}

#[test]
fn names_that_hold_a_secret_are_told_from_those_that_describe_one() {
    let holding = "DbPassword DB_PASS dbPwd x-api-key API_KEY_SENDGRID TokenAndroid privateKey \
        Authorization /app/github-token /secrets/db/name /app/api/key ClientSecret \
        STRIPE_KEY EncryptionKey jwtSigningKey /app/maps-key SLACK_WEBHOOK_URL";
    let describing = "SecretArn SECRET_ARN SECRETARN secretARN /app/db-secret-arn PassRole \
        TOKEN_TTL_SECONDS TemporaryPasswordValidityDays TokenValidityUnits PasswordPolicy \
        ServiceToken AuthorizationType SecretId Bypass QueueName /orders/queue é \
        KMS_KEY KmsKeyId PARTITION_KEY S3Key Key PUBLIC_KEY WEBHOOK_QUEUE_URL";
    for (names, expected) in [(holding, true), (describing, false)] {
        for name in names.split_whitespace() {
            assert_eq!(Secrets::default().is_secret_name(name), expected, "{name}");
        }
    }
}

#[test]
fn a_telling_secret_is_masked_wherever_it_turns_up() {
    let secrets = knowing("hunter2");
    assert!(secrets.occur_in("postgres://app:hunter2@db"));
    assert_eq!(secrets.redact("no xhunter2, or hunter2"), "no x(sensitive), or (sensitive)");
    assert_eq!(knowing("x9!k").redact("x9!k is not ax9!k"), "(sensitive) is not ax9!k");
    let key = knowing("-----BEGIN KEY-----\r\nMIIEvQIBADAN\r\n}");
    assert_eq!(key.redact("{ MIIEvQIBADAN }"), "{ (sensitive) }");
}

#[test]
fn an_everyday_secret_is_masked_only_where_a_message_cites_it() {
    for text in ["admin", "1", "5432", "production", "us-east-1", "arn:aws:iam::1:role/a"] {
        let secrets = knowing(text);
        assert!(!secrets.occur_in(text), "{text}");
        let unrelated = format!("the {text} role of app-{text} is missing");
        assert_eq!(secrets.redact(&unrelated), unrelated);
        assert_eq!(
            secrets.redact(&format!("value '{text}' fails\nApp.User = {text}\n")),
            "value '(sensitive)' fails\nApp.User = (sensitive)\n"
        );
    }
    assert!(knowing("true").is_empty());
}

#[test]
fn a_secret_name_hides_no_switch_or_arn_and_a_mask_hides_anything() {
    let arn = "arn:aws:secretsmanager:us-east-1:1:secret:db";
    let value = Value::literal(&json!({
        "DB_SECRET": arn,
        "DB_PASSWORD": "hunter2",
        "UseToken": true,
        "RepositoryCredentials": {"CredentialsParameter": arn},
        "Environment": [{"Name": "API_KEY", "Value": "k"}, {"Name": "MODE", "Value": "fast"}],
        "Config": r#"{"db": {"password": "p"}}"#,
    }));
    let expected = json!({
        "DB_SECRET": arn,
        "DB_PASSWORD": MASK,
        "UseToken": "true",
        "RepositoryCredentials": {"CredentialsParameter": arn},
        "Environment": [{"Name": "API_KEY", "Value": MASK}, {"Name": "MODE", "Value": "fast"}],
        "Config": r#"{"db": {"password": "(sensitive)"}}"#,
    });
    assert_eq!(Marker::new(&Secrets::default()).mark("App/Fn", value.clone()).shown(), expected);
    let masks = GlobSet::new([globset::Glob::new("App/Fn/DB_SECRET").unwrap()]).unwrap();
    assert_eq!(Marker::new(&Secrets::new(masks)).mark("App/Fn", value).shown()["DB_SECRET"], MASK);
}
