//! Reads a change set whole: both forms, every page, every nested change set.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use aws_sdk_cloudformation::operation::describe_change_set::DescribeChangeSetOutput as Page;
use aws_sdk_cloudformation::types::{
    self as sdk, ChangeSetStatus, EventFilter, HookFailureMode, HookStatus,
    ListHookResultsTargetType,
};
use futures::future::{BoxFuture, try_join_all};

use super::wait::Address;
use crate::aws::client::{Client, pages};
use crate::aws::failure::AwsResult;
use crate::aws::stacks::{self, word};
use crate::aws::{Aws, Target};
use crate::error::{Error, Result};
use crate::model::change_set::{ChangeSet, Detail, Outcome, ResourceChange};
use crate::model::state::Stage;

/// Deeply nested stacks take minutes.
const PATIENCE: Duration = Duration::from_secs(600);
const MAX_DEPTH: usize = 32;
const NO_CHANGES: [&str; 2] =
    ["The submitted information didn't contain changes", "No updates are to be performed"];

impl Aws {
    /// Waits until the change set is ready or has failed. `None` when there is no such change set.
    pub async fn read_change_set(
        &self,
        target: &Target,
        stack_name: &str,
        name_or_arn: &str,
        processed: bool,
    ) -> Result<Option<ChangeSet>> {
        let client = self.deployer(target).await?;
        let address = Address { client: &client, stack: Some(stack_name), name: name_or_arn };
        let Some(first) = address.settled(self, PATIENCE).await? else { return Ok(None) };
        Ok(Some(Reader { aws: self, processed }.read(address, first, 0).await?))
    }
}

struct Reader<'a> {
    aws: &'a Aws,
    processed: bool,
}

impl Reader<'_> {
    fn read<'a>(
        &'a self,
        address: Address<'a>,
        first: Page,
        depth: usize,
    ) -> BoxFuture<'a, AwsResult<ChangeSet>> {
        Box::pin(async move {
            let client = address.client;
            // From the plain form: in the other, a warning can take the place of the reason.
            let mut outcome = outcome(&first);
            let is_ready = outcome == Outcome::Ready;
            let arn = first.change_set_id().unwrap_or(address.name).to_owned();
            let stack_arn = first.stack_id().unwrap_or_default().to_owned();
            let parameters = stacks::parameters(first.parameters());
            let template = async {
                if !(self.processed && is_ready) {
                    return Ok(None);
                }
                stacks::template(client, &stack_arn, Some(&arn), Stage::Processed).await.map(Some)
            };
            let changes = async {
                let entries = entries(address, first, is_ready).await?;
                let with_children = entries.into_iter().map(|(change, child)| async move {
                    let Some(child) = child else { return Ok(change) };
                    let address = Address { client, stack: None, name: &child };
                    let child = self.read_child(address, is_ready, depth + 1).await?;
                    AwsResult::Ok(ResourceChange { child: Some(Box::new(child)), ..change })
                });
                try_join_all(with_children.collect::<Vec<_>>()).await
            };
            let (template, changes) = tokio::try_join!(template, changes)?;
            if let Outcome::Failed { details, .. } = &mut outcome {
                *details = failure_details(client, &stack_arn, &arn).await;
                details.extend(changes.iter().flat_map(nested_failures));
            }
            let processed_template = template.map(Arc::new);
            Ok(ChangeSet { arn, stack_arn, outcome, parameters, changes, processed_template })
        })
    }

    async fn read_child(
        &self,
        address: Address<'_>,
        parent_is_ready: bool,
        depth: usize,
    ) -> AwsResult<ChangeSet> {
        if depth > MAX_DEPTH {
            let error = Error::new(format!("change sets are nested more than {MAX_DEPTH} deep"));
            return Err(error.hint("nest the stacks less deeply").into());
        }
        // The children of a failed change set may stay pending for good.
        let first = match parent_is_ready {
            true => address.settled(self.aws, PATIENCE).await?,
            false => address.first_page().await?,
        };
        match first {
            Some(first) => self.read(address, first, depth).await,
            None => Ok(ChangeSet {
                arn: address.name.into(),
                outcome: failed("the nested change set does not exist".into()),
                ..ChangeSet::default()
            }),
        }
    }
}

fn outcome(page: &Page) -> Outcome {
    match (page.status(), page.status_reason()) {
        (Some(ChangeSetStatus::CreateComplete), _) => Outcome::Ready,
        (Some(ChangeSetStatus::Failed), Some(reason)) => {
            let is_empty = NO_CHANGES.iter().any(|wording| reason.starts_with(wording));
            if is_empty { Outcome::Empty } else { failed(reason.into()) }
        }
        (status, _) => failed(format!(
            "the change set is {}",
            word(status).as_deref().unwrap_or("in no known state")
        )),
    }
}

fn failed(reason: String) -> Outcome {
    Outcome::Failed { reason, details: Vec::new() }
}

