//! The state shared by one pass over a stack and its nested stacks.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::Value as Json;

use super::cross_stack::upstream::{SharedValue, UpstreamChanges};
use super::inputs::state_reader::StateReader;
use crate::model::desired::{DesiredStack, Refresh};
use crate::model::diagnostic::Diagnostic;
use crate::model::plan::StackPlan;
use crate::model::state::{DeployedStack, Env};
use crate::predict::NotProven;
use crate::secrets::marker::Marker;
use crate::value::Value;
use crate::value::cause::{Cause, Chain};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
}

/// What surrounds a stack in a run.
#[derive(Clone, Copy)]
pub struct RunContext<'a> {
    pub state: &'a StateReader<'a>,
    pub earlier: &'a UpstreamChanges,
    pub secrets: &'a Marker<'a>,
    pub refreshes: &'a [Refresh],
    /// Offline, what stands in for the deployed stack.
    pub baseline: Option<&'a DesiredStack>,
}

pub struct Predictor<'a> {
    pub desired: &'a DesiredStack,
    pub ctx: RunContext<'a>,
    /// Whether this deploy updates the stack, which makes CloudFormation read SSM references again.
    pub rereads_references: bool,
    pub tags_move: bool,
    /// Whether deployed templates are read as CloudFormation expanded them.
    pub expands: bool,
    /// What the previous pass found this stack to write, for readers that come before the writer.
    pub own_writes: UpstreamChanges,
    pub(super) ledger: RefCell<Ledger>,
    /// What its evaluators have produced so far.
    pub(super) produced: Cell<usize>,
}

/// What a pass has found so far.
#[derive(Default)]
pub struct Ledger {
    pub plan: StackPlan,
    pub effects: UpstreamChanges,
    /// Something stands in the way of a proof that the stack is unchanged.
    pub doubts: Vec<NotProven>,
    /// Only a change set can tell what some template really is.
    pub wants_processed: bool,
    /// It reads something that an earlier stack has yet to create.
    pub awaits_creation: bool,
    /// The earlier stacks whose changes it reads.
    pub upstream: BTreeSet<String>,
    /// The values that it reads and that another stack of the run could write.
    pub reads: BTreeSet<SharedValue>,
    /// The SSM parameters that it reads while it executes, each with the value of its own write
    /// that the first reader saw.
    pub execution_reads: BTreeMap<String, Option<Value>>,
    pub old_imports: BTreeSet<String>,
    pub imports: BTreeSet<String>,
    /// The deployed stack and its nested stacks.
    pub members: Vec<Arc<DeployedStack>>,
    /// Whether an update would find an SSM reference moved, gone or unreadable.
    pub has_doubtful_reference: bool,
    /// What to say of the moved ones if there is no update.
    pub pending_references: Vec<Diagnostic>,
    pub secret_references: BTreeSet<String>,
    /// The addresses over which the change set raised a false alarm.
    pub cleared: Vec<String>,
    pub has_lookalikes: bool,
    pub nested_stacks: usize,
}

/// A top-level or nested stack.
#[derive(Clone)]
pub struct StackPath {
    /// Unique in the run, and the same on both sides.
    pub key: String,
    pub address: String,
    pub depth: usize,
    pub stack: Option<Arc<DeployedStack>>,
}

impl<'a> Predictor<'a> {
    pub fn new(desired: &'a DesiredStack, ctx: RunContext<'a>) -> Self {
        Self {
            desired,
            ctx,
            rereads_references: false,
            tags_move: false,
            expands: false,
            own_writes: UpstreamChanges::default(),
            ledger: RefCell::default(),
            produced: Cell::new(0),
        }
    }

    pub fn finish(self) -> Ledger {
        self.ledger.into_inner()
    }

