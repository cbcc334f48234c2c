//! Reads the snapshot, and keeps a list of what it lacks.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde_json::Value as Json;

use crate::model::state::{DeployedStack, Env, Fact, Query, Snapshot, SsmParameter, Stage};
use crate::template::Template;

/// Each need, with the position of a stack whose roles can fetch it.
pub type Queries = BTreeMap<Query, usize>;

/// Every reader gives `None` for a fact that is not there yet, and always when offline.
pub struct StateReader<'a> {
    snapshot: Option<&'a Snapshot>,
    asker: usize,
    needs: RefCell<Queries>,
    details: RefCell<Queries>,
}

impl<'a> StateReader<'a> {
    pub fn new(snapshot: Option<&'a Snapshot>, asker: usize) -> Self {
        Self { snapshot, asker, needs: RefCell::default(), details: RefCell::default() }
    }

    /// What prediction cannot do without, and what only adds to a changed stack's plan.
    pub fn into_needs(self) -> (Queries, Queries) {
        (self.needs.into_inner(), self.details.into_inner())
    }

    pub fn is_offline(&self) -> bool {
        self.snapshot.is_none()
    }

    pub fn is_complete(&self) -> bool {
        self.needs.borrow().is_empty()
    }

    pub fn stack(&self, env: &Env, name: &str) -> Option<&'a Option<Arc<DeployedStack>>> {
        let found = self.snapshot?.stacks.get(&(env.clone(), name.to_owned()));
        self.noted(found, &self.needs, || Query::Stack(env.clone(), name.to_owned()))
    }

    pub fn producer(&self, env: &Env, name: &str) -> Option<&'a Fact<Option<Arc<DeployedStack>>>> {
        let found = self.snapshot?.producers.get(&(env.clone(), name.to_owned()));
        self.noted(found, &self.needs, || Query::Producer {
            env: env.clone(),
            name: name.to_owned(),
        })
    }

    pub fn former_producer(&self, env: &Env, name: &str) -> Option<&'a DeployedStack> {
        self.snapshot?
            .former_producers
            .get(&(env.clone(), name.to_owned()))?
            .as_ref()
            .ok()?
            .as_deref()
    }

    pub fn template(&self, stack_arn: &str, stage: Stage) -> Option<&'a Arc<Template>> {
        let found = self.snapshot?.templates.get(&(stack_arn.to_owned(), stage));
        self.noted(found, &self.needs, || Query::Template {
            stack_arn: stack_arn.to_owned(),
            stage,
        })
    }

    pub fn resources(&self, stack_arn: &str) -> Option<&'a HashMap<String, String>> {
        self.noted(self.resources_if_read(stack_arn), &self.needs, || Query::Resources {
            stack_arn: stack_arn.to_owned(),
        })
    }

    /// Physical ids are not needed to prove a stack unchanged.
    pub fn resources_if_read(&self, stack_arn: &str) -> Option<&'a HashMap<String, String>> {
        self.snapshot?.resources.get(stack_arn)
    }

    pub fn want_resources(&self, stack_arn: &str) {
        self.noted(self.resources_if_read(stack_arn), &self.details, || Query::Resources {
            stack_arn: stack_arn.to_owned(),
        });
    }

    pub fn stack_policy(&self, stack_arn: &str) -> Option<&'a Fact<Option<Json>>> {
        self.noted_stack_policy(stack_arn, &self.details)
    }

    pub fn need_stack_policy(&self, stack_arn: &str) {
        self.noted_stack_policy(stack_arn, &self.needs);
    }

    fn noted_stack_policy(
        &self,
        stack_arn: &str,
        list: &RefCell<Queries>,
    ) -> Option<&'a Fact<Option<Json>>> {
        let found = self.snapshot?.stack_policies.get(stack_arn);
        self.noted(found, list, || Query::StackPolicy { stack_arn: stack_arn.to_owned() })
    }

    pub fn ssm(&self, env: &Env, name: &str) -> Option<&'a Fact<Option<SsmParameter>>> {
        let found = self.snapshot?.ssm.get(&(env.clone(), name.to_owned()));
        self.noted(found, &self.needs, || Query::Ssm(env.clone(), name.to_owned()))
    }

    pub fn ssm_history(&self, env: &Env, name: &str) -> Option<&'a Fact<Vec<SsmParameter>>> {
        let found = self.snapshot?.ssm_history.get(&(env.clone(), name.to_owned()));
        self.noted(found, &self.needs, || Query::SsmHistory(env.clone(), name.to_owned()))
    }

    pub fn exports(&self, env: &Env) -> Option<&'a Fact<HashMap<String, String>>> {
        self.noted(self.snapshot?.exports.get(env), &self.needs, || Query::Exports(env.clone()))
    }

    pub fn importers(&self, env: &Env, export: &str) -> Option<&'a Fact<Vec<String>>> {
        let found = self.snapshot?.importers.get(&(env.clone(), export.to_owned()));
        self.noted(found, &self.details, || Query::Importers(env.clone(), export.to_owned()))
    }

    fn noted<T>(
        &self,
        found: Option<T>,
        list: &RefCell<Queries>,
        need: impl FnOnce() -> Query,
    ) -> Option<T> {
        if found.is_none() && !self.is_offline() {
            list.borrow_mut().insert(need(), self.asker);
        }
        found
    }
}
