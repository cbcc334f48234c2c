//! An AWS call as the proxy sees it, ways to pick one out, and the answers it can get.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::{Map, Value, json};

use super::http::{Message, between, form_decode};
use super::server;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sender {
    /// The Rust SDK.
    Cdkx,
    /// The JavaScript SDK.
    Cdk,
}

#[derive(Clone)]
pub struct Call {
    pub sender: Sender,
    /// As signed: `cloudformation`, `ssm`, `sts`, `s3`, ...
    pub service: String,
    pub action: String,
    /// The ARN of the assumed role that signed it, if one did.
    pub role: Option<String>,
    /// The form's fields, or the JSON's top-level ones. An S3 call has its `Path`.
    pub params: BTreeMap<String, String>,
    pub(super) request: Message,
}

impl Call {
    /// `roles` maps each access key that AssumeRole handed out to its role.
    pub(super) fn new(request: Message, roles: &BTreeMap<String, String>) -> Self {
        let credential = between(request.header("authorization"), "Credential=", ",");
        let scope: Vec<_> = credential.unwrap_or_default().split('/').collect();
        let part = |index: usize| scope.get(index).copied().unwrap_or_default().to_owned();
        let (action, params) = match request.header("x-amz-target").rsplit_once('.') {
            Some((_, action)) => (action.to_owned(), json_params(&request)),
            None if part(3) == "s3" => s3_action(&request),
            None => {
                let params = form_params(&request);
                (params.get("Action").cloned().unwrap_or_default(), params)
            }
        };
        let is_rust = request.header("user-agent").contains("aws-sdk-rust");
        Self {
            sender: if is_rust { Sender::Cdkx } else { Sender::Cdk },
            service: part(3),
            action,
            role: roles.get(&part(0)).cloned(),
            params,
            request,
        }
    }

    /// A parameter's value, or `""`.
    pub fn param(&self, name: &str) -> &str {
        self.params.get(name).map_or("", String::as_str)
    }

    pub fn body(&self) -> String {
        self.request.text()
    }

    /// Which bootstrap role signed it: `lookup`, `deploy` or `file-publishing`.
    pub fn bootstrap_role(&self) -> Option<&str> {
        between(self.role.as_deref()?, "/cdk-hnb659fds-", "-role-")
    }

    pub(super) fn is_json(&self) -> bool {
        !self.request.header("x-amz-target").is_empty()
    }

    /// What the emulator answers.
    pub fn forward(&self) -> Reply {
        let response = self.request.send(server::address());
        Reply::Answer(response.expect("the emulator answers"))
    }

    /// A success. `result` is the JSON body, or the XML inside `<{Action}Result>`.
    pub fn answer(&self, result: &str) -> Reply {
        let action = &self.action;
        if self.is_json() {
            return self.reply(200, result.to_owned());
        }
        let result = format!("<{action}Result>{result}</{action}Result>");
        self.reply(200, format!("<{action}Response>{result}</{action}Response>"))
    }

    /// An error in the shape of this call's service.
    pub fn error(&self, status: u16, code: &str, message: &str) -> Reply {
        let escaped = message.replace('&', "&amp;").replace('<', "&lt;");
        let error = format!("<Error><Code>{code}</Code><Message>{escaped}</Message></Error>");
        let body = if self.is_json() {
            json!({"__type": code, "message": message}).to_string()
        } else if self.service == "s3" {
            error
        } else {
            format!("<ErrorResponse>{error}</ErrorResponse>")
        };
        self.reply(status, body)
    }

    fn reply(&self, status: u16, body: String) -> Reply {
        let json = "application/x-amz-json-1.1";
        let content_type = if self.is_json() { json } else { "text/xml" };
        let mut response = Message {
            start_line: format!("HTTP/1.1 {status} Scripted"),
            headers: vec![("content-type".into(), content_type.into())],
            body: Vec::new(),
        };
        let is_head = self.request.start_line.starts_with("HEAD ");
        response.set_body(if is_head { String::new() } else { body });
        Reply::Answer(response)
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (sender, role) = (self.sender, self.role.as_deref().unwrap_or("the user"));
        let (service, action, stack) = (&self.service, &self.action, self.param("StackName"));
        write!(f, "{sender:?} {service}:{action}({stack}) as {role}")
    }
}

