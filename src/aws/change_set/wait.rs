//! Waits for CloudFormation to finish working out a change set.

use std::time::{Duration, Instant};

use aws_sdk_cloudformation::operation::describe_change_set::DescribeChangeSetOutput as Page;
use aws_sdk_cloudformation::operation::describe_change_set::builders::DescribeChangeSetFluentBuilder;
use aws_sdk_cloudformation::types::ChangeSetStatus;

use crate::aws::Aws;
use crate::aws::client::Client;
use crate::aws::failure::{AwsResult, if_present};
use crate::error::Error;

/// How many change sets are polled at a time. Those made together finish at about the same time,
/// and polling them all would spend the requests that are needed to read them.
pub const POLLERS: usize = 2;

/// One change set. A nested one is known by its ARN alone.
#[derive(Clone, Copy)]
pub struct Address<'a> {
    pub client: &'a Client,
    pub stack: Option<&'a str>,
    pub name: &'a str,
}

impl Address<'_> {
    pub fn describe(&self) -> DescribeChangeSetFluentBuilder {
        let request = self.client.cloudformation().describe_change_set();
        request.change_set_name(self.name).set_stack_name(self.stack.map(Into::into))
    }

    pub fn subject(&self) -> &str {
        self.stack.unwrap_or(self.name)
    }

    /// The first page, without property values. `None` when there is no such change set.
    pub async fn first_page(&self) -> AwsResult<Option<Page>> {
        let send = || self.describe().send();
        if_present(self.client.call("cloudformation:DescribeChangeSet", self.subject(), send).await)
    }

    /// The first page, once creation is over.
    pub async fn settled(&self, aws: &Aws, timeout: Duration) -> AwsResult<Option<Page>> {
        let started = Instant::now();
        let mut page = self.first_page().await?;
        if !is_being_created(page.as_ref()) {
            return Ok(page);
        }
        let mut asked = Instant::now();
        let _turn = aws.0.pollers.acquire().await;
        while is_being_created(page.as_ref()) {
            if asked - started > timeout {
                let (name, seconds) = (self.name, timeout.as_secs());
                let late =
                    format!("change set {name} is still being created after {seconds} seconds");
                return Err(Error::new(late)
                    .hint("run again when CloudFormation has caught up")
                    .into());
            }
            tokio::time::sleep(pause(started.elapsed()).saturating_sub(asked.elapsed())).await;
            asked = Instant::now();
            page = self.first_page().await?;
        }
        Ok(page)
    }
}

fn is_being_created(page: Option<&Page>) -> bool {
    let status = page.and_then(Page::status);
    matches!(status, Some(ChangeSetStatus::CreatePending | ChangeSetStatus::CreateInProgress))
}

/// The time between polls: a small part of the wait so far, so that little is added to it.
pub fn pause(waited: Duration) -> Duration {
    (waited / 10).clamp(Duration::from_millis(400), Duration::from_secs(3))
}
