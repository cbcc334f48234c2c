//! Which value each parameter gets, and what `Ref` gives for it on either side.

mod reconcile;
#[cfg(test)]
mod secrecy_tests;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};

pub use self::reconcile::{ParameterValue, ParameterValues, choose};

use super::{InputReader, ReadTime, Stored};
use crate::model::diagnostic::Diagnostic;
use crate::model::inputs::{DeployedBinding, Input, Real};
use crate::model::plan::{ParameterChoice, ParameterPlan};
use crate::model::redacted::RedactedText;
use crate::model::state::{DeployedParameter, DeployedStack};
use crate::predict::NotProven;
use crate::predict::context::{Context, StackPath, if_showable};
use crate::template::Template;
use crate::template::parameter::Parameter;
use crate::value::address::Address;
use crate::value::cause::Cause;
use crate::value::compare::{Comparison, compare};
use crate::value::functions::{comma_list, derived};
use crate::value::{UnknownKind, Value};

/// What CloudFormation shows of a NoEcho value.
pub const HIDDEN: &str = "****";

/// A parameter on one side: what was passed, and what `Ref` gives. They differ for an SSM type.
#[derive(Clone, Default)]
pub struct Binding {
    pub passed: Value,
    pub resolved: Value,
    reads_ssm: bool,
    is_list: bool,
}

impl Binding {
    /// For a nested stack that is updated after `handler` has run.
    pub(in crate::predict) fn read_after(&mut self, inputs: &InputReader, handler: &Address) {
        if self.reads_ssm {
            self.resolved = inputs.after_handler(&self.passed.to_string(), &self.resolved, handler);
        }
    }

    /// As the next step on the stack finds it.
    pub fn without_causes(mut self) -> Self {
        self.passed.causes.clear();
        self.resolved.causes.clear();
        self
    }

    /// It is as secret as what its parent passes.
    pub fn into_deployed(self, name: String, from_parent: &Value) -> DeployedBinding {
        let is_secret = from_parent.get(&name).holds_masked();
        let resolved =
            Real(if is_secret { self.resolved.marked_sensitive() } else { self.resolved });
        DeployedBinding { name, reads_ssm: self.reads_ssm, passed: Real(self.passed), resolved }
    }
}

pub type Bindings = HashMap<String, Binding>;

pub fn references(bindings: &Bindings) -> HashMap<String, Value> {
    let reference = |binding: &Binding| {
        if binding.is_list { comma_list(&binding.resolved) } else { binding.resolved.clone() }
    };
    bindings.iter().map(|(name, binding)| (name.clone(), reference(binding))).collect()
}

/// Asks for the facts that evaluating a stack is sure to need, before evaluating it. Each one that
/// evaluation found missing would cost another round of requests, and another evaluation.
/// `deployed` is the stack that is to be updated, with its template.
pub(in crate::predict) fn prefetch(ctx: Context, deployed: Option<(&DeployedStack, &Template)>) {
    let Context { state, desired, .. } = ctx;
    let parameters = desired.template.parameters();
    for parameter in parameters.filter(|it| it.reads_ssm && !it.is_bootstrap_check && !it.no_echo) {
        let name = match choose(&parameter, desired, deployed).1 {
            ParameterValue::Explicit(name) | ParameterValue::Default(name) => Some(name),
            ParameterValue::Omit => parameter.default,
            ParameterValue::UsePrevious => deployed
                .and_then(|(stack, _)| stack.parameters.get(parameter.name))
                .map(|live| live.value.clone())
                .filter(|name| name != HIDDEN),
        };
        name.and_then(|name| state.ssm(ctx.env(), &name));
    }
    let edited = deployed
        .filter(|(stack, old)| !stack.arn.is_empty() && old.digest() != desired.template.digest());
    if let Some((stack, _)) = edited {
        state.resources(&stack.arn);
        state.stack_policy(&stack.arn);
    }
}

/// Binds the parameters of one top-level or nested stack.
pub(in crate::predict) struct Binder<'a> {
    pub inputs: &'a InputReader<'a>,
    pub path: &'a StackPath,
    /// The parameters of its change set.
    pub reported: Option<&'a BTreeMap<String, DeployedParameter>>,
}

