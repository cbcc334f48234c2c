//! One resource's change: cdk's `[~] Type Path LogicalId replace` line and what hangs under it.

use super::line::{Line, Mark, Tone, beneath, tree};
use super::{Options, cause, property};
use crate::model::plan::{
    Action, Change, PolicyAction, PropertyChange, SecurityChange, SecurityRule,
};

/// Paths are shown relative to `stack_path`, or in full if that is empty. `security` holds the rows
/// of the tables that stand above.
pub fn lines(
    change: &Change,
    stack_path: &str,
    security: &[SecurityChange],
    options: &Options,
) -> Vec<Line> {
    let mut lines = vec![headline(change, stack_path, options)];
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
    let (tabled, properties): (Vec<_>, Vec<_>) = (properties.into_iter())
        .partition(|property| !options.strict && is_tabled(change, property, security));
    let pointers = tabled.iter().map(|property| {
        let head = Line::marked(property::mark(property)).text(property.path.as_str());
        vec![head.span(Tone::Faint, " (see IAM Statement Changes)")]
    });
    lines.extend(tree(
        property::branches(&properties, options).into_iter().chain(pointers).collect(),
    ));
    lines.extend(beneath(reasons.into_iter().chain(change.notes.iter().map(|text| note(text)))));
    lines
}

pub fn note(text: &str) -> Line {
    Line::toned(Tone::Faint, format!("note: {text}"))
}

/// The construct `App/Data` has its resource at `App/Data.NestedStack/Data.NestedStackResource`.
pub fn construct_path(address: &str) -> &str {
    let construct = address
        .rsplit_once('/')
        .filter(|(_, last)| last.ends_with(".NestedStackResource"))
        .and_then(|(scope, _)| scope.strip_suffix(".NestedStack"));
    construct.unwrap_or(address)
}

/// A whole statement that comes or goes, and whose actions the table already has in a row.
fn is_tabled(change: &Change, property: &PropertyChange, security: &[SecurityChange]) -> bool {
    let (statement, added) = match (&property.before, &property.after) {
        (None, Some(statement)) => (statement, true),
        (Some(statement), None) => (statement, false),
        _ => return false,
    };
    let own = &statement.to_json()["Action"];
    let lists = |action: &String| {
        own == action || own.as_array().is_some_and(|all| all.iter().any(|own| own == action))
    };
    security.iter().filter(|row| row.address == change.address && row.added == added).any(|row| {
        matches!(&row.rule, SecurityRule::Statement { actions, .. }
            if actions.len() == own.as_array().map_or(1, Vec::len) && actions.iter().all(lists))
    })
}

fn headline(change: &Change, stack_path: &str, options: &Options) -> Line {
    let mark = match change.action {
        Action::Create => Mark::Added,
        Action::Import => Mark::Imported,
        Action::Update | Action::Replace => Mark::Changed,
        Action::Delete => Mark::Removed,
    };
    let path = change.address.relative_to(stack_path).unwrap_or(&change.address);
    let path = construct_path(path.strip_suffix("/Default").unwrap_or(path));
    let mut line = Line::marked(mark).span(Tone::Type, &change.resource_type).text(" ").text(path);
    // The logical id must not push what happens to the resource over a terminal's edge.
    let needed = line.width()
        + change.logical_id.len()
        + impact(change).map_or(1, |(_, text)| text.len() + 2);
    let fits = options.strict || options.width.is_none_or(|width| needed <= width);
    if path != change.logical_id && fits {
        line = line.text(" ").span(Tone::Faint, &change.logical_id);
    }
    if let Some((tone, impact)) = impact(change) {
        line = line.text(" ").span(tone, impact);
    }
    match (change.action, change.policy_action) {
        (Action::Replace, Some(PolicyAction::Retained)) => line.text(" (the old one is orphaned)"),
        (Action::Replace | Action::Delete, Some(PolicyAction::Snapshotted)) => {
            line.text(" (a snapshot is kept)")
        }
        _ => line,
    }
}

fn impact(change: &Change) -> Option<(Tone, &'static str)> {
    let retained = change.policy_action == Some(PolicyAction::Retained);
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
