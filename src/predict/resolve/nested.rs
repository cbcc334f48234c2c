//! Finds a nested stack's template on each side, and walks into it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value as Json;

use super::deployed::ResolvedStack;
use super::scope::mark_property;
use crate::error::{Error, Result};
use crate::model::desired::DesiredStack;
use crate::model::inputs::Input;
use crate::model::plan::{Action, Resource};
use crate::predict::NotProven;
use crate::predict::merge::change_set_view::ChangeSetView;
use crate::predict::predictor::{Predictor, StackPath};
use crate::resources::NESTED_STACK;
use crate::template::Template;
use crate::value::compare::{compare, pieces};
use crate::value::{Piece, Value};

const DEEPEST_NESTING: usize = 32;
/// CloudFormation stops at 2,500 resources in one operation. Each side counts.
const MOST_NESTED_STACKS: usize = 10_000;

impl Predictor<'_> {
    pub fn deployed_child(
        &self,
        parent: &StackPath,
        resource: &mut Resource,
        declaration: &Json,
        physical_id: Option<&str>,
    ) -> Result<Option<ResolvedStack>> {
        if resource.resource_type != NESTED_STACK {
            return Ok(None);
        }
        let known = |stack| from_assembly(stack, resource, declaration);
        let stack = physical_id.and_then(|arn| self.ctx.state.stack(self.env(), arn)?.clone());
        let template = match (self.ctx.baseline, &stack) {
            (Some(baseline), _) => known(baseline).or_else(|| by_url(self.desired, resource)),
            (None, Some(stack)) => self.deployed_template(stack, self.expands),
            (None, None) => None,
        };
        let Some(template) = template else { return Ok(None) };
        let place = self.descend(parent, resource, &template, stack)?;
        self.evaluate_deployed(place, template, resource.properties.get("Parameters")).map(Some)
    }

    /// Predicts the contents of a nested stack, and gives its outputs if its template is known.
    pub fn successor_child(
        &self,
        parent: &StackPath,
        resource: &mut Resource,
        declaration: &Json,
        old: Option<(&Resource, Option<&ResolvedStack>)>,
        view: Option<&ChangeSetView>,
    ) -> Result<Option<BTreeMap<String, Value>>> {
        let deployed = old.and_then(|(_, deployed)| deployed);
        let url = |resource: &Resource| resource.properties.get("TemplateURL").clone();
        let same_url = old.is_some_and(|(old, _)| !compare(&url(old), &url(resource)).may_differ());
        let own = from_assembly(self.desired, resource, declaration);
        if let Some(template) = &own {
            let digest = Input::Template(template.digest().to_owned());
            self.ledger()
                .plan
                .basis
                .desired
                .insert(format!("template of {}", resource.address), digest);
        }
        let is_plain = own.as_ref().is_some_and(|template| !template.needs_expansion());
        if !is_plain {
            self.ledger().wants_processed = true;
            self.doubt(NotProven::OpaqueNestedStack(resource.address.clone()));
        }
        let expanded = view.and_then(ChangeSetView::processed_template).filter(|_| !is_plain);
        let is_same = same_url || view.is_some_and(|view| view.entries().is_empty());
        let as_deployed =
            deployed.filter(|_| is_same && !is_plain).map(|deployed| deployed.template.clone());
        let is_guess = expanded.is_none() && !is_plain && view.is_none();
        if old.is_some() && is_guess && !(same_url && self.ctx.state.is_offline()) {
            self.unseen_contents(
                &resource.address,
                Action::Update,
                "only a change set has its full template",
            );
        }
        let unreadable = old.is_some() && deployed.is_none();
        if unreadable && !(same_url && (view.is_some() || self.ctx.state.is_offline())) {
            self.unseen_contents(
                &resource.address,
                Action::Update,
                "its earlier template is not at hand",
            );
        }
        let Some(template) = expanded.or(as_deployed).or(own).filter(|_| !unreadable) else {
            self.doubt(NotProven::OpaqueNestedStack(resource.address.clone()));
            if let Some(view) = view {
                let place = parent.child(&resource.logical_id, &resource.address, None);
                self.add_change_set_only_changes(&place, view, &|_| true);
            }
            return Ok(None);
        };
        let place = self.descend(
            parent,
            resource,
            &template,
            deployed.and_then(|deployed| deployed.place.stack.clone()),
        )?;
        let passed = resource.properties.get("Parameters");
        let bindings = self.passed_bindings(
            &place,
            &template,
            passed,
            deployed,
            view.and_then(ChangeSetView::parameters),
        );
        let outputs = self.evaluate_successor(&place, &template, &bindings, deployed, view)?;
        Ok(Some(
            outputs
                .into_iter()
                .filter(|(_, output)| !output.after.is_absent())
                .map(|(name, output)| (name, output.after))
                .collect(),
        ))
    }

    fn descend(
        &self,
        parent: &StackPath,
        resource: &mut Resource,
        template: &Template,
        stack: Option<Arc<crate::model::state::DeployedStack>>,
    ) -> Result<StackPath> {
        self.ledger().nested_stacks += 1;
        if parent.depth >= DEEPEST_NESTING || self.ledger().nested_stacks > MOST_NESTED_STACKS {
            let problem = format!(
                "{} nests stacks past the limit of {DEEPEST_NESTING} levels or {MOST_NESTED_STACKS} stacks",
                self.desired.id
            );
            return Err(Error::new(problem).hint("check for a nested stack that includes itself"));
        }
        let is_hidden =
            |name: &str| template.parameter(name).is_some_and(|parameter| parameter.no_echo);
        mark_property(resource, "Parameters", |passed| {
            passed.with_children(|name, value| {
                is_hidden(name).then(|| self.ctx.secrets.hide(value.clone()))
            })
        });
        Ok(parent.child(&resource.logical_id, &resource.address, stack))
    }
}

fn from_assembly(
    stack: &DesiredStack,
    resource: &Resource,
    declaration: &Json,
) -> Option<Arc<Template>> {
    by_url(stack, resource).or_else(|| {
        let file_name = declaration["Metadata"]["aws:asset:path"].as_str()?;
        stack
            .nested
            .iter()
            .find(|nested| nested.file_name == file_name)
            .map(|nested| nested.template.clone())
    })
}

fn by_url(stack: &DesiredStack, resource: &Resource) -> Option<Arc<Template>> {
    let Piece::Text(end) = pieces(resource.properties.get("TemplateURL"))?.pop()? else {
        return None;
    };
    let found = stack
        .nested
        .iter()
        .find(|nested| !nested.object_key.is_empty() && end.ends_with(&nested.object_key));
    found.map(|nested| nested.template.clone())
}

/// The Serverless Application Repository gives each change set its own signed copy of a template.
/// The rest of the URL names the application and its version. Takes the URL, or a map that holds it.
pub fn unsigned(value: Value) -> Value {
    let cut = |url: &Value| {
        let text = url
            .as_text()
            .filter(|text| text.starts_with("https://awsserverlessrepo-changesets-"))?;
        let (folder, _) = text.split('?').next()?.rsplit_once('/')?;
        Some(Value::text(folder).built_from(&[url]))
    };
    let inside = || value.with_children(|key, field| cut(field).filter(|_| key == "TemplateURL"));
    cut(&value).or_else(inside).unwrap_or(value)
}
