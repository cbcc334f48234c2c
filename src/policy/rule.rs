//! A `[[rule]]`: which findings it selects, and which stacks it can reach.

use schemars::JsonSchema;
use serde::Deserialize;

use super::pattern::Pattern;
use crate::review::{Code, Finding, Verdict, stack_path};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// The top-level stack's id, such as `Prod/**`.
    pub stack: Option<Pattern>,
    /// The account number, in quotes.
    pub account: Option<Pattern>,
    /// The region, such as `eu-*`.
    pub region: Option<Pattern>,
    /// The kind of finding.
    pub finding: Option<Code>,
    /// The resource type, such as `AWS::RDS::*`.
    #[serde(rename = "type")]
    pub resource_type: Option<Pattern>,
    /// The finding's address, such as `Orders/Queue`.
    pub address: Option<Pattern>,
    pub verdict: Verdict,
}

/// Where a stack deploys.
#[derive(Clone, Copy, Debug)]
pub struct Place<'a> {
    pub stack: &'a str,
    pub account: &'a str,
    pub region: &'a str,
}

impl Rule {
    /// Whether it selects `finding`, taken as one of `stack`'s. An empty `stack` is none.
    pub fn selects(&self, finding: &Finding, stack: &str) -> bool {
        let place = Place { stack, account: &finding.account, region: &finding.region };
        // Otherwise a loss that cdkx cannot see would get past a denial, with `--allow`.
        let denies_loss =
            |code| code == Code::DataLoss && self.verdict == Verdict::Deny && finding.may_lose_data;
        self.is_at(place)
            && self.finding.is_none_or(|code| code == finding.code || denies_loss(code))
            && passes(&self.resource_type, finding.resource_type.as_deref())
            && self.address.as_ref().is_none_or(|pattern| matches_address(pattern, finding))
    }

    /// Whether some finding of the stack at `place` could be selected.
    pub fn may_reach(&self, place: Place) -> bool {
        let reaches = |pattern: &Pattern| {
            pattern.matches_stack(place.stack) || pattern.may_match_under(stack_path(place.stack))
        };
        self.is_at(place) && self.address.as_ref().is_none_or(reaches)
    }

    /// Whether, at `place`, it surely selects all that `earlier` does.
    pub fn overrides(&self, earlier: &Self, place: Place) -> bool {
        self.is_at(place)
            && (self.finding.is_none() || self.finding == earlier.finding)
            && (self.resource_type.is_none() || self.resource_type == earlier.resource_type)
            && (self.address.is_none() || self.address == earlier.address)
    }

    fn is_at(&self, place: Place) -> bool {
        let in_stack =
            |pattern: &Pattern| !place.stack.is_empty() && pattern.matches_stack(place.stack);
        self.stack.as_ref().is_none_or(in_stack)
            && passes(&self.account, Some(place.account))
            && passes(&self.region, Some(place.region))
    }
}

pub fn matches_address(pattern: &Pattern, finding: &Finding) -> bool {
    if finding.lookup.is_some() {
        pattern.matches_text(&finding.address)
    } else if finding.address == finding.stack {
        pattern.matches_stack(&finding.address)
    } else {
        pattern.matches_path(&finding.address)
    }
}

fn passes(selector: &Option<Pattern>, value: Option<&str>) -> bool {
    selector.as_ref().is_none_or(|pattern| value.is_some_and(|value| pattern.matches_text(value)))
}
