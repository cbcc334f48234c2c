//! Deletes the change sets that cdkx made, and the empty stacks that they brought into being.
//! It must never delete anyone else's.

use std::time::{Duration, Instant};

use aws_sdk_cloudformation::types::{ChangeSetStatus, ChangeSetSummary, ExecutionStatus};

use super::name::is_abandoned;
use super::wait::{Address, pause};
use crate::aws::client::{Client, pages};
use crate::aws::failure::{AwsResult, if_present};
use crate::aws::{Aws, Target, stacks};
use crate::error::{Error, Result};
use crate::model::state::DeployedStack;
use crate::sys::clock::now;

/// Short, because the user may have pressed Ctrl-C. A later run deletes what is left.
const CLEANUP_TIMEOUT: Duration = Duration::from_secs(30);
/// A stack and the change set that made it are stamped at nearly the same moment.
const SAME_MOMENT_MILLIS: u64 = 5_000;

#[derive(PartialEq)]
enum End {
    Deleted,
    /// Someone executed it, so it cannot be deleted. The stack's status may not show that yet.
    Executed,
}

pub fn left_behind(stack: &str, change_set: &str) -> String {
    format!("change set {change_set} of {stack} may be left behind, for a later run to delete")
}

impl Aws {
    /// Deletes the change set, if it exists. With `created_stack`, the stack goes too, provided that
    /// it is still in review and holds no other change set. An error says what is left.
    pub async fn discard(
        &self,
        target: &Target,
        stack_name: &str,
        change_set_name: &str,
        created_stack: bool,
    ) -> Result<()> {
        drop(self.lock_creation(change_set_name).await);
        let deleted = self.delete_change_set(target, stack_name, change_set_name).await;
        let end = deleted.map_err(|failure| {
            Error::from(failure).context(left_behind(stack_name, change_set_name))
        })?;
        if !created_stack || end == End::Executed {
            return Ok(());
        }
        let ours = [change_set_name];
        self.delete_review_stack(target, stack_name, &ours, |_| true).await.map_err(|failure| {
            Error::from(failure).context(format!(
                "the empty stack {stack_name} may be left behind, for `cdkx destroy` to delete"
            ))
        })
    }

    /// Deletes the change sets that a killed run left on this stack, and returns their names.
    pub async fn sweep(&self, target: &Target, stack_name: &str) -> Result<Vec<String>> {
        if self.settings().options.read_only {
            return Ok(Vec::new());
        }
        let mut abandoned = list(&*self.reader(target).await?, stack_name).await?;
        abandoned
            .retain(|found| found.change_set_name().is_some_and(|name| is_abandoned(name, now())));
        let names: Vec<_> = abandoned.iter().filter_map(|found| found.change_set_name()).collect();
        for name in &names {
            self.delete_change_set(target, stack_name, name).await?;
        }
        if !names.is_empty() {
            let times: Vec<_> = abandoned
                .iter()
                .filter_map(|found| found.creation_time?.to_millis().ok())
                .collect();
            let made_by_one = |stack: &DeployedStack| {
                times.iter().any(|time| time.abs_diff(stack.created) <= SAME_MOMENT_MILLIS)
            };
            self.delete_review_stack(target, stack_name, &names, made_by_one).await?;
        }
        Ok(names.into_iter().map(Into::into).collect())
    }

    async fn delete_change_set(&self, target: &Target, stack: &str, name: &str) -> AwsResult<End> {
        let client = self.deployer(target).await?;
        let request =
            client.cloudformation().delete_change_set().stack_name(stack).change_set_name(name);
        let delete =
            || client.call("cloudformation:DeleteChangeSet", stack, || request.clone().send());
        let mut answer = delete().await;
        if answer.as_ref().is_err_and(|failure| failure.is("InvalidChangeSetStatus")) {
            let address = Address { client: &client, stack: Some(stack), name };
            match address.settled(self, CLEANUP_TIMEOUT).await? {
                Some(page) if is_executed(page.execution_status()) => return Ok(End::Executed),
                Some(page) if !is_leaving(page.status()) => answer = delete().await,
                _ => return Ok(End::Deleted),
            }
        }
        if_present(answer).map(|_| End::Deleted)
    }

    /// `deleted` names change sets that may still be listed while they go.
    async fn delete_review_stack(
        &self,
        target: &Target,
        name: &str,
        deleted: &[&str],
        is_ours: impl Fn(&DeployedStack) -> bool,
    ) -> AwsResult<()> {
        let reader = self.reader(target).await?;
        let is_deleted = |found: &ChangeSetSummary| {
            [found.change_set_name(), found.change_set_id()]
                .iter()
                .flatten()
                .any(|id| deleted.contains(id))
        };
        // In this order: a change set that someone executes between the two reads leaves the list,
        // but takes the stack out of review.
        if !list(&reader, name).await?.iter().all(is_deleted) {
            return Ok(());
        }
        let stack = stacks::stack(&reader, name).await?;
        let Some(stack) = stack.filter(|stack| stack.is_in_review() && is_ours(stack)) else {
            return Ok(());
        };

        let client = self.deployer(target).await?;
        // cdk protects a new stack as soon as it has prepared a change set for it.
        if stack.termination_protection == Some(true) {
            stacks::set_protection(&client, &stack.arn, false).await?;
        }
        let request = client.cloudformation().delete_stack().stack_name(&stack.arn);
        client.call("cloudformation:DeleteStack", name, || request.clone().send()).await?;

        // A deploy that follows at once would trip over a stack that is still being deleted.
        let started = Instant::now();
        while started.elapsed() < CLEANUP_TIMEOUT
            && stacks::stack(&reader, &stack.arn).await?.is_some()
        {
            tokio::time::sleep(pause(started.elapsed())).await;
        }
        Ok(())
    }
}

fn is_executed(status: Option<&ExecutionStatus>) -> bool {
    use ExecutionStatus::{ExecuteComplete, ExecuteFailed, ExecuteInProgress};
    matches!(status, Some(ExecuteInProgress | ExecuteComplete | ExecuteFailed))
}

fn is_leaving(status: Option<&ChangeSetStatus>) -> bool {
    use ChangeSetStatus::{DeleteComplete, DeleteInProgress, DeletePending};
    matches!(status, Some(DeletePending | DeleteInProgress | DeleteComplete))
}

/// Takes a client for reading, since older deploy roles may not list change sets.
async fn list(client: &Client, stack: &str) -> AwsResult<Vec<ChangeSetSummary>> {
    let request = client.cloudformation().list_change_sets().stack_name(stack);
    let pages = if_present(pages!(client, "cloudformation:ListChangeSets", stack, request).await)?;
    let all = pages.into_iter().flatten().flat_map(|page| page.summaries).flatten();
    Ok(all.filter(|found| !is_leaving(found.status())).collect())
}
