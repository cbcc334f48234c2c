//! Dynamic references. An unversioned `{{resolve:ssm:...}}` is read again whenever its stack is
//! updated, though no change set shows it, so each side gets the value that it had or will have.

#[cfg(test)]
mod tests;

use super::external::{Stored, ssm_causes};
use crate::model::diagnostic::Diagnostic;
use crate::model::state::SsmParameter;
use crate::predict::predictor::{Predictor, Side, StackPath};
use crate::template::placeholders::{
    DynamicReference, REFERENCE_END, REFERENCE_START, Token, dynamic_references,
};
use crate::value::compare::{Comparison, compare, pieces};
use crate::value::functions::{concat, derived};
use crate::value::{Kind, Piece, UnknownKind, Value};

impl Predictor<'_> {
    pub fn resolve_references(
        &self,
        place: &StackPath,
        side: Side,
        address: &str,
        value: Value,
    ) -> Value {
        if self.ctx.state.is_offline() {
            return value;
        }
        Resolver { walk: self, place, side, address }.resolved(&value).unwrap_or(value)
    }
}

struct Resolver<'a> {
    walk: &'a Predictor<'a>,
    place: &'a StackPath,
    side: Side,
    address: &'a str,
}

impl Resolver<'_> {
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
        match DynamicReference::parse(body) {
            DynamicReference::Latest { name, secure } => self.latest(name, secure),
            DynamicReference::Secret { .. } | DynamicReference::Fixed => {
                Value::text(format!("{REFERENCE_START}{body}{REFERENCE_END}"))
            }
        }
    }

    /// Lists the Secrets Manager secrets whose values a deployed stack may be behind on.
    fn note_secrets(&self, value: &Value) {
        if self.side == Side::Before || self.place.stack.is_none() {
            return;
        }
        // Most references name their secret by a `Ref`, whose value need not have been read.
        let spell = |piece| match piece {
            Piece::Text(text) => text,
            Piece::Unknown(unknown) => unknown.label,
        };
        let spelled: Vec<_> = pieces(value).into_iter().flatten().map(spell).collect();
        for token in dynamic_references(&spelled.concat()) {
            if let Token::Placeholder(body) = token
                && let DynamicReference::Secret { id } = DynamicReference::parse(body)
            {
                self.walk.ledger().secret_references.insert(self.walk.ctx.secrets.redact(id));
            }
        }
    }

    fn latest(&self, name: &str, secure: bool) -> Value {
        let before = self.as_deployed(name);
        if self.side == Side::Before {
            return before;
        }
        let walk = self.walk;
        let stored = walk.stored(name, true);
        let (after, version) = match &stored {
            Stored::Live(parameter) if parameter.value.is_none() && !secure => {
                let (address, name) = (self.address.to_owned(), name.to_owned());
                walk.relies_on_no_value(&Value::text(name.as_str()), "a SecureString");
                self.fails_when_read(Diagnostic::SsmSecure { address, name });
                return before;
            }
            Stored::Live(parameter) => (self.of_version(name, parameter), Some(parameter.version)),
            Stored::Written(write) => {
                (walk.ssm_value(name, Value { causes: Vec::new(), ..write.value.clone() }), None)
            }
            Stored::Missing => {
                let (address, name) = (self.address.to_owned(), name.to_owned());
                walk.relies_on_no_value(&Value::text(name.as_str()), "missing");
                self.fails_when_read(Diagnostic::SsmMissing { address, name });
                return before;
            }
            Stored::Unreadable(why) => {
                walk.relies_on_no_value(&Value::text(name), "unreadable");
                // It is no reason to update the stack, whatever its value.
                walk.diagnostic(Diagnostic::Unverified {
                    address: self.address.to_owned(),
                    what: format!("whether SSM {name} moved"),
                    why: walk.ctx.secrets.redact(why),
                    may_hide_loss: false,
                });
                if !walk.rereads_references {
                    walk.ledger().has_doubtful_reference = true;
                    return before;
                }
                let label = walk.unsecret(&format!("SSM {name}"));
                let after = Value::unknown(format!("SSM {name} now"), label, UnknownKind::Opaque);
                return after.clone().because(&ssm_causes(
                    &walk.unsecret(name),
                    &before,
                    &after,
                    &stored,
                ));
            }
            Stored::Unread => return before,
        };
        // A SecureString's value is unknown, and its version still pins it.
        let pin = |version| Value::text(format!("{name}, version {version}")).marked_sensitive();
        let pinned = version.filter(|_| secure).map_or_else(|| after.clone(), pin);
        walk.record_input(&format!("SSM {name}"), &pinned, version);
        if compare(&before, &after) == Comparison::Equal {
            return after;
        }
        if walk.rereads_references {
            return after.clone().because(&ssm_causes(
                &walk.unsecret(name),
                &before,
                &after,
                &stored,
            ));
        }
        let current =
            walk.ctx.state.ssm(walk.env(), name).and_then(|fact| fact.as_ref().ok()?.as_ref());
        let version = version.or(current.map(|parameter| parameter.version + 1)).unwrap_or(1);
        let pending = Diagnostic::Pending {
            address: self.address.to_owned(),
            name: walk.unsecret(name),
            version,
            secure,
        };
        let mut ledger = walk.ledger();
        ledger.has_doubtful_reference = true;
        ledger.pending_references.push(pending);
        before
    }

    /// A reference is only read if the stack is created or updated.
    fn fails_when_read(&self, diagnostic: Diagnostic) {
        if self.walk.rereads_references {
            self.walk.diagnostic(diagnostic);
        } else {
            self.walk.ledger().has_doubtful_reference = true;
        }
    }

    /// The version that was the latest when the stack was last updated.
    fn as_deployed(&self, name: &str) -> Value {
        let (state, env) = (self.walk.ctx.state, self.walk.env());
        let found = || {
            let (earliest, latest) = self.place.last_applied()?;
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
                    self.walk.unsecret(&format!("SSM {name}")),
                    UnknownKind::Opaque,
                )
            },
            |parameter| self.of_version(name, parameter),
        )
    }

    fn of_version(&self, name: &str, parameter: &SsmParameter) -> Value {
        match &parameter.value {
            Some(text) => self.walk.ssm_value(name, Value::text(text.as_str())),
            // A SecureString is never read, so it goes by its version.
            None => derived("ssm-secure", &[&Value::text(format!("{name}:{}", parameter.version))])
                .marked_sensitive(),
        }
    }
}
