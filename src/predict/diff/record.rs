//! Enters changes in the plan: removals, a change set's own entries, and what every change shares.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value as Json;

use super::values::plain;
use crate::model::change_set::ResourceChange;
use crate::model::plan::{Action, Change, PolicyAction, Resource};
use crate::model::policy_action;
use crate::predict::merge::change_set_view::{ChangeSetView, UNLISTED};
use crate::predict::predictor::{Predictor, StackPath};
use crate::predict::resolve::deployed::DeployedResource;
use crate::predict::resolve::nested::unsigned;
use crate::resources::NESTED_STACK;
use crate::value::Value;
use crate::value::cause::{Cause, Chain};

impl Predictor<'_> {
    /// Lists a deleted resource and, for a nested stack, all that is inside it.
    pub fn remove(
        &self,
        old: &DeployedResource,
        entry: Option<&ResourceChange>,
        chains: &[Chain],
        certain: bool,
        is_retained: bool,
    ) {
        let resource = &old.resource;
        let fate = if is_retained {
            PolicyAction::Retained
        } else {
            entry
                .and_then(ResourceChange::fate)
                .unwrap_or_else(|| policy_action::of_removal(resource))
        };
        let chains =
            if chains.is_empty() { self.edit_causes(&resource.address) } else { chains.to_vec() };
        let change = Change {
            action: Action::Delete,
            certain,
            fate: Some(fate),
            chains: chains.clone(),
            ..Change::default()
        };
        self.record(self.position(), change, Some(resource), None, &chains);
        if let Some(child) = &old.child {
            child.resources.values().for_each(|inner| {
                self.remove(inner, None, &chains, certain, fate == PolicyAction::Retained)
            });
            if fate != PolicyAction::Retained {
                self.publish(&child.place, Some(child), &BTreeMap::new());
            }
        } else if resource.resource_type == NESTED_STACK && fate != PolicyAction::Retained {
            self.unseen_contents(&resource.address, Action::Delete, "its template is not at hand");
        }
    }

    /// For a nested stack whose resources cannot be listed.
    pub fn unseen_contents(&self, address: &str, action: Action, why: &str) {
        let what = if action == Action::Update {
            "what changes inside it"
        } else {
            "what is deleted with it"
        };
        self.unverified_changes(address, what.to_owned(), why);
    }

    /// Lists the entries of a change set for which there is no template to evaluate.
    pub fn add_change_set_only_changes(
        &self,
        place: &StackPath,
        view: &ChangeSetView,
        is_unhandled: &dyn Fn(&str) -> bool,
    ) {
        for entry in view
            .entries()
            .iter()
            .filter(|entry| is_unhandled(&entry.logical_id) && entry.action != UNLISTED)
        {
            let address = self.address_of(place, &entry.logical_id, &Json::Null);
            let side = |context: &Option<Json>| {
                let properties = context
                    .as_ref()
                    .map(|context| unsigned(Value::literal(&context["Properties"])))
                    .unwrap_or_default();
                Arc::new(Resource {
                    address: address.clone(),
                    logical_id: entry.logical_id.clone(),
                    resource_type: entry.resource_type.clone(),
                    nested_in: place.nested_in(),
                    properties: self.ctx.secrets.mark_properties(
                        &address,
                        &entry.resource_type,
                        properties,
                    ),
                    ..Resource::default()
                })
            };
            let (action, certain) = entry.verdict();
            let old = (action >= Action::Update).then(|| side(&entry.before));
            let new = (action != Action::Delete).then(|| side(&entry.after));
            let entity = entry.details.iter().find_map(|detail| detail.causing_entity.clone());
            let chains = vec![vec![Cause::ChangeSet { entity }]];
            let change = Change {
                action,
                certain,
                fate: (action >= Action::Replace).then(|| entry.fate().unwrap_or_default()),
                properties: old
                    .as_ref()
                    .zip(new.as_ref())
                    .map(|(old, new)| plain(&old.properties, &new.properties))
                    .unwrap_or_default(),
                chains: chains.clone(),
                ..Change::default()
            };
            self.record(self.position(), change, old.as_ref(), new.as_ref(), &chains);
            let child = view.child(&entry.logical_id);
            let is_lost = action >= Action::Replace && entry.fate() != Some(PolicyAction::Retained);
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
                self.add_change_set_only_changes(
                    &place.child(&entry.logical_id, &address, None),
                    &child,
                    &|_| true,
                );
            }
        }
    }

    pub fn position(&self) -> usize {
        self.ledger().plan.changes.len()
    }

    /// Completes a change from its resources, and notes what it does to later stacks' inputs.
    pub fn record(
        &self,
        position: usize,
        mut change: Change,
        old: Option<&Arc<Resource>>,
        new: Option<&Arc<Resource>>,
        chains: &[Chain],
    ) {
        let Some(resource) = new.or(old) else { return };
        let links = change
            .properties
            .iter()
            .flat_map(|property| &property.chains)
            .chain(&change.chains)
            .flatten();
        let causes: indexmap::IndexSet<_> = links.chain(&change.causes).cloned().collect();
        change.causes = causes.into_iter().collect();
        change.address.clone_from(&resource.address);
        change.logical_id.clone_from(&resource.logical_id);
        change.resource_type.clone_from(&resource.resource_type);
        change.nested_in.clone_from(&resource.nested_in);
        // A name that turns secret now was a secret before.
        let name = crate::resources::name_property(&resource.resource_type);
        let is_hidden = name.is_some_and(|name| resource.properties.get(name).holds_masked());
        change.physical_id = old
            .filter(|_| !is_hidden)
            .and_then(|old| crate::predict::predictor::if_showable(&old.reference));
        (change.before, change.after) = (old.cloned(), new.cloned());
        let removed = old.filter(|_| change.certain && change.fate == Some(PolicyAction::Deleted));
        let writes = change.action != Action::Update || !change.properties.is_empty();
        let mut ledger = self.ledger();
        ledger.effects.record(
            self.env(),
            &self.desired.id,
            removed.map(|old| &**old),
            new.filter(|_| writes),
            chains,
        );
        ledger.plan.changes.insert(position, change);
    }
}