fn json_params(request: &Message) -> BTreeMap<String, String> {
    let fields: Map<_, _> = serde_json::from_slice(&request.body).unwrap_or_default();
    let text = |value: Value| value.as_str().map_or(value.to_string(), str::to_owned);
    fields.into_iter().map(|(k, v)| (k, text(v))).collect()
}

fn form_params(request: &Message) -> BTreeMap<String, String> {
    let form = request.text();
    let fields = form.split('&').filter_map(|field| field.split_once('='));
    let decoded = fields.map(|(name, value)| (form_decode(name), form_decode(value)));
    decoded.collect()
}

fn s3_action(request: &Message) -> (String, BTreeMap<String, String>) {
    let words: Vec<_> = request.start_line.split(' ').collect();
    let (path, query) = words[1].split_once('?').unwrap_or((words[1], ""));
    let names_object = path.trim_matches('/').contains('/');
    let action = match words[0] {
        "GET" if query.contains("list-type=2") => "ListObjectsV2",
        "GET" if query.starts_with("location") => "GetBucketLocation",
        "GET" if query.starts_with("encryption") => "GetBucketEncryption",
        "GET" if names_object => "GetObject",
        "PUT" if names_object => "PutObject",
        "HEAD" if names_object => "HeadObject",
        "HEAD" => "HeadBucket",
        method => method,
    };
    (action.into(), [("Path".into(), path.into())].into())
}

pub enum Reply {
    Answer(Message),
    /// Close the connection without a word.
    HangUp,
    /// Keep the connection open and never answer.
    Silence,
}

impl Reply {
    /// The same answer with its body edited.
    pub fn edit(mut self, change: impl FnOnce(String) -> String) -> Self {
        if let Self::Answer(response) = &mut self {
            response.set_body(change(response.text()));
        }
        self
    }

    /// The same XML answer with other contents in its first `tag` element.
    pub fn with_element(self, tag: &str, contents: &str) -> Self {
        let (open, close) = (format!("<{tag}>"), format!("</{tag}>"));
        self.edit(|xml| {
            let xml = xml.replace(&format!("<{tag} />"), &format!("{open}{close}"));
            let Some(old) = between(&xml, &open, &close) else {
                return xml;
            };
            let (old, new) = (format!("{open}{old}"), format!("{open}{contents}"));
            xml.replacen(&old, &new, 1)
        })
    }
}

/// Picks out calls. The action `"*"` is any action.
pub struct When {
    sender: Option<Sender>,
    action: String,
    needles: Vec<String>,
    skip: usize,
    times: usize,
    test: Test,
}

type Test = Box<dyn Fn(&Call) -> bool + Send>;

impl When {
    pub fn anyone(action: &str) -> Self {
        Self {
            sender: None,
            action: action.to_owned(),
            needles: Vec::new(),
            skip: 0,
            times: usize::MAX,
            test: Box::new(|_| true),
        }
    }

    pub fn cdkx(action: &str) -> Self {
        Self::anyone(action).from(Sender::Cdkx)
    }

    pub fn cdk(action: &str) -> Self {
        Self::anyone(action).from(Sender::Cdk)
    }

    fn from(mut self, sender: Sender) -> Self {
        self.sender = Some(sender);
        self
    }

    /// Only calls with this text in the value of a parameter.
    pub fn mentioning(mut self, needle: &str) -> Self {
        self.needles.push(needle.to_owned());
        self
    }

    /// Not the first `count` such calls.
    pub fn skip(mut self, count: usize) -> Self {
        self.skip = count;
        self
    }

    /// Only those of the calls after `skip` that pass this test.
    pub fn only_if(mut self, test: impl Fn(&Call) -> bool + Send + 'static) -> Self {
        self.test = Box::new(test);
        self
    }

    /// No more than `count` calls.
    pub fn times(mut self, count: usize) -> Self {
        self.times = count;
        self
    }

    /// Whether this call is picked. It counts towards `skip` and `times`.
    pub(super) fn takes(&mut self, call: &Call) -> bool {
        let mentions = |needle: &String| call.params.values().any(|value| value.contains(needle));
        let fits = self.sender.is_none_or(|sender| sender == call.sender)
            && (self.action == "*" || self.action == call.action)
            && self.needles.iter().all(mentions);
        if !fits || self.times == 0 {
            return false;
        }
        if self.skip > 0 {
            self.skip -= 1;
            return false;
        }
        let passes = (self.test)(call);
        self.times -= usize::from(passes);
        passes
    }
}
