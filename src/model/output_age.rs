//! Dates the outputs that cdk generates for weak references, by the resources that they come from.
//!
//! Such an output is named after its expression (`PublishOutputRefQueue...`), so its value changes
//! only when that resource does.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value as Json;

use crate::resources::{self, Attribute};
use crate::template::{Template, as_call, resource_type};

pub fn is_generated(output: &str) -> bool {
    ["PublishOutputRef", "PublishOutputFnGetAtt"].iter().any(|prefix| output.starts_with(prefix))
}

/// `touched` has the time of each resource's last update.
pub fn outputs_since(template: &Template, touched: &HashMap<String, i64>) -> BTreeMap<String, i64> {
    let date = |(name, output): (&String, &Json)| {
        let logical_id = match as_call(&output["Value"]).filter(|_| is_generated(name))? {
            ("Ref", target) => target.as_str()?,
            ("Fn::GetAtt", target) => {
                let kind = resource_type(template.resources().get(target[0].as_str()?)?);
                let moves_by_itself = resources::attribute(kind, target[1].as_str()?)
                    == Attribute::Volatile
                    && !resources::is_custom(kind);
                target[0].as_str().filter(|_| !moves_by_itself)?
            }
            _ => return None,
        };
        Some((name.clone(), *touched.get(logical_id)?))
    };
    template.section("Outputs").iter().filter_map(date).collect()
}
