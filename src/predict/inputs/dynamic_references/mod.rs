//! Dynamic references. An unversioned `{{resolve:ssm:...}}` is read again whenever its stack is
//! updated, though no change set shows it, so each side gets the value that it had or will have.

#[cfg(test)]
mod tests;

use super::stated::Stated;
use super::{InputReader, ReadTime, Stored};
use crate::model::diagnostic::Diagnostic;
use crate::model::state::SsmParameter;
use crate::predict::context::{Side, StackPath};
use crate::predict::cross_stack::upstream::SharedValue;
use crate::template::placeholders::{
    DynamicReference, REFERENCE_END, REFERENCE_START, Token, dynamic_references,
};
use crate::value::address::Address;
use crate::value::compare::{Comparison, compare, pieces};
use crate::value::functions::{concat, derived};
use crate::value::{Kind, Piece, UnknownKind, Value};

/// Resolves the references in the properties of the resource at `address`.
pub struct Resolver<'a> {
    pub inputs: &'a InputReader<'a>,
    pub path: &'a StackPath,
    pub side: Side,
    pub address: &'a str,
    /// A custom resource that runs before the references are read, and may write any parameter.
    pub handler: Option<&'a Address>,
}

impl Resolver<'_> {
    pub fn resolve(&self, value: Value) -> Value {
        self.resolved(&value).unwrap_or(value)
    }

    fn resolved(&self, value: &Value) -> Option<Value> {
        let holds_one =
            |piece: &Piece| matches!(piece, Piece::Text(text) if text.contains(REFERENCE_START));
        match &value.kind {
            Kind::Text(text) if text.contains(REFERENCE_START) => {}
            Kind::Partial(pieces) if pieces.iter().any(holds_one) => {}
            _ => return value.with_children(|_, child| self.resolved(child)),
        }
        self.note_secrets(value);
        let parts: Vec<Value> = pieces(value)?
            .into_iter()
            .flat_map(|piece| match piece {
                Piece::Text(text) => {
                    dynamic_references(&text).into_iter().map(|token| self.token(token)).collect()
                }
                Piece::Unknown(unknown) => vec![Kind::Unknown(unknown).into()],
            })
            .collect();
        Some(concat(&parts.iter().collect::<Vec<_>>()).built_from(&[value]))
    }

    fn token(&self, token: Token) -> Value {
        let body = match token {
            Token::Text(text) => return Value::text(text),
            Token::Placeholder(body) => body,
        };
        let as_written = || Value::text(format!("{REFERENCE_START}{body}{REFERENCE_END}"));
        let DynamicReference::Latest { name, secure } = DynamicReference::parse(body) else {
            return as_written();
        };
        let value = match self.inputs.ctx.state.is_offline() {
            true => self.stated(name, secure).unwrap_or_else(as_written),
            false => self.latest(name, secure),
        };
        match self.handler {
            Some(handler) => self.inputs.after_handler(name, &value, handler),
            None => value,
        }
    }

    /// Offline, the value that the templates themselves give the parameter.
    fn stated(&self, name: &str, secure: bool) -> Option<Value> {
        let (inputs, key) = (self.inputs, SharedValue::ssm(self.inputs.ctx.env(), name));
        let stated = inputs.ctx.stated.get(&key);
        inputs.reads().shared.insert(key);
        let Stated { before, after: write } = stated?;
        let [before, after] = [before, &write.value].map(|it| {
            let sensitive = it.sensitive || secure;
            inputs.ssm_value(name, Value { causes: Vec::new(), sensitive, ..it.clone() })
        });
        Some(match self.side {
            Side::Before => before,
            Side::After if compare(&before, &after) == Comparison::Equal => after,
            Side::After => inputs.moved(name, &before, after, &Stored::Written(write.clone())),
        })
    }

    /// Lists the Secrets Manager secrets whose values a deployed stack may be behind on.
    fn note_secrets(&self, value: &Value) {
        if self.side == Side::Before || self.path.stack.is_none() {
            return;
        }
        // Most references name their secret by a `Ref`, whose value need not have been read.
        let spell = |piece| match piece {
            Piece::Text(text) => text,
            Piece::Unknown(unknown) => unknown.label.clone(),
        };
        let spelled: Vec<_> = pieces(value).into_iter().flatten().map(spell).collect();
        for token in dynamic_references(&spelled.concat()) {
            if let Token::Placeholder(body) = token
                && let DynamicReference::Secret { id } = DynamicReference::parse(body)
            {
                self.inputs.reads().secret_references.insert(self.inputs.ctx.secrets.redact(id));
            }
        }
    }

    fn latest(&self, name: &str, secure: bool) -> Value {
        let before = self.as_deployed(name);
        if self.side == Side::Before {
            return before;
        }
        let after = self.after_deploy(name, secure, before);
        let without_causes = Value { causes: Vec::new(), ..after.clone() };
        self.inputs.reads().references.insert(name.to_owned(), without_causes);
        after
    }

    fn after_deploy(&self, name: &str, secure: bool, before: Value) -> Value {
        let inputs = self.inputs;
        let stored = inputs.stored(name, ReadTime::OnExecution);
        let (after, version) = match &stored {
            Stored::Live(parameter) if parameter.value.is_none() && !secure => {
                let (address, name) = (self.address.to_owned(), name.to_owned());
                inputs.record_no_value(&Value::text(name.as_str()), "a SecureString");
                self.fails_when_read(Diagnostic::SsmSecure { address: address.into(), name });
                return before;
            }
            Stored::Live(parameter) => (self.of_version(name, parameter), Some(parameter.version)),
            Stored::Written(write) => {
                (inputs.ssm_value(name, Value { causes: Vec::new(), ..write.value.clone() }), None)
            }
            Stored::Missing => {
                let (address, name) = (self.address.to_owned(), name.to_owned());
                inputs.record_no_value(&Value::text(name.as_str()), "missing");
                self.fails_when_read(Diagnostic::SsmMissing { address: address.into(), name });
                return before;
            }
            Stored::Unreadable(why) => {
                inputs.record_no_value(&Value::text(name), "unreadable");
                // Whatever its value, a reference alone never updates a stack, so this is no doubt.
                let what = format!("whether SSM {name} moved");
                inputs.diagnostics.add(inputs.ctx.unverified(self.address, &what, why));
                if !inputs.rereads_references {
                    inputs.reads().has_doubtful_reference = true;
                    return before;
                }
                let label = inputs.ctx.masked(&format!("SSM {name}"));
                let after = Value::unknown(format!("SSM {name} now"), label, UnknownKind::Opaque);
                return inputs.moved(name, &before, after, &stored);
            }
            Stored::Unread => return before,
        };
        // A SecureString's value is unknown, and its version still pins it.
        let pin = |version| Value::text(format!("{name}, version {version}")).marked_sensitive();
        let pinned = version.filter(|_| secure).map_or_else(|| after.clone(), pin);
        inputs.record(&format!("SSM {name}"), &pinned, version);
        if compare(&before, &after) == Comparison::Equal {
            return after;
        }
        if inputs.rereads_references {
            return inputs.moved(name, &before, after, &stored);
        }
        let current = inputs
            .ctx
            .state
            .ssm(inputs.ctx.env(), name)
            .and_then(|fact| fact.as_ref().ok()?.as_ref());
        let version = version.or(current.map(|parameter| parameter.version + 1)).unwrap_or(1);
        let pending = Diagnostic::Pending {
            address: self.address.into(),
            name: inputs.ctx.masked(name),
            version,
            secure,
        };
        let mut reads = inputs.reads();
        reads.has_doubtful_reference = true;
        reads.pending_references.push(pending);
        before
    }

    /// A reference is only read if the stack is created or updated.
    fn fails_when_read(&self, diagnostic: Diagnostic) {
        if self.inputs.rereads_references {
            self.inputs.diagnostics.add(diagnostic);
        } else {
            self.inputs.reads().has_doubtful_reference = true;
        }
    }

    /// The version that was the latest when the stack was last updated.
    fn as_deployed(&self, name: &str) -> Value {
        if let Some(read) = self.inputs.earlier_step.and_then(|step| step.references.get(name)) {
            return read.clone();
        }
        let (state, env) = (self.inputs.ctx.state, self.inputs.ctx.env());
        let found = || {
            let (earliest, latest) = self.path.last_applied()?;
            let existed_at = |time| {
                move |parameter: &&SsmParameter| {
                    parameter.modified.is_some_and(|modified| modified <= time)
                }
            };
            let current = state.ssm(env, name)?.as_ref().ok()?.as_ref()?;
            if existed_at(earliest)(&current) {
                return Some(current);
            }
            let history = state.ssm_history(env, name)?.as_ref().ok()?;
            let at = |time| history.iter().rfind(existed_at(time));
            at(earliest)
                .filter(|first| at(latest).is_some_and(|last| last.version == first.version))
        };
        found().map_or_else(
            || {
                Value::unknown(
                    format!("SSM {name} as deployed"),
                    self.inputs.ctx.masked(&format!("SSM {name}")),
                    UnknownKind::Opaque,
                )
            },
            |parameter| self.of_version(name, parameter),
        )
    }

    fn of_version(&self, name: &str, parameter: &SsmParameter) -> Value {
        match &parameter.value {
            Some(text) => self.inputs.ssm_value(name, Value::text(text.as_str())),
            // A SecureString is never read, so it goes by its version.
            None => derived("ssm-secure", &[&Value::text(format!("{name}:{}", parameter.version))])
                .marked_sensitive(),
        }
    }
}
