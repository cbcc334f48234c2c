//! Finds values assigned to a secret's name in a script, a command or a configuration file.

use super::is_arn;
use super::names::{letters, sounds_secret};
use crate::template::placeholders::{REFERENCE_END, REFERENCE_START};
use crate::value::mask::{Spans, UNKNOWN, span_of};

const QUOTES: [char; 3] = ['"', '\'', '`'];

/// On a line that has the first text, what follows the second is a password.
#[rustfmt::skip]
const COMMANDS: &[(&str, &str)] = &[
    ("mysql", " -p"), ("mariadb", " -p"), ("mongo", " -p "), ("sshpass", " -p"), (" login", " -p "),
    ("sqlcmd", " -P"), ("redis-cli", " -a "), ("ldap", " -w "), ("put-parameter", " --value "),
    ("chpasswd", "echo "), ("passwd --stdin", "echo "), ("password-stdin", "echo "),
    ("ConvertTo-SecureString", "ConvertTo-SecureString "), ("requirepass", "requirepass "),
    ("IDENTIFIED", " BY "), ("identified", " by "), ("Bearer", "Bearer "), ("uthorization", "Basic "),
    ("machine ", " password "), ("openssl", " pass:"), ("mosquitto", " -P "), ("zip ", " -P "),
    ("7z ", " -p"), ("rar ", " -p"), ("twine", " -p "), ("ssh-keygen", " -N "), ("sqlplus ", "/"),
];
/// The same, for `user:password`.
const LOGINS: &[(&str, &str)] = &[("curl", " -u "), ("curl", " --user ")];

/// These take a password after so many other arguments.
const POSITIONS: &[(&str, usize)] = &[("htpasswd -b", 3), ("net user ", 1), ("add_user ", 1)];

/// A function with one of these in its name takes credentials by position.
const CALLS: &[&str] = &["connect", "login", "signin", "auth", "credential", "hmac"];
/// The same, for whole names.
const FUNCTIONS: &[&str] = &["sign", "verify", "ftp", "sequelize", "pdo", "mysqli", "btoa"];
/// How far a call's arguments are read, which bounds the time spent on unclosed brackets.
const LONGEST_CALL: usize = 400;

/// Words of a program or a header that stand where a value could.
const KEYWORDS: &[&str] = &[
    "true",
    "false",
    "null",
    "none",
    "nil",
    "undefined",
    "await",
    "new",
    "string",
    "str",
    "bearer",
    "basic",
    "yes",
    "no",
];

pub fn secrets(text: &str) -> Spans {
    let is_separator = |c: char| !(c.is_ascii_alphanumeric() || "_-.".contains(c));
    let mut found = Vec::new();
    for line in text.lines().filter(|line| line.contains([' ', '=', ':', '>', ','])) {
        for name in line.split(is_separator).filter(|name| name.len() > 2) {
            let span = span_of(line, name);
            let value = assigned(&line[..span.start], name, &line[span.end..]);
            found.extend(
                value
                    .filter(|_| sounds_secret(name.trim_start_matches('-')))
                    .map(|read| read.value()),
            );
        }
        let has_arguments = line.contains(' ');
        let following = |table: &'static [(&str, &str)]| {
            let used = table.iter().filter(|(command, _)| has_arguments && line.contains(command));
            used.flat_map(|(_, flag)| line.split(flag).skip(1))
        };
        // `mkdir -p /var/lib/mysql` gives a path.
        let passwords = following(COMMANDS).map(|rest| argument(rest.trim_start()));
        found.extend(passwords.filter(|password| !password.starts_with(['/', '-'])));
        found.extend(following(LOGINS).filter_map(|rest| Some(argument(rest).split_once(':')?.1)));
        found.extend(POSITIONS.iter().filter_map(|(command, others)| {
            Some(argument(line.split_once(command)?.1.splitn(others + 1, ' ').nth(*others)?))
        }));
    }
    found.extend(
        text.match_indices('(').flat_map(|(at, _)| positional(&text[..at], &text[at + 1..])),
    );
    let is_literal = |value: &&str| {
        !is_reference(value) && !KEYWORDS.iter().any(|word| value.eq_ignore_ascii_case(word))
    };
    found.into_iter().filter(is_literal).map(|value| span_of(text, value)).collect()
}

/// The quoted arguments of a call such as `connect(host, "user", "password")`, but for the first.
fn positional<'a>(before: &str, arguments: &'a str) -> Vec<&'a str> {
    let mut names =
        before.trim_end_matches(['=', ' ']).rsplit(|c: char| !c.is_alphanumeric() && c != '_');
    let function = letters(names.next().unwrap_or_default());
    if !CALLS.iter().any(|it| function.contains(it)) && !FUNCTIONS.contains(&function.as_str()) {
        return Vec::new();
    }
    // `auth("password")` and `btoa("user:password")` take nothing before it.
    let mut starts =
        if function.ends_with("auth") || function == "btoa" { vec![0] } else { Vec::new() };
    let mut depth = 0;
    for (at, c) in arguments.char_indices().take(LONGEST_CALL) {
        match c {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' if depth == 0 => break,
            ')' | ']' | '}' => depth -= 1,
            ',' if depth == 0 => starts.push(at + 1),
            _ => {}
        }
    }
    let rests = starts.into_iter().map(|at| arguments[at..].trim_start());
    rests.filter(|rest| rest.trim_start_matches('\\').starts_with(QUOTES)).map(argument).collect()
}

