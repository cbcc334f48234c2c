//! Builds real plans for tests, from templates and a made-up account.

use std::sync::Arc;

use serde_json::Value as Json;

use super::{PredictOutcome, predict};
use crate::model::desired::{DesiredStack, NestedTemplate, Request, Step};
use crate::model::plan::{Plan, StackPlan};
use crate::model::state::{
    DeployedParameter, DeployedStack, Env, Query, Snapshot, SsmParameter, Stage,
};
use crate::template::Template;

/// When every stack was last updated, in milliseconds.
pub const DEPLOYED_AT: i64 = 1_000_000;

/// The plan for a stack `Orders` that is deployed with `before` and its defaults.
pub fn plan(before: Json, after: Json) -> Plan {
    let mut world = World::default();
    world.deploy("Orders", before);
    world.want("Orders", after);
    world.plan()
}

pub fn env() -> Env {
    Env { account: "123456789012".into(), region: "us-east-1".into(), partition: "aws".into() }
}

pub fn template(json: Json) -> Arc<Template> {
    Arc::new(Template::from_json(json).unwrap())
}

pub fn arn(name: &str) -> String {
    format!("arn:aws:cloudformation:us-east-1:123456789012:stack/{name}/1")
}

/// Whatever a test does not put here does not exist.
#[derive(Default)]
pub struct World {
    pub snapshot: Snapshot,
    pub request: Request,
}

impl World {
    /// Parameters get their defaults, and SSM types the values that are stored now.
    pub fn deploy(&mut self, name: &str, json: Json) -> &mut DeployedStack {
        let template = template(json);
        let stored =
            |name: &str| self.snapshot.ssm.get(&(env(), name.to_owned()))?.clone().ok()??.value;
        let parameters = template.parameters().filter_map(|parameter| {
            let value = parameter.default?;
            let resolved = stored(&value).filter(|_| parameter.reads_ssm);
            let value = if parameter.no_echo { "****".to_owned() } else { value };
            Some((parameter.name.to_owned(), DeployedParameter { value, resolved }))
        });
        let stack = DeployedStack {
            arn: arn(name),
            name: name.to_owned(),
            status: "UPDATE_COMPLETE".into(),
            created: 1,
            updated: Some(DEPLOYED_AT),
            parameters: parameters.collect(),
            termination_protection: Some(false),
            ..DeployedStack::default()
        };
        self.snapshot.templates.insert((arn(name), Stage::Original), template);
        self.snapshot.stacks.insert((env(), name.to_owned()), Some(Arc::new(stack)));
        self.stack(name)
    }

    /// Deploys the contents of the nested stack `logical_id`, under the name `parent-logical_id`.
    pub fn deploy_child(
        &mut self,
        parent: &str,
        logical_id: &str,
        json: Json,
    ) -> &mut DeployedStack {
        let name = format!("{parent}-{logical_id}");
        self.physical_id(parent, logical_id, &arn(&name));
        self.deploy(&name, json)
    }

    pub fn stack(&mut self, name: &str) -> &mut DeployedStack {
        Arc::make_mut(
            self.snapshot.stacks.get_mut(&(env(), name.to_owned())).unwrap().as_mut().unwrap(),
        )
    }

    pub fn physical_id(&mut self, stack: &str, logical_id: &str, id: &str) {
        self.snapshot
            .resources
            .entry(arn(stack))
            .or_default()
            .insert(logical_id.to_owned(), id.to_owned());
    }

    /// Stores a new version. The first is older than every stack, later ones are newer.
    pub fn put_ssm(&mut self, name: &str, value: Option<&str>) {
        let key = (env(), name.to_owned());
        let history = self
            .snapshot
            .ssm_history
            .entry(key.clone())
            .or_insert(Ok(Vec::new()))
            .as_mut()
            .unwrap();
        let version = i64::try_from(history.len()).unwrap() + 1;
        let modified = Some(if version == 1 { 0 } else { DEPLOYED_AT * version });
        let parameter = SsmParameter { value: value.map(str::to_owned), version, modified };
        history.push(parameter.clone());
        self.snapshot.ssm.insert(key, Ok(Some(parameter)));
    }

    /// Selects a stack, after those that are selected already.
    pub fn want(&mut self, name: &str, json: Json) -> &mut DesiredStack {
        let stack = DesiredStack {
            id: name.into(),
            name: name.into(),
            env: env(),
            template: template(json),
            ..DesiredStack::default()
        };
        self.request.steps.push(Step { stack, ..Step::default() });
        &mut self.last_step().stack
    }

    pub fn last_step(&mut self) -> &mut Step {
        self.request.steps.last_mut().unwrap()
    }

    /// Adds a nested template to the stack last selected. Its `TemplateURL` ends with `key`.
    pub fn want_child(&mut self, key: &str, json: Json) {
        let nested = NestedTemplate {
            object_key: key.to_owned(),
            file_name: String::new(),
            template: template(json),
        };
        self.last_step().stack.nested.push(nested);
    }

    pub fn plan(&self) -> Plan {
        let stacks =
            self.outcome().unwrap().predictions.into_iter().map(|prediction| prediction.plan);
        Plan { steps: stacks.collect(), context: Vec::new() }
    }

    /// The plan of the stack last selected.
    pub fn last(&self) -> StackPlan {
        self.plan().steps.pop().unwrap()
    }

    pub fn outcome(&self) -> crate::error::Result<PredictOutcome> {
        let mut snapshot = self.snapshot.clone();
        loop {
            let outcome = predict(&self.request, &snapshot)?;
            if outcome.needs.is_empty() && outcome.details.is_empty() {
                return Ok(outcome);
            }
            outcome
                .needs
                .into_keys()
                .chain(outcome.details.into_keys())
                .for_each(|query| answer(&mut snapshot, query));
        }
    }
}

fn answer(snapshot: &mut Snapshot, query: Query) {
    let find = |wanted: &str| {
        snapshot
            .stacks
            .values()
            .flatten()
            .find(|stack| stack.arn == wanted || stack.name == wanted)
            .cloned()
    };
    match query {
        Query::Stack(env, name) => {
            let stack = find(&name);
            snapshot.stacks.insert((env, name), stack);
        }
        Query::Producer(env, name) => {
            let stack = find(&name);
            snapshot.producers.insert((env, name), Ok(stack));
        }
        other => snapshot.answer_with_nothing(other),
    }
}
