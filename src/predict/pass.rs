//! One evaluation of a top-level stack and its nested stacks: the deployed side, then the new one.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::context::Context;
use super::cross_stack::earlier_step::StackAfter;
use super::cross_stack::upstream::UpstreamChanges;
use super::diagnostics::Diagnostics;
use super::diff::record::{Diff, Recorder};
use super::diff::settings;
use super::inputs::parameters::{Binder, ParameterValues, prefetch};
use super::inputs::{InputReader, Reads};
use super::merge::change_set_view::ChangeSetView;
use super::resolve::deployed::{DeployedResolver, ResolvedStack};
use super::resolve::desired::{DesiredResolver, NewStack};
use super::resolve::nested::Limits;
use super::resolve::removed::{self, Removal};
use super::unchanged::NotProven;
use crate::error::Result;
use crate::model::change_set::ChangeSet;
use crate::model::diagnostic::Diagnostic;
use crate::model::plan::{Setting, SettingChange, StackAction};
use crate::model::state::{DeployedStack, Stage};
use crate::template::Template;
use crate::value::Value;
use crate::value::compare::compare;

#[derive(Clone, Copy)]
pub struct Pass<'a> {
    pub ctx: Context<'a>,
    /// What happens unless the stack turns out to be unchanged.
    pub action: StackAction,
    /// `None` too for a stack that exists only to hold change sets.
    pub stack: Option<&'a Arc<DeployedStack>>,
    pub change_set: Option<&'a ChangeSet>,
    /// What an earlier step on this stack leaves, which then stands in for the account.
    pub earlier_step: Option<&'a StackAfter>,
    /// A later step starts from this one, so the new side is kept.
    pub is_followed: bool,
    /// The stack is created or updated, which makes CloudFormation read dynamic references.
    pub rereads_references: bool,
    /// The change set is empty, and no earlier step is about to change the stack's inputs.
    pub is_final: bool,
}

/// What a pass finds.
#[derive(Default)]
pub struct Evaluation {
    pub settings: Vec<SettingChange>,
    pub diff: Diff,
    pub reads: Reads,
    pub writes: UpstreamChanges,
    pub diagnostics: Vec<Diagnostic>,
    pub not_proven: Vec<NotProven>,
    pub parameter_values: ParameterValues,
    /// The deployed stack and its nested stacks.
    pub members: Vec<Arc<DeployedStack>>,
    /// Only a change set can tell what some template expands to.
    pub wants_processed: bool,
    /// The new side, if the step [is followed](Pass::is_followed).
    pub resolved: Option<ResolvedStack>,
}

impl<'a> Pass<'a> {
    /// Evaluates the stack, and again while a resource has read an SSM parameter before the stack's
    /// own write to it was known. Each repeat settles one more link of a chain of such writes.
    pub fn evaluate(&self) -> Result<Evaluation> {
        let mut evaluation = self.evaluate_once(&UpstreamChanges::default())?;
        for _ in 0..evaluation.reads.on_execution.len() {
            let missed_a_write = evaluation.reads.on_execution.iter().any(|(name, seen)| {
                let write = evaluation.writes.ssm_write(self.ctx.env(), name);
                write.filter(|write| !write.value.is_absent()).is_some_and(|write| {
                    seen.as_ref().is_none_or(|seen| compare(seen, &write.value).may_differ())
                })
            });
            if !missed_a_write {
                break;
            }
            let writes = std::mem::take(&mut evaluation).writes;
            evaluation = self.evaluate_once(&writes)?;
        }
        Ok(evaluation)
    }

