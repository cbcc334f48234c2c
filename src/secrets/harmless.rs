//! Which words of a free-form text are plainly harmless. All others are hidden.

use std::collections::HashSet;

use super::ids::{is_id, names_a_resource};
use super::is_arn;
use super::names::ends_in;
use crate::template::placeholders::REFERENCE_START;
use crate::value::mask::{Spans, UNKNOWN, span_of};

/// Terms that mix letters and digits, as `hunter2` does.
#[rustfmt::skip]
const TERMS: &[&str] = &[
    "ec2", "s3", "route53", "base64", "b64", "sha1", "sha256", "sha384", "sha512", "md5", "utf8", "ipv4",
    "ipv6", "oauth2", "auth0", "http2", "http1", "tlsv1", "tls1", "tls13", "aes256", "aes128", "hs256",
    "rs256", "es256", "x509", "amd64", "arm64", "aarch64", "win32", "int32", "int64", "float32",
    "float64", "python2", "python3", "boto3", "urllib3", "psycopg2", "sqlite3", "log4j2", "log4j",
    "slf4j", "neo4j", "k8s", "i18n", "e2e", "apache2", "al2023", "amzn2", "linux2", "latin1", "mb4",
    "iso8601", "nvme0n1", "nvme1n1", "ed25519", "g1gc", "v1", "v2", "v3", "v4",
    "chacha20", "poly1305", "x25519", "rs512", "secp256r1", "utf8mb4",
];
/// Runtimes and engines, which a version follows.
#[rustfmt::skip]
const VERSIONED: &[&str] = &[
    "nodejs", "node", "java", "jdk", "openjdk", "corretto", "dotnet", "ruby", "php", "alpine",
    "postgresql", "mysql", "ubuntu", "beta", "alpha", "postgres", "python", "debian", "sha", "aes", "rsa",
    "utf", "http", "port",
];
/// Last words of names that may hold `user:password`.
const LOGINS: &[&str] = &["auth", "login", "user", "account"];
/// What `AUTH` or `LOGIN` may be, other than a password.
#[rustfmt::skip]
const METHODS: &[&str] = &[
    "cognito", "oauth2", "bearer", "digest", "apikey", "api_key", "aws_iam", "google", "github", "custom",
    "enabled", "disabled", "required", "optional", "anonymous",
];
const SHORT_WORDS: &[&str] =
    &["As", "At", "By", "Db", "Id", "In", "Ip", "Is", "Of", "On", "To", "is", "to"];
const AWS_DOMAINS: &[&str] = &[
    ".amazonaws.com",
    ".amazonaws.com.cn",
    ".cloudfront.net",
    ".on.aws",
    ".amazoncognito.com",
    ".awsapprunner.com",
    ".amplifyapp.com",
];

/// Milliseconds since 1970 and timestamps are numbers. A card's number is too long for one.
const LONGEST_NUMBER: usize = 14;
const LONGEST_WORD: usize = 24;
/// Too short to be a secret: `t3`, `m5d`, `eth0`.
const LONGEST_CODE: usize = 4;
const SHORTEST_PASSWORD: usize = 6;
const ASSET_HASH: usize = 64;

/// The words to hide. `name` is the variable's, and `ids` are those of resources that exist.
pub fn doubtful(text: &str, name: &str, ids: &HashSet<String>) -> Spans {
    if is_generated_phrase(text) {
        return [text].into_iter().map(|all| span_of(text, all)).collect();
    }
    let is_separator = |c: char| c.is_whitespace() || "\"'`".contains(c);
    // Punctuation is syntax in a script, but in a value of one word it suggests a password.
    let is_alone = !text.contains(is_separator);
    let mut scanner = Scanner { ids, is_alone, found: Vec::new() };
    // Each word of a list of logins is one.
    let list = if ends_in(name, LOGINS) { name } else { "" };
    let mut name = name;
    for word in text.split(is_separator).filter(|word| !word.is_empty()) {
        scanner.word(
            if is_alone { word } else { word.trim_matches(|c| "()[]{},;\\".contains(c)) },
            name,
        );
        name = word.strip_suffix(':').or(word.strip_prefix('-')).unwrap_or(list);
    }
    scanner.found.into_iter().map(|word| span_of(text, word)).collect()
}

struct Scanner<'a, 't> {
    ids: &'a HashSet<String>,
    is_alone: bool,
    found: Vec<&'t str>,
}

