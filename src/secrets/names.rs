//! Whether a name says that it holds a secret.

#[rustfmt::skip]
const SECRET_WORDS: &[&str] = &[
    "password", "passwort", "passwd", "passphrase", "secret", "token", "credential", "apikey",
    "privatekey", "mnemonic", "seedphrase", "recoveryphrase",
];

/// These mark a secret only at the end of a name's last word: `DB_PASS`, `DBPASS`, not `PassRole`.
#[rustfmt::skip]
const SECRET_ENDINGS: &[&str] = &[
    "pass", "passw", "pword", "pswd", "psw", "pwd", "pw", "passcode", "pin", "creds", "cred", "tkn",
    "authorization", "salt", "pepper", "psk", "webhook", "secrt", "tok", "phrase", "cvv", "cvc", "puk",
];
/// Whole last words that only happen to end as a secret's name does.
#[rustfmt::skip]
const LOOKALIKES: &[&str] = &[
    "bypass", "compass", "overpass", "surpass", "multipass", "lowpass", "highpass", "spin", "unpin",
    "hairpin", "basalt", "sacred", "oldpwd", "monkey", "turkey", "hotkey", "valkey", "pubkey", "gpgkey",
    "tiktok", "strtok",
];
/// Last words that only tell one copy from another: `DB_PASS_PROD` is a `DB_PASS`.
#[rustfmt::skip]
const QUALIFIERS: &[&str] = &[
    "prod", "production", "staging", "dev", "test", "live", "old", "new", "current", "previous",
    "primary", "secondary", "hex", "b64", "base64", "v1", "v2", "v3",
];
/// In a name with one of these, `SK` is a sort key and not a secret key.
const TABLE_WORDS: &[&str] = &["table", "dynamo", "ddb", "gsi", "lsi", "index", "item", "entity"];
/// Endings of more than one word.
#[rustfmt::skip]
const SECRET_PHRASES: &[&str] = &[
    "webhookuri", "webhookendpoint", "hookurl", "pincode", "accesscode", "unlockcode", "securitycode",
    "recoverycode", "backupcode", "securityanswer", "otpseed", "walletseed", "jwtsec", "clientsec",
    "apisec", "signingkey", "encryptionkey", "snmpcommunity", "erlangcookie",
];

/// A key is a secret, as `STRIPE_KEY` is, unless one of these comes before it.
#[rustfmt::skip]
const HARMLESS_KEYS: &[&str] = &[
    "partition", "sort", "hash", "range", "primary", "foreign", "unique", "index", "row", "item", "group",
    "s3", "object", "bucket", "file", "asset", "code", "input", "output", "source", "destination",
    "manifest", "version", "cache", "tag", "route", "routing", "idempotency", "lock", "metadata", "json",
    "string", "public", "publishable", "site", "project", "parameter", "context", "topology", "managed",
];
/// Of the properties that AWS calls a key, only these hold a secret.
#[rustfmt::skip]
const SECRET_KEYS: &[&str] = &[
    "access", "activation", "app", "application", "auth", "encryption", "license", "master", "nwk",
    "preshared", "restricted", "sign", "signing",
];

/// Last words that make a name refer to a secret, or describe one, instead of holding it.
#[rustfmt::skip]
const DESCRIBING_ENDINGS: &[&str] = &[
    "arn", "arns", "id", "ids", "name", "names", "path", "file", "url", "uri", "provider", "source", "backend", "prefix", "endpoint", "region", "version", "type",
    "policy", "template", "length", "limit", "count", "size", "mode", "issuer", "audience",
    "enabled", "required", "revocation", "validity", "ttl", "timeout", "expiry", "expiration",
    "through", "units", "seconds", "minutes", "hours", "days",
];

/// Properties whose names sound secret and whose values are settings or references.
const HARMLESS: &[&str] = &[
    "servicetoken",
    "httptokens",
    "generatesecret",
    "generatesecretstring",
    "managemasteruserpassword",
    "allowcredentials",
    "accesscontrolallowcredentials",
    "secrets",
    "maxtokens",
];