    /// The deployed template as it was written, before any transform.
    pub fn original_template(&self) -> Option<&'a Arc<Template>> {
        match (self.earlier_step, self.stack) {
            (Some(earlier), _) => earlier.resolved.as_ref().map(|it| &it.template),
            (None, Some(stack)) => self.ctx.state.template(&stack.arn, &Stage::Original),
            (None, None) => self.ctx.baseline.map(|baseline| &baseline.template),
        }
    }

    fn evaluate_once(&self, foreseen_writes: &UpstreamChanges) -> Result<Evaluation> {
        let Self { ctx, action, .. } = *self;
        let desired = ctx.desired;
        let (diagnostics, writes, limits) =
            (Diagnostics::new(ctx), RefCell::default(), Limits::default());
        let inputs = InputReader {
            ctx,
            diagnostics: &diagnostics,
            rereads_references: self.rereads_references,
            own_writes: &writes,
            foreseen_writes,
            earlier_step: self.earlier_step.map(|earlier| &earlier.reads),
            reads: RefCell::default(),
        };
        let updated = self.stack.filter(|_| action == StackAction::Update);
        let mut settings =
            updated.map(|it| settings::of_stack(desired, it, ctx.secrets)).unwrap_or_default();
        let view = self.change_set.and_then(|it| ChangeSetView::new(it, self.is_final));
        let view = view.as_ref();
        let has_transform = desired.template.needs_expansion();
        let processed = view.and_then(ChangeSetView::processed_template).filter(|_| has_transform);
        let is_removed = matches!(action, StackAction::Delete | StackAction::Recreate);

        let expands = !has_transform || processed.is_some() || is_removed;
        let mut old_side =
            DeployedResolver { inputs: &inputs, limits: &limits, expands, members: Vec::new() };
        let old_template = match self.stack.filter(|_| self.earlier_step.is_none()) {
            Some(stack) => old_side.template(stack),
            None => self.original_template(),
        };
        if ctx.state.is_complete()
            && !matches!(action, StackAction::Delete | StackAction::Unchanged)
        {
            prefetch(ctx, updated.map(Arc::as_ref).zip(old_template.map(Arc::as_ref)));
        }
        if !ctx.state.is_complete() || action == StackAction::Unchanged {
            return Ok(Evaluation::default());
        }
        let from_account = (old_template.filter(|_| self.earlier_step.is_none()))
            .map(|it| old_side.resolve(ctx.root(self.stack), it.clone(), Value::absent()))
            .transpose()?;
        let mut deployed = from_account.as_ref().or_else(|| self.earlier_step?.resolved.as_ref());

        let mut recorder =
            Recorder { ctx, diagnostics: &diagnostics, writes: &writes, diff: Diff::default() };
        let mut outputs = BTreeMap::new();
        if let Some(old) = deployed.take_if(|_| is_removed) {
            outputs = removed::remove_stack(&mut recorder, old, Removal::CERTAIN);
        }
        let mut new_side = DesiredResolver {
            inputs: &inputs,
            limits: &limits,
            recorder,
            stack_tags_change: settings.iter().any(|change| change.setting == Setting::Tag),
            step: self.earlier_step.map_or(0, |earlier| earlier.steps),
            keeps_result: self.is_followed,
            wants_processed: has_transform,
        };
        let (mut parameter_values, mut resolved) = (ParameterValues::new(), None);
        if action != StackAction::Delete {
            let path = ctx.root(updated);
            let reported = view.and_then(ChangeSetView::parameters);
            let (bindings, values) = Binder { inputs: &inputs, path: &path, reported }
                .choose(deployed.map(|old| (&old.bindings, &*old.template)));
            let template = processed.as_ref().unwrap_or(&desired.template);
            let stack = NewStack { path: &path, template, deployed, view, handler: None };
            (outputs, resolved) = new_side.resolve(stack, bindings)?;
            parameter_values = values;
        }

        if has_transform {
            diagnostics.not_proven(NotProven::Transform);
            if action == StackAction::Update && view.is_none() {
                let what = "what its transforms and modules produce";
                diagnostics.unverified_changes(&desired.id, what, "only a change set can tell");
            }
        }
        if let Some(old) =
            self.original_template().filter(|_| updated.is_some() || ctx.baseline.is_some())
        {
            settings.extend(settings::of_template(old, &desired.template, ctx.secrets));
        }
        // cdk sets termination protection by a call of its own, and not by an update.
        (settings.iter().filter(|change| change.setting != Setting::TerminationProtection))
            .for_each(|change| diagnostics.not_proven(NotProven::Setting(change.setting)));
        let mut writes = writes.take();
        writes.outputs.insert((desired.env.clone(), desired.name.clone()), outputs);
        let (diagnostics, not_proven) = diagnostics.take();
        Ok(Evaluation {
            settings,
            diff: new_side.recorder.diff,
            reads: inputs.reads.take(),
            writes,
            diagnostics,
            not_proven,
            parameter_values,
            members: self.earlier_step.map_or(old_side.members, |it| it.members.clone()),
            wants_processed: new_side.wants_processed,
            resolved,
        })
    }
}
