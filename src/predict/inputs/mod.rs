//! The values that come from outside a template: parameters, SSM, imports and outputs. The reader
//! here notes what a stack reads, and gives SSM parameters as the deploy will find them.

pub(super) mod dynamic_references;
pub(super) mod external;
pub mod parameters;
pub(super) mod stated;

use std::cell::{RefCell, RefMut};
use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::context::{Context, if_showable};
use super::cross_stack::upstream::{SharedValue, UpstreamChanges, Write};
use super::diagnostics::Diagnostics;
use crate::model::diagnostic::Diagnostic;
use crate::model::inputs::Inputs;
use crate::model::plan::ParameterPlan;
use crate::model::state::SsmParameter;
use crate::value::address::Address;
use crate::value::cause::{Cause, Chain, through};
use crate::value::{UnknownKind, Value};

pub(super) struct InputReader<'a> {
    pub ctx: Context<'a>,
    pub diagnostics: &'a Diagnostics<'a>,
    /// The stack is created or updated, which makes CloudFormation read dynamic references.
    pub rereads_references: bool,
    /// What the stack's resources have written so far in this pass.
    pub own_writes: &'a RefCell<UpstreamChanges>,
    /// All that they wrote in the previous pass, for a reader that comes before the writer.
    pub foreseen_writes: &'a UpstreamChanges,
    /// What an earlier step on this stack read.
    pub earlier_step: Option<&'a Reads>,
    pub reads: RefCell<Reads>,
}

/// What a stack and its nested stacks read.
#[derive(Clone, Default)]
pub(super) struct Reads {
    /// What a saved plan holds to.
    pub inputs: Inputs,
    /// The parameters that are worth a line in the plan.
    pub parameters: Vec<ParameterPlan>,
    /// The earlier stacks whose changes it reads.
    pub upstream: BTreeSet<String>,
    /// It reads something that an earlier stack has yet to create.
    pub awaits_creation: bool,
    /// The values that another stack of the run could write.
    pub shared: BTreeSet<SharedValue>,
    /// The SSM parameters that it reads while it executes, each with the value of the stack's own
    /// write that the first reader saw.
    pub on_execution: BTreeMap<String, Option<Value>>,
    pub old_imports: BTreeSet<String>,
    pub imports: BTreeSet<String>,
    /// What each unversioned dynamic reference gives on the new side, by SSM name.
    pub references: HashMap<String, Value>,
    /// An update would find a dynamic reference moved, gone or unreadable.
    pub has_doubtful_reference: bool,
    /// What to say of the moved ones if there is no update.
    pub pending_references: Vec<Diagnostic>,
    pub secret_references: BTreeSet<String>,
}

/// When CloudFormation reads an SSM parameter.
#[derive(Clone, Copy, PartialEq)]
enum ReadTime {
    Beforehand,
    /// Such a read can see the stack's own write, wherever the two resources stand in the template.
    OnExecution,
}