/// Whether it only says where a value is: a variable, a JSON path, a dynamic reference or an ARN.
pub fn is_reference(text: &str) -> bool {
    let enclosures = [(REFERENCE_START, REFERENCE_END), ("{%", "%}"), ("${", "}")];
    let is_variable =
        |name: &str| name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    text.chars().all(|c| c == UNKNOWN)
        || is_arn(text)
        || ["$.", "$$.", "$(", "$input.", "$context.", "$ctx."].iter().any(|start| text.starts_with(start))
        || text.strip_prefix('$').is_some_and(is_variable)
        // `${PASSWORD:-default}` holds a value.
        || (!text.contains(":-") && enclosures.iter().any(|(open, close)| text.starts_with(open) && text.ends_with(close)))
}

/// The text that starts with a name's value, read only once the name is known to be a secret's.
struct Assigned<'a> {
    rest: &'a str,
    /// After `name = ` or `name: `, as in a program or in YAML, and unlike in a shell.
    is_spaced: bool,
}

fn assigned<'a>(before: &str, name: &str, after: &'a str) -> Option<Assigned<'a>> {
    let unquoted = after.trim_start_matches(['"', '\'', '\\', ']']);
    let untyped = [": string", ": str"]
        .into_iter()
        .find_map(|it| unquoted.strip_prefix(it).filter(|it| it.starts_with(" =")));
    let rest = untyped.unwrap_or(unquoted).trim_start();
    let operator = ["==", ":=", "=>", ":-", "=", ":", ",", ">", "||", "??"]
        .into_iter()
        .find(|it| rest.starts_with(it));
    let value = &rest[operator.map_or(0, str::len)..];
    let is_quoted = value.trim_start().trim_start_matches('\\').starts_with(QUOTES);
    let is_spaced = value.starts_with(' ');
    let applies = match operator {
        // `secretsmanager:GetSecretValue` and the parts of an ARN assign nothing.
        Some(":") => (is_spaced || is_quoted) && !before.ends_with(':'),
        Some(",") => {
            is_quoted && before.strip_suffix(QUOTES).is_some_and(|it| it.trim_end().ends_with('('))
        }
        Some("==" | "||" | "??") => is_quoted,
        Some(">") => before.ends_with('<'),
        // A call's keyword argument is given a variable, unless it is quoted.
        Some("=") if before.contains('(') && (before.ends_with('(') || before.ends_with(", ")) => {
            is_quoted
        }
        Some(_) => true,
        None if !after.starts_with(' ') => false,
        None if name.starts_with('-') => !value.starts_with('-'),
        None => is_quoted || before.ends_with("ENV ") || before.ends_with("set "),
    };
    let value = if operator == Some(">") { value.split('<').next()? } else { value.trim_start() };
    applies.then_some(Assigned { rest: value, is_spaced })
}

impl<'a> Assigned<'a> {
    fn value(&self) -> &'a str {
        let value = argument(self.rest);
        let is_bare = self.rest.starts_with(value);
        let is_expression = value.split_once(['(', '[', '.']).is_some_and(|(head, _)| {
            head.chars().all(|c| {
                c.is_ascii_alphabetic() || c == '_' || c.is_ascii_digit() && head.len() < 6
            })
        });
        let is_scheme = ["Bearer", "Basic", "Token", "token"].contains(&value);
        match self.rest.split_once(' ') {
            Some((_, credential)) if is_bare && is_scheme => argument(credential),
            _ if is_bare
                && (value.starts_with(['{', '[']) && value.len() == 1
                    || is_expression && (self.is_spaced || value.contains(['(', '[']))) =>
            {
                &value[..0]
            }
            // A YAML or INI value runs to the end of its line.
            _ if is_bare
                && self.is_spaced
                && !self.rest.contains(['=', '(', ',', '"', '\'', ';', '#', '{']) =>
            {
                self.rest.trim_end()
            }
            _ => value,
        }
    }
}

/// The quoted text or the word that `rest` starts with.
fn argument(rest: &str) -> &str {
    // SQL and Python put a letter before some strings.
    let rest = rest.strip_prefix(['N', 'b']).filter(|it| it.starts_with(QUOTES)).unwrap_or(rest);
    let unescaped = rest.trim_start_matches('\\');
    if let Some(quote) = unescaped.chars().next().filter(|c| QUOTES.contains(c)) {
        let (closing, inside) = (&rest[..=rest.len() - unescaped.len()], &unescaped[1..]);
        let mut ends = inside.match_indices(closing).map(|(at, _)| at);
        let quoted =
            &inside[..ends.find(|at| !inside[..*at].ends_with('\\')).unwrap_or(inside.len())];
        // Backticks run a command.
        return if quote == '`' && quoted.contains(' ') { &quoted[..0] } else { quoted };
    }
    let word =
        rest.split(|c: char| c.is_whitespace() || QUOTES.contains(&c)).next().unwrap_or(rest);
    // In a connection string, the next setting follows at once.
    let is_next = |at: &usize| {
        word[at + 1..]
            .split_once('=')
            .is_some_and(|(name, _)| name.len() > 2 && name.chars().all(char::is_alphabetic))
    };
    let end = word.match_indices([';', '&', ',']).map(|(at, _)| at).find(is_next);
    word[..end.unwrap_or(word.len())].trim_end_matches([';', ',', '\\'])
}
