//! Changes to a stack itself: tags, protection, notifications, description and transforms.

use std::collections::BTreeSet;

use crate::model::desired::DesiredStack;
use crate::model::inputs::{AS_DEPLOYED, Input, Inputs};
use crate::model::plan::{Setting, SettingChange};
use crate::model::state::DeployedStack;
use crate::secrets::marker::Marker;
use crate::template::Template;
use crate::value::Value;
use crate::value::compare::compare;

pub fn of_stack(
    desired: &DesiredStack,
    deployed: &DeployedStack,
    secrets: &Marker,
) -> Vec<SettingChange> {
    let text =
        |text: Option<&String>| text.map(|text| Value::text(text.as_str())).unwrap_or_default();
    let keys: BTreeSet<_> = deployed.tags.keys().chain(desired.tags.keys()).collect();
    let mut changes = Vec::new();
    for key in keys.into_iter().filter(|key| deployed.tags.get(*key) != desired.tags.get(*key)) {
        let hidden = |value: Value| {
            secrets.mark(&desired.id, Value::map([(key.clone(), value)])).get(key).clone()
        };
        let (before, after) =
            (hidden(text(deployed.tags.get(key))), hidden(text(desired.tags.get(key))));
        changes.push(SettingChange {
            key: Some(key.clone()),
            ..change(Setting::Tag, &before, &after)
        });
    }
    let is_protected = deployed.termination_protection.unwrap_or_default();
    if is_protected != desired.termination_protection {
        changes.push(change(
            Setting::TerminationProtection,
            &Value::truth(is_protected),
            &Value::truth(!is_protected),
        ));
    }
    let lists = [
        (Setting::NotificationArns, &deployed.notification_arns, &desired.notification_arns),
        (Setting::RollbackTriggers, &deployed.rollback_triggers, &desired.rollback_triggers),
    ];
    for (setting, before, after) in lists {
        let Some(after) = after else { continue };
        if listed(before) != listed(after) {
            changes.push(change(
                setting,
                &text(listed(before).as_ref()),
                &text(listed(after).as_ref()),
            ));
        }
    }
    changes
}

pub fn of_template(old: &Template, new: &Template, secrets: &Marker) -> Vec<SettingChange> {
    let compare_section = |(setting, name): (Setting, &str)| {
        let section =
            |template: &Template| template.root().get(name).map(Value::literal).unwrap_or_default();
        let (before, after) = (secrets.mark("", section(old)), secrets.mark("", section(new)));
        compare(&before, &after).may_differ().then(|| change(setting, &before, &after))
    };
    [(Setting::Description, "Description"), (Setting::Transform, "Transform")]
        .into_iter()
        .filter_map(compare_section)
        .collect()
}

/// Records the settings that a saved plan holds to.
pub fn record(inputs: &mut Inputs, desired: &DesiredStack, secrets: &Marker) {
    let tags = Value::map(
        desired.tags.iter().map(|(key, value)| (key.clone(), Value::text(value.as_str()))),
    );
    inputs.record("tags".to_owned(), &secrets.mark(&desired.id, tags), None);
    let list = |arns: &Option<Vec<String>>| {
        arns.as_ref().map_or(AS_DEPLOYED.to_owned(), |arns| listed(arns).unwrap_or_default())
    };
    let settings = [
        ("termination protection", desired.termination_protection.to_string()),
        ("notification ARNs", list(&desired.notification_arns)),
        ("rollback triggers", list(&desired.rollback_triggers)),
    ];
    inputs.desired.insert("template".into(), Input::Template(desired.template.digest().into()));
    inputs.desired.extend(settings.map(|(name, value)| (name.to_owned(), Input::Setting(value))));
}

fn listed(arns: &[String]) -> Option<String> {
    let sorted: BTreeSet<_> = arns.iter().map(String::as_str).collect();
    (!sorted.is_empty()).then(|| Vec::from_iter(sorted).join(", "))
}

fn change(setting: Setting, before: &Value, after: &Value) -> SettingChange {
    let shown = |value: &Value| (!value.is_absent()).then(|| value.into());
    SettingChange { setting, key: None, before: shown(before), after: shown(after) }
}