    pub fn ledger(&self) -> RefMut<'_, Ledger> {
        self.ledger.borrow_mut()
    }

    pub fn doubt(&self, reason: NotProven) {
        let doubts = &mut self.ledger().doubts;
        if !doubts.contains(&reason) {
            doubts.push(reason);
        }
    }

    pub fn env(&self) -> &'a Env {
        &self.desired.env
    }

    pub fn root(&self, stack: Option<Arc<DeployedStack>>) -> StackPath {
        let Env { account, region, .. } = self.env();
        StackPath {
            key: format!("{account}/{region}/{}", self.desired.name),
            address: self.desired.id.clone(),
            depth: 0,
            stack,
        }
    }

    pub fn diagnostic(&self, mut diagnostic: Diagnostic) {
        if let Diagnostic::SsmMissing { name, .. }
        | Diagnostic::SsmSecure { name, .. }
        | Diagnostic::ImportMissing { export: name }
        | Diagnostic::OutputMissing { output: name, .. }
        | Diagnostic::Unverified { what: name, .. } = &mut diagnostic
        {
            *name = self.unsecret(name);
        }
        let diagnostics = &mut self.ledger().plan.diagnostics;
        if !diagnostics.contains(&diagnostic) {
            diagnostics.push(diagnostic);
        }
    }

    /// For an input that could not be read. Its value is unknown, so the plan shows what it may do.
    pub fn unverified(&self, address: &str, what: String, why: &str) {
        self.add_unverified(address, what, why, false);
    }

    /// For resources whose changes the plan cannot show.
    pub fn unverified_changes(&self, address: &str, what: String, why: &str) {
        self.add_unverified(address, what, why, true);
    }

    fn add_unverified(&self, address: &str, what: String, why: &str, may_hide_loss: bool) {
        self.doubt(NotProven::Unverified(self.unsecret(&what)));
        let (address, why) = (address.to_owned(), self.ctx.secrets.redact(why));
        self.diagnostic(Diagnostic::Unverified { address, what, why, may_hide_loss });
    }

    /// Records an input that a saved plan holds to.
    pub fn record_input(&self, name: &str, value: &Value, version: Option<i64>) {
        self.ledger().plan.basis.record(self.unsecret(name), value, version);
    }

    /// A name can be built from a secret too.
    pub fn unsecret(&self, name: &str) -> String {
        Value::text(name).masking(self.ctx.secrets.occurrences(name)).to_string()
    }

    /// Why a resource's text differs: refreshed lookups, or else an edit.
    pub fn edit_causes(&self, address: &str) -> Vec<Chain> {
        let refreshes =
            self.ctx.refreshes.iter().filter(|refresh| refresh.addresses.contains(address));
        let chains: Vec<_> =
            refreshes.map(|refresh| vec![Cause::Context { key: refresh.key.clone() }]).collect();
        if chains.is_empty() { vec![vec![Cause::Code]] } else { chains }
    }

    pub fn address_of(&self, place: &StackPath, logical_id: &str, declaration: &Json) -> String {
        let listed = || match self.desired.paths.get(logical_id)?.as_slice() {
            [only] => Some(only.as_str()),
            // Nested stacks may use one logical id twice; the shallowest inside this stack is its own.
            several => {
                let stem = place
                    .address
                    .rsplit_once(".NestedStack/")
                    .map_or(place.address.as_str(), |(stem, _)| stem);
                let inside = several.iter().filter(|path| {
                    path.strip_prefix(stem).is_some_and(|rest| rest.starts_with('/'))
                });
                inside.min_by_key(|path| path.matches('/').count()).map(String::as_str)
            }
        };
        // The manifest has the characters that GetTemplate loses.
        let recorded = declaration["Metadata"]["aws:cdk:path"].as_str();
        let path = recorded.filter(|path| !path.contains('?')).or_else(listed).or(recorded);
        address(path, &place.address, logical_id)
    }
}

impl StackPath {
    pub fn child(
        &self,
        logical_id: &str,
        address: &str,
        stack: Option<Arc<DeployedStack>>,
    ) -> Self {
        Self {
            key: format!("{}/{logical_id}", self.key),
            address: address.to_owned(),
            depth: self.depth + 1,
            stack,
        }
    }

    pub fn nested_in(&self) -> Option<String> {
        (self.depth > 0).then(|| self.address.clone())
    }

    /// The earliest and latest times at which the deployed values may have been read. After a
    /// rollback, the last update is not the one in force.
    pub fn last_applied(&self) -> Option<(i64, i64)> {
        let stack = self.stack.as_ref()?;
        let latest = stack.updated.unwrap_or(stack.created);
        let in_force = stack.status.last_update_holds();
        Some((if in_force { latest } else { stack.created }, latest))
    }
}

/// The construct path without a final `/Resource`, or else `Stack/LogicalId`.
pub fn address(path: Option<&str>, stack: &str, logical_id: &str) -> String {
    match path {
        Some(path) => path.strip_suffix("/Resource").unwrap_or(path).to_owned(),
        None => format!("{stack}/{logical_id}"),
    }
}

/// A value's text for a cause or a parameter's line: nothing if it is secret, absent or unknown.
pub fn if_showable(value: &Value) -> Option<String> {
    (!value.is_absent() && value.is_known() && !value.holds_masked()).then(|| value.to_string())
}
