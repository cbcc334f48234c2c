//! Stack patterns, with the meaning that picomatch gives them in cdk.
//!
//! No Rust glob crate has extglobs or picomatch's ways with `**`, so a pattern is translated to
//! a regular expression, as picomatch does. A pattern that picomatch only gives a meaning by
//! accident, such as one with an unclosed bracket, is refused rather than guessed at.

use fancy_regex::{Regex, escape};

use crate::error::{Error, Result};

const STAR: &str = "[^/]*?";
/// Crosses `/`, but enters no segment that starts with a dot.
const GLOBSTAR: &str = r"(?:(?!(?:^|/)\.).)*?";
const MAX_NESTING: usize = 32;

pub struct StackPattern {
    text: String,
    /// It starts with `!`, so the stacks that it names are left out.
    pub negated: bool,
    regex: Option<Regex>,
}

impl StackPattern {
    pub fn new(text: &str) -> Self {
        let mut body = text.strip_prefix("./").unwrap_or(text);
        let plain = !body.starts_with(['*', '!'])
            && !body.contains(['/', '(', ')', '[', ']', '{', '}', '"']);
        let mut negated = false;
        while let Some(rest) = body.strip_prefix('!').filter(|rest| !rest.starts_with('(')) {
            (body, negated) = (rest, !negated);
        }
        let mut translator = Translator { rest: body, plain, open: Vec::new(), first: true };
        let source =
            translator.sequence().filter(|_| translator.rest.is_empty() && !body.is_empty());
        let regex = source.and_then(|source| Regex::new(&format!("^(?:{source})$")).ok());
        Self { text: text.into(), negated, regex }
    }

    /// Whether the pattern, less its negation, matches `id`.
    pub fn names(&self, id: &str) -> Result<bool> {
        if id == self.text {
            return Ok(!self.negated);
        }
        self.regex.as_ref().and_then(|regex| regex.is_match(id).ok()).ok_or_else(|| {
            Error::new(format!("cannot tell which stacks `{}` means", self.text))
                .hint("close its brackets, put \\ before a special character, or name the stacks one by one")
        })
    }
}

/// A word that selects the stack `id` and no other, when given to cdk.
pub fn exact_pattern(id: &str) -> String {
    let is_plain = |letter: char| {
        !letter.is_ascii() || letter.is_ascii_alphanumeric() || "-_/".contains(letter)
    };
    let is_keyword = ["help", "true", "false"].contains(&id);
    if id.starts_with(char::is_alphabetic) && id.chars().all(is_plain) && !is_keyword {
        return id.into();
    }
    // The group keeps yargs from seeing a number, an option or quotes.
    let escaped = id.chars().map(|letter| match letter {
        // picomatch collapses runs of backslashes.
        '\\' => r"\x5c".into(),
        _ if is_plain(letter) => letter.to_string(),
        _ => format!("\\{letter}"),
    });
    format!("@({})", escaped.collect::<String>())
}

#[derive(Clone, Copy, PartialEq)]
enum Group {
    Braces,
    Parentheses,
    Extglob,
}

/// What the last piece of the pattern was.
#[derive(Clone, Copy, PartialEq)]
enum After {
    Start,
    Slash,
    /// The opening of a group, or one of its separators.
    Opening,
    Parenthesis,
    /// A class or braces.
    Closing,
    Star,
    Text,
}

struct Translator<'a> {
    rest: &'a str,
    /// picomatch takes a short cut for simple patterns, in which `|` is only a character.
    plain: bool,
    open: Vec<Group>,
    first: bool,
}