impl Binder<'_> {
    /// `from_parent` is what the deployed parent passes to a nested stack.
    pub fn deployed(&self, template: &Template, from_parent: &Value) -> Bindings {
        let bind = |parameter: Parameter| {
            let name = parameter.name;
            let live = self.path.stack.as_ref().and_then(|stack| stack.parameters.get(name));
            let readable = live.filter(|live| !parameter.no_echo && live.value != HIDDEN);
            let unknown = |what: &str| {
                Value::unknown(
                    format!("{} {what} {name}", self.path.key),
                    name,
                    UnknownKind::Opaque,
                )
            };
            let assumed = parameter
                .default
                .as_deref()
                .filter(|_| self.path.depth > 0 || live.is_none())
                .map(Value::text);
            let given = from_parent.get(name);
            let passed = match readable {
                // Where the parent passes an unknown, both sides keep it, so that they compare equal.
                Some(live) if given.is_known() => {
                    Value::text(live.value.as_str()).built_from(&[given])
                }
                _ if !given.is_absent() => given.clone(),
                _ => assumed.unwrap_or_else(|| unknown("parameter")),
            };
            let resolved =
                match live.and_then(|live| live.resolved.as_deref()).filter(|text| *text != HIDDEN)
                {
                    _ if !parameter.reads_ssm => passed.clone(),
                    Some(text) => Value::text(text),
                    None if live.is_some() => unknown("resolved"),
                    None => derived("SSM", &[&passed]),
                };
            (name.to_owned(), self.binding(&parameter, passed, resolved))
        };
        template.parameters().map(bind).collect()
    }

    /// Chooses the top-level stack's values, and lists those that are worth a line.
    pub fn choose(&self, deployed: Option<(&Bindings, &Template)>) -> (Bindings, ParameterValues) {
        let (mut bindings, mut parameter_values) = (Bindings::new(), ParameterValues::new());
        for parameter in self.inputs.ctx.desired.template.parameters() {
            let name = parameter.name;
            let old = deployed.and_then(|(bindings, _)| bindings.get(name));
            let (choice, sent) = choose(
                &parameter,
                self.inputs.ctx.desired,
                self.path.stack.as_deref().zip(deployed.map(|(_, template)| template)),
            );
            let passed = match (&sent, &parameter.default, old) {
                (ParameterValue::Explicit(text) | ParameterValue::Default(text), ..)
                | (ParameterValue::Omit, Some(text), _) => Value::text(text.as_str()),
                (ParameterValue::UsePrevious, _, Some(old)) => old.passed.clone(),
                (_, _, Some(old)) if self.inputs.ctx.state.is_offline() => old.passed.clone(),
                _ => self.without_value(name),
            };
            let binding = self.new_binding(&parameter, passed, old);
            if !parameter.is_bootstrap_check {
                let is_unread = sent == ParameterValue::UsePrevious && !binding.passed.is_known();
                let input = format!("parameter {name}");
                if is_unread {
                    self.inputs
                        .reads()
                        .inputs
                        .desired
                        .insert(self.inputs.ctx.masked(&input), Input::Unread);
                } else {
                    self.inputs.record(&input, &binding.passed, None);
                }
            }
            self.list_parameter(&parameter, choice, old, &binding);
            bindings.insert(name.to_owned(), binding);
            parameter_values.insert(name.to_owned(), sent);
        }
        (bindings, parameter_values)
    }

    /// A nested stack has no previous values: it gets what its parent passes, or the default.
    pub fn passed(
        &self,
        template: &Template,
        from_parent: &Value,
        deployed: Option<&Bindings>,
    ) -> Bindings {
        let bind = |parameter: Parameter| {
            let name = parameter.name;
            let passed = match (from_parent.get(name), &parameter.default) {
                (given, _) if !given.is_absent() => given.clone(),
                (_, _) if from_parent.may_be_absent() => {
                    derived("Parameters", &[from_parent, &Value::text(name)])
                }
                (_, Some(default)) => Value::text(default.as_str()).because(&from_parent.causes),
                (_, None) => self.without_value(name),
            };
            let old = deployed.and_then(|deployed| deployed.get(name));
            (name.to_owned(), self.new_binding(&parameter, passed, old))
        };
        template.parameters().map(bind).collect()
    }

    fn new_binding(&self, parameter: &Parameter, passed: Value, old: Option<&Binding>) -> Binding {
        let was_secret = old.is_some_and(|old| old.passed.sensitive);
        let passed = if was_secret { passed.marked_sensitive() } else { passed };
        let mut passed = self.binding(parameter, passed, Value::default()).passed;
        let changed = old.filter(|old| compare(&old.passed, &passed) != Comparison::Equal);
        if let Some(old) = changed {
            let stack =
                self.path.nested_in().map(|address| format!("{address}/")).unwrap_or_default();
            self.inputs.diagnostics.not_proven(NotProven::Parameter(stack + parameter.name));
            // A nested stack's value brings its own causes, unless its parent's text was edited.
            if self.path.depth == 0 {
                let (before, after) = (
                    if_showable(&old.passed).filter(|_| !passed.holds_masked()),
                    if_showable(&passed).filter(|_| !old.passed.is_hidden()),
                );
                passed.causes.push(vec![Cause::Parameter {
                    name: parameter.name.to_owned(),
                    before,
                    after,
                }]);
            }
        }
        let same_name = old.filter(|old| changed.is_none() && old.reads_ssm);
        let resolved = match same_name {
            _ if !parameter.reads_ssm => passed.clone(),
            Some(old) if parameter.is_bootstrap_check => old.resolved.clone(),
            _ if parameter.is_bootstrap_check => derived("SSM", &[&passed]),
            _ => {
                let reported = self
                    .reported
                    .and_then(|parameters| parameters.get(parameter.name)?.resolved.as_deref());
                self.read_ssm(
                    parameter,
                    &passed,
                    same_name,
                    reported.filter(|text| *text != HIDDEN),
                )
            }
        };
        self.binding(parameter, passed, resolved)
    }

    /// `reported` is the value in the change set, which is the one that executing it uses.
    fn read_ssm(
        &self,
        parameter: &Parameter,
        passed: &Value,
        old: Option<&Binding>,
        reported: Option<&str>,
    ) -> Value {
        let address = self.path.address.child(parameter.name);
        let name = passed.as_text();
        // A nested stack can read its parameters as late as the start of its own update.
        let time = if self.path.depth > 0 { ReadTime::OnExecution } else { ReadTime::Beforehand };
        let stored = name.map_or(Stored::Unread, |name| self.inputs.stored(name, time));
        let unknown = || derived("SSM", &[passed]);
        let (value, version) = match (&stored, reported) {
            (Stored::Written(write), _) => {
                (Value { causes: Vec::new(), ..write.value.clone() }, None)
            }
            (Stored::Live(live), Some(text)) => (Value::text(text), Some(live.version)),
            (Stored::Missing, _) => {
                self.inputs.record_no_value(passed, "missing");
                self.inputs
                    .diagnostics
                    .add(Diagnostic::SsmMissing { address, name: passed.to_string() });
                return old.map_or_else(unknown, |old| old.resolved.clone());
            }
            (_, Some(text)) => (Value::text(text), None),
            (Stored::Live(live), None) => match &live.value {
                Some(text) => (Value::text(text.as_str()), Some(live.version)),
                None => {
                    self.inputs.record_no_value(passed, "a SecureString");
                    self.inputs
                        .diagnostics
                        .add(Diagnostic::SsmSecure { address, name: passed.to_string() });
                    return old.map_or_else(unknown, |old| old.resolved.clone());
                }
            },
            (Stored::Unreadable(why), None) => {
                self.inputs.diagnostics.unverified_input(
                    &address,
                    &format!("the value of SSM {passed}"),
                    why,
                );
                (unknown(), None)
            }
            (Stored::Unread, None) => (unknown(), None),
        };
        let value = self.binding(parameter, passed.clone(), value).resolved.because(&passed.causes);
        let Some(name) = name.filter(|_| !passed.sensitive) else {
            self.inputs.record(&format!("SSM value of {address}"), &value, version);
            return value;
        };
        if value.is_known() || !matches!(stored, Stored::Unreadable(_)) {
            self.inputs.record(&format!("SSM {name}"), &value, version);
        } else {
            self.inputs.record_no_value(passed, "unreadable");
        }
        match old.filter(|old| compare(&old.resolved, &value) != Comparison::Equal) {
            Some(old) => {
                self.inputs.diagnostics.not_proven(NotProven::Ssm(self.inputs.ctx.masked(name)));
                self.inputs.moved(name, &old.resolved, value, &stored)
            }
            None => value,
        }
    }

    fn binding(&self, parameter: &Parameter, passed: Value, resolved: Value) -> Binding {
        let secrets = self.inputs.ctx.secrets;
        // cdk names a nested stack's parameters after the resources whose ids they carry.
        let carries_an_id = parameter.name.starts_with("referenceto");
        let is_secret = |value: &Value| {
            parameter.no_echo
                || (!carries_an_id
                    && secrets.hides_value(&self.path.address, parameter.name, value))
        };
        let hide = |value: Value, hidden: bool| match hidden {
            true => secrets.hide(value),
            false => secrets.mark_free_form(&self.path.address, parameter.name, value),
        };
        // An SSM name is no secret, unless NoEcho says so.
        let passed = if parameter.reads_ssm && !parameter.no_echo {
            secrets.mark(&self.path.address, passed)
        } else {
            hide(passed.clone(), is_secret(&passed))
        };
        let resolved = match passed.as_text().filter(|_| parameter.reads_ssm) {
            _ if is_secret(&resolved) => secrets.hide(resolved),
            _ if passed.sensitive => resolved.marked_sensitive(),
            Some(name) => secrets.mark(&self.path.address, self.inputs.ssm_value(name, resolved)),
            None => hide(resolved, false),
        };
        Binding { passed, resolved, reads_ssm: parameter.reads_ssm, is_list: parameter.is_list }
    }

    fn without_value(&self, name: &str) -> Value {
        if !self.inputs.ctx.state.is_offline() {
            self.inputs.diagnostics.add(Diagnostic::ParameterWithoutValue {
                address: self.path.address.child(name),
                name: name.to_owned(),
            });
        }
        Value::unknown(format!("{} missing {name}", self.path.key), name, UnknownKind::Opaque)
    }

    fn list_parameter(
        &self,
        parameter: &Parameter,
        choice: ParameterChoice,
        old: Option<&Binding>,
        new: &Binding,
    ) {
        let differs = |side: fn(&Binding) -> &Value| {
            old.is_none_or(|old| compare(side(old), side(new)) != Comparison::Equal)
        };
        let is_plain = matches!(choice, ParameterChoice::Default | ParameterChoice::Given);
        if is_plain && !differs(|binding| &binding.passed) && !differs(|binding| &binding.resolved)
        {
            return;
        }
        let shown = |value: &Value, other: &Value| {
            if other.is_hidden() && !value.is_absent() {
                RedactedText::masked()
            } else {
                value.into()
            }
        };
        let default = parameter.default.as_deref().map(|text| {
            let (secrets, value) = (self.inputs.ctx.secrets, Value::text(text));
            match parameter.name {
                name if parameter.reads_ssm => secrets.mark(name, value),
                name if secrets.hides_value(&self.inputs.ctx.desired.id, name, &value) => {
                    secrets.hide(value)
                }
                name => secrets.mark_free_form(name, name, value),
            }
        });
        let is_resolved = parameter.reads_ssm && !parameter.is_bootstrap_check;
        self.inputs.reads().parameters.push(ParameterPlan {
            name: parameter.name.to_owned(),
            choice,
            before: old.map(|old| shown(&old.passed, &new.passed)),
            after: Some(shown(&new.passed, old.map_or(&new.passed, |old| &old.passed))),
            default: default.map(|default| shown(&default, &new.passed)),
            resolved_before: old
                .filter(|old| is_resolved && old.reads_ssm)
                .map(|old| shown(&old.resolved, &new.resolved)),
            resolved_after: is_resolved
                .then(|| shown(&new.resolved, old.map_or(&new.resolved, |old| &old.resolved))),
        });
    }
}
