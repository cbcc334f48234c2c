//! What a stack's deploy leaves for the stacks after it: exports, outputs and SSM parameters.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crate::model::desired::DesiredStack;
use crate::model::plan::Resource;
use crate::model::state::Env;
use crate::predict::sdk_call::SdkCall;
use crate::resources;
use crate::secrets::Secrets;
use crate::value::address::Address;
use crate::value::cause::Chain;
use crate::value::{UnknownKind, Value};

#[derive(Default)]
pub struct UpstreamChanges {
    pub exports: HashMap<(Env, String), OutputUpdate>,
    /// By CloudFormation stack name.
    pub outputs: HashMap<(Env, String), BTreeMap<String, OutputUpdate>>,
    ssm: HashMap<(Env, String), Write>,
    /// Custom resources whose handlers run, and may write the parameters that they name.
    handlers: Vec<(String, Arc<Resource>)>,
}

/// A value that one stack can write and another read, with nothing in the assembly to order them.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum SharedValue {
    Ssm(Env, String),
    Output { env: Env, stack: String, name: String },
}

impl SharedValue {
    pub fn ssm(env: &Env, name: &str) -> Self {
        let (env, name) = ssm_key(env, name);
        Self::Ssm(env, name)
    }
}

/// An output before and after its stack deploys. A side that does not have it is absent.
#[derive(Clone, Default)]
pub struct OutputUpdate {
    pub stack_id: String,
    pub before: Value,
    pub after: Value,
    pub changes: bool,
    pub certain: bool,
}

impl OutputUpdate {
    /// Two steps on one stack as one update, from what is deployed now to what the later leaves.
    fn following(self, earlier: Option<Self>) -> Self {
        match earlier.filter(|earlier| earlier.changes && earlier.stack_id == self.stack_id) {
            Some(earlier) if self.changes => Self { before: earlier.before, ..self },
            Some(earlier) => earlier,
            None => self,
        }
    }
}

#[derive(Clone)]
pub struct Write {
    pub stack_id: String,
    pub address: Address,
    /// Absent when the parameter is deleted.
    pub value: Value,
    pub chains: Vec<Chain>,
}

impl Write {
    pub fn new(stack: &DesiredStack, writer: &Resource, value: Value, chains: &[Chain]) -> Self {
        Self {
            stack_id: stack.id.clone(),
            address: writer.address.clone(),
            value,
            chains: chains.to_vec(),
        }
    }
}

impl UpstreamChanges {
    /// Adds what a later step writes.
    pub fn extend(&mut self, later: Self) {
        for (key, update) in later.exports {
            let earlier = self.exports.remove(&key);
            self.exports.insert(key, update.following(earlier));
        }
        for (stack, updates) in later.outputs {
            let outputs = self.outputs.entry(stack).or_default();
            for (name, update) in updates {
                let earlier = outputs.remove(&name);
                outputs.insert(name, update.following(earlier));
            }
        }
        self.ssm.extend(later.ssm);
        self.handlers.extend(later.handlers);
    }

    /// For a resource that is deleted or replaced.
    pub fn record_deletion(&mut self, stack: &DesiredStack, old: &Resource, chains: &[Chain]) {
        if let Some(name) = ssm_name(old) {
            let deletion = Write::new(stack, old, Value::default(), chains);
            self.ssm.entry(ssm_key(&stack.env, name)).or_insert(deletion);
        }
    }

    /// For a resource that is created or updated.
    pub fn record_write(&mut self, stack: &DesiredStack, new: &Arc<Resource>, chains: &[Chain]) {
        let write = |value| Write::new(stack, new, value, chains);
        self.ssm.extend(written_by(&stack.env, new, "after").map(|(key, it)| (key, write(it))));
        if resources::is_custom(&new.resource_type) {
            self.handlers.push((stack.id.clone(), new.clone()));
        }
    }