impl<'t> Scanner<'_, 't> {
    fn word(&mut self, mut word: &'t str, name: &str) {
        let mut name = name;
        let is_name = |key: &str| !key.contains("://") && is_plain_name(key);
        if let Some((key, value)) = word.split_once('=')
            && is_name(key)
            && value.contains(|c| c != '=')
        {
            (name, word) = (key, value);
        }
        if word.contains(REFERENCE_START)
            && word.ends_with("}}")
            && word.starts_with(['{', UNKNOWN])
            || self.ids.contains(word)
            || self.is_plain(word, name) && (names_a_resource(name) || !is_password_like(word))
        {
            return;
        }
        match word.split_once("://") {
            Some((scheme, url)) if is_plain_name(scheme) => self.url(url),
            _ => self.found.push(word),
        }
    }

    fn url(&mut self, url: &'t str) {
        let (address, query) = url.split_once(['?', ';', '#']).unwrap_or((url, ""));
        let (host, path) = address.split_once('/').unwrap_or((address, ""));
        let host = host.rsplit('@').next().unwrap_or(host);
        self.found.extend((!self.is_plain(host, "")).then_some(host));
        let is_queue = host.starts_with("sqs.") && is_aws_host(host);
        // A token in Base64 has slashes of its own, so all from the first doubt on is hidden.
        if let Some(first) =
            path.split('/').find(|segment| !is_queue && !self.is_plain(segment, ""))
        {
            self.found.push(&path[span_of(path, first).start..]);
        }
        for pair in query.split(['&', ';', '#']) {
            let named = pair.split_once('=').filter(|(name, _)| is_plain_name(name));
            let value = named.map_or(pair, |(_, value)| value);
            self.found.extend((!self.is_plain(value, "")).then_some(value));
        }
    }

    fn is_plain(&self, word: &str, name: &str) -> bool {
        if is_arn(word) || self.ids.contains(word) {
            return true;
        }
        let is_login = has_login(word) || is_named_login(word, name);
        if word.contains("://") || is_login || (self.is_alone && has_odd_punctuation(word)) {
            return false;
        }
        // cdk-assets names an asset by its hash and its destination.
        let is_asset = word.split_once(':').is_some_and(|(hash, destination)| {
            hash.len() == ASSET_HASH
                && (destination.starts_with("current_account-")
                    || destination.find('-') == Some(12))
        });
        let has_digest = is_asset || word.contains("sha256:") || word.contains(".dkr.ecr.");
        let is_compound = word.contains(['/', '.']);
        let is_plain_part = |part: &str| {
            self.ids.contains(part)
                || (has_digest && is_hex(part))
                || is_identifier(part)
                || is_made_of_words(part, is_compound)
        };
        let is_colour = word.strip_prefix('#').is_some_and(|it| it.len() <= 8 && is_hex(it));
        let mut parts = word.split(|c: char| !(c.is_alphanumeric() || "-_.".contains(c)));
        is_colour || parts.all(|part| is_plain_part(part) || is_id(part, name))
    }
}

/// Such as `orders-2`, `MAX_RETRIES` or `getObject`.
pub fn is_plain_name(text: &str) -> bool {
    is_made_of_words(text, false)
}

/// In a path or a host, and among other words, `web01` is a name. Alone it could be a password.
fn is_made_of_words(text: &str, is_compound: bool) -> bool {
    let runs = || text.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty());
    let is_compound = is_compound || runs().nth(1).is_some();
    let is_numbered = |run: &str| {
        let stem = run.trim_end_matches(|c: char| c.is_ascii_digit());
        is_compound
            && run.len() - stem.len() <= 2
            && !stem.contains(char::is_uppercase)
            && is_word(stem)
    };
    // Licence keys come in short groups.
    let is_group = |run: &&str| run.len() == LONGEST_CODE && !is_word(run);
    runs().filter(is_group).count() < 3 && runs().all(|run| is_plain_run(run) || is_numbered(run))
}

