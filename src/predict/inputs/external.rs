//! Values from other stacks: `Fn::ImportValue` and `Fn::GetStackOutput`.

use super::InputReader;
use crate::model::diagnostic::Diagnostic;
use crate::model::state::Env;
use crate::predict::context::{Context, Side, StackPath};
use crate::predict::cross_stack::upstream::{OutputUpdate, SharedValue};
use crate::value::cause::{Cause, through};
use crate::value::functions::derived;
use crate::value::{UnknownKind, Value};

pub fn import(inputs: &InputReader, side: Side, name: &Value) -> Value {
    let ctx = inputs.ctx;
    let Some(export) = name.as_text() else { return derived("Fn::ImportValue", &[name]) };
    let key = (ctx.env().clone(), export.to_owned());
    let own = inputs.own_writes.borrow().exports.get(&key).cloned();
    let value = match own.as_ref().or(ctx.upstream.exports.get(&key)) {
        Some(update) => published(inputs, side, export, update),
        None => current_export(inputs, export),
    };
    let label = || ctx.masked(&format!("import {name}"));
    let unresolved = || Value::unknown(format!("export {export}"), label(), UnknownKind::Opaque);
    if side == Side::Before {
        inputs.reads().old_imports.insert(export.to_owned());
    } else {
        inputs.reads().imports.insert(export.to_owned());
        let is_in_use = inputs.reads().old_imports.contains(export)
            || inputs.earlier_step.is_some_and(|earlier| earlier.imports.contains(export));
        // An export that is in use cannot go, and that is reported at its producer.
        if value.as_ref().is_some_and(Value::is_absent) && !is_in_use {
            inputs.diagnostics.add(Diagnostic::ImportMissing { export: name.to_string() });
        }
    }
    let value = value.filter(|value| !value.is_absent()).unwrap_or_else(unresolved);
    let value = mask_by_name(ctx, export, value).built_from(&[name]);
    if side == Side::After {
        inputs.record(&format!("import {name}"), &value, None);
    }
    value
}

pub fn stack_output(inputs: &InputReader, path: &StackPath, side: Side, source: &Value) -> Value {
    let ctx = inputs.ctx;
    let text = |field| source.get(field).as_text();
    let target = text("StackName").zip(text("OutputName")).zip(producer_env(ctx, source));
    let Some(((producer, output), env)) = target.filter(|_| !ctx.state.is_offline()) else {
        if side == Side::After && !ctx.state.is_offline() {
            inputs.diagnostics.unverified_input(
                &path.address,
                &format!("the output that {source} names"),
                "its name is not known before the deploy",
            );
            // The same unknown name on both sides would prove the output equal.
            let [name, output] = ["StackName", "OutputName"].map(|it| source.get(it).to_string());
            return derived("Fn::GetStackOutput now", &[source])
                .because(&[vec![Cause::Stack { name, output }]]);
        }
        return derived("Fn::GetStackOutput", &[source]);
    };
    let unknown = |moment: &str| {
        let identity = format!("{}/{}/{producer}.{output} {moment}", env.account, env.region);
        Value::unknown(identity, format!("{producer}.{output}"), UnknownKind::Opaque)
    };
    let deployed = ctx.state.producer(&env, producer);
    let stack = deployed.and_then(|fact| fact.as_ref().ok()?.as_deref());
    // Nothing records the value that a consumer last read, so it is known only if the output is
    // older than the consumer's last deploy.
    let former = ctx.state.snapshot.and_then(|it| {
        it.former_producers.get(&(env.clone(), producer.to_owned()))?.as_ref().ok()?.as_deref()
    });
    let is_as_read = former.or(stack).zip(path.last_applied()).is_some_and(|(stack, (read, _))| {
        stack.outputs_since.get(output).copied().or(stack.updated).unwrap_or(stack.created) <= read
            && !stack.status.is_busy()
            && !stack.is_in_review()
    });
    let in_run = ctx.upstream.outputs.get(&(env.clone(), producer.to_owned()));
    let value = match (in_run, deployed) {
        _ if side == Side::Before && !is_as_read => None,
        _ if side == Side::Before && former.is_some() => former
            .and_then(|former| former.outputs.get(output))
            .map(|text| Value::text(text.as_str())),
        (Some(outputs), _) => outputs
            .get(output)
            .map_or(Some(Value::default()), |found| published(inputs, side, output, found)),
        (None, Some(Ok(_))) => Some(
            stack
                .and_then(|stack| stack.outputs.get(output))
                .map(|text| Value::text(text.as_str()))
                .unwrap_or_default(),
        ),
        (None, Some(Err(why))) if side == Side::After => {
            inputs.diagnostics.unverified_input(
                &path.address,
                &format!("output {output} of stack {producer}"),
                why,
            );
            None
        }
        (None, _) => None,
    };
    let present = value.clone().filter(|value| !value.is_absent());
    if side == Side::Before {
        return mask_by_name(ctx, output, present.unwrap_or_else(|| unknown("as last read")))
            .built_from(&[source]);
    }
    let (stack_name, name) = (producer.to_owned(), output.to_owned());
    inputs.reads().shared.insert(SharedValue::Output { env: env.clone(), stack: stack_name, name });
    if value.is_some() && present.is_none() {
        let reader = ctx.desired.id.clone();
        inputs.diagnostics.add(Diagnostic::OutputMissing {
            producer: producer.to_owned(),
            output: output.to_owned(),
            reader,
        });
    }
    let mut value =
        mask_by_name(ctx, output, present.unwrap_or_else(|| unknown("now"))).built_from(&[source]);
    let just_changed = former
        .zip(stack)
        .is_some_and(|(former, stack)| former.outputs.get(output) != stack.outputs.get(output));
    if (!is_as_read || just_changed) && path.stack.is_some() && value.causes.is_empty() {
        value
            .causes
            .push(vec![Cause::Stack { name: producer.to_owned(), output: output.to_owned() }]);
    }
    inputs.record(&format!("output {output} of {producer} in {}", env.region), &value, None);
    value
}

