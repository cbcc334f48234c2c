//! All that cdkx knows about resource types. [`of`] merges a table that is generated from AWS's
//! service spec with our own entries in `services`. No other module spells out a type's name.
//!
//! Where the other modules' tables went (`it` is `resources::of(resource_type)`):
//! - routine.rs: `it.is_routine`, `it.is_interchangeable` (its test is here now)
//! - data.rs: `it.contents()`, `RESTORE_SOURCES`
//! - custom.rs: `owns_data` is part of `it.holds_data(properties)`; `leaves_its_data` is
//!   `it.spares_data(properties)`; `is_harmless` is `it.has_harmless_delete(properties)`, which for
//!   `BUCKET_DEPLOYMENT` is "retains"; `EMPTIERS` is `it.empties` and `it.is_emptiable`; the
//!   handlers' words are `it.delete_handler` and `it.delete_loses_data`
//! - moves.rs: `it.known_outside_by`, `LOG_GROUP` (also for policy/evaluate.rs)
//! - safeguards.rs: `PROTECTIONS`, `LISTED_PROTECTIONS`; values.rs: `resources::family`
//! - will_fail: `it.set_once`, and the constants in names.rs
//! - diff/resource.rs: `NAME_IN_PHYSICAL_ID` is `it.name_in(physical_id)`
//! - resolve/scope.rs: the whole `match` of `reference_to` is `it.reference`, except that the
//!   secret attachment's early return is for `it.ref_repeats_arn` (`Some("SecretId")`)
//! - upstream.rs and security/: the constants in names.rs; `reviews` is `it.scrutinies`
//!
//! The one-line functions at the end of this file go once nothing calls them.

mod attributes;
mod effect;
mod info;
mod names;
mod services;
#[cfg(test)]
mod tests;

pub use self::attributes::{Attribute, attribute};
pub use self::effect::{Edit, Effect, Impact, effect, has_rule};
pub use self::info::{Emptier, Scrutiny, TypeInfo, of};
pub use self::names::*;
use crate::value::Value;

pub fn is_custom(resource_type: &str) -> bool {
    resource_type.starts_with("Custom::") || resource_type == "AWS::CloudFormation::CustomResource"
}

/// The type whose names and data a resource shares: `Table` and `TableV2` are both tables.
pub fn family(resource_type: &str) -> &str {
    of(resource_type).family.unwrap_or(resource_type)
}

/// The values that no two live resources of a type can share: the name, then its scope, in which
/// an unset part is absent. `None` if CloudFormation generates the name, or it need not be unique.
pub fn physical_identity(resource_type: &str, properties: &Value) -> Option<Vec<Value>> {
    let info = of(resource_type);
    let name = info.name_property?;
    let part = |property: &&str| match (resource_type, *property) {
        (DNS_RECORD, "Name" | "HostedZoneName") => dns_name(properties.get(property)),
        _ => properties.get(property).clone(),
    };
    properties.get(name).is_set().then(|| [name].iter().chain(info.name_scope).map(part).collect())
}

/// DNS ignores case and a final dot.
fn dns_name(name: &Value) -> Value {
    let Some(text) = name.as_text() else { return name.clone() };
    Value { kind: Value::text(text.trim_end_matches('.').to_lowercase()).kind, ..name.clone() }
}

pub fn is_known(resource_type: &str) -> bool {
    of(resource_type).is_known
}

pub fn is_taggable(resource_type: &str) -> bool {
    of(resource_type).is_taggable
}

pub fn reviews(resource_type: &str) -> &'static [Scrutiny] {
    &of(resource_type).scrutinies
}

pub fn name_property(resource_type: &str) -> Option<&'static str> {
    of(resource_type).name_property
}

pub fn is_stateful(resource_type: &str) -> bool {
    of(resource_type).holds_data(Value::absent())
}

pub fn holds_data(resource_type: &str, properties: &Value) -> bool {
    of(resource_type).holds_data(properties)
}

pub fn can_snapshot(resource_type: &str) -> bool {
    of(resource_type).can_snapshot
}

pub fn default_deletion_policy(resource_type: &str, properties: &Value) -> &'static str {
    of(resource_type).default_deletion_policy(properties)
}