fn is_plain_run(run: &str) -> bool {
    let unit = run.trim_start_matches(|c: char| c.is_ascii_digit());
    if run.len() <= LONGEST_CODE || is_word(run) {
        return true;
    }
    if unit.len() <= 2 || ["xlarge", "min", "sec", "MiB", "GiB"].contains(&unit) {
        return run.len() <= LONGEST_NUMBER;
    }
    let lower = run.to_ascii_lowercase();
    let stem = lower.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_timestamp = run.chars().all(|c| c.is_ascii_digit() || "TZ".contains(c));
    let is_duration = run.strip_prefix('P').is_some_and(|rest| {
        rest.split_inclusive(char::is_alphabetic).all(|part| {
            let number = part.strip_suffix(['Y', 'M', 'W', 'D', 'H', 'S']);
            part == "T" || number.is_some_and(|it| it.parse::<u32>().is_ok())
        })
    });
    let is_date_format = run.chars().all(|c| "yYMdDHhmsSTZ".contains(c));
    let around_term = |term: &&str| {
        lower.find(term).is_some_and(|at| is_word(&run[..at]) && is_word(&run[at + term.len()..]))
    };
    let heap = run
        .strip_prefix("Xm")
        .and_then(|size| size.get(1..))
        .filter(|it| it.starts_with(|c: char| c.is_ascii_digit()));
    heap.is_some_and(is_plain_run)
        || is_duration
        || is_date_format
        || (VERSIONED.contains(&stem) && run.len() - stem.len() <= 2)
        || (is_timestamp && run.len() <= LONGEST_NUMBER + 2)
        || TERMS.iter().any(around_term)
}

/// Letters that read as one word or, in camel case, as several.
fn is_word(run: &str) -> bool {
    if !run.chars().all(char::is_alphabetic) {
        return false;
    }
    let is_hump = |one: &u8, next: &u8| one.is_ascii_lowercase() && next.is_ascii_uppercase();
    let humps = run.as_bytes().chunk_by(|one, next| !is_hump(one, next));
    let is_short_word = |hump: &[u8]| SHORT_WORDS.iter().any(|it| it.as_bytes() == hump);
    let count = humps.clone().filter(|hump| !is_short_word(hump)).count();
    !run.is_ascii()
        || run.len() <= LONGEST_CODE + 1
        || (run.len() + 2 >= 4 * count && humps.into_iter().all(is_pronounceable))
}

fn is_pronounceable(letters: &[u8]) -> bool {
    // In `HTTPServer`, all but the last capital are an acronym.
    let capitals = letters.iter().take_while(|letter| letter.is_ascii_uppercase()).count();
    let acronym = if capitals < letters.len() { capitals.saturating_sub(1) } else { 0 };
    let word = letters[acronym..].to_ascii_lowercase();
    let is_vowel = |letter: &u8| b"aeiouy".contains(letter);
    let is_odd = |pair: &&[u8]| {
        let is_usual = "ck wh wn wr sw tw rk nk sk ks ws xt xp xc nv rv lv ql sq kf kl kn wl kg nx"
            .split(' ')
            .any(|it| it.as_bytes() == *pair);
        !pair.iter().any(is_vowel)
            && pair.iter().any(|letter| b"jkqvwxz".contains(letter))
            && !is_usual
    };
    let is_rare = |letter: &&u8| b"jqxz".contains(letter);
    acronym <= 5
        && word.len() <= LONGEST_WORD
        && word.split(is_vowel).all(|consonants| consonants.len() <= 5)
        && word.windows(2).filter(is_odd).count() + word.iter().filter(is_rare).count() < 3
}

/// What AWS or cdk made up to name something.
fn is_identifier(part: &str) -> bool {
    let is_asset = part.split_once('.').is_some_and(|sides| match sides {
        (hash, "zip" | "json" | "jar" | "sh" | "js" | "py" | "yaml" | "txt") | ("asset", hash) => {
            hash.len() == ASSET_HASH && is_hex(hash)
        }
        _ => false,
    });
    let is_logical_id = |id: &str| {
        let split = id.split_at_checked(id.len().saturating_sub(8));
        split.is_some_and(|(path, hash)| path.len() > 2 && is_hex(hash) && is_plain_run(path))
    };
    let is_generated = part.rsplit_once('-').is_some_and(|(head, tail)| {
        let (stack, id) = head.rsplit_once('-').unwrap_or(("", head));
        let is_ec2_id = [8, 17].contains(&tail.len()) && is_hex(tail) && is_plain_name(head);
        is_ec2_id || ([12, 13].contains(&tail.len()) && is_plain_name(stack) && is_logical_id(id))
    });
    let is_user_pool =
        part.split_once('_').is_some_and(|(region, id)| super::is_region(region) && id.len() == 9);
    let is_construct = part.split('.').next().is_some_and(|id| {
        is_logical_id(id)
            && !is_hex(id)
            && id.starts_with(char::is_uppercase)
            && id.contains(char::is_lowercase)
            && id.rfind(char::is_lowercase) < Some(id.len() - 8)
            && id.rfind(char::is_uppercase) >= Some(id.len() - 8)
    });
    let is_address = part.strip_prefix("prune-c8").is_some_and(is_hex);
    is_asset
        || is_generated
        || is_user_pool
        || is_construct
        || is_address
        || is_aws_host(part)
        || part.starts_with("cdk-hnb659fds-")
}

