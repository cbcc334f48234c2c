//! The findings: what is at stake, who decided, and how to go on.

use super::escape::{inline, plain};
use super::line::{Line, Tone};
use super::wrap::wrap;
use crate::review::{Judged, Verdict};
use crate::text::quoted;

/// Below this, wrapped sentences read worse than those that the terminal breaks.
const NARROWEST_TEXT: usize = 40;

/// The gravest come last, next to the prompt. Those that policy allows are only counted.
pub fn lines(findings: &[&Judged], columns: Option<usize>) -> Vec<Line> {
    let mut listed: Vec<_> = findings.iter().filter(|judged| is_listed(judged)).collect();
    listed.sort_by_key(|judged| gravity(judged));
    let width = listed.iter().map(|judged| judged.finding.code.to_string().len()).max();
    let Some(width) = width else { return Vec::new() };
    let margin = " ".repeat(width + 2);
    let room = columns
        .map_or(usize::MAX, |columns| columns.saturating_sub(margin.len()).max(NARROWEST_TEXT));
    let paragraph = |text: &str, room| {
        let lines = wrap(&inline(text), room, &[' ']).into_iter();
        lines.map(|line| Line::new(plain(&line)).indented(&margin)).collect::<Vec<_>>()
    };
    let mut lines = Vec::new();
    for judged in listed {
        let finding = &judged.finding;
        let tone = if judged.stops() { Tone::Danger } else { Tone::Caution };
        let code = finding.code.to_string();
        let head = Line::toned(tone, &code).text(&margin[code.len()..]);
        let head = head.span(Tone::Strong, &finding.address);
        let whole = head.clone().text("  ").text(&finding.message);
        if columns.is_none_or(|columns| whole.width() <= columns) {
            lines.push(whole);
        } else {
            lines.push(head);
            lines.extend(paragraph(&finding.message, room));
        }
        for Detail { label, text, .. } in details(judged) {
            // A command stays on one line, to be copied.
            let is_command = text.contains("--") || text.contains('`');
            lines.extend(paragraph(
                &format!("{label} {text}"),
                if is_command { usize::MAX } else { room },
            ));
        }
    }
    lines.push(Line::default());
    lines
}

pub fn unused_allows(patterns: &[String]) -> Vec<Line> {
    let line = |pattern: &String| {
        Line::toned(Tone::Caution, format!("{} matches no finding", allow_option(pattern)))
    };
    patterns.iter().map(line).chain((!patterns.is_empty()).then(Line::default)).collect()
}

pub fn is_listed(judged: &Judged) -> bool {
    judged.verdict != Verdict::Allow
}

pub fn gravity(judged: &Judged) -> (bool, Verdict) {
    (judged.stops(), judged.verdict)
}

/// A line under a finding.
pub struct Detail {
    pub label: &'static str,
    pub text: String,
    /// Whether the text is something to type or look up, rather than a sentence.
    pub literal: bool,
}

pub fn details(judged: &Judged) -> Vec<Detail> {
    let literal = |label, text: &str| Detail { label, text: text.to_owned(), literal: true };
    let sentence = |label, text: &str| Detail { literal: false, ..literal(label, text) };
    let mut details = Vec::new();
    details.extend(judged.finding.next_step.iter().map(|step| sentence("Next step:", step)));
    if judged.finding.is_refusal {
        return details;
    }
    if judged.verdict == Verdict::Deny {
        let rule = judged.rule.as_deref().unwrap_or("policy");
        details.push(sentence("Denied by", &format!("{rule}; no option lifts this")));
        return details;
    }
    if let Some(rule) = &judged.rule {
        details.push(sentence("Verdict:", &format!("{}, set by {rule}", judged.verdict)));
    }
    if judged.stops() {
        details.push(literal("To go ahead:", &allow_option(&judged.finding.address)));
    } else {
        details.extend(judged.answered_by.iter().map(|answer| literal("Answered by", answer)));
    }
    details
}

/// `--allow ADDRESS`, ready to paste into a shell.
pub fn allow_option(address: &str) -> String {
    let address = inline(address);
    format!("--allow{}{}", if address.starts_with('-') { '=' } else { ' ' }, quoted(&address))
}
