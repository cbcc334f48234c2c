//! Predicts one top-level stack: which of cdk's paths it takes, and whether it is unchanged.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::cross_stack::upstream::{SharedValue, UpstreamChanges};
use super::diff::settings;
use super::inputs::parameters::ParameterValues;
use super::merge::change_set_view::ChangeSetView;
use super::predictor::{Ledger, Predictor, RunContext};
use super::security;
use super::unchanged::{self, Evidence, NotProven};
use crate::error::Result;
use crate::model::change_set::{ChangeSet, Outcome};
use crate::model::desired::DesiredStack;
use crate::model::diagnostic::Diagnostic;
use crate::model::plan::{Action, Setting, StackAction, StackPlan};
use crate::model::state::{DeployedStack, Stage};
use crate::secrets::Secrets;
use crate::value::Value;
use crate::value::compare::compare;

/// How many cleared alarms a note names.
const NAMED_IN_NOTE: usize = 3;

/// A stack's plan, and what the commands need in order to carry it out.
#[derive(Clone, Default)]
pub struct Prediction {
    pub plan: StackPlan,
    pub deployed: Option<Arc<DeployedStack>>,
    pub parameter_values: ParameterValues,
    /// The earlier stacks of the run whose changes this one reads.
    pub upstream: BTreeSet<String>,
    /// A change set can be made now, and could tell more.
    pub wants_change_set: bool,
    pub wants_processed: bool,
    /// Why it is deployed or deleted. Empty for a stack that is skipped, or that is new.
    pub not_proven: Vec<NotProven>,
    /// It reads an SSM parameter other than the bootstrap version.
    pub reads_ssm: bool,
    /// The names of the outputs whose values, known yet or not, are never shown.
    pub sensitive_outputs: BTreeSet<String>,
    pub(super) reads: BTreeSet<SharedValue>,
    /// For each, whether it still has a value afterwards.
    pub(super) writes: BTreeMap<SharedValue, bool>,
    /// It reads an SSM parameter while it executes, after the last check.
    pub(super) reads_on_execution: bool,
    /// It creates or updates a custom resource, whose handler can write any SSM parameter.
    pub(super) runs_handlers: bool,
    /// The exports that its new templates import.
    pub(super) imports: BTreeSet<String>,
    /// Its deployed name, and those of its nested stacks.
    pub(super) names: Vec<String>,
    pub(super) secret_references: BTreeSet<String>,
}

struct StackPredictor<'a> {
    desired: &'a DesiredStack,
    ctx: RunContext<'a>,
    change_set: Option<&'a ChangeSet>,
    /// Unless it only exists to hold change sets.
    stack: Option<Arc<DeployedStack>>,
    action: StackAction,
}

pub fn predict(
    desired: &DesiredStack,
    ctx: RunContext,
    change_set: Option<&ChangeSet>,
    destroy: bool,
) -> Result<(Prediction, UpstreamChanges)> {
    let found = ctx.state.stack(&desired.env, &desired.name).cloned().flatten();
    let stack = found.clone().filter(|stack| !stack.is_in_review());
    let exists = stack.is_some() || ctx.baseline.is_some();
    let action = match stack.as_ref().map(|stack| &stack.status) {
        _ if destroy && found.is_some() => StackAction::Delete,
        _ if destroy || desired.template.resources().is_empty() => {
            if exists {
                StackAction::Delete
            } else {
                StackAction::Unchanged
            }
        }
        Some(status) if status.creation_rolled_back() => StackAction::Recreate,
        _ if exists => StackAction::Update,
        _ => StackAction::Create,
    };
    let planner = StackPredictor { desired, ctx, change_set, stack, action };
    let (mut ledger, mut parameter_values) = planner.walk(action != StackAction::Update, false)?;
    let is_empty = change_set.is_some_and(|change_set| change_set.outcome == Outcome::Empty);
    // An empty change set is the last word only if no earlier stack is about to change its inputs.
    let is_final = is_empty && ledger.upstream.is_empty();
    let is_ready = change_set.is_some_and(|change_set| change_set.outcome == Outcome::Ready);
    let is_updated = is_ready
        || !ledger.doubts.is_empty() && !is_final
        || !ledger.plan.changes.is_empty() && !is_empty;
    let rereads = is_updated && ledger.has_doubtful_reference;
    if rereads || (is_final && !ledger.plan.changes.is_empty()) {
        (ledger, parameter_values) = planner.walk(rereads, is_final)?;
    }
    Ok(planner.conclude(ledger, parameter_values, found, destroy))
}

