//! The policy in force, a line for each entry.

use super::pattern::Pattern;
use super::{Entry, Policy, StaleContext};
use crate::model::desired::PreviousParameters;

impl Policy {
    /// Each setting and entry with its file and line, in the order in which they apply.
    pub fn summary(&self) -> Vec<String> {
        let mut lines = vec![match &self.safe {
            Some(entry) => format!("safe = {} ({})", entry.value, entry.origin),
            None => "safe = false (default)".to_owned(),
        }];

        if self
            .parameters
            .iter()
            .all(|entry| entry.value.stack.is_some() || entry.value.name.is_some())
        {
            lines
                .push(format!("previous-parameters = {} (default)", PreviousParameters::default()));
        }
        lines.extend(self.parameters.iter().map(|entry @ Entry { value: rule, .. }| {
            let selectors = [("stack", text(&rule.stack)), ("name", text(&rule.name))];
            line(entry, &format!("previous-parameters = {}", rule.previous), &selectors)
        }));

        if self.context.iter().all(|entry| entry.value.key.is_some()) {
            lines.push(format!("stale-context = {} (default)", StaleContext::default()));
        }
        lines.extend(self.context.iter().map(|entry @ Entry { value: rule, .. }| {
            line(entry, &format!("stale-context = {}", rule.stale), &[("key", text(&rule.key))])
        }));

        lines.extend(self.stateful.patterns.iter().map(|pattern| format!("stateful {pattern}")));
        lines.extend(self.masks.patterns.iter().map(|pattern| format!("mask {pattern}")));
        lines.extend(self.rules.iter().map(|entry @ Entry { value: rule, .. }| {
            let selectors = [
                ("stack", text(&rule.stack)),
                ("account", text(&rule.account)),
                ("region", text(&rule.region)),
                ("type", text(&rule.resource_type)),
                ("address", text(&rule.address)),
            ];
            let finding = rule.finding.map_or("every finding".to_owned(), |code| code.to_string());
            line(entry, &format!("{} {finding}", rule.verdict), &selectors)
        }));
        lines
    }
}

fn text(selector: &Option<Pattern>) -> Option<String> {
    selector.as_ref().map(Pattern::to_string)
}

fn line<T>(entry: &Entry<T>, effect: &str, selectors: &[(&str, Option<String>)]) -> String {
    let given: Vec<_> = selectors
        .iter()
        .filter_map(|(name, pattern)| Some(format!("{name} {}", pattern.as_ref()?)))
        .collect();
    let joint = if given.is_empty() { "" } else { " for " };
    format!("{effect}{joint}{} ({})", given.join(", "), entry.origin)
}