impl Translator<'_> {
    /// Translates up to the end of the pattern, or of the innermost group.
    fn sequence(&mut self) -> Option<String> {
        let mut out = String::new();
        let mut after = if std::mem::take(&mut self.first) { After::Start } else { After::Opening };
        let group = self.open.last().copied();
        let in_parentheses = self.open.iter().any(|&group| group != Group::Braces);
        while let Some(letter) = self.rest.chars().next() {
            if matches!(
                (letter, group),
                (')', Some(Group::Parentheses | Group::Extglob)) | ('}', Some(Group::Braces))
            ) {
                break;
            }
            if letter == '/'
                && let Some(piece) = self.slash_globstar(after)
            {
                out += &piece;
                after = After::Slash;
                continue;
            }
            self.rest = &self.rest[letter.len_utf8()..];
            let (piece, now) = match letter {
                '?' | '*' | '+' | '@' | '!' if self.rest.starts_with('(') => {
                    (self.extglob(letter)?, After::Parenthesis)
                }
                '(' => {
                    (format!("(?:{})", self.group(Group::Parentheses, ')')?), After::Parenthesis)
                }
                '{' => (self.braces()?, After::Closing),
                '[' => (self.class()?, After::Closing),
                ')' => return None,
                '*' => self.stars(after)?,
                '?' if after == After::Parenthesis => ("?".into(), After::Text),
                '?' if matches!(after, After::Start | After::Slash) => {
                    ("[^./]".into(), After::Text)
                }
                '?' if after == After::Opening && in_parentheses => return None,
                '?' => ("[^/]".into(), After::Text),
                // picomatch lets this through to the regular expression, as a repeat.
                '+' if in_parentheses || matches!(after, After::Parenthesis | After::Closing) => {
                    return None;
                }
                '|' if !self.plain => (
                    "|".into(),
                    if group == Some(Group::Extglob) { After::Opening } else { After::Text },
                ),
                ',' if group == Some(Group::Braces) => ("|".into(), After::Opening),
                '/' => ("/".into(), After::Slash),
                '"' => (escape(self.until('"')?).into(), After::Text),
                '\\' => (self.escaped()?, After::Text),
                _ => (literal(letter), After::Text),
            };
            out += &piece;
            after = now;
        }
        Some(out)
    }

    /// `/**` as a whole segment, which can also stand for no segment at all.
    fn slash_globstar(&mut self, after: After) -> Option<String> {
        let mut rest = self.rest.strip_prefix("/**")?;
        while let Some(more) =
            rest.strip_prefix("/**").filter(|more| more.is_empty() || more.starts_with('/'))
        {
            rest = more;
        }
        let (piece, rest) = match rest.strip_prefix('/') {
            _ if after == After::Start => return None,
            Some(rest) => (format!("(?:/{GLOBSTAR}/|/|$)"), rest),
            None if after != After::Star && rest.chars().all(|letter| letter == ')') => {
                (format!("(?:/{GLOBSTAR}|$)"), rest)
            }
            None => return None,
        };
        self.rest = rest;
        Some(piece)
    }

    fn stars(&mut self, after: After) -> Option<(String, After)> {
        let starts_segment = matches!(after, After::Start | After::Slash);
        let no_dot = if starts_segment { r"(?!\.)" } else { "" };
        let more = self.rest.len() - self.rest.trim_start_matches('*').len();
        self.rest = &self.rest[more..];
        if self.rest.starts_with('(') {
            return None;
        }
        let ends_segment = self.rest.is_empty()
            || self.rest.starts_with(['/', ')', '{'])
            || self.rest.starts_with("@(")
            || self.rest.starts_with([',', '}']) && self.open.last() == Some(&Group::Braces);
        let crosses = more == 1
            && ends_segment
            && (starts_segment || matches!(after, After::Opening | After::Parenthesis));
        if crosses
            && after == After::Start
            && let Some(rest) = self.rest.strip_prefix('/')
        {
            self.rest = rest.trim_start_matches("**/");
            return Some((format!("(?:^|/|{GLOBSTAR}/)"), After::Slash));
        }
        let not_empty = if starts_segment && more == 0 { "(?=.)" } else { "" };
        Some((format!("{no_dot}{not_empty}{}", if crosses { GLOBSTAR } else { STAR }), After::Star))
    }

    fn extglob(&mut self, operator: char) -> Option<String> {
        let start = &self.rest[1..];
        self.rest = start;
        let inner = self.group(Group::Extglob, ')')?;
        let text = &start[..start.len() - self.rest.len() - 1];
        Some(match operator {
            '@' => format!("(?:{inner})"),
            '!' if text.len() > 1 && text.contains('/') => format!("(?!(?:{inner})$){GLOBSTAR}"),
            '!' if self.rest.chars().all(|letter| letter == ')') => {
                format!("(?!(?:{inner})$){STAR}")
            }
            '!' => format!("(?!{inner}){STAR}"),
            // picomatch rewrites repeats that could take long to match.
            '*' | '+' if text.contains(['*', '?', '(']) || text.split('|').any(str::is_empty) => {
                return None;
            }
            _ => format!("(?:{inner}){operator}"),
        })
    }

    fn group(&mut self, group: Group, close: char) -> Option<String> {
        if self.open.len() == MAX_NESTING {
            return None;
        }
        self.open.push(group);
        let inner = self.sequence()?;
        self.open.pop();
        self.rest = self.rest.strip_prefix(close)?;
        Some(inner)
    }

    fn braces(&mut self) -> Option<String> {
        let start = self.rest;
        let inner = self.group(Group::Braces, '}')?;
        let text = &start[..start.len() - self.rest.len() - 1];
        if let Some((from, to)) = text.split_once("..") {
            // A range is a character class, so `{1..10}` is not the numbers from 1 to 10.
            let is_bound =
                |bound: &str| !bound.is_empty() && bound.chars().all(char::is_alphanumeric);
            return (is_bound(from) && is_bound(to))
                .then(|| format!("[{}-{}]", from.min(to), from.max(to)));
        }
        Some(if text.contains(',') { format!("(?:{inner})") } else { format!(r"\{{{inner}\}}") })
    }

    /// Only `^` negates a class: picomatch takes `!` there for a character.
    fn class(&mut self) -> Option<String> {
        if self.rest.starts_with("[:") {
            let name = self.until(']')?.to_owned();
            self.rest = self.rest.strip_prefix(']')?;
            return Some(format!("[{name}]]"));
        }
        let text =
            self.until(']').filter(|text| !text.is_empty() && !text.contains(['[', '\\']))?;
        let members = text.replace('&', r"\&").replace('~', r"\~");
        Some(match members.strip_prefix('^') {
            Some(members) => format!("[^/{members}]"),
            None if text.contains(|letter| "-*+?.^${}(|)".contains(letter)) => {
                format!("[{members}]")
            }
            None => format!(r"(?:\[{}\]|[{members}])", escape(text)),
        })
    }

    fn escaped(&mut self) -> Option<String> {
        let letter = self.rest.chars().next().filter(|letter| !letter.is_ascii_alphanumeric())?;
        self.rest = &self.rest[letter.len_utf8()..];
        Some(literal(letter))
    }
}

impl<'a> Translator<'a> {
    fn until(&mut self, close: char) -> Option<&'a str> {
        let (text, rest) = self.rest.split_once(close)?;
        self.rest = rest;
        Some(text)
    }
}

fn literal(letter: char) -> String {
    escape(letter.encode_utf8(&mut [0; 4])).into()
}
