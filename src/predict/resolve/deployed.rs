//! The deployed side: a stack's template evaluated with the inputs that it was deployed with.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use indexmap::IndexMap;

use super::outputs::{Output, evaluate_outputs};
use super::scope::{ResolvedResource, StackScope};
use crate::error::Result;
use crate::model::inputs::LastDeploy;
use crate::model::plan::Resource;
use crate::model::state::{DeployedStack, Stage};
use crate::predict::NotProven;
use crate::predict::inputs::parameters::{Bindings, references};
use crate::predict::predictor::{Predictor, Side, StackPath};
use crate::resources::NESTED_STACK;
use crate::template::evaluate::Evaluator;
use crate::template::{Template, as_call, resource_type};
use crate::value::Value;

pub struct ResolvedStack {
    pub place: StackPath,
    pub template: Arc<Template>,
    pub bindings: Bindings,
    pub conditions: HashMap<String, Value>,
    pub resources: IndexMap<String, DeployedResource>,
    pub revealed: HashMap<(String, String), String>,
    pub outputs: BTreeMap<String, Output>,
}

pub struct DeployedResource {
    pub resource: Arc<Resource>,
    /// Its condition's value.
    pub presence: Value,
    /// A nested stack's contents, if they could be read.
    pub child: Option<ResolvedStack>,
}

impl Predictor<'_> {
    /// The template to compare with: as CloudFormation expanded it, if its successor is too.
    pub fn deployed_template(
        &self,
        stack: &DeployedStack,
        expanded: bool,
    ) -> Option<Arc<Template>> {
        let state = self.ctx.state;
        let original = state.template(&stack.arn, Stage::Original)?;
        if expanded && original.needs_expansion() {
            state.template(&stack.arn, Stage::Processed)
        } else {
            Some(original)
        }
        .cloned()
    }

    pub fn evaluate_deployed(
        &self,
        place: StackPath,
        template: Arc<Template>,
        from_parent: &Value,
    ) -> Result<ResolvedStack> {
        let bindings = self.deployed_bindings(&place, &template, from_parent);
        let revealed = place
            .stack
            .as_ref()
            .map(|stack| revealed_attributes(stack, &template))
            .unwrap_or_default();
        let listed = place
            .stack
            .as_ref()
            .and_then(|stack| self.enter(&place, stack, &template, from_parent));
        let is_whole = place.stack.as_ref().is_none_or(|stack| stack.status.has_all_resources());
        let evaluator = Evaluator::new(&template, &self.produced);
        let mut scope = StackScope {
            walk: self,
            place: &place,
            side: Side::Before,
            parameters: references(&bindings),
            entries: HashMap::new(),
            revealed: &revealed,
            deployed: None,
        };
        let mut resources = IndexMap::new();
        for (logical_id, declaration) in evaluator.ordered_resources(&scope) {
            let presence = evaluator.presence(declaration, &scope);
            let physical_id = listed.and_then(|listed| listed.get(logical_id)).map(String::as_str);
            let exists = match presence.as_truth() {
                Some(truth) if is_whole => truth,
                truth => listed.map_or(truth != Some(false), |_| physical_id.is_some()),
            };
            if !exists {
                continue;
            }
            let mut resource = scope.resource(&evaluator, logical_id, declaration, physical_id);
            let child = self.deployed_child(&place, &mut resource, declaration, physical_id)?;
            let outputs = child.as_ref().map(|child| {
                child
                    .outputs
                    .iter()
                    .map(|(name, output)| (name.clone(), output.value.clone()))
                    .collect()
            });
            let resource = Arc::new(resource);
            scope.entries.insert(
                logical_id.clone(),
                ResolvedResource { resource: resource.clone(), movement: None, outputs },
            );
            resources.insert(logical_id.clone(), DeployedResource { resource, presence, child });
        }
        let outputs = evaluate_outputs(&evaluator, &template, &scope);
        let conditions = evaluator.finish().map_err(|error| {
            error.context(format!("the deployed template of {}", place.address))
        })?;
        Ok(ResolvedStack { place, template, bindings, conditions, resources, revealed, outputs })
    }

    /// Notes the stack as part of this plan's basis, and gives its physical ids if they are at hand.
    fn enter(
        &self,
        place: &StackPath,
        stack: &Arc<DeployedStack>,
        template: &Template,
        from_parent: &Value,
    ) -> Option<&HashMap<String, String>> {
        let state = self.ctx.state;
        let original =
            state.template(&stack.arn, Stage::Original).map_or(template, |original| original);
        let deployment = self.deployment(place, stack, original, from_parent);
        let mut ledger = self.ledger();
        ledger.members.push(stack.clone());
        ledger.plan.basis.deployed.insert(place.address.clone(), deployment);
        drop(ledger);
        if !stack.status.has_all_resources() {
            self.doubt(NotProven::Status(stack.status.clone()));
        }
        let has_children = template
            .resources()
            .values()
            .any(|declaration| resource_type(declaration) == NESTED_STACK);
        if has_children || !stack.status.has_all_resources() {
            state.resources(&stack.arn)
        } else {
            state.resources_if_read(&stack.arn)
        }
    }

    fn deployment(
        &self,
        place: &StackPath,
        stack: &DeployedStack,
        template: &Template,
        from_parent: &Value,
    ) -> LastDeploy {
        let bindings: BTreeMap<_, _> =
            self.deployed_bindings(place, template, Value::absent()).into_iter().collect();
        let parameters = bindings.into_iter().map(|(name, binding)| {
            let is_secret = from_parent.get(&name).holds_masked();
            binding.into_deployed(name, is_secret)
        });
        let template_digest = template.digest().to_owned();
        LastDeploy { arn: stack.arn.clone(), template_digest, parameters: parameters.collect() }
    }
}

fn revealed_attributes(
    stack: &DeployedStack,
    template: &Template,
) -> HashMap<(String, String), String> {
    let reveal = |(name, output): (&String, &serde_json::Value)| {
        let (_, target) =
            as_call(&output["Value"]).filter(|(function, _)| *function == "Fn::GetAtt")?;
        let attribute = (target[0].as_str()?.to_owned(), target[1].as_str()?.to_owned());
        Some((attribute, stack.outputs.get(name)?.clone()))
    };
    template.section("Outputs").iter().filter_map(reveal).collect()
}
