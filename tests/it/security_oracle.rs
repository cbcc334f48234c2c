//! Whatever the real CLI calls broadening widens for us, over the edits of `security_oracle.js`.

use std::process::Command;
use std::sync::Arc;

use cdkx::plan::model::{Change, Resource, StackPlan};
use cdkx::plan::security;
use cdkx::template::value::{Nature, Value};
use serde::Deserialize;
use serde_json::Value as Json;

use crate::support::{Running, tools};

#[derive(Deserialize)]
struct Edit {
    name: String,
    before: Json,
    after: Json,
    /// `None` where the CLI crashes.
    broadens: Option<bool>,
}

/// The scenes use no intrinsics but `Ref` and `Fn::GetAtt`, and only of resources that stay.
fn resolve(json: &Json) -> Value {
    match (json, &json["Ref"], &json["Fn::GetAtt"]) {
        (_, Json::String(id), _) => Value::text(format!("physical-{id}")),
        (_, _, Json::Array(parts)) => {
            let [id, name] = [0, 1].map(|index| parts[index].as_str().unwrap());
            let nature = Nature::Existing { resource: id.into(), custom_name: None };
            Value::unknown(format!("{id}.{name}"), format!("{id}.{name}"), nature)
        }
        (Json::Array(items), ..) => Value::list(items.iter().map(resolve)),
        (Json::Object(fields), ..) => {
            Value::map(fields.iter().map(|(key, field)| (key.clone(), resolve(field))))
        }
        _ => Value::literal(json),
    }
}

fn resource(template: &Json, id: &str) -> Option<Arc<Resource>> {
    let declaration = template["Resources"].get(id)?;
    Some(Arc::new(Resource {
        address: format!("Stack/{id}"),
        logical_id: id.to_owned(),
        resource_type: declaration["Type"].as_str()?.to_owned(),
        properties: resolve(&declaration["Properties"]),
        reference: resolve(&serde_json::json!({"Ref": id})),
        ..Resource::default()
    }))
}

fn plan(Edit { before, after, .. }: &Edit) -> StackPlan {
    let change = |id: &str| Change {
        address: format!("Stack/{id}"),
        before: resource(before, id),
        after: resource(after, id),
        ..Change::default()
    };
    let kept = ["Role", "Group"].iter().filter_map(|id| resource(before, id)).collect();
    StackPlan { changes: ["It", "Renamed"].map(change).into(), kept, ..StackPlan::default() }
}

#[test]
fn whatever_cdk_flags_widens_and_harmless_edits_do_not() {
    let mut oracle = Command::new("node");
    oracle.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/security_oracle.js")).arg(tools());
    let edits = Running::start(oracle).finish().succeeds().json();
    let edits: Vec<Edit> = serde_json::from_value(edits).unwrap();

    let (mut missed, mut noisy, mut stricter) = (Vec::new(), Vec::new(), Vec::new());
    for edit in &edits {
        let rows = security::changes(&plan(edit));
        let widens = rows.iter().any(|row| row.widens);
        // cdk flags a reordered list in a condition, which IAM reads as a set.
        if [" reordered", "Description", "PolicyName"]
            .iter()
            .any(|part| edit.name.contains(part) && !edit.name.contains(" added"))
        {
            noisy.extend(rows.first().map(|_| &edit.name));
        } else if edit.broadens == Some(true) && !widens {
            missed.push(&edit.name);
        } else if edit.broadens == Some(false) && widens {
            stricter.push(&edit.name);
        }
    }
    let flagged = edits.iter().filter(|edit| edit.broadens == Some(true)).count();
    println!("{} edits, {flagged} flagged by cdk; only by us: {stricter:#?}", edits.len());
    assert!(flagged > 500, "the oracle flagged only {flagged} edits");
    assert!(missed.is_empty(), "cdk flags these and we do not: {missed:#?}");
    assert!(noisy.is_empty(), "these change nothing: {noisy:#?}");
}
