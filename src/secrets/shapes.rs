//! What is a secret by its shape, in any property: credentials in URLs, private keys and tokens.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::assignments::is_reference;
use super::harmless::is_plain_name;
use super::names::sounds_secret;
use crate::value::mask::{Spans, UNKNOWN, span_of};

const URL: &str = "://";
const PRIVATE_KEY: &str = "PRIVATE KEY";

#[rustfmt::skip]
const TOKEN_PREFIXES: &[&str] = &[
    "AKIA", "ASIA", "AIza", "GOCSPX-", "ya29.", "SG.", "eyJ", "ghp_", "gho_", "ghu_", "ghs_", "ghr_",
    "github_pat_", "glpat-", "glrt-", "glsa_", "xoxb-", "xoxp-", "xoxa-", "xapp-", "sk_live_",
    "sk_test_", "rk_live_", "rk_test_", "whsec_", "sk-ant-", "sk-proj-", "npm_", "pypi-", "hf_", "hvs.",
    "shpat_", "dop_v1_", "dckr_pat_", "NRAK-", "sntrys_", "AGE-SECRET-KEY-",
];
const SHORTEST_TOKEN: usize = 16;

/// In these URLs, all that follows is the credential.
#[rustfmt::skip]
const WEBHOOKS: &[&str] = &[
    "hooks.slack.com/", "discord.com/api/webhooks/", "discordapp.com/api/webhooks/",
    ".webhook.office.com/", "outlook.office.com/webhook/", "hooks.zapier.com/", "hooks.chime.aws/",
    "api.telegram.org/bot", "events.pagerduty.com/",
    "hc-ping.com/",
];
const SIGNATURES: &[&str] = &["sig", "signature", "x-amz-signature", "key", "auth"];

/// One pass finds them all, since every text of every resource is searched.
static STARTS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let starts = [URL, PRIVATE_KEY].iter().chain(TOKEN_PREFIXES).chain(WEBHOOKS);
    AhoCorasick::new(starts).expect("a few dozen short patterns fit")
});

pub fn secrets(text: &str) -> Spans {
    if text.len() < SHORTEST_TOKEN && !text.contains(URL) {
        return Spans::new();
    }
    let mut found = Vec::new();
    for start in STARTS.find_iter(text) {
        let (before, after) = (&text[..start.start()], &text[start.end()..]);
        match &text[start.range()] {
            URL => found.extend(in_url(word(after))),
            PRIVATE_KEY => found.extend(key_block(before, after)),
            hook if WEBHOOKS.contains(&hook) => found.push(word(after)),
            _ if before.ends_with(char::is_alphanumeric) => {}
            prefix => {
                let is_part = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
                let body = after[..after.find(|c| !is_part(c)).unwrap_or(after.len())]
                    .trim_end_matches('.');
                // Any JSON in Base64 starts as a JWT does.
                let is_token = body.len() >= SHORTEST_TOKEN
                    && (prefix != "eyJ" || body.contains('.'))
                    && !is_plain_name(body);
                found.extend(is_token.then(|| &text[start.start()..start.end() + body.len()]));
            }
        }
    }
    found.into_iter().map(|secret| span_of(text, secret)).collect()
}

/// Up to the next space or quote.
fn word(text: &str) -> &str {
    text.split(|c: char| c.is_whitespace() || "\"'`\\".contains(c)).next().unwrap_or(text)
}

fn key_block<'a>(before: &str, after: &'a str) -> Option<&'a str> {
    before.rsplit("-----").next().filter(|header| header.starts_with("BEGIN"))?;
    let body = after.split_once("-----")?.1;
    Some(body.split("-----END").next()?.trim())
}

/// `url` is what follows the scheme.
fn in_url(url: &str) -> impl Iterator<Item = &str> {
    let arguments = url.split(['?', '&', ';', '#']).skip(1).filter_map(|pair| pair.split_once('='));
    let secret = arguments.filter(|(name, _)| {
        sounds_secret(name) || SIGNATURES.iter().any(|it| name.eq_ignore_ascii_case(it))
    });
    secret.map(|(_, value)| value).chain(password(url)).filter(|secret| !is_reference(secret))
}

/// People do not always escape a password, so it may hold `/` and `@`.
fn password(url: &str) -> Option<&str> {
    let (userinfo, _) = url.split(URL).next()?.rsplit_once('@')?;
    let Some((user, password)) = userinfo.split_once(':') else {
        let user = url.split(['/', '?']).next()?.rsplit_once('@')?.0;
        return (!is_plain_name(user)).then_some(user);
    };
    let is_port = password.split_once(['/', '?', ';']).is_some_and(|(port, _)| {
        !port.is_empty() && port.chars().all(|c| c.is_ascii_digit() || c == UNKNOWN)
    });
    if user.contains('/') || is_port {
        None
    } else {
        // A token often stands in the user's place.
        Some(if is_plain_name(user) { password } else { userinfo })
    }
}
