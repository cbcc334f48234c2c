//! One resource's change: cdk's `[~] Type Path LogicalId replace` line and what hangs under it.

use super::line::{Line, Mark, Tone, beneath, tree};
use super::{Options, cause, property};
use crate::plan::model::{Action, Change, Fate};

/// Paths are shown relative to `stack_path`, or in full if that is empty.
pub fn lines(change: &Change, stack_path: &str, options: &Options) -> Vec<Line> {
    let mut lines = vec![headline(change, stack_path)];
    // The nested stack's own heading shows what is behind its new TemplateURL.
    let hides_url = change.is_nested_stack() && !options.strict;
    let properties: Vec<_> = (change.properties.iter())
        .filter(|property| !(hides_url && property.path == "TemplateURL"))
        .collect();
    let mut reasons = cause::lines(&change.chains, [None, None], options);
    if change.chains.is_empty() && change.properties.is_empty() {
        let causes: Vec<_> = change.causes.iter().map(|cause| vec![cause.clone()]).collect();
        reasons = cause::lines(&causes, [None, None], options);
    }
    lines.extend(tree(property::branches(&properties, options)));
    lines.extend(beneath(reasons.into_iter().chain(change.notes.iter().map(|text| note(text)))));
    lines
}

pub fn note(text: &str) -> Line {
    Line::toned(Tone::Faint, format!("note: {text}"))
}

fn headline(change: &Change, stack_path: &str) -> Line {
    let mark = match change.action {
        Action::Create => Mark::Added,
        Action::Import => Mark::Imported,
        Action::Update | Action::Replace => Mark::Changed,
        Action::Delete => Mark::Removed,
    };
    let path = (change.address.strip_prefix(stack_path))
        .and_then(|path| path.strip_prefix('/'))
        .unwrap_or(&change.address);
    let path = path.strip_suffix("/Default").unwrap_or(path);
    let mut line = Line::marked(mark).span(Tone::Type, &change.resource_type).text(" ").text(path);
    if path != change.logical_id {
        line = line.text(" ").span(Tone::Faint, &change.logical_id);
    }
    if let Some((tone, impact)) = impact(change) {
        line = line.text(" ").span(tone, impact);
    }
    match (change.action, change.fate) {
        (Action::Replace, Some(Fate::Retained)) => line.text(" (the old one is orphaned)"),
        (Action::Replace | Action::Delete, Some(Fate::Snapshotted)) => {
            line.text(" (a snapshot is kept)")
        }
        _ => line,
    }
}

fn impact(change: &Change) -> Option<(Tone, &'static str)> {
    let retained = change.fate == Some(Fate::Retained);
    Some(match (change.action, change.certain) {
        (Action::Create | Action::Update, true) => return None,
        (Action::Create, false) => (Tone::Faint, "may be created"),
        (Action::Update, false) => (Tone::Faint, "may be updated"),
        (Action::Import, true) => (Tone::Type, "import"),
        (Action::Import, false) => (Tone::Type, "may be imported"),
        (Action::Replace, true) => (Tone::Danger, "replace"),
        (Action::Replace, false) => (Tone::Caution, "may be replaced"),
        (Action::Delete, true) if retained => (Tone::Caution, "orphan"),
        (Action::Delete, false) if retained => (Tone::Caution, "may be orphaned"),
        (Action::Delete, true) => (Tone::Danger, "destroy"),
        (Action::Delete, false) => (Tone::Caution, "may be destroyed"),
    })
}