impl StackPredictor<'_> {
    /// Walks again while a resource has read an SSM parameter before the stack's own write to it
    /// was known. Each pass settles one more link of a chain of such writes.
    fn walk(&self, rereads_references: bool, is_final: bool) -> Result<(Ledger, ParameterValues)> {
        let mut pass = self.walk_once(rereads_references, is_final, UpstreamChanges::default())?;
        for _ in 0..pass.0.execution_reads.len() {
            let Ledger { execution_reads, effects, .. } = &pass.0;
            let missed_a_write = execution_reads.iter().any(|(name, seen)| {
                let write = effects.ssm_write(&self.desired.env, name);
                write.filter(|write| !write.value.is_absent()).is_some_and(|write| {
                    seen.as_ref().is_none_or(|seen| compare(seen, &write.value).may_differ())
                })
            });
            if !missed_a_write {
                break;
            }
            pass = self.walk_once(rereads_references, is_final, pass.0.effects)?;
        }
        Ok(pass)
    }

    fn walk_once(
        &self,
        rereads_references: bool,
        is_final: bool,
        own_writes: UpstreamChanges,
    ) -> Result<(Ledger, ParameterValues)> {
        let Self { desired, ctx, .. } = *self;
        let updated = self.stack.as_ref().filter(|_| self.action == StackAction::Update);
        let mut changed_settings = updated
            .map(|stack| settings::of_stack(desired, stack, ctx.secrets))
            .unwrap_or_default();
        let view = self.change_set.and_then(|change_set| ChangeSetView::new(change_set, is_final));
        let is_expanded = desired.template.needs_expansion();
        let processed =
            view.as_ref().and_then(ChangeSetView::processed_template).filter(|_| is_expanded);
        let is_removed = matches!(self.action, StackAction::Delete | StackAction::Recreate);
        let walk = Predictor {
            rereads_references,
            own_writes,
            tags_move: changed_settings.iter().any(|change| change.setting == Setting::Tag),
            expands: !is_expanded || processed.is_some() || is_removed,
            ..Predictor::new(desired, ctx)
        };
        let old_template = match &self.stack {
            Some(stack) => walk.deployed_template(stack, walk.expands),
            None => ctx.baseline.map(|baseline| baseline.template.clone()),
        };
        if ctx.state.is_complete()
            && !matches!(self.action, StackAction::Delete | StackAction::Unchanged)
        {
            walk.prefetch(updated.map(Arc::as_ref).zip(old_template.as_deref()));
        }
        if !ctx.state.is_complete() || self.action == StackAction::Unchanged {
            return Ok((walk.finish(), ParameterValues::new()));
        }
        let root = walk.root(self.stack.clone());
        let mut deployed = old_template
            .map(|template| walk.evaluate_deployed(root.clone(), template, Value::absent()))
            .transpose()?;
        let mut outputs = BTreeMap::new();
        if let Some(old) = deployed.take_if(|_| is_removed) {
            old.resources
                .values()
                .for_each(|resource| walk.remove(resource, None, &[], true, false));
            outputs = walk.publish(&root, Some(&old), &BTreeMap::new());
        }
        let mut parameter_values = ParameterValues::new();
        if self.action != StackAction::Delete {
            let place = walk.root(updated.cloned());
            let (bindings, chosen) = walk.chosen_bindings(
                &place,
                deployed.as_ref(),
                view.as_ref().and_then(ChangeSetView::parameters),
            );
            let template = processed.as_ref().unwrap_or(&desired.template);
            outputs = walk.evaluate_successor(
                &place,
                template,
                &bindings,
                deployed.as_ref(),
                view.as_ref(),
            )?;
            parameter_values = chosen;
        }
        if is_expanded && self.action == StackAction::Update && view.is_none() {
            walk.unverified_changes(
                &desired.id,
                "what its transforms and modules produce".to_owned(),
                "only a change set can tell",
            );
        }
        let original = updated.and_then(|stack| ctx.state.template(&stack.arn, Stage::Original));
        if let Some(old) = original.or(ctx.baseline.map(|baseline| &baseline.template)) {
            changed_settings.extend(settings::of_template(old, &desired.template, ctx.secrets));
        }
        let mut ledger = walk.finish();
        ledger.wants_processed |= is_expanded;
        ledger.doubts.extend(is_expanded.then_some(NotProven::Transform));
        let mut settings: Vec<_> = changed_settings.iter().map(|change| change.setting).collect();
        settings.dedup();
        settings.retain(|setting| *setting != Setting::TerminationProtection);
        ledger.doubts.extend(settings.into_iter().map(NotProven::Setting));
        ledger.plan.settings = changed_settings;
        ledger.effects.outputs.insert((desired.env.clone(), desired.name.clone()), outputs);
        Ok((ledger, parameter_values))
    }

    fn conclude(
        &self,
        mut ledger: Ledger,
        parameter_values: ParameterValues,
        found: Option<Arc<DeployedStack>>,
        destroy: bool,
    ) -> (Prediction, UpstreamChanges) {
        let desired = self.desired;
        self.add_notes(&mut ledger);
        let mut plan = std::mem::take(&mut ledger.plan);
        let outcome = self.change_set.map(|change_set| &change_set.outcome);
        if outcome == Some(&Outcome::Empty) && ledger.upstream.is_empty() {
            plan.outputs.retain(|output| output.certain);
        }
        plan.action = self.action;
        plan.status = self.stack.as_ref().map(|stack| stack.status.clone());
        let not_proven = unchanged::not_proven(Evidence {
            desired,
            plan: &plan,
            doubts: std::mem::take(&mut ledger.doubts),
            change_set: outcome,
            is_final: outcome == Some(&Outcome::Empty) && ledger.upstream.is_empty(),
        });
        if self.action == StackAction::Update && not_proven.is_empty() {
            plan.action = StackAction::Unchanged;
        }
        plan.id.clone_from(&desired.id);
        plan.name.clone_from(&desired.name);
        plan.account.clone_from(&desired.env.account);
        plan.region.clone_from(&desired.env.region);
        plan.change_set = matches!(outcome, Some(Outcome::Ready | Outcome::Empty));
        if !destroy {
            settings::record(&mut plan.basis, desired, self.ctx.secrets);
        }
        plan.security = if destroy { Vec::new() } else { security::changes(&plan) };
        if matches!(plan.action, StackAction::Create | StackAction::Update) {
            let RunContext { state, baseline, .. } = self.ctx;
            let deployed =
                self.stack.as_ref().and_then(|it| state.template(&it.arn, Stage::Original));
            let old = deployed.or(baseline.map(|it| &it.template)).map(Arc::as_ref);
            let respelled = security::respelled(&plan, &desired.id, old, &desired.template);
            plan.security.extend(respelled);
        }
        let can_start = plan.diagnostics.iter().all(|diagnostic| !rules_out_change_set(diagnostic));
        let status_obstacle = self.status_obstacle(plan.action);
        let wants_change_set = matches!(plan.action, StackAction::Update | StackAction::Create)
            && outcome.is_none()
            && can_start
            && status_obstacle.is_none()
            && !ledger.awaits_creation;
        plan.diagnostics.extend(status_obstacle);
        self.add_obstacles(&mut plan, &ledger);
        let outputs = ledger.effects.outputs.values().flatten();
        let sensitive_outputs = outputs.filter(|(_, output)| output.after.holds_masked());
        let prediction = Prediction {
            sensitive_outputs: sensitive_outputs.map(|(name, _)| name.clone()).collect(),
            plan,
            deployed: found,
            parameter_values,
            upstream: ledger.upstream,
            wants_change_set,
            wants_processed: ledger.wants_processed,
            not_proven,
            reads_ssm: ledger.reads.iter().any(
                |it| matches!(it, SharedValue::Ssm(_, name) if !name.starts_with("cdk-bootstrap/")),
            ),
            reads: ledger.reads,
            writes: ledger.effects.writes(),
            reads_on_execution: !ledger.execution_reads.is_empty(),
            runs_handlers: ledger.effects.runs_handlers(),
            imports: ledger.imports,
            names: ledger.members.iter().map(|stack| stack.name.clone()).collect(),
            secret_references: ledger.secret_references,
        };
        (prediction, ledger.effects)
    }

    fn status_obstacle(&self, action: StackAction) -> Option<Diagnostic> {
        let stack = self.stack.as_ref()?;
        let status = &stack.status;
        let is_blocked = match action {
            StackAction::Delete | StackAction::Recreate
                if stack.termination_protection == Some(true) =>
            {
                return Some(Diagnostic::Protected);
            }
            StackAction::Delete | StackAction::Recreate => {
                status.is_busy() && !status.is_being_deleted()
            }
            // A failure that was not rolled back can be fixed forward, without rollback.
            _ if status.can_be_fixed_forward() => !self.desired.no_rollback,
            _ => !status.is_complete(),
        };
        is_blocked.then(|| Diagnostic::Status { status: status.to_owned() })
    }

    fn add_obstacles(&self, plan: &mut StackPlan, ledger: &Ledger) {
        let RunContext { state, secrets, .. } = self.ctx;
        for pending in &ledger.pending_references {
            if !plan.diagnostics.contains(pending) {
                plan.diagnostics.push(pending.clone());
            }
        }
        if let Some(Outcome::Failed { reason, details }) =
            self.change_set.map(|change_set| &change_set.outcome)
        {
            let mut secrets = Secrets::clone(secrets);
            let kept = plan.kept.iter().map(|resource| &resource.properties);
            secrets.remember_for_messages(plan.values_in_play().chain(kept));
            let details = details.iter().map(|detail| secrets.redact(detail)).collect();
            plan.diagnostics
                .push(Diagnostic::ChangeSetFailed { reason: secrets.redact(reason), details });
        }
        if plan.action == StackAction::Unchanged || !state.is_complete() {
            return;
        }
        ledger.members.iter().for_each(|member| state.want_resources(&member.arn));
        let is_touched = plan.action == StackAction::Update
            && plan.changes.iter().any(|change| change.action >= Action::Update);
        match self
            .stack
            .as_ref()
            .filter(|_| is_touched)
            .and_then(|stack| state.stack_policy(&stack.arn))
        {
            Some(Ok(policy)) => plan.stack_policy.clone_from(policy),
            Some(Err(why)) => plan.diagnostics.push(Diagnostic::Unverified {
                address: plan.id.clone(),
                what: "its stack policy".to_owned(),
                why: secrets.redact(why),
                may_hide_loss: false,
            }),
            None => {}
        }
    }

    fn add_notes(&self, ledger: &mut Ledger) {
        if !ledger.cleared.is_empty() {
            let (named, others) = ledger.cleared.split_at(ledger.cleared.len().min(NAMED_IN_NOTE));
            let others = if others.is_empty() {
                String::new()
            } else {
                format!(" and {} more", others.len())
            };
            let note = format!(
                "the change set also lists {}{others}, over inputs that it could not resolve and that are proved equal",
                named.join(", ")
            );
            ledger.plan.notes.push(note);
        }
        if ledger.has_lookalikes && self.change_set.is_none() {
            ledger.plan.notes.push("without a change set, an edit to non-ASCII text that keeps its length does not show".to_owned());
        }
    }
}

/// CloudFormation would refuse to make the change set, for a reason that is already reported.
fn rules_out_change_set(diagnostic: &Diagnostic) -> bool {
    matches!(
        diagnostic,
        Diagnostic::ParameterWithoutValue { .. }
            | Diagnostic::SsmMissing { .. }
            | Diagnostic::SsmSecure { .. }
    )
}
