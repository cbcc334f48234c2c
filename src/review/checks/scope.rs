//! The stack that a check looks at, and how it writes a finding there.

use globset::GlobSet;

use super::custom;
use crate::model::plan::{Action, Change, PolicyAction, Resource, StackAction, StackPlan};
use crate::resources;
use crate::review::{Code, Finding};
use crate::value::Value;

#[derive(Clone, Copy)]
pub struct StackContext<'a> {
    pub stack: &'a StackPlan,
    /// Its place in the deploy order.
    pub order: usize,
    pub stateful: &'a GlobSet,
}

impl<'a> StackContext<'a> {
    pub fn finding(self, code: Code, address: &str, message: impl Into<String>) -> Finding {
        Finding {
            code,
            address: address.to_owned(),
            message: message.into(),
            stack: self.stack.id.clone(),
            account: self.stack.account.clone(),
            region: self.stack.region.clone(),
            step: Some(self.order),
            ..Finding::default()
        }
    }

    pub fn about_stack(self, code: Code, message: impl Into<String>) -> Finding {
        self.finding(code, &self.stack.id, message)
    }

    pub fn about(self, change: &Change, code: Code, message: impl Into<String>) -> Finding {
        let resource_type = Some(change.resource_type.clone());
        Finding { resource_type, ..self.finding(code, &change.address, message) }
    }

    /// The changes with one of `actions`. A nested stack is judged by its contents, not as one.
    pub fn changes(self, actions: &'a [Action]) -> impl Iterator<Item = &'a Change> {
        self.stack.changes.iter().filter(|change| {
            actions.contains(&change.action)
                && !change.is_nested_stack()
                && !change.is_cdk_metadata()
        })
    }

    /// Every resource as it is deployed, with its change if it has one.
    pub fn deployed(self) -> impl Iterator<Item = (&'a Resource, Option<&'a Change>)> {
        let changed = self.stack.changes.iter();
        let changed = changed.filter_map(|change| Some((change.before.as_deref()?, Some(change))));
        changed.chain(self.stack.kept.iter().map(|kept| (&**kept, None)))
    }

    /// Whether the old stack is gone before the new one is made, unlike in an update.
    pub fn is_recreated(self) -> bool {
        self.stack.action == StackAction::Recreate
    }

    pub fn environment(self) -> [&'a str; 2] {
        [&self.stack.account, &self.stack.region]
    }

    pub fn holds_data(self, change: &Change) -> bool {
        self.is_stateful(&change.resource_type, change.old_properties())
    }

    pub fn is_stateful(self, resource_type: &str, properties: &Value) -> bool {
        resources::holds_data(resource_type, properties)
            || custom::owns_data(resource_type, properties)
            || self.stateful.is_match(resource_type)
    }
}

impl Finding {
    pub(super) fn next(self, step: impl Into<String>) -> Self {
        Self { next_step: Some(step.into()), ..self }
    }

    pub(super) fn losing_data(self, may_lose_data: bool) -> Self {
        Self { may_lose_data, ..self }
    }
}

impl Change {
    pub(super) fn old_properties(&self) -> &Value {
        self.before.as_ref().map_or(Value::absent(), |resource| &resource.properties)
    }

    pub(super) fn new_properties(&self) -> &Value {
        self.after.as_ref().map_or(Value::absent(), |resource| &resource.properties)
    }

    /// As cdk's approval level `destructive` counts.
    pub fn is_destructive(&self) -> bool {
        self.lets_one_go() && !self.is_cdk_metadata()
    }

    pub(super) fn is_retained(&self) -> bool {
        self.fate == Some(PolicyAction::Retained)
    }

    /// Whether it surely makes a new physical resource.
    pub(super) fn makes_one(&self) -> bool {
        self.certain && matches!(self.action, Action::Create | Action::Replace)
    }

    /// Whether the deployed resource leaves the stack, or may.
    pub(super) fn lets_one_go(&self) -> bool {
        matches!(self.action, Action::Delete | Action::Replace)
    }
}
