//! Random-looking values that are plainly ids. A name alone never makes one: `APP_ID` may be a key.

use super::harmless::{is_hex, is_plain_name};
use super::names::{ends_in, letters};

/// Last words of names that hold a digest.
#[rustfmt::skip]
const DIGESTS: &[&str] = &[
    "version", "commit", "sha", "revision", "digest", "checksum", "release", "tag", "fingerprint",
    "thumbprint",
];
/// Last words of names that hold a resource's name.
const RESOURCES: &[&str] = &["name", "bucket", "table", "queue", "cluster", "host", "domain"];
/// What a UUID is known to identify. Under any other name it may be an API key.
const UUID_OWNERS: &[&str] =
    &["tenantid", "clientid", "subscriptionid", "poolid", "kmskey", "kmskeyid"];
/// Stripe's prefixes for objects that are public.
const OBJECTS: &[&str] = &["price_", "acct_", "txr_"];

/// Whether `word` has the shape of a known id, and `name` agrees where a key could have it too.
pub fn is_id(word: &str, name: &str) -> bool {
    let all = letters(name);
    let is_named = |endings: &[&str]| endings.iter().any(|it| all.ends_with(it));
    let is_upper = word.bytes().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit());
    let is_lower = word.bytes().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit());
    let is_code = |first, length: std::ops::RangeInclusive<_>| {
        is_upper && word.starts_with(first) && length.contains(&word.len())
    };
    let runs = || word.split(['-', '_', '.']);
    let is_digest =
        ends_in(name, DIGESTS) || is_named(&["confighash", "assethash", "thumbprintlist"]);
    let is_uuid = runs().map(str::len).eq([8, 4, 4, 4, 12]) && runs().all(is_hex);
    let is_zone = is_code('Z', 12..=22)
        && (all.contains("zone") || word[1..7].bytes().all(|c| c.is_ascii_digit()));
    let is_cognito_client = is_lower && (25..=26).contains(&word.len()) && is_named(&["clientid"]);
    is_zone
        || is_cognito_client
        || (is_code('E', 13..=14) && (all.contains("distribution") || all.contains("cloudfront")))
        || (word.len() == 10 && is_named(&["restapiid", "httpapiid", "knowledgebaseid"]))
        || (word.len() == 12 && word.starts_with("o-"))
        || (is_code('C', 9..=11) && all.contains("channel"))
        || (is_uuid && is_named(UUID_OWNERS))
        || (is_digest && runs().all(|run| is_hex(run) || is_plain_name(run)))
        || (names_a_resource(name) && is_suffixed(word))
        || OBJECTS.iter().any(|prefix| word.starts_with(prefix))
}

pub fn names_a_resource(name: &str) -> bool {
    ends_in(name, RESOURCES)
}

/// Words, and one short random part that makes them unique: `acme-data-7q2lm9xc`.
fn is_suffixed(word: &str) -> bool {
    let mut random = word.split(['-', '_', '.']).filter(|run| !is_plain_name(run));
    random.next().is_some_and(|run| run.len() <= 13 && run != word) && random.next().is_none()
}
