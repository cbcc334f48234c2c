//! Values from outside a stack: SSM parameters, exports and other stacks' outputs.

use crate::model::diagnostic::Diagnostic;
use crate::model::state::{Env, SsmParameter};
use crate::predict::cross_stack::upstream::{OutputUpdate, SharedValue, Write};
use crate::predict::predictor::{Predictor, Side, StackPath, if_showable};
use crate::value::cause::{Cause, Chain, through};
use crate::value::functions::derived;
use crate::value::{UnknownKind, Value};

/// An SSM parameter as this deploy will find it.
pub enum Stored<'a> {
    Live(&'a SsmParameter),
    Written(Write),
    Missing,
    Unreadable(&'a str),
    /// Offline, or not fetched yet.
    Unread,
}

impl<'a> Predictor<'a> {
    /// `on_execution` is for what CloudFormation reads while it executes, not beforehand. Such a
    /// read can see the stack's own write, wherever the two resources stand in the template.
    pub fn stored(&self, name: &str, on_execution: bool) -> Stored<'a> {
        let env = self.env();
        let live = self.ctx.state.ssm(env, name);
        let is_missing = matches!(live, Some(Ok(None)));
        let own = on_execution.then(|| self.own_write(name, is_missing)).flatten();
        self.ledger().reads.insert(SharedValue::ssm(env, name));
        let write = own.or_else(|| self.ctx.earlier.ssm_write(env, name).cloned());
        match (write.or_else(|| self.handler_write(name).filter(|_| is_missing)), live) {
            (Some(write), _) if write.value.is_absent() => Stored::Missing,
            (Some(write), _) => {
                self.follows(&write.stack_id, is_missing);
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
        let mut ledger = self.ledger();
        let later = self.own_writes.ssm_write(self.env(), name).filter(|_| !is_missing);
        let write = ledger.effects.ssm_write(self.env(), name).or(later);
        let write = write.filter(|write| !write.value.is_absent()).cloned();
        if !is_missing {
            let seen = write.as_ref().map(|write| write.value.clone());
            ledger.execution_reads.entry(name.to_owned()).or_insert(seen);
        }
        write
    }

    /// Hides all of a value that its SSM name calls a secret, and of any other what is not harmless.
    pub fn ssm_value(&self, name: &str, value: Value) -> Value {
        let secrets = self.ctx.secrets;
        if secrets.is_secret_name(name) {
            secrets.hide(value)
        } else {
            secrets.mark_free_form(name, name, value)
        }
    }

    pub fn import(&self, side: Side, name: &Value) -> Value {
        let Some(export) = name.as_text() else { return derived("Fn::ImportValue", &[name]) };
        let key = (self.env().clone(), export.to_owned());
        let own = self.ledger().effects.exports.get(&key).cloned();
        let value = match own.as_ref().or(self.ctx.earlier.exports.get(&key)) {
            Some(published) => self.published(side, export, published),
            None => self.current_export(export),
        };
        let label = || self.unsecret(&format!("import {name}"));
        let unresolved =
            || Value::unknown(format!("export {export}"), label(), UnknownKind::Opaque);
        if side == Side::Before {
            self.ledger().old_imports.insert(export.to_owned());
        } else {
            self.ledger().imports.insert(export.to_owned());
            // An export that is in use cannot go, and that is reported at its producer.
            if value.as_ref().is_some_and(Value::is_absent)
                && !self.ledger().old_imports.contains(export)
            {
                self.diagnostic(Diagnostic::ImportMissing { export: name.to_string() });
            }
        }
        let value = value.filter(|value| !value.is_absent()).unwrap_or_else(unresolved);
        let value = self.named(export, value).built_from(&[name]);
        if side == Side::After {
            self.record_input(&format!("import {name}"), &value, None);
        }
        value
    }

    pub fn stack_output(&self, place: &StackPath, side: Side, source: &Value) -> Value {
        let text = |field| source.get(field).as_text();
        let target = text("StackName").zip(text("OutputName")).zip(self.producer_env(source));
        let Some(((producer, output), env)) = target.filter(|_| !self.ctx.state.is_offline())
        else {
            if side == Side::After && !self.ctx.state.is_offline() {
                self.unverified(
                    &place.address,
                    format!("the output that {source} names"),
                    "its name is not known before the deploy",
                );
                // The same unknown name on both sides would prove the output equal.
                let [name, output] =
                    ["StackName", "OutputName"].map(|it| source.get(it).to_string());
                return derived("Fn::GetStackOutput now", &[source])
                    .because(&[vec![Cause::Stack { name, output }]]);
            }
            return derived("Fn::GetStackOutput", &[source]);
        };
        let unknown = |moment: &str| {
            let identity = format!("{}/{}/{producer}.{output} {moment}", env.account, env.region);
            Value::unknown(identity, format!("{producer}.{output}"), UnknownKind::Opaque)
        };
        let deployed = self.ctx.state.producer(&env, producer);
        let stack = deployed.and_then(|fact| fact.as_ref().ok()?.as_deref());
        // Nothing records the value that a consumer last read.
        let former = self.ctx.state.former_producer(&env, producer);
        let unmoved =
            former.or(stack).zip(place.last_applied()).is_some_and(|(stack, (read, _))| {
                stack.outputs_since.get(output).copied().or(stack.updated).unwrap_or(stack.created)
                    <= read
                    && !stack.status.is_busy()
                    && !stack.is_in_review()
            });
        let in_run = self.ctx.earlier.outputs.get(&(env.clone(), producer.to_owned()));
        let value = match (in_run, deployed) {
            _ if side == Side::Before && !unmoved => None,
            _ if side == Side::Before && former.is_some() => former
                .and_then(|former| former.outputs.get(output))
                .map(|text| Value::text(text.as_str())),
            (Some(outputs), _) => outputs
                .get(output)
                .map_or(Some(Value::default()), |found| self.published(side, output, found)),
            (None, Some(Ok(_))) => Some(
                stack
                    .and_then(|stack| stack.outputs.get(output))
                    .map(|text| Value::text(text.as_str()))
                    .unwrap_or_default(),
            ),
            (None, Some(Err(why))) if side == Side::After => {
                self.unverified(
                    &place.address,
                    format!("output {output} of stack {producer}"),
                    why,
                );
                None
            }
            (None, _) => None,
        };
        let present = value.clone().filter(|value| !value.is_absent());
        if side == Side::Before {
            return self
                .named(output, present.unwrap_or_else(|| unknown("as last read")))
                .built_from(&[source]);
        }
        let (stack_name, name) = (producer.to_owned(), output.to_owned());
        self.ledger().reads.insert(SharedValue::Output {
            env: env.clone(),
            stack: stack_name,
            name,
        });
        if value.is_some() && present.is_none() {
            let reader = self.desired.id.clone();
            self.diagnostic(Diagnostic::OutputMissing {
                producer: producer.to_owned(),
                output: output.to_owned(),
                reader,
            });
        }
        let mut value =
            self.named(output, present.unwrap_or_else(|| unknown("now"))).built_from(&[source]);
        let just_moved = former
            .zip(stack)
            .is_some_and(|(former, stack)| former.outputs.get(output) != stack.outputs.get(output));
        if (!unmoved || just_moved) && place.stack.is_some() && value.causes.is_empty() {
            value
                .causes
                .push(vec![Cause::Stack { name: producer.to_owned(), output: output.to_owned() }]);
        }
        self.record_input(
            &format!("output {output} of {producer} in {}", env.region),
            &value,
            None,
        );
        value
    }

    fn published(&self, side: Side, name: &str, published: &OutputUpdate) -> Option<Value> {
        if side == Side::Before || !published.moves {
            return Some(published.before.clone());
        }
        self.follows(&published.stack_id, published.before.is_absent());
        let link = Cause::Stack { name: published.stack_id.clone(), output: self.unsecret(name) };
        Some(Value { causes: through(&link, &published.after.causes), ..published.after.clone() })
    }

    /// Absent if nothing exports it; `None` if that cannot be told.
    fn current_export(&self, export: &str) -> Option<Value> {
        match self.ctx.state.exports(self.env())? {
            Ok(exports) => Some(
                exports.get(export).map(|found| Value::text(found.as_str())).unwrap_or_default(),
            ),
            Err(why) => {
                self.unverified(&self.desired.id, "the exports that it imports".to_owned(), why);
                None
            }
        }
    }

    fn producer_env(&self, source: &Value) -> Option<Env> {
        let mut env = self.env().clone();
        if !source.get("Region").is_absent() {
            source.get("Region").as_text()?.clone_into(&mut env.region);
        }
        if !source.get("RoleArn").is_absent() {
            source.get("RoleArn").as_text()?.split(':').nth(4)?.clone_into(&mut env.account);
        }
        Some(env)
    }

    /// Masks an export or output by its name. cdk's own names end in a resource's hash or attribute.
    pub fn named(&self, name: &str, value: Value) -> Value {
        let name = name.rsplit(':').next().unwrap_or(name);
        let is_generated =
            ["ExportsOutput", "PublishOutput"].iter().any(|prefix| name.starts_with(prefix));
        let secrets = self.ctx.secrets;
        let value = secrets.mark(&self.desired.id, value);
        let holds_an_id = is_generated && name.contains("OutputRef");
        value.as_text().filter(|_| holds_an_id).inspect(|id| secrets.trust(id));
        if !holds_an_id && value.is_known() && secrets.hides(&self.desired.id, name) {
            secrets.hide(value)
        } else {
            value
        }
    }

    fn follows(&self, stack_id: &str, awaits_creation: bool) {
        if stack_id != self.desired.id {
            let mut ledger = self.ledger();
            ledger.upstream.insert(stack_id.to_owned());
            ledger.awaits_creation |= awaits_creation;
        }
    }

    fn handler_write(&self, name: &str) -> Option<Write> {
        let own = self.ledger().effects.handler_naming(name).cloned();
        let (stack_id, handler) = own.or_else(|| self.ctx.earlier.handler_naming(name).cloned())?;
        let value =
            Value::unknown(format!("SSM {name} after"), format!("SSM {name}"), UnknownKind::Opaque);
        Some(Write { stack_id, address: handler.address.clone(), value, chains: Vec::new() })
    }
}

/// Why a value read from SSM differs from the deployed one.
pub fn ssm_causes(name: &str, before: &Value, after: &Value, stored: &Stored) -> Vec<Chain> {
    let hidden = before.holds_masked() || after.holds_masked();
    let shown = |value| if_showable(value).filter(|_| !hidden);
    let live = if let Stored::Live(parameter) = stored { Some(parameter) } else { None };
    let write = if let Stored::Written(write) = stored { Some(write) } else { None };
    let link = Cause::Ssm {
        name: name.to_owned(),
        before: shown(before),
        after: shown(after),
        version: live.map(|parameter| parameter.version),
        modified: live
            .and_then(|parameter| parameter.modified)
            .map(|milliseconds| milliseconds / 1000),
        written_by: write.map(|write| write.address.clone()),
    };
    write.map_or_else(|| vec![vec![link.clone()]], |write| through(&link, &write.chains))
}
