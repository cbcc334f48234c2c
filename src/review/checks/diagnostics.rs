//! What the planner ran into, as findings.

use std::collections::HashMap;

use super::scope::StackContext;
use super::will_fail::exports;
use crate::model::diagnostic::Diagnostic;
use crate::model::plan::StackAction;
use crate::model::status::StackStatus;
use crate::review::{Code, Finding};
use crate::text::quoted;

pub fn check(scope: StackContext) -> Vec<Finding> {
    let changed = scope.stack.changes.iter().map(|it| (&it.address, &it.resource_type));
    let kept = scope.stack.kept.iter().map(|it| (&it.address, &it.resource_type));
    let types: HashMap<_, _> = changed.chain(kept).collect();
    let typed = |finding: Finding| Finding {
        resource_type: types.get(&finding.address).copied().cloned(),
        ..finding
    };
    scope
        .stack
        .diagnostics
        .iter()
        .filter_map(|diagnostic| finding(scope, diagnostic))
        .map(typed)
        .collect()
}

fn finding(scope: StackContext, diagnostic: &Diagnostic) -> Option<Finding> {
    let stack = &scope.stack.name;
    let fails = |address: &str, message: String| scope.finding(Code::WillFail, address, message);
    let stack_fails = |message: String| scope.about_stack(Code::WillFail, message);
    Some(match diagnostic {
        Diagnostic::ParameterWithoutValue { address, name } => {
            fails(address, format!("parameter {name} has no value and no default"))
                .next(format!("give it one with --parameters {stack}:{name}=VALUE"))
        }
        Diagnostic::SsmMissing { address, name } => {
            let [account, region] = scope.environment();
            fails(address, format!("SSM {name} does not exist in {account}/{region}")).next(
                format!(
                    "correct the name, or create it with `aws ssm put-parameter --name {}`",
                    quoted(name)
                ),
            )
        }
        Diagnostic::SsmSecure { address, name } => {
            fails(address, format!("SSM {name} is a SecureString, which cannot be read this way"))
                .next("use an ssm-secure dynamic reference (SecretValue.ssmSecure), or a String")
        }
        Diagnostic::ExportInUse { export, removed, certain, importers } => {
            exports::in_use(scope, export, *removed, *certain, importers)
        }
        Diagnostic::ImportMissing { export } => {
            stack_fails(format!("it imports {export}, which no stack will export by then"))
                .next("deploy the stack that exports it first, or correct the name")
        }
        Diagnostic::OutputMissing { producer, output, reader } => stack_fails(format!(
            "{reader} reads the output {output} of {producer}, which will not be there"
        ))
        .next(format!("keep the output in {producer} until {reader} no longer reads it")),
        Diagnostic::Status { status } => {
            stack_fails(format!("the stack is in {status}, where it cannot be changed"))
                .next(way_out_of(status, &scope.stack.id))
        }
        Diagnostic::Protected => {
            stack_fails("termination protection forbids deleting it".to_owned()).next(format!(
                "lift it with `aws cloudformation update-termination-protection \
                 --no-enable-termination-protection --stack-name {stack}`"
            ))
        }
        Diagnostic::ChangeSetFailed { reason, details } => {
            let all: Vec<_> = [reason].into_iter().chain(details).map(|it| sentence(it)).collect();
            stack_fails(format!("CloudFormation refuses the change set: {}", all.join("; ")))
                .next("correct what it names, and plan again")
        }
        Diagnostic::Pending { address, name, version, secure } => {
            let service = if *secure { "ssm-secure" } else { "ssm" };
            let message = format!(
                "SSM {name} has moved to version {version}, and this deploy does not pick it up"
            );
            scope.finding(Code::Pending, address, message).next(format!(
                "name the version, as in {{{{resolve:{service}:{name}:{version}}}}}, \
                 or make another change to this resource"
            ))
        }
        Diagnostic::Unverified { address, what, why, may_hide_loss } => {
            unverified(scope, address, what, why, *may_hide_loss)
        }
        Diagnostic::UnverifiedReplacement { address, why } => {
            let (resource, _) = scope.deployed().find(|(it, _)| it.address == *address)?;
            let holds_data = scope.is_stateful(&resource.resource_type, &resource.properties);
            holds_data.then(|| unverified(scope, address, "whether it is replaced", why, true))?
        }
    })
}

fn unverified(
    scope: StackContext,
    address: &str,
    what: &str,
    why: &str,
    may_hide_loss: bool,
) -> Finding {
    let message = format!("{what} could not be checked: {}", sentence(why));
    let finding = scope.finding(Code::Unverified, address, message).losing_data(may_hide_loss);
    let lacks_change_set = scope.stack.action == StackAction::Update && !scope.stack.change_set;
    match may_hide_loss {
        true if lacks_change_set => {
            finding.next("data may be lost here; `cdkx diff --method change-set` shows more")
        }
        true => finding.next("data may be lost here, so back it up first"),
        false => finding,
    }
}

fn way_out_of(status: &StackStatus, id: &str) -> String {
    let id = quoted(id);
    match status {
        _ if status.is_busy() => "wait for the running operation to end".to_owned(),
        _ if status.deletion_failed() => format!("finish deleting it with `cdk destroy {id}`"),
        _ => format!("bring it back to a stable state with `cdk rollback {id}`"),
    }
}

/// Someone else's sentence, fit to stand inside ours.
fn sentence(text: &str) -> &str {
    text.trim().trim_end_matches('.')
}