    /// What it writes, and for each whether there still is a value afterwards.
    pub fn writes(&self) -> BTreeMap<SharedValue, bool> {
        let parameters = self.ssm.iter().map(|((env, name), write)| {
            (SharedValue::Ssm(env.clone(), name.clone()), !write.value.is_absent())
        });
        let outputs = self.outputs.iter().flat_map(|((env, stack), outputs)| {
            outputs.iter().filter(|(_, output)| output.changes).map(|(name, output)| {
                let (env, stack, name) = (env.clone(), stack.clone(), name.clone());
                (SharedValue::Output { env, stack, name }, !output.after.is_absent())
            })
        });
        parameters.chain(outputs).collect()
    }

    pub fn runs_handlers(&self) -> bool {
        !self.handlers.is_empty()
    }

    /// Other stacks, and later messages, see these values without their sensitive flag.
    pub fn remember_secrets(&self, secrets: &mut Secrets) {
        let published =
            self.exports.values().chain(self.outputs.values().flat_map(BTreeMap::values));
        let values = published.flat_map(|published| [&published.before, &published.after]);
        values
            .chain(self.ssm.values().map(|write| &write.value))
            .for_each(|value| secrets.remember_marked(value));
    }

    pub fn ssm_write(&self, env: &Env, name: &str) -> Option<&Write> {
        self.ssm.get(&ssm_key(env, name))
    }

    /// The stack id and the custom resource that may create this parameter, in any region.
    pub fn handler_naming(&self, name: &str) -> Option<&(String, Arc<Resource>)> {
        self.handlers.iter().find(|(_, handler)| mentions(&handler.properties, name))
    }
}

/// One key for `name`, `/name` and the parameter's ARN.
fn ssm_key(env: &Env, name: &str) -> (Env, String) {
    let (env, name) = match name.splitn(6, ':').collect::<Vec<_>>()[..] {
        ["arn", _, "ssm", region, account, resource] => (
            Env { account: account.into(), region: region.into(), ..env.clone() },
            resource.trim_start_matches("parameter"),
        ),
        _ => (env.clone(), name),
    };
    (env, name.trim_start_matches('/').to_owned())
}

/// The parameter that a resource sets, and its value: for an SSM parameter, or an
/// `AwsCustomResource` that calls `PutParameter`. `moment` tells apart values that are not known.
pub fn written_by(env: &Env, resource: &Resource, moment: &str) -> Option<((Env, String), Value)> {
    if let Some(name) = ssm_name(resource) {
        return Some((ssm_key(env, name), resource.properties.get("Value").clone()));
    }
    let payload = ["Update", "Create"].map(|event| resource.properties.get(event));
    let payload = payload.into_iter().find(|it| it.is_set())?;
    let call = SdkCall::parse(payload).filter(|call| {
        resource.resource_type == resources::AWS_CUSTOM_RESOURCE && call.puts_parameter()
    })?;
    let name = call.json["parameters"]["Name"].as_str()?;
    let region = call.json["region"].as_str().unwrap_or(&env.region).to_owned();
    let value = match call.known_parameter("Value") {
        Some(text) => Value { sensitive: payload.sensitive, ..Value::text(text) },
        None => Value::unknown(
            format!("SSM {name} {moment}"),
            format!("SSM {name}"),
            UnknownKind::Opaque,
        ),
    };
    Some((ssm_key(&Env { region, ..env.clone() }, name), value))
}

fn ssm_name(resource: &Resource) -> Option<&str> {
    let name = || resource.properties.get("Name").as_text().or(resource.reference.as_text());
    (resource.resource_type == resources::SSM_PARAMETER).then(name)?
}

fn mentions(value: &Value, name: &str) -> bool {
    let texts = crate::value::compare::pieces(value).unwrap_or_default();
    texts.iter().any(|piece| piece.to_string().contains(name))
        || value.fields().any(|(key, _)| key == name)
        || value.children().any(|child| mentions(child, name))
}