/// What a reader gets of an output that an earlier step, or its own stack, deploys.
fn published(
    inputs: &InputReader,
    side: Side,
    name: &str,
    published: &OutputUpdate,
) -> Option<Value> {
    let ctx = inputs.ctx;
    if side == Side::Before || !published.changes {
        return Some(published.before.clone());
    }
    inputs.follow(&published.stack_id, published.before.is_absent());
    let link = Cause::Stack { name: published.stack_id.clone(), output: ctx.masked(name) };
    Some(Value { causes: through(&link, &published.after.causes), ..published.after.clone() })
}

/// Absent if nothing exports it; `None` if that cannot be told.
fn current_export(inputs: &InputReader, export: &str) -> Option<Value> {
    let ctx = inputs.ctx;
    match ctx.state.exports(ctx.env())? {
        Ok(exports) => {
            Some(exports.get(export).map(|found| Value::text(found.as_str())).unwrap_or_default())
        }
        Err(why) => {
            inputs.diagnostics.unverified_input(
                &ctx.desired.id,
                "the exports that it imports",
                why,
            );
            None
        }
    }
}

fn producer_env(ctx: Context, source: &Value) -> Option<Env> {
    let mut env = ctx.env().clone();
    if !source.get("Region").is_absent() {
        source.get("Region").as_text()?.clone_into(&mut env.region);
    }
    if !source.get("RoleArn").is_absent() {
        source.get("RoleArn").as_text()?.split(':').nth(4)?.clone_into(&mut env.account);
    }
    Some(env)
}

/// Masks an export or output by its name. cdk's own names end in a resource's hash or attribute.
pub fn mask_by_name(ctx: Context, name: &str, value: Value) -> Value {
    let name = name.rsplit(':').next().unwrap_or(name);
    let is_generated =
        ["ExportsOutput", "PublishOutput"].iter().any(|prefix| name.starts_with(prefix));
    let secrets = ctx.secrets;
    let value = secrets.mark(&ctx.desired.id, value);
    let holds_an_id = is_generated && name.contains("OutputRef");
    value.as_text().filter(|_| holds_an_id).inspect(|id| secrets.trust(id));
    if !holds_an_id && value.is_known() && secrets.hides(&ctx.desired.id, name) {
        secrets.hide(value)
    } else {
        value
    }
}
