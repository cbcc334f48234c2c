//! One test's AWS account: setting it up and looking into it, unseen by the proxy.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use aws_sdk_cloudformation::Client;
use aws_sdk_cloudformation::config::{BehaviorVersion, Credentials, Region};
use aws_sdk_cloudformation::types::{ChangeSetSummary, Stack};
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use ureq::Agent;

use super::server;

/// Waits for an SDK call.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
    RUNTIME.block_on(future)
}

/// An account in one region. Clone it to use it from a proxy rule.
#[derive(Clone)]
pub struct Account {
    pub id: String,
    pub region: String,
    pub cloudformation: Client,
}

impl Account {
    /// A new, empty account in us-east-1, not bootstrapped.
    pub fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(100_000_000_001);
        let id = NEXT.fetch_add(1, Ordering::Relaxed);
        Self::at(&id.to_string(), "us-east-1")
    }

    pub fn in_region(&self, region: &str) -> Self {
        Self::at(&self.id, region)
    }

    pub(super) fn at(id: &str, region: &str) -> Self {
        let config = aws_sdk_cloudformation::Config::builder()
            .behavior_version(BehaviorVersion::latest())
            .http_client(aws_smithy_http_client::Builder::new().build_http())
            .endpoint_url(format!("http://{}", server::address()))
            .region(Region::new(region.to_owned()))
            // The emulator takes a 12-digit access key as the account.
            .credentials_provider(Credentials::new(id, "test", None, None, "tests"));
        Self {
            id: id.to_owned(),
            region: region.to_owned(),
            cloudformation: Client::from_conf(config.build()),
        }
    }

    /// Any action of a Query service, such as `("ec2", "DescribeVpcs", &[])`. Returns the XML.
    #[track_caller]
    pub fn query(&self, service: &str, action: &str, params: &[(&str, &str)]) -> String {
        self.try_query(service, action, params).unwrap()
    }

    /// The same, where the call may be refused.
    pub fn try_query(
        &self,
        service: &str,
        action: &str,
        params: &[(&str, &str)],
    ) -> Result<String, String> {
        let form = [("Action", action)].into_iter().chain(params.to_vec());
        let request = self.signed(agent().post(url("")), service);
        body_of(request.send_form(form))
    }

    /// Any action of a JSON service, such as `("ssm", "AmazonSSM.GetParameter", ...)`.
    #[track_caller]
    pub fn json(&self, service: &str, target: &str, input: Value) -> Value {
        self.try_json(service, target, input).unwrap()
    }

    /// The same, where the call may be refused.
    pub fn try_json(&self, service: &str, target: &str, input: Value) -> Result<Value, String> {
        let request = self.signed(agent().post(url("")), service);
        let request = request.header("x-amz-target", target);
        let request = request.content_type("application/x-amz-json-1.1");
        let output = body_of(request.send(input.to_string()))?;
        Ok(serde_json::from_str(&output).unwrap_or_default())
    }

    pub fn put_object(&self, bucket: &str, key: &str, contents: &[u8]) {
        let request = self.signed(agent().put(url(&format!("{bucket}/{key}"))), "s3");
        body_of(request.send(contents)).unwrap();
    }

    fn signed<B>(
        &self,
        request: ureq::RequestBuilder<B>,
        service: &str,
    ) -> ureq::RequestBuilder<B> {
        let scope = format!("{}/20270101/{}/{service}", self.id, self.region);
        let header = format!("AWS4-HMAC-SHA256 Credential={scope}/aws4_request, Signature=0");
        request.header("authorization", header)
    }

    pub fn put_ssm(&self, name: &str, value: &str) {
        self.put_ssm_of_type(name, value, "String");
    }

    pub fn put_ssm_of_type(&self, name: &str, value: &str, kind: &str) {
        let input = json!({"Name": name, "Value": value, "Type": kind, "Overwrite": true});
        self.json("ssm", "AmazonSSM.PutParameter", input);
    }

    pub fn ssm(&self, name: &str) -> Option<String> {
        let output = self.json("ssm", "AmazonSSM.GetParameters", json!({"Names": [name]}));
        output["Parameters"][0]["Value"].as_str().map(str::to_owned)
    }

    /// The names of the queues, sorted.
    pub fn queues(&self) -> Vec<String> {
        let output = self.json("sqs", "AmazonSQS.ListQueues", json!({}));
        let urls = output["QueueUrls"].as_array().into_iter().flatten();
        let names = urls.filter_map(|url| Some(url.as_str()?.rsplit_once('/')?.1.to_owned()));
        let mut names: Vec<_> = names.collect();
        names.sort();
        names
    }

    /// Every stack that is not deleted, nested ones included, except the bootstrap stack.
    pub fn stacks(&self) -> Vec<Stack> {
        let pages = self.cloudformation.describe_stacks().into_paginator();
        let mut stacks = block_on(pages.items().send().try_collect()).unwrap();
        stacks.retain(|stack| stack.stack_name() != Some("CDKToolkit"));
        stacks
    }

    /// By name or ARN.
    pub fn find_stack(&self, name: &str) -> Option<Stack> {
        let request = self.cloudformation.describe_stacks().stack_name(name);
        match block_on(request.send()) {
            Ok(output) => output.stacks?.pop(),
            Err(error) => {
                assert!(error.as_service_error().is_some(), "{error:?}");
                None
            }
        }
    }

    #[track_caller]
    pub fn stack(&self, name: &str) -> Stack {
        self.find_stack(name).expect("the stack exists")
    }

    /// Such as `UPDATE_COMPLETE`, or `ABSENT`.
    pub fn status(&self, stack: &str) -> String {
        let status = self.find_stack(stack).and_then(|stack| stack.stack_status);
        status.map_or("ABSENT".into(), |status| status.to_string())
    }

    /// As they were given: an SSM-typed one has its SSM name.
    pub fn parameters(&self, stack: &str) -> BTreeMap<String, String> {
        let parameters = self.stack(stack).parameters.into_iter().flatten();
        let pairs = parameters.filter_map(|p| p.parameter_key.zip(p.parameter_value));
        pairs.collect()
    }

    pub fn outputs(&self, stack: &str) -> BTreeMap<String, String> {
        let outputs = self.stack(stack).outputs.into_iter().flatten();
        let pairs = outputs.filter_map(|o| o.output_key.zip(o.output_value));
        pairs.collect()
    }

    /// Physical ids by logical id. That of a nested stack is its ARN.
    pub fn resources(&self, stack: &str) -> BTreeMap<String, String> {
        let request = self.cloudformation.list_stack_resources().stack_name(stack);
        let all = block_on(request.into_paginator().items().send().try_collect()).unwrap();
        let pairs = all.into_iter();
        let pairs = pairs.filter_map(|r| r.logical_resource_id.zip(r.physical_resource_id));
        pairs.collect()
    }

    pub fn template(&self, stack: &str) -> Value {
        let request = self.cloudformation.get_template().stack_name(stack);
        serde_json::from_str(block_on(request.send()).unwrap().template_body().unwrap()).unwrap()
    }

    /// The change sets, of all stacks, that were not executed.
    pub fn change_sets(&self) -> Vec<ChangeSetSummary> {
        let of_stack = |stack: Stack| {
            let request = self.cloudformation.list_change_sets();
            let pages = request.set_stack_name(stack.stack_id).into_paginator();
            block_on(pages.items().send().try_collect()).unwrap()
        };
        self.stacks().into_iter().flat_map(of_stack).collect()
    }

    /// Asserts that there is no change set, and no stack that is only under review.
    #[track_caller]
    pub fn assert_nothing_left_behind(&self) {
        assert_eq!(self.change_sets(), [], "change sets were left behind");
        for stack in self.stacks() {
            let (name, status) = (stack.stack_name().unwrap(), stack.stack_status().unwrap());
            assert_ne!(status.as_str(), "REVIEW_IN_PROGRESS", "{name} was left");
        }
    }
}

fn agent() -> Agent {
    let config = Agent::config_builder().proxy(None);
    config.http_status_as_error(false).build().into()
}

fn url(path: &str) -> String {
    format!("http://{}/{path}", server::address())
}

fn body_of(
    response: Result<ureq::http::Response<ureq::Body>, ureq::Error>,
) -> Result<String, String> {
    let mut response = response.expect("the emulator answers");
    let body = response.body_mut().read_to_string().unwrap();
    if response.status().is_success() { Ok(body) } else { Err(body) }
}
