//! Whether a name says that it holds a secret.

const SECRET_WORDS: &[&str] =
    &["password", "passwd", "passphrase", "secret", "token", "credential", "apikey", "privatekey"];

/// These say so only as a name's last word: `DB_PASS`, but not `PassRole`.
const SECRET_ENDINGS: &[&str] = &["pass", "pwd", "authorization"];

/// Last words that make a name refer to a secret, or describe one, instead of holding it.
#[rustfmt::skip]
const DESCRIBING_ENDINGS: &[&str] = &[
    "arn", "arns", "id", "ids", "name", "names", "path", "endpoint", "region", "version", "type",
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

pub fn sounds_secret(name: &str) -> bool {
    // The SSM name that it stands for decides.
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
    SECRET_ENDINGS.contains(&last.as_str())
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
