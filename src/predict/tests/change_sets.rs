//! Builds change sets as CloudFormation would give them.

use super::*;
use crate::model::change_set::{ChangeSet, Detail, Outcome, ResourceChange};
use crate::model::state::DeployedParameter;

pub const AFTER_APPLY: &str = "{{changeSet:KNOWN_AFTER_APPLY}}";
pub const PLACEHOLDER: &str = "{{IntrinsicFunction:Orders/A.Outputs.Out/Fn::GetAtt}}";

pub fn ready(changes: impl Into<Vec<ResourceChange>>) -> ChangeSet {
    ChangeSet { changes: changes.into(), ..ChangeSet::default() }
}

pub fn empty() -> ChangeSet {
    ChangeSet { outcome: Outcome::Empty, ..ChangeSet::default() }
}

pub fn failed(reason: &str) -> ChangeSet {
    let outcome = Outcome::Failed { reason: reason.into(), details: Vec::new() };
    ChangeSet { outcome, ..ChangeSet::default() }
}

/// A nested change set whose parameter `In` was not resolved.
pub fn ready_with_placeholder(changes: impl Into<Vec<ResourceChange>>) -> ChangeSet {
    let parameter = DeployedParameter { value: PLACEHOLDER.into(), resolved: None };
    ChangeSet { parameters: [("In".to_owned(), parameter)].into(), ..ready(changes) }
}

pub fn entry(action: &str, logical_id: &str, kind: &str) -> ResourceChange {
    ResourceChange {
        action: action.into(),
        logical_id: logical_id.into(),
        resource_type: format!("AWS::{kind}"),
        ..ResourceChange::default()
    }
}

/// Of a resource that the evaluator has, so that the type does not matter.
pub fn modify(logical_id: &str, replacement: &str) -> ResourceChange {
    ResourceChange { replacement: Some(replacement.into()), ..entry("Modify", logical_id, "") }
}

pub fn child(logical_id: &str, change_set: ChangeSet) -> ResourceChange {
    let listed = entry("Modify", logical_id, "CloudFormation::Stack");
    ResourceChange { child: Some(Box::new(change_set)), ..listed }
}

impl ResourceChange {
    pub(super) fn edited(self, name: &str, recreation: &str) -> Self {
        self.detail(name, recreation, "DirectModification", "Static")
    }

    pub(super) fn by_parameter(self, name: &str, recreation: &str) -> Self {
        self.detail(name, recreation, "ParameterReference", "Static").detail(
            name,
            recreation,
            "DirectModification",
            "Dynamic",
        )
    }

    pub(super) fn by_attribute(self, name: &str, recreation: &str) -> Self {
        self.detail(name, recreation, "ResourceAttribute", "Dynamic")
    }

    pub(super) fn detail(
        mut self,
        name: &str,
        recreation: &str,
        source: &str,
        evaluation: &str,
    ) -> Self {
        self.details.push(Detail {
            attribute: "Properties".into(),
            name: Some(name.to_owned()).filter(|name| !name.is_empty()),
            requires_recreation: Some(recreation.into()),
            evaluation: Some(evaluation.into()),
            source: Some(source.into()),
            causing_entity: None,
        });
        self
    }

    /// The values of the property last detailed.
    pub(super) fn values(self, before: &str, after: &str) -> Self {
        let name = self.details.last().and_then(|detail| detail.name.clone()).unwrap();
        let context = |value| Some(json!({"Properties": {&name: value}}));
        Self { before: context(before), after: context(after), ..self }
    }
}

/// The plan of the stack last selected, given its change set.
pub fn with_change_set(world: &mut World, change_set: ChangeSet) -> StackPlan {
    world.last_step().change_set = Some(change_set);
    world.last()
}
