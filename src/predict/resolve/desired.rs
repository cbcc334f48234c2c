//! The new side: evaluates each resource in turn and decides its change, on which the values of
//! the resources after it depend.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value as Json;

use super::deployed::{DeployedResource, ResolvedStack};
use super::outputs::evaluate_outputs;
use super::scope::{Movement, ResolvedResource, StackScope};
use crate::error::Result;
use crate::model::plan::{Action, Change};
use crate::predict::NotProven;
use crate::predict::cross_stack::upstream::OutputUpdate;
use crate::predict::diff::resource::{Pair, ResourceDiff, comes_from_elsewhere};
use crate::predict::diff::values::same_text;
use crate::predict::inputs::parameters::{Bindings, references};
use crate::predict::merge::change_set_view::{ChangeSetView, UNLISTED};
use crate::predict::predictor::{Predictor, Side, StackPath};
use crate::resources::NESTED_STACK;
use crate::template::Template;
use crate::template::evaluate::Evaluator;
use crate::value::Value;
use crate::value::cause::ResourceEvent;
use crate::value::compare::{Comparison, compare};

/// Whether a resource is part of the stack after the deploy.
#[derive(Clone, Copy, PartialEq)]
enum Presence {
    Present,
    Absent,
    Doubtful,
}

impl Predictor<'_> {
    /// Adds the stack's changes to the ledger, and gives its outputs.
    pub fn evaluate_successor(
        &self,
        place: &StackPath,
        template: &Template,
        bindings: &Bindings,
        deployed: Option<&ResolvedStack>,
        view: Option<&ChangeSetView>,
    ) -> Result<BTreeMap<String, OutputUpdate>> {
        if deployed.is_none_or(|deployed| deployed.template.digest() != template.digest()) {
            self.doubt(place.nested_in().map_or(NotProven::Template, NotProven::NestedTemplate));
        }
        let nothing_revealed = HashMap::new();
        let evaluator = Evaluator::new(template, &self.produced);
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
            let listed = view.and_then(|view| view.action(logical_id));
            let presence = presence(&condition, old, listed);
            if let Some(old) = old.filter(|_| presence != Presence::Present) {
                let entry = view.and_then(|view| view.entry(logical_id));
                self.remove(old, entry, &condition.causes, presence == Presence::Absent, false);
            } else if presence != Presence::Absent {
                let certain = presence == Presence::Present;
                let entry = self.successor(
                    &scope,
                    &evaluator,
                    (logical_id, declaration),
                    (&condition, certain),
                    view,
                )?;
                scope.entries.insert(logical_id.clone(), entry);
            } else {
                continue;
            }
            // The change set knows of a deployed resource that the evaluator does not.
            if old.is_some() || !matches!(listed, Some("Modify" | "Remove")) {
                handled.insert(logical_id.as_str());
            }
        }
        for (logical_id, old) in deployed.iter().flat_map(|deployed| &deployed.resources) {
            if handled.insert(logical_id) {
                self.remove(old, view.and_then(|view| view.entry(logical_id)), &[], true, false);
            }
        }
        if let Some(view) = view {
            let is_declared =
                |id: &str| view.has_placeholders && template.resources().contains_key(id);
            self.add_change_set_only_changes(place, view, &|id| {
                !handled.contains(id) && !is_declared(id)
            });
        }
        let outputs = evaluate_outputs(&evaluator, template, &scope);
        evaluator
            .finish()
            .map_err(|error| error.context(format!("the template of {}", place.address)))?;
        Ok(self.publish(place, deployed, &outputs))
    }

    fn successor(
        &self,
        scope: &StackScope,
        evaluator: &Evaluator,
        (logical_id, declaration): (&str, &Json),
        (condition, certain): (&Value, bool),
        view: Option<&ChangeSetView>,
    ) -> Result<ResolvedResource> {
        let is_added = view.and_then(|view| view.action(logical_id)) == Some("Add");
        let old = scope
            .deployed
            .and_then(|deployed| deployed.resources.get(logical_id))
            .filter(|_| !is_added);
        let physical_id = old.and_then(|old| old.resource.reference.as_text());
        let mut new = scope.resource(evaluator, logical_id, declaration, physical_id);
        let position = self.position();
        let outputs = if new.resource_type == NESTED_STACK {
            let old = old.map(|old| (&*old.resource, old.child.as_ref()));
            let view = view.and_then(|view| view.child(logical_id));
            self.successor_child(scope.place, &mut new, declaration, old, view.as_ref())?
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
                    view,
                };
                self.diff_resource(&pair).or_else(|| self.contents_revision(position))
            }
            None => {
                let is_import = view
                    .and_then(|view| view.entry(logical_id))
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
                Some(ResourceDiff {
                    change: Change { action, certain, chains: chains.clone(), ..Change::default() },
                    chains,
                    ..ResourceDiff::default()
                })
            }
        };
        let Some(ResourceDiff { change, properties, chains, is_unexplained }) = revision else {
            let resource = Arc::new(new);
            self.ledger().plan.kept.push(resource.clone());
            return Ok(ResolvedResource { resource, movement: None, outputs });
        };
        let event = match (change.action, change.certain) {
            (Action::Create, _) => Some(ResourceEvent::Created),
            (Action::Replace, true) => Some(ResourceEvent::Replaced),
            // An imported resource may be the very one that was named before.
            (Action::Replace | Action::Import, _) => Some(ResourceEvent::MayBeReplaced),
            _ => {
                let has_unseen_outputs = new.resource_type == NESTED_STACK && outputs.is_none();
                (!properties.is_empty() || is_unexplained || has_unseen_outputs)
                    .then_some(ResourceEvent::Updated)
            }
        };
        let movement = event.map(|event| Movement::new(&new.address, event, properties, &chains));
        new.reference = scope.reference_to(&new, movement.as_ref(), physical_id);
        let resource = Arc::new(new);
        self.record(position, change, old.map(|old| &old.resource), Some(&resource), &chains);
        Ok(ResolvedResource { resource, movement, outputs })
    }

    /// A nested stack is updated when anything inside it is.
    fn contents_revision(&self, position: usize) -> Option<ResourceDiff> {
        let ledger = self.ledger();
        let contents = &ledger.plan.changes[position..];
        let causes = contents.first()?.causes.clone();
        let change = Change {
            certain: contents.iter().any(|inner| inner.certain),
            causes,
            ..Change::default()
        };
        Some(ResourceDiff { change, ..ResourceDiff::default() })
    }
}

/// `listed` is the change set's action for the resource, if it has a say.
fn presence(condition: &Value, old: Option<&DeployedResource>, listed: Option<&str>) -> Presence {
    let from = |present| if present { Presence::Present } else { Presence::Absent };
    let listed = listed.filter(|_| !comes_from_elsewhere(&condition.causes));
    match (condition.as_truth(), listed) {
        (_, Some("Remove")) if old.is_some() => Presence::Absent,
        (Some(truth), _) => from(truth),
        _ if old.is_some_and(|old| compare(&old.presence, condition) == Comparison::Equal) => {
            Presence::Present
        }
        (None, Some(UNLISTED)) => from(old.is_some()),
        (None, Some(action)) => from(action != "Remove"),
        (None, None) => Presence::Doubtful,
    }
}
