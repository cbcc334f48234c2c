//! All that cdkx knows about resource types. [`of`] merges a table that is generated from AWS's
//! service spec with our own entries in `services`. No other module spells out a type's name.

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