/// The entries of both forms, each with the ARN of its nested change set.
async fn entries(
    address: Address<'_>,
    first: Page,
    is_ready: bool,
) -> AwsResult<Vec<(ResourceChange, Option<String>)>> {
    let (client, subject) = (address.client, address.subject());
    let mut plain = vec![first];
    if let Some(token) = plain[0].next_token.clone().filter(|token| !token.is_empty()) {
        let request = address.describe();
        plain.extend(
            pages!(client, "cloudformation:DescribeChangeSet", subject, request, Some(token))
                .await?,
        );
    }
    let plain = resource_changes(plain);
    if plain.is_empty() && !is_ready {
        return Ok(Vec::new());
    }
    let request = address.describe().include_property_values(true);
    let valued = pages!(client, "cloudformation:DescribeChangeSet", subject, request).await?;
    Ok(merge(plain, resource_changes(valued)))
}

fn resource_changes(pages: Vec<Page>) -> Vec<sdk::ResourceChange> {
    let changes = pages.into_iter().flat_map(|page| page.changes).flatten();
    changes.filter_map(|change| change.resource_change).collect()
}

/// Either form can leave out an entry that the other has.
fn merge(
    mut plain: Vec<sdk::ResourceChange>,
    valued: Vec<sdk::ResourceChange>,
) -> Vec<(ResourceChange, Option<String>)> {
    let key =
        |change: &sdk::ResourceChange| (change.logical_resource_id.clone(), word(change.action()));
    let positions: HashMap<_, _> = plain.iter().map(key).zip(0..).collect();
    for change in valued {
        let Some(known) = positions.get(&key(&change)).map(|&at: &usize| &mut plain[at]) else {
            plain.push(change);
            continue;
        };
        known.before_context = change.before_context;
        known.after_context = change.after_context;
        known.policy_action = known.policy_action.take().or(change.policy_action);
        known.change_set_id = known.change_set_id.take().or(change.change_set_id);
    }
    plain.into_iter().map(|change| (resource_change(&change), change.change_set_id)).collect()
}

fn resource_change(change: &sdk::ResourceChange) -> ResourceChange {
    let context = |text: Option<&str>| serde_json::from_str(text?).ok();
    ResourceChange {
        logical_id: change.logical_resource_id.clone().unwrap_or_default(),
        resource_type: change.resource_type.clone().unwrap_or_default(),
        action: typed(change.action()).unwrap_or_default(),
        replacement: typed(change.replacement()),
        policy_action: typed(change.policy_action()),
        details: change.details().iter().map(detail).collect(),
        before: context(change.before_context()),
        after: context(change.after_context()),
        child: None,
    }
}

fn detail(detail: &sdk::ResourceChangeDetail) -> Detail {
    let target = detail.target();
    Detail {
        attribute: word(target.and_then(|target| target.attribute())).unwrap_or_default(),
        name: target.and_then(|target| target.name.clone()),
        requires_recreation: typed(target.and_then(|target| target.requires_recreation())),
        evaluation: typed(detail.evaluation()),
        source: typed(detail.change_source()),
        causing_entity: detail.causing_entity.clone(),
    }
}

fn typed<T: for<'a> From<&'a str>>(word: Option<&impl AsRef<str>>) -> Option<T> {
    word.map(|word| word.as_ref().into())
}

/// A parent's own reason only says that a nested change set failed.
fn nested_failures(change: &ResourceChange) -> Vec<String> {
    match change.child.as_ref().map(|child| &child.outcome) {
        Some(Outcome::Failed { reason, details }) => (std::iter::once(reason).chain(details))
            .map(|line| format!("{}: {line}", change.logical_id))
            .collect(),
        _ => Vec::new(),
    }
}

/// Older bootstrap roles may ask for neither, and the reason stands without them.
async fn failure_details(client: &Client, stack_arn: &str, arn: &str) -> Vec<String> {
    let (validation, hooks) =
        tokio::join!(validation_failures(client, stack_arn, arn), hook_failures(client, arn));
    validation.into_iter().chain(hooks).flatten().collect()
}

async fn validation_failures(
    client: &Client,
    stack_arn: &str,
    arn: &str,
) -> AwsResult<Vec<String>> {
    let request = (client.cloudformation().describe_events())
        .stack_name(stack_arn)
        .change_set_name(arn)
        .filters(EventFilter::builder().failed_events(true).build());
    let pages = pages!(client, "cloudformation:DescribeEvents", arn, request).await?;
    let lines = (pages.iter().flat_map(|page| page.operation_events()))
        .filter(|event| event.validation_failure_mode != Some(HookFailureMode::Warn))
        .filter_map(|event| {
            let reason = event.validation_status_reason()?;
            let place = event.validation_path().or(event.logical_resource_id());
            Some(place.map_or_else(|| reason.into(), |place| format!("{reason} (at {place})")))
        });
    Ok(lines.collect())
}

async fn hook_failures(client: &Client, arn: &str) -> AwsResult<Vec<String>> {
    let request = (client.cloudformation().list_hook_results())
        .target_type(ListHookResultsTargetType::ChangeSet)
        .target_id(arn);
    let pages = pages!(client, "cloudformation:ListHookResults", arn, request).await?;
    let lines = (pages.iter().flat_map(|page| page.hook_results()))
        .filter(|hook| hook.failure_mode == Some(HookFailureMode::Fail))
        .filter(|hook| {
            matches!(hook.status, Some(HookStatus::HookCompleteFailed | HookStatus::HookFailed))
        })
        .map(|hook| {
            let name = hook.type_name().unwrap_or("of no name");
            format!(
                "hook {name} failed: {}",
                hook.hook_status_reason().unwrap_or("no reason given")
            )
        });
    Ok(lines.collect())
}
