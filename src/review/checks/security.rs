//! One finding for each resource whose permissions or network rules widen.

use indexmap::{IndexMap, IndexSet};

use super::scope::StackContext;
use super::words::listed;
use crate::model::plan::{SecurityChange, SecurityRule};
use crate::review::{Code, Finding};

/// The report's tables hold them all.
const MOST_DESCRIBED: usize = 2;

pub fn check(scope: StackContext) -> Vec<Finding> {
    let mut by_address: IndexMap<_, Vec<_>> = IndexMap::new();
    for row in scope.stack.security.iter().filter(|row| row.widens) {
        by_address.entry((&row.address, &row.resource_type)).or_default().push(row);
    }
    let finding = |((address, resource_type), rows): ((&String, &String), Vec<_>)| {
        let finding = scope.finding(Code::Security, address, message(&rows));
        Finding { resource_type: Some(resource_type.clone()), ..finding }
    };
    by_address.into_iter().map(finding).collect()
}

/// Tells of the rows that really widen, or else of why none does.
fn message(rows: &[&SecurityChange]) -> String {
    let real = rows.iter().filter(|row| row.harmless.is_none());
    let real: IndexSet<_> = real.map(|row| describe(row)).collect();
    if real.is_empty() {
        let reasons: IndexSet<_> = rows.iter().filter_map(|row| row.harmless.as_ref()).collect();
        return format!("cdk asks about this edit, but access does not widen: {}", listed(reasons));
    }
    let more = real.len().saturating_sub(MOST_DESCRIBED);
    let mut shown: Vec<_> = real.into_iter().take(MOST_DESCRIBED).collect();
    shown.extend((more > 0).then(|| format!("and {more} more")));
    shown.join("; ")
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
