//! One finding for each resource whose permissions or network rules widen.

use indexmap::{IndexMap, IndexSet};

use super::scope::Scope;
use super::words::listed;
use crate::plan::model::{SecurityChange, SecurityRule};
use crate::review::{Code, Finding};

/// The report's tables hold them all.
const MOST_DESCRIBED: usize = 2;

pub fn check(scope: Scope) -> Vec<Finding> {
    let mut by_address: IndexMap<_, IndexSet<_>> = IndexMap::new();
    for row in scope.stack.security.iter().filter(|row| row.widens) {
        by_address.entry((&row.address, &row.resource_type)).or_default().insert(describe(row));
    }
    let finding = |((address, resource_type), rows): ((&String, &String), IndexSet<String>)| {
        let more = rows.len().saturating_sub(MOST_DESCRIBED);
        let mut rows: Vec<_> = rows.into_iter().take(MOST_DESCRIBED).collect();
        rows.extend((more > 0).then(|| format!("and {more} more")));
        let finding = scope.finding(Code::Security, address, rows.join("; "));
        Finding { resource_type: Some(resource_type.clone()), ..finding }
    };
    by_address.into_iter().map(finding).collect()
}

fn describe(row: &SecurityChange) -> String {
    let verb = |added, removed| if row.added { added } else { removed };
    match &row.rule {
        SecurityRule::Statement { effect, actions, resources, principals, .. } => {
            let verb = match effect.as_str() {
                "Deny" => verb("denies", "no longer denies"),
                _ => verb("allows", "no longer allows"),
            };
            let part = |word, items: &[String]| match items {
                [] => String::new(),
                _ => format!(" {word} {}", listed(items)),
            };
            format!("{verb} {}{}{}", listed(actions), part("on", resources), part("to", principals))
        }
        SecurityRule::ManagedPolicy { identity, policy } => {
            format!("{} {policy} for {identity}", verb("attaches", "detaches"))
        }
        SecurityRule::Network { group, inbound, protocol, peer } => {
            let direction = if *inbound { "from" } else { "to" };
            format!("{} {group} for {protocol} {direction} {peer}", verb("opens", "closes"))
        }
        SecurityRule::Other { description } => format!("{} {description}", verb("adds", "removes")),
    }
}
