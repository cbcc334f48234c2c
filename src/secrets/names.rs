//! Whether a name says that it holds a secret.

const SECRET_WORDS: &[&str] =
    &["password", "passwd", "passphrase", "secret", "token", "credential", "apikey", "privatekey"];

/// These mark a secret only as a name's last word: `DB_PASS`, but not `PassRole`.
const SECRET_ENDINGS: &[&str] = &[
    "pass",
    "pwd",
    "pw",
    "passcode",
    "requirepass",
    "storepass",
    "keypass",
    "creds",
    "authorization",
    "salt",
    "pepper",
    "psk",
    "webhook",
];
const WEBHOOK_ENDINGS: &[&str] = &["webhookurl", "webhookuri", "webhookendpoint", "hookurl"];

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

/// Last words that say that a random-looking value identifies something.
#[rustfmt::skip]
const IDENTIFYING_ENDINGS: &[&str] = &[
    "id", "ids", "name", "names", "bucket", "table", "queue", "cluster", "host", "domain", "version",
    "commit", "sha", "revision", "digest", "checksum", "release", "tag", "fingerprint", "thumbprint",
];

/// Last words that make a name refer to a secret, or describe one, instead of holding it.
#[rustfmt::skip]
const DESCRIBING_ENDINGS: &[&str] = &[
    "arn", "arns", "id", "ids", "name", "names", "path", "file", "url", "uri", "provider", "source", "backend", "prefix", "endpoint", "region", "version", "type",
    "policy", "template", "length", "limit", "count", "size", "mode", "issuer", "audience",
    "enabled", "required", "revocation", "validity", "ttl", "timeout", "expiry", "expiration",
    "units", "seconds", "minutes", "hours", "days",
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

/// Such a variable may hold a method, as in `cognito`, or `user:password`.
pub fn names_a_login(name: &str) -> bool {
    ["auth", "login"].contains(&letters(last_word(name)).as_str())
}

/// Vault's `SECRET_ID` and a session's id are credentials.
pub fn names_an_identifier(name: &str) -> bool {
    let all = letters(name);
    let is_digest =
        ["confighash", "assethash", "thumbprintlist"].iter().any(|it| all.ends_with(it));
    (is_digest || IDENTIFYING_ENDINGS.contains(&letters(last_word(name)).as_str()))
        && !has_secret_word(&all)
        && !all.contains("session")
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
    let (letters, last) = (letters(name), letters(last_word(name)));
    let describes = DESCRIBING_ENDINGS.iter().any(|ending| {
        let stem = last.strip_suffix(ending);
        // `SECRETARN` has no word break, and `SENDGRID` is no id.
        stem.is_some_and(|stem| stem.is_empty() || SECRET_WORDS.iter().any(|w| stem.ends_with(w)))
    });
    let is_key = letters.strip_suffix("key").filter(|_| last == "key").is_some_and(|stem| {
        (!stem.is_empty() || name == "KEY")
            && !stem.contains("kms")
            && !HARMLESS_KEYS.iter().any(|word| stem.ends_with(word))
    });
    SECRET_ENDINGS.contains(&last.as_str())
        || is_key
        || WEBHOOK_ENDINGS.iter().any(|ending| letters.ends_with(ending))
        || (has_secret_word(&letters) && !describes && !HARMLESS.contains(&letters.as_str()))
}

fn has_secret_word(letters: &str) -> bool {
    SECRET_WORDS.iter().any(|word| letters.contains(word))
}

fn letters(name: &str) -> String {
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
