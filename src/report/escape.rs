//! Keeps other people's text from acting on a terminal or a CI runner.

use std::fmt::Write;

/// One line that is safe to print anywhere. What would act is spelled out: `\n`, `\u{1b}`, `##\[`.
pub fn sanitize_line(text: &str) -> String {
    let mut line = sanitize_span(text);
    if line.trim_start().starts_with("::") {
        line.insert(line.len() - line.trim_start().len(), '\\');
    }
    line
}

/// Like [`sanitize_line`], for text that never starts a line, so that `::/0` stays as it is.
pub(super) fn sanitize_span(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        if is_hidden(c) {
            safe.extend(c.escape_default());
            continue;
        }
        if opens_command(&text[..at], c) {
            safe.push('\\');
        }
        safe.push(c);
    }
    safe
}

/// Serialized JSON with the same meaning, and nothing left that a terminal, a CI runner or a web
/// page acts on. Every character that this rewrites can only stand inside a string.
pub fn sanitize_json(document: &str) -> String {
    let mut safe = String::with_capacity(document.len());
    for (at, c) in document.char_indices() {
        let before = &document[..at];
        if (is_hidden(c) && c != '\n')
            || matches!(c, '<' | '>' | '&' | '@' | '`')
            || (c == '(' && before.ends_with(']'))
            || opens_command(before, c)
        {
            for unit in c.encode_utf16(&mut [0; 2]) {
                let _ = write!(safe, "\\u{unit:04x}");
            }
        } else {
            safe.push(c);
        }
    }
    safe
}

/// Controls, line separators, and the invisible characters that reorder or hide text.
pub(super) fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}'
            | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}'
            | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e007f}')
}

/// Runners obey `##[`, `##vso[` and `##teamcity[` anywhere in a line.
fn opens_command(before: &str, c: char) -> bool {
    c == '[' && before.trim_end_matches(|c: char| c.is_ascii_alphabetic()).ends_with("##")
}
