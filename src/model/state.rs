//! What AWS holds now, as plain data. Prediction names a [`Query`] for each fact that it lacks.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::status::StackStatus;
use crate::template::Template;

/// An account and region.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Env {
    pub account: String,
    pub region: String,
    pub partition: String,
}

impl Env {
    /// As far as the assembly tells. What is empty is unknown.
    pub fn offline(account: Option<&str>, region: Option<&str>) -> Self {
        let text = |part: Option<&str>| part.unwrap_or_default().to_owned();
        Self { account: text(account), region: text(region), partition: String::new() }
    }

    /// As cdk writes it.
    pub fn name(&self) -> String {
        format!("aws://{}/{}", self.account, self.region)
    }
}

/// A fact, or why it could not be read.
pub type Fact<T> = Result<T, String>;

/// Failing to read a stack, its template or its resources is an error. Other failures are kept as
/// a failed [`Fact`], which the plan reports as unverified.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Query {
    /// A selected or nested stack, by name or ARN.
    Stack(Env, String),
    /// Another stack's outputs, for `Fn::GetStackOutput`, by name. Lands in `Snapshot::producers`.
    Producer {
        env: Env,
        name: String,
    },
    Template {
        stack_arn: String,
        stage: Stage,
    },
    Resources {
        stack_arn: String,
    },
    StackPolicy {
        stack_arn: String,
    },
    /// By name, ARN or `name:version`. Never decrypted.
    Ssm(Env, String),
    SsmHistory(Env, String),
    Exports(Env),
    /// By export name.
    Importers(Env, String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Stage {
    Original,
    Processed,
}

/// Keyed as the [`Query`] was. `None` means that the thing does not exist.
#[derive(Clone, Default)]
pub struct Snapshot {
    pub stacks: HashMap<(Env, String), Option<Arc<DeployedStack>>>,
    pub producers: HashMap<(Env, String), Fact<Option<Arc<DeployedStack>>>>,
    /// The producers as an earlier snapshot of this run had them, before they were deployed.
    pub former_producers: HashMap<(Env, String), Fact<Option<Arc<DeployedStack>>>>,
    pub templates: HashMap<(String, Stage), Arc<Template>>,
    /// Stack ARN, then logical id, to physical id.
    pub resources: HashMap<String, HashMap<String, String>>,
    pub stack_policies: HashMap<String, Fact<Option<serde_json::Value>>>,
    pub ssm: HashMap<(Env, String), Fact<Option<SsmParameter>>>,
    /// Oldest first.
    pub ssm_history: HashMap<(Env, String), Fact<Vec<SsmParameter>>>,
    /// Export name to value.
    pub exports: HashMap<Env, Fact<HashMap<String, String>>>,
    /// The names of the importing stacks.
    pub importers: HashMap<(Env, String), Fact<Vec<String>>>,
}

#[derive(Clone, Default)]
pub struct DeployedStack {
    pub arn: String,
    pub name: String,
    pub status: StackStatus,
    /// Milliseconds since 1970.
    pub created: i64,
    pub updated: Option<i64>,
    pub parameters: BTreeMap<String, DeployedParameter>,
    pub outputs: BTreeMap<String, String>,
    /// For a producer, the time since which an output has had its value, where that can be told.
    pub outputs_since: BTreeMap<String, i64>,
    pub tags: BTreeMap<String, String>,
    pub notification_arns: Vec<String>,
    /// `None` when the answer left it out.
    pub termination_protection: Option<bool>,
    pub rollback_triggers: Vec<String>,
}

impl DeployedStack {
    pub fn is_in_review(&self) -> bool {
        self.status.is_in_review()
    }
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct DeployedParameter {
    /// `****` for NoEcho; the SSM name for an SSM type.
    pub value: String,
    pub resolved: Option<String>,
}

#[derive(Clone, Default)]
pub struct SsmParameter {
    /// `None` for a SecureString.
    pub value: Option<String>,
    pub version: i64,
    /// Milliseconds since 1970.
    pub modified: Option<i64>,
}