fn is_aws_host(host: &str) -> bool {
    AWS_DOMAINS.iter().any(|domain| host.ends_with(domain)) || host.contains(".execute-api.")
}

pub fn is_hex(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_hexdigit())
}

/// As in `user:password@tcp(db)/app`, or `host:5432:app:user:password` in a `.pgpass`.
fn has_login(word: &str) -> bool {
    let is_record = matches!(word.split(':').collect::<Vec<_>>()[..],
        [_, port, _, .., last] if port.parse::<u16>().is_ok() && last.len() >= SHORTEST_PASSWORD);
    is_record
        || word.split_once('@').is_some_and(|(login, host)| {
            let password = login.split_once(':').filter(|(user, _)| *user != "mailto");
            password
                .is_some_and(|(_, it)| it.contains(char::is_alphanumeric) && !it.starts_with('$'))
                && !host.starts_with("sha256:")
        })
}

/// Under a name such as `SFTP_USERS`, what follows a user is a password. A `LOGIN` may be one whole.
fn is_named_login(word: &str, name: &str) -> bool {
    let is_long = |it: &str| it.len() >= SHORTEST_PASSWORD;
    let is_setting = word.starts_with(['/', '$', '-', UNKNOWN])
        || METHODS.iter().any(|it| word.eq_ignore_ascii_case(it));
    (word.split([':', ';']).skip(1).any(is_long) && ends_in(name, LOGINS))
        || (is_long(word) && !is_setting && ends_in(name, &["auth", "login"]))
}

/// A wallet's recovery phrase or an app password. Neither has a sentence's short words and capitals.
fn is_generated_phrase(text: &str) -> bool {
    let words = || text.split(' ');
    let is_listed =
        |it: &str| (3..=8).contains(&it.len()) && it.bytes().all(|c| c.is_ascii_lowercase());
    words().all(is_listed)
        && ([12, 15, 18, 21, 24].contains(&words().count()) || words().map(str::len).eq([4; 4]))
}

/// Words and one number, as in `ocean_breeze_77`. A name counts otherwise: `-2`, `-01`, `_v2`.
fn is_password_like(word: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let mut numbers = word.split(|c| !is_digit(c)).filter(|it| !it.is_empty());
    let (Some(number), None) = (numbers.next(), numbers.next()) else { return false };
    let is_name = |run: &str| {
        let is_term = |it: &&str| run.eq_ignore_ascii_case(it);
        let stem = run.trim_matches(is_digit);
        run.is_empty()
            || (1..3).contains(&stem.len())
            || !stem.chars().all(char::is_alphabetic)
            || TERMS.iter().any(is_term)
            || VERSIONED.iter().any(|it| stem.eq_ignore_ascii_case(it))
    };
    // A host or a file has its number before the last dot.
    let runs = || word.split(|c| "-_".contains(c) || (c == '.' && word.ends_with(is_digit)));
    let is_capitalized = runs().all(|run| !run.starts_with(char::is_lowercase));
    let is_counter = number.len() == 1 || number.starts_with('0');
    runs().nth(1).is_some()
        && word.contains(char::is_lowercase)
        && number.len() <= SHORTEST_PASSWORD
        && (is_capitalized || !is_counter)
        && !runs().any(is_name)
}

/// As in `Welcome!`, `p@ssword` and `$ecretWord`.
fn has_odd_punctuation(word: &str) -> bool {
    let is_directive = |rest: &str| rest.starts_with(|c| "YymdHMSbBjfzZFTsaAepI-".contains(c));
    let is_format = word.matches('%').count() > 1 && word.split('%').skip(1).all(is_directive);
    let is_odd = |pair: &[u8]| match pair {
        [before, b'!' | b'#' | b'$' | b'^'] => before.is_ascii_alphanumeric(),
        [_, b'%'] if is_format => false,
        [before, b'%' | b'&'] => before.is_ascii_alphabetic() && !word.contains('='),
        [before, b'@'] => {
            before.is_ascii_alphabetic()
                && !word.contains(['.', ':', '/', UNKNOWN])
                && !word.ends_with("@latest")
        }
        _ => false,
    };
    let is_capitalized = |word: &str| {
        is_word(word) && word.contains(char::is_uppercase) && word.contains(char::is_lowercase)
    };
    word.as_bytes().windows(2).any(is_odd) || word.strip_prefix('$').is_some_and(is_capitalized)
}
