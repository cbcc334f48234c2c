//! The ways in which an AWS call goes wrong.

use serde_json::{Map, Value, json};

use super::call::{Call, Reply};

/// Starts the token of an injected page; the caller's own token follows.
const EMPTY_PAGE: &str = "empty-page-";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    AccessDenied,
    Throttling,
    ServerError,
    DroppedConnection,
    NoAnswer,
    ExpiredToken,
    /// An empty page whose token leads to the real one. Actions without pages are unharmed.
    EmptyPage,
}

impl Fault {
    pub const ALL: [Self; 7] = [
        Self::AccessDenied,
        Self::Throttling,
        Self::ServerError,
        Self::DroppedConnection,
        Self::NoAnswer,
        Self::ExpiredToken,
        Self::EmptyPage,
    ];

    pub fn reply(self, call: &Call) -> Reply {
        let refuse = |status, code: &str, message: &str| {
            if call.is_json() {
                call.error(400, &format!("{code}Exception"), message)
            } else {
                call.error(status, code, message)
            }
        };
        match self {
            Self::AccessDenied => {
                let (service, action) = (&call.service, &call.action);
                let message = format!("User is not authorized to perform: {service}:{action}");
                refuse(403, "AccessDenied", &message)
            }
            Self::Throttling if call.service == "s3" => {
                call.error(503, "SlowDown", "Please reduce your request rate.")
            }
            Self::Throttling => refuse(400, "Throttling", "Rate exceeded"),
            Self::ServerError => call.error(500, "InternalFailure", "An internal error occurred"),
            Self::DroppedConnection => Reply::HangUp,
            Self::NoAnswer => Reply::Silence,
            Self::ExpiredToken => {
                let message = "The security token included in the request is expired";
                refuse(403, "ExpiredToken", message)
            }
            Self::EmptyPage => empty_page(call),
        }
    }
}

fn empty_page(call: &Call) -> Reply {
    let token = format!("{EMPTY_PAGE}{}", call.param("NextToken"));
    let list = match call.action.as_str() {
        "DescribeChangeSet" => "Changes",
        "DescribeStackEvents" => "StackEvents",
        "DescribeStacks" => "Stacks",
        "ListChangeSets" => "Summaries",
        "ListExports" => "Exports",
        "ListImports" => "Imports",
        "ListStackResources" => "StackResourceSummaries",
        "ListStacks" => "StackSummaries",
        "DescribeParameters" | "GetParameterHistory" | "GetParametersByPath" => {
            return call.answer(&json!({"Parameters": [], "NextToken": token}).to_string());
        }
        _ => return call.forward(),
    };
    let end = format!("</{}Result>", call.action);
    let page = call.forward().with_element(list, "").edit(|xml| {
        if xml.contains("<NextToken>") {
            return xml;
        }
        xml.replace(&end, &format!("<NextToken></NextToken>{end}"))
    });
    page.with_element("NextToken", &token)
}

/// If `call` follows an injected empty page: the call that the page stood in for.
pub fn after_empty_page(call: &Call) -> Option<Call> {
    let token = call.param("NextToken").strip_prefix(EMPTY_PAGE)?;
    let body = if call.is_json() {
        let mut fields: Map<String, Value> = serde_json::from_str(&call.body()).unwrap();
        fields["NextToken"] = json!(Some(token).filter(|token| !token.is_empty()));
        json!(fields).to_string()
    } else {
        call.body().replace(EMPTY_PAGE, "")
    };
    let mut original = call.clone();
    original.request.set_body(body);
    Some(original)
}
