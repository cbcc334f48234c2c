//! The words for weakened safeguards and wider permissions.

use indexmap::IndexSet;

use super::{Words, is_or_may_be, listed, say};
use crate::model::plan::{SecurityChange, SecurityRule};
use crate::review::checks::{Safeguard, Switch, Weakening};

/// How many rules a message describes. The report's tables hold them all.
const MOST_DESCRIBED: usize = 2;

pub fn safeguard(safeguard: &Safeguard) -> Words {
    match safeguard {
        Safeguard::TerminationProtectionOff => say("termination protection is switched off")
            .advise("set terminationProtection: true on the stack to keep it"),
        Safeguard::Weakened(all) => say(format!("its {}", listed(all.iter().map(weakening))))
            .advise("restore the setting, unless you mean to delete or replace this resource next"),
        Safeguard::BlocksDeletion { switch, deletes_stack } => {
            let outcome = match deletes_stack {
                true => "the stack ends in DELETE_FAILED",
                false => {
                    "the update goes through, and leaves the old one running outside the stack"
                }
            };
            say(format!("its {} is on, so deleting it fails: {outcome}", label(switch))).advise(
                "first deploy it with the protection off, or with RemovalPolicy.RETAIN to keep it",
            )
        }
    }
}

fn weakening(weakening: &Weakening) -> String {
    match weakening {
        Weakening::SwitchedOff { switch, certain } => {
            format!("{} {} switched off", label(switch), is_or_may_be(*certain))
        }
        Weakening::Policy { name, before, after, certain } => {
            format!("{name} {} weakened from {before} to {after}", is_or_may_be(*certain))
        }
    }
}

fn label(Switch { name, region }: &Switch) -> String {
    region.as_ref().map_or_else(|| name.clone(), |region| format!("{name} in {region}"))
}

/// Describes the rows that really widen, or else says why none does.
pub fn security(rows: &[SecurityChange]) -> String {
    let real = rows.iter().filter(|row| row.harmless.is_none());
    let real: IndexSet<_> = real.map(describe).collect();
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
