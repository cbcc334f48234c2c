//! Collects a stack's changes, and notes what each does to the inputs of later stacks.

use std::cell::RefCell;
use std::sync::Arc;

use serde_json::Value as Json;

use super::values::plain;
use crate::model::change_set::{ChangeAction, ResourceChange};
use crate::model::plan::{Action, Change, OutputChange, PolicyAction, Resource};
use crate::predict::context::{Context, StackPath, if_showable};
use crate::predict::cross_stack::upstream::UpstreamChanges;
use crate::predict::diagnostics::Diagnostics;
use crate::predict::merge::change_set_view::{ChangeSetView, unsigned};
use crate::resources::{self, NESTED_STACK};
use crate::value::Value;
use crate::value::cause::{Cause, Chain};

/// What differs in a stack and its nested stacks.
#[derive(Default)]
pub struct Diff {
    pub changes: Vec<Change>,
    pub kept: Vec<Arc<Resource>>,
    pub outputs: Vec<OutputChange>,
    /// The addresses for which the change set reported a change that was disproved.
    pub cleared: Vec<String>,
    /// Some text is equal only as far as GetTemplate's `?`s let that be told.
    pub may_hide_non_ascii_edit: bool,
}

pub struct Recorder<'a> {
    pub ctx: Context<'a>,
    pub diagnostics: &'a Diagnostics<'a>,
    /// Shared with the input reader, since a stack can read what it writes.
    pub writes: &'a RefCell<UpstreamChanges>,
    pub diff: Diff,
}

impl Recorder<'_> {
    /// Adds a change whose own `chains` say why it happens.
    pub fn push(&mut self, change: Change) {
        let chains = change.chains.clone();
        self.insert(self.diff.changes.len(), change, &chains);
    }

    /// Completes a change from its `before` and `after`. `chains` say why it happens.
    pub fn insert(&mut self, position: usize, mut change: Change, chains: &[Chain]) {
        let (old, new) = (change.before.as_deref(), change.after.as_ref());
        let Some(resource) = new.map(Arc::as_ref).or(old) else { return };
        let of_properties = change.properties.iter().flat_map(|property| &property.chains);
        let links = of_properties.chain(&change.chains).flatten();
        let causes: indexmap::IndexSet<_> = links.chain(&change.causes).cloned().collect();
        change.causes = causes.into_iter().collect();
        change.address.clone_from(&resource.address);
        change.logical_id.clone_from(&resource.logical_id);
        change.resource_type.clone_from(&resource.resource_type);
        change.nested_in.clone_from(&resource.nested_in);
        // If the new name is a secret, so is the old one, which the physical id holds.
        let name = resources::of(&resource.resource_type).name_property;
        let is_hidden = name.is_some_and(|name| resource.properties.get(name).holds_masked());
        change.physical_id = old.filter(|_| !is_hidden).and_then(|old| if_showable(&old.reference));
        let mut writes = self.writes.borrow_mut();
        if let Some(old) =
            old.filter(|_| change.certain && change.policy_action == Some(PolicyAction::Deleted))
        {
            writes.record_deletion(self.ctx.desired, old, chains);
        }
        if let Some(new) =
            new.filter(|_| change.action != Action::Update || !change.properties.is_empty())
        {
            writes.record_write(self.ctx.desired, new, chains);
        }
        self.diff.changes.insert(position, change);
    }

    /// For a nested stack whose resources cannot be listed.
    pub fn unseen_contents(&self, address: &str, action: Action, why: &str) {
        let what = match action {
            Action::Update => "what changes inside it",
            _ => "what is deleted with it",
        };
        self.diagnostics.unverified_changes(address, what, why);
    }

    /// Takes the change set at its word on `entries`, for which there is no template to evaluate.
    pub fn add_reported<'e>(
        &mut self,
        path: &StackPath,
        view: &ChangeSetView,
        entries: impl IntoIterator<Item = &'e ResourceChange>,
    ) {
        let ctx = self.ctx;
        for entry in entries.into_iter().filter(|it| it.action != ChangeAction::NoModification) {
            let address = ctx.address_of(path, &entry.logical_id, &Json::Null);
            let side = |context: &Option<Json>| {
                let properties =
                    context.as_ref().map(|it| unsigned(Value::literal(&it["Properties"])));
                let properties = properties.unwrap_or_default();
                Arc::new(Resource {
                    address: address.clone(),
                    logical_id: entry.logical_id.clone(),
                    resource_type: entry.resource_type.clone(),
                    nested_in: path.nested_in(),
                    properties: ctx.secrets.mark_properties(
                        &address,
                        &entry.resource_type,
                        properties,
                    ),
                    ..Resource::default()
                })
            };
            let (action, certain) = entry.verdict();
            let before = (action >= Action::Update).then(|| side(&entry.before));
            let after = (action != Action::Delete).then(|| side(&entry.after));
            let sides = before.as_ref().zip(after.as_ref());
            let entity = entry.details.iter().find_map(|detail| detail.causing_entity.clone());
            let policy_action =
                (action >= Action::Replace).then(|| entry.old_resource().unwrap_or_default());
            self.push(Change {
                action,
                certain,
                policy_action,
                properties: sides
                    .map(|(old, new)| plain(&old.properties, &new.properties))
                    .unwrap_or_default(),
                chains: vec![vec![Cause::ChangeSet { entity }]],
                before,
                after,
                ..Change::default()
            });
            let child = view.child(&entry.logical_id);
            let is_lost = policy_action.is_some_and(|it| it != PolicyAction::Retained);
            if entry.resource_type == NESTED_STACK
                && (is_lost || (action == Action::Update && child.is_none()))
            {
                self.unseen_contents(
                    &address,
                    action,
                    "the change set does not list its resources",
                );
            }
            if let Some(child) = child {
                self.add_reported(
                    &path.child(&entry.logical_id, &address, None),
                    &child,
                    child.entries(),
                );
            }
        }
    }
}