/// Whether cdk made the parameter to read an SSM value, under a name that tells a reader nothing.
pub fn is_ssm_alias(name: &str) -> bool {
    name.starts_with("SsmParameterValue") && name.ends_with("Parameter")
}

/// Whether it is spelled as AWS spells properties, and is a key that looks something up: `RouteKey`.
pub fn is_listed_key(name: &str) -> bool {
    let is_property =
        name.starts_with(char::is_uppercase) && name.chars().all(char::is_alphanumeric);
    name.strip_suffix("Key").filter(|_| is_property).map(letters).is_some_and(|stem| {
        !has_secret_word(&format!("{stem}key"))
            && !SECRET_KEYS.iter().any(|word| stem.ends_with(word))
    })
}

/// Whether the name's last word is one of these, or their plural.
pub fn ends_in(name: &str, words: &[&str]) -> bool {
    let last = letters(last_word(name));
    words.iter().any(|word| matches!(last.strip_prefix(word), Some("" | "s")))
}

pub fn sounds_secret(name: &str) -> bool {
    // For such a parameter, the SSM name that it stands for decides.
    if is_ssm_alias(name) {
        return false;
    }
    // In a path, any folder may be the one that says so: /secrets/db/name holds a secret.
    let folders = name.rsplit_once('/').map_or("", |(folders, _)| folders);
    if has_secret_word(&letters(folders)) {
        return true;
    }
    let name = unqualified(name);
    let (letters, last) = (letters(name), letters(last_word(name)));
    let describes = DESCRIBING_ENDINGS.iter().any(|ending| {
        let stem = last.strip_suffix(ending);
        // `SECRETARN` has no word break, and `SENDGRID` is no id.
        stem.is_some_and(|stem| stem.is_empty() || SECRET_WORDS.iter().any(|w| stem.ends_with(w)))
    });
    let is_key =
        letters.strip_suffix("key").filter(|_| last.ends_with("key")).is_some_and(|stem| {
            (!stem.is_empty() || name == "KEY")
                && !stem.contains("kms")
                && !HARMLESS_KEYS.iter().any(|word| stem.ends_with(word))
        });
    let upper = name.to_ascii_uppercase();
    let has_word = has_secret_word(&letters)
        || ["_PASS_", "_PWD_", "_PW_"].iter().any(|it| upper.contains(it));
    let is_sk =
        last == "sk" && letters != last && !TABLE_WORDS.iter().any(|it| letters.contains(it));
    let ends_secret = is_key || is_sk || SECRET_ENDINGS.iter().any(|it| last.ends_with(it));
    (ends_secret && !LOOKALIKES.contains(&last.as_str()))
        || SECRET_PHRASES.iter().any(|ending| letters.trim_end_matches('s').ends_with(ending))
        || (has_word && !describes && !HARMLESS.contains(&letters.as_str()))
}

fn unqualified(name: &str) -> &str {
    let last = last_word(name);
    let is_qualifier = QUALIFIERS.iter().any(|it| last.eq_ignore_ascii_case(it));
    let name = if is_qualifier { &name[..name.len() - last.len()] } else { name };
    name.trim_end_matches(|c: char| c.is_ascii_digit() || "_-.".contains(c))
}

fn has_secret_word(letters: &str) -> bool {
    SECRET_WORDS.iter().any(|word| letters.contains(word))
}

pub fn letters(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

/// Of a name in any of the usual styles: `secretArn`, `SecretARN`, `SECRET_ARN`, `secret-arn`.
fn last_word(name: &str) -> &str {
    let tail = name.trim_end_matches(|c: char| c.is_ascii_lowercase() || c.is_ascii_digit());
    let head = match tail.strip_suffix(|c: char| c.is_ascii_uppercase()) {
        Some(head) if tail.len() < name.len() => head,
        _ => tail.trim_end_matches(|c: char| c.is_ascii_uppercase()),
    };
    &name[head.len()..]
}
