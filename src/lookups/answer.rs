//! What a lookup says now, and how to read that from cdk's log.

use std::collections::HashMap;

use serde_json::Value as Json;

/// Holds the message in the value that stands for a failed lookup.
pub const ERROR_FIELD: &str = "$providerError";

/// How cdk's providers, and the services behind them, begin to say that nothing matches.
///
/// "No load balancer listeners found matching arn" and "No associated load balancer found for
/// listener arn" are left out: cdk says them after any failure, a denied call included.
const ABSENCES: &[&str] = &[
    "Could not find any VPCs matching",
    "Could not find any key with alias named",
    "Could not find any resources matching",
    "Found zones: [] for",
    "Hosted Zone not found",
    "No AMI found",
    "No associated load balancers found for",
    "No load balancer listeners found matching {",
    "No load balancers found matching",
    "No resource of type",
    "No security groups found matching",
    "One or more load balancers not found",
    "SSM parameter not available",
];

/// The services' words on either side of an id that does not exist.
const ABSENT_IDS: &[(&str, &str)] = &[
    ("Load balancers '", "' not found"),
    ("The Vpc Endpoint Service '", "' does not exist"),
    ("The security group '", "' does not exist"),
];

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    Found(Json),
    /// The lookup was made, and nothing matches.
    Absent,
    /// The lookup could not be made, and why.
    Failed(String),
}

impl Answer {
    /// Reads the value that cdk gave a key. A failure that is not known to mean absence stays one.
    pub fn of_provider(value: Json) -> Self {
        let Some(error) = value.get(ERROR_FIELD) else { return Self::Found(value) };
        let message = error.as_str().unwrap_or_default();
        let names_absent_id =
            |(start, end): &(&str, &str)| message.starts_with(start) && message.contains(end);
        if ABSENCES.iter().any(|start| message.starts_with(start))
            || ABSENT_IDS.iter().any(names_absent_id)
        {
            return Self::Absent;
        }
        Self::Failed(message.split_whitespace().collect::<Vec<_>>().join(" "))
    }
}

/// The answers in the log of `cdk --verbose`, by key. Only the log tells why a lookup failed.
pub fn in_log(log: &str) -> HashMap<&str, Answer> {
    let answer = |line| {
        let (_, rest) = str::split_once(line, "Setting \"")?;
        let (key, value) = rest.split_once("\" context to ")?;
        Some((key, Answer::of_provider(serde_json::from_str(value).ok()?)))
    };
    log.lines().filter_map(answer).collect()
}
