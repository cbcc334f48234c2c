//! The new side: evaluates each resource in turn and decides its change, on which the values of
//! the resources after it depend.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value as Json;

use super::change_set::ResourceChange;
use super::deployed::{Deployed, DeployedResource};
use super::difference::{plain, same_text};
use super::effects::Published;
use super::fate;
use super::model::{Action, Change, Fate, Resource};
use super::outputs::evaluate_outputs;
use super::parameters::{Bindings, references};
use super::revision::{Pair, Revision, comes_from_elsewhere};
use super::scope::{Entry, Movement, NESTED_STACK, StackScope};
use super::walk::{Place, Side, Walk};
use super::witness::Witness;
use crate::error::Result;
use crate::template::cause::{Cause, Chain, ResourceEvent};
use crate::template::compare::{Comparison, compare};
use crate::template::evaluate::Evaluator;
use crate::template::model::Template;
use crate::template::spec::Attribute;
use crate::template::value::Value;

/// Whether a resource is part of the stack after the deploy.
#[derive(Clone, Copy, PartialEq)]
enum Presence {
    Present,
    Absent,
    Doubtful,
}

impl Walk<'_> {
    /// Adds the stack's changes to the ledger, and gives its outputs.
    pub fn evaluate_successor(
        &self,
        place: &Place,
        template: &Template,
        bindings: &Bindings,
        deployed: Option<&Deployed>,
        witness: Option<&Witness>,
    ) -> Result<BTreeMap<String, Published>> {
        self.ledger().unproved |=
            deployed.is_none_or(|deployed| deployed.template.digest() != template.digest());
        let nothing_revealed = HashMap::new();
        let evaluator = Evaluator::new(template);
        let mut scope = StackScope {
            walk: self,
            place,
            side: Side::After,
            parameters: references(bindings),
            entries: HashMap::new(),
            revealed: deployed.map_or(&nothing_revealed, |deployed| &deployed.revealed),
            deployed,
        };
        let mut handled = HashSet::new();
        for (logical_id, declaration) in evaluator.ordered_resources(&scope) {
            let old = deployed.and_then(|deployed| deployed.resources.get(logical_id));
            let condition = evaluator.presence(declaration, &scope);
            let presence = self.presence(&condition, old, witness, logical_id);
            if let Some(old) = old.filter(|_| presence != Presence::Present) {
                let entry = witness.and_then(|witness| witness.entry(logical_id));
                self.remove(old, entry, &condition.causes, presence == Presence::Absent, false);
            } else if presence != Presence::Absent {
                let certain = presence == Presence::Present;
                let entry = self.successor(
                    &scope,
                    &evaluator,
                    (logical_id, declaration),
                    (&condition, certain),
                    witness,
                )?;
                scope.entries.insert(logical_id.clone(), entry);
            } else {
                continue;
            }
            handled.insert(logical_id.as_str());
        }
        for (logical_id, old) in deployed.iter().flat_map(|deployed| &deployed.resources) {
            if handled.insert(logical_id) {
                self.remove(
                    old,
                    witness.and_then(|witness| witness.entry(logical_id)),
                    &[],
                    true,
                    false,
                );
            }
        }
        if let Some(witness) = witness {
            let is_declared =
                |id: &str| witness.was_misled && template.resources().contains_key(id);
            self.take_witness_at_its_word(place, witness, &|id| {
                !handled.contains(id) && !is_declared(id)
            });
        }
        let outputs = evaluate_outputs(&evaluator, template, &scope);
        evaluator
            .finish()
            .map_err(|error| error.context(format!("the template of {}", place.address)))?;
        Ok(self.publish(place, deployed, &outputs))
    }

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
            Fate::Retained
        } else {
            entry.and_then(ResourceChange::fate).unwrap_or_else(|| fate::of_removal(resource))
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
                self.remove(inner, None, &chains, certain, fate == Fate::Retained)
            });
            if fate != Fate::Retained {
                self.publish(&child.place, Some(child), &BTreeMap::new());
            }
        } else if resource.resource_type == NESTED_STACK
            && fate != Fate::Retained
            && self.around.facts.is_offline()
        {
            self.unverified(
                &resource.address,
                "what is deleted with it".to_owned(),
                "its template is not at hand",
            );
        }
    }

    /// Lists the entries of a change set for which there is no template to evaluate.
    pub fn take_witness_at_its_word(
        &self,
        place: &Place,
        witness: &Witness,
        is_unhandled: &dyn Fn(&str) -> bool,
    ) {
        for entry in witness
            .entries()
            .iter()
            .filter(|entry| is_unhandled(&entry.logical_id) && entry.action != "NoModification")
        {
            let address = self.address_of(place, &entry.logical_id, &Json::Null);
            let side = |context: &Option<Json>| {
                let properties = context
                    .as_ref()
                    .map(|context| Value::literal(&context["Properties"]))
                    .unwrap_or_default();
                Arc::new(Resource {
                    address: address.clone(),
                    logical_id: entry.logical_id.clone(),
                    resource_type: entry.resource_type.clone(),
                    nested_in: place.nested_in(),
                    properties: self.around.secrets.conceal(&address, properties),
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
            if let Some(child) = witness.child(&entry.logical_id) {
                self.take_witness_at_its_word(
                    &place.child(&entry.logical_id, &address, None),
                    &child,
                    &|_| true,
                );
            }
        }
    }

    fn presence(
        &self,
        condition: &Value,
        old: Option<&DeployedResource>,
        witness: Option<&Witness>,
        logical_id: &str,
    ) -> Presence {
        let from = |present| if present { Presence::Present } else { Presence::Absent };
        let listed = witness
            .filter(|witness| !witness.was_misled)
            .map(|witness| witness.entry(logical_id).map(|entry| entry.verdict().0));
        match (condition.as_truth(), listed) {
            (Some(true), Some(Some(Action::Delete)))
                if old.is_some() && condition.causes.is_empty() =>
            {
                Presence::Absent
            }
            (Some(truth), _) => from(truth),
            _ if old.is_some_and(|old| compare(&old.presence, condition) == Comparison::Equal) => {
                Presence::Present
            }
            _ if comes_from_elsewhere(&condition.causes) => Presence::Doubtful,
            (None, Some(Some(action))) => from(action != Action::Delete),
            (None, Some(None)) => from(old.is_some()),
            (None, None) => Presence::Doubtful,
        }
    }

    fn successor(
        &self,
        scope: &StackScope,
        evaluator: &Evaluator,
        (logical_id, declaration): (&str, &Json),
        (condition, certain): (&Value, bool),
        witness: Option<&Witness>,
    ) -> Result<Entry> {
        let old = scope.deployed.and_then(|deployed| deployed.resources.get(logical_id));
        let physical_id = old.and_then(|old| old.resource.reference.as_text());
        let mut new = scope.resource(evaluator, logical_id, declaration, physical_id);
        let position = self.position();
        let outputs = if new.resource_type == NESTED_STACK {
            let old = old.map(|old| (&*old.resource, old.child.as_ref()));
            let witness = witness.and_then(|witness| witness.child(logical_id));
            self.successor_child(scope.place, &mut new, declaration, old, witness.as_ref())?
        } else {
            None
        };
        let revision = match old.zip(scope.deployed) {
            Some((old, deployed)) => {
                let (old_text, update_policy) = (
                    &deployed.template.resources()[logical_id],
                    evaluator.value(&declaration["UpdatePolicy"], scope),
                );
                let pair = Pair {
                    old: &old.resource,
                    new: &new,
                    old_text,
                    new_text: declaration,
                    update_policy: &update_policy,
                    witness,
                };
                self.revise(&pair).or_else(|| self.contents_revision(position))
            }
            None => {
                let is_import = witness
                    .and_then(|witness| witness.entry(logical_id))
                    .is_some_and(|entry| entry.action == "Import");
                let declared_before = scope
                    .deployed
                    .and_then(|deployed| deployed.template.resources().get(logical_id));
                let by_condition = declared_before.is_some_and(|before| {
                    same_text(&before["Condition"], &declaration["Condition"])
                });
                let chains = if by_condition && !condition.causes.is_empty() {
                    condition.causes.clone()
                } else {
                    self.edit_causes(&new.address)
                };
                let action = if is_import { Action::Import } else { Action::Create };
                Some(Revision {
                    change: Change { action, certain, chains: chains.clone(), ..Change::default() },
                    properties: Vec::new(),
                    chains,
                })
            }
        };
        let Some(Revision { change, properties, chains }) = revision else {
            let resource = Arc::new(new);
            self.ledger().plan.kept.push(resource.clone());
            return Ok(Entry { resource, movement: None, outputs });
        };
        let event = match (change.action, change.certain) {
            (Action::Create, _) => Some(ResourceEvent::Created),
            (Action::Replace, true) => Some(ResourceEvent::Replaced),
            // An imported resource may be the very one that was named before.
            (Action::Replace | Action::Import, _) => Some(ResourceEvent::MayBeReplaced),
            _ => (!properties.is_empty()).then_some(ResourceEvent::Updated),
        };
        let movement = event.map(|event| Movement::new(&new.address, event, properties, &chains));
        new.reference =
            scope.identifier(&new, None, Attribute::Identity, movement.as_ref(), physical_id);
        let resource = Arc::new(new);
        self.record(position, change, old.map(|old| &old.resource), Some(&resource), &chains);
        Ok(Entry { resource, movement, outputs })
    }

    /// A nested stack is updated when anything inside it is.
    fn contents_revision(&self, position: usize) -> Option<Revision> {
        let ledger = self.ledger();
        let contents = &ledger.plan.changes[position..];
        let causes = contents.first()?.causes.clone();
        let change = Change {
            certain: contents.iter().any(|inner| inner.certain),
            causes,
            ..Change::default()
        };
        Some(Revision { change, ..Revision::default() })
    }

    fn position(&self) -> usize {
        self.ledger().plan.changes.len()
    }

    /// Completes a change from its resources, and notes what it does to later stacks' inputs.
    fn record(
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
        let name = crate::template::spec::name_property(&resource.resource_type);
        let is_hidden = name.is_some_and(|name| resource.properties.get(name).sensitive);
        change.physical_id =
            old.filter(|_| !is_hidden).and_then(|old| super::walk::if_showable(&old.reference));
        (change.before, change.after) = (old.cloned(), new.cloned());
        let removed = old.filter(|_| change.certain && change.fate == Some(Fate::Deleted));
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
