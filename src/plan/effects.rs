//! What a stack's deploy leaves for the stacks after it: exports, outputs and SSM parameters.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::model::Resource;
use super::snapshot::Env;
use crate::template::cause::Chain;
use crate::template::secrets::Secrets;
use crate::template::spec;
use crate::template::value::Value;

#[derive(Default)]
pub struct Effects {
    pub exports: HashMap<(Env, String), Published>,
    /// By CloudFormation stack name.
    pub outputs: HashMap<(Env, String), BTreeMap<String, Published>>,
    ssm: HashMap<(Env, String), Write>,
    /// Custom resources whose handlers run, and may write the parameters that they name.
    handlers: Vec<(String, Arc<Resource>)>,
}

/// An output before and after its stack deploys. A side that does not have it is absent.
#[derive(Clone, Default)]
pub struct Published {
    pub stack_id: String,
    pub before: Value,
    pub after: Value,
    pub moves: bool,
    pub certain: bool,
}

#[derive(Clone)]
pub struct Write {
    pub stack_id: String,
    pub address: String,
    /// Absent when the parameter is deleted.
    pub value: Value,
    pub chains: Vec<Chain>,
}

impl Effects {
    pub fn extend(&mut self, later: Self) {
        self.exports.extend(later.exports);
        self.outputs.extend(later.outputs);
        self.ssm.extend(later.ssm);
        self.handlers.extend(later.handlers);
    }

    /// `removed` is a resource that is deleted or replaced, `written` one that is created or updated.
    pub fn record(
        &mut self,
        env: &Env,
        stack_id: &str,
        removed: Option<&Resource>,
        written: Option<&Arc<Resource>>,
        chains: &[Chain],
    ) {
        let write = |resource: &Resource, value: &Value| Write {
            stack_id: stack_id.to_owned(),
            address: resource.address.clone(),
            value: value.clone(),
            chains: chains.to_vec(),
        };
        if let Some((old, name)) = removed.and_then(|old| Some((old, ssm_name(old)?))) {
            self.ssm
                .entry((env.clone(), name.to_owned()))
                .or_insert_with(|| write(old, Value::absent()));
        }
        let Some(new) = written else { return };
        if let Some(name) = ssm_name(new) {
            self.ssm
                .insert((env.clone(), name.to_owned()), write(new, new.properties.get("Value")));
        } else if spec::is_custom(&new.resource_type) {
            self.handlers.push((stack_id.to_owned(), new.clone()));
        }
    }

    /// Other stacks, and later messages, see these values without their marks.
    pub fn remember_secrets(&self, secrets: &mut Secrets) {
        let published =
            self.exports.values().chain(self.outputs.values().flat_map(BTreeMap::values));
        let values = published.flat_map(|published| [&published.before, &published.after]);
        values
            .chain(self.ssm.values().map(|write| &write.value))
            .for_each(|value| secrets.remember_marked(value));
    }

    pub fn ssm_write(&self, env: &Env, name: &str) -> Option<&Write> {
        self.ssm.get(&(env.clone(), name.to_owned()))
    }

    /// The stack id and the custom resource that may create this parameter, in any region.
    pub fn handler_naming(&self, name: &str) -> Option<&(String, Arc<Resource>)> {
        self.handlers.iter().find(|(_, handler)| mentions(&handler.properties, name))
    }
}

fn ssm_name(resource: &Resource) -> Option<&str> {
    let name = || resource.properties.get("Name").as_text().or(resource.reference.as_text());
    (resource.resource_type == "AWS::SSM::Parameter").then(name)?
}

fn mentions(value: &Value, name: &str) -> bool {
    let texts = crate::template::compare::pieces(value).unwrap_or_default();
    texts.iter().any(|piece| piece.to_string().contains(name))
        || value.fields().any(|(key, _)| key == name)
        || value.children().any(|child| mentions(child, name))
}