/// An SSM parameter as this deploy will find it.
enum Stored<'a> {
    Live(&'a SsmParameter),
    Written(Write),
    Missing,
    Unreadable(&'a str),
    /// Offline, or not fetched yet.
    Unread,
}

impl<'a> InputReader<'a> {
    pub fn reads(&self) -> RefMut<'_, Reads> {
        self.reads.borrow_mut()
    }

    /// Records an input that a saved plan holds to.
    fn record(&self, name: &str, value: &Value, version: Option<i64>) {
        self.reads().inputs.record(self.ctx.masked(name), value, version);
    }

    /// Records why an SSM parameter has no value, so that a saved plan does not approve a value
    /// that its reviewer could not see.
    fn record_no_value(&self, name: &Value, why: &str) {
        self.record(&format!("SSM {name}"), &Value::text(why), None);
    }

    /// Notes that the stack reads what `stack_id` changes.
    fn follow(&self, stack_id: &str, awaits_creation: bool) {
        if stack_id != self.ctx.desired.id {
            let mut reads = self.reads();
            reads.upstream.insert(stack_id.to_owned());
            reads.awaits_creation |= awaits_creation;
        }
    }

    fn stored(&self, name: &str, time: ReadTime) -> Stored<'a> {
        let env = self.ctx.env();
        let live = self.ctx.state.ssm(env, name);
        let is_missing = matches!(live, Some(Ok(None)));
        let own =
            (time == ReadTime::OnExecution).then(|| self.own_write(name, is_missing)).flatten();
        self.reads().shared.insert(SharedValue::ssm(env, name));
        let write = own.or_else(|| self.ctx.upstream.ssm_write(env, name).cloned());
        match (write.or_else(|| self.handler_write(name).filter(|_| is_missing)), live) {
            (Some(write), _) if write.value.is_absent() => Stored::Missing,
            (Some(write), _) => {
                self.follow(&write.stack_id, is_missing);
                Stored::Written(write)
            }
            (None, Some(Ok(Some(parameter)))) => Stored::Live(parameter),
            (None, Some(Ok(None))) => Stored::Missing,
            (None, Some(Err(why))) => Stored::Unreadable(why),
            (None, None) => Stored::Unread,
        }
    }

    /// A parameter that does not exist yet has to be created before its reader, not beside it.
    fn own_write(&self, name: &str, is_missing: bool) -> Option<Write> {
        let (env, so_far) = (self.ctx.env(), self.own_writes.borrow());
        let foreseen = self.foreseen_writes.ssm_write(env, name).filter(|_| !is_missing);
        let write = so_far.ssm_write(env, name).or(foreseen);
        let write = write.filter(|write| !write.value.is_absent()).cloned();
        if !is_missing {
            let seen = write.as_ref().map(|write| write.value.clone());
            self.reads().on_execution.entry(name.to_owned()).or_insert(seen);
        }
        write
    }

    /// A custom resource that names the parameter may create it.
    fn handler_write(&self, name: &str) -> Option<Write> {
        let own = self.own_writes.borrow();
        let (stack_id, handler) =
            own.handler_naming(name).or_else(|| self.ctx.upstream.handler_naming(name))?;
        let value =
            Value::unknown(format!("SSM {name} after"), format!("SSM {name}"), UnknownKind::Opaque);
        Some(Write {
            stack_id: stack_id.clone(),
            address: handler.address.clone(),
            value,
            chains: Vec::new(),
        })
    }

    /// What is known of the parameter `name`, which holds `value`, once `handler` has run.
    fn after_handler(&self, name: &str, value: &Value, handler: &Address) -> Value {
        // AWS's public parameters cannot be written, and the bootstrap version is cdk's.
        let is_reserved = |prefix: &&str| name.trim_start_matches('/').starts_with(*prefix);
        if !value.causes.is_empty() || ["aws/", "cdk-bootstrap/"].iter().any(is_reserved) {
            return value.clone();
        }
        let label = self.ctx.masked(&format!("SSM {name}"));
        let after = Value::unknown(format!("SSM {name} after"), label, UnknownKind::Opaque);
        let after = Value { sensitive: value.sensitive, ..after };
        let (stack_id, address) = (self.ctx.desired.id.clone(), handler.clone());
        let write = Write { stack_id, address, value: after.clone(), chains: Vec::new() };
        self.moved(name, Value::absent(), after, &Stored::Written(write))
    }

    /// Hides all of a value that its SSM name calls a secret, and of any other what is not harmless.
    fn ssm_value(&self, name: &str, value: Value) -> Value {
        let secrets = self.ctx.secrets;
        if secrets.is_secret_name(name) {
            secrets.hide(value)
        } else {
            secrets.mark_free_form(name, name, value)
        }
    }

    /// `after`, with why it differs from the deployed value of the SSM parameter `name`.
    fn moved(&self, name: &str, before: &Value, after: Value, stored: &Stored) -> Value {
        let hidden = before.holds_masked() || after.holds_masked();
        let shown = |value| if_showable(value).filter(|_| !hidden);
        let live = if let Stored::Live(parameter) = stored { Some(parameter) } else { None };
        let write = if let Stored::Written(write) = stored { Some(write) } else { None };
        let link = Cause::Ssm {
            name: self.ctx.masked(name),
            before: shown(before),
            after: shown(&after),
            version: live.map(|parameter| parameter.version),
            modified: live.and_then(|it| it.modified).map(|milliseconds| milliseconds / 1000),
            written_by: write.map(|write| write.address.to_string()),
        };
        let chains: Vec<Chain> =
            write.map_or_else(|| vec![vec![link.clone()]], |it| through(&link, &it.chains));
        after.because(&chains)
    }
}
