//! A plan that was saved for review, and whether a deploy still is what it showed. No I/O.

#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::Deserialize;

use crate::error::{Error, Result};
use crate::model::plan::{ContextDecision, ContextState, StackAction, StackPlan};
use crate::report::{FORMAT, sanitize_line};
use crate::review::compare::{self, inputs, resemble, unapproved};
use crate::review::{Code, Decision, Finding, Review, Verdict};

const SAVE_AGAIN: &str = "save a plan with `cdkx diff --out FILE`";

#[derive(Debug)]
pub struct SavedPlan {
    review: Review,
    /// Whether each reviewed finding is approved, that is, was not denied.
    findings: HashMap<FindingKey, bool>,
}

/// Most messages are left out: they change as "may be replaced" becomes "is replaced".
type FindingKey = (Code, [String; 5]);

/// Read first, since the rest of a newer format may not parse.
#[derive(Deserialize)]
struct Version {
    format: u64,
}

impl SavedPlan {
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let invalid = |cause: serde_json::Error| {
            Error::new(format!("not a cdkx plan: {}", sanitize_line(&cause.to_string())))
                .hint(SAVE_AGAIN)
        };
        let Version { format } = serde_json::from_str(text).map_err(invalid)?;
        if format != FORMAT {
            let hint = if format > FORMAT {
                "upgrade cdkx to the version that saved it"
            } else {
                SAVE_AGAIN
            };
            let message =
                format!("the plan has format {format}, and this cdkx reads format {FORMAT}");
            return Err(Error::new(message).hint(hint));
        }
        let review: Review = serde_json::from_str(text).map_err(invalid)?;
        let mut findings = HashMap::new();
        for decision in &review.findings {
            *findings.entry(key(&decision.finding)).or_insert(true) &=
                decision.verdict != Verdict::Deny;
        }
        Ok(Self { review, findings })
    }

    /// The ids of the stacks that it covers, in deploy order.
    pub fn stack_ids(&self) -> Vec<&str> {
        self.review.plan.steps.iter().map(|stack| stack.id.as_str()).collect()
    }

    pub fn had_change_set(&self, stack_id: &str) -> bool {
        self.review.plan.steps.iter().any(|stack| stack.id == stack_id && stack.change_set)
    }

    /// Whether it answers this finding. It never answers one that is denied, or was when reviewed.
    pub fn approves(&self, decision: &Decision) -> bool {
        decision.verdict != Verdict::Deny && self.answer(&decision.finding) == Some(true)
    }

    /// `None` if it was not reviewed. Its reason may have been saved with fewer masks.
    fn answer(&self, finding: &Finding) -> Option<bool> {
        let now = key(finding);
        let is_unmasked = |then: &FindingKey| {
            then.0 == now.0
                && then.1[..4] == now.1[..4]
                && resemble::fills_masks(&now.1[4], &then.1[4])
        };
        let unmasked =
            || self.findings.iter().find(|(then, _)| is_unmasked(then)).map(|(_, it)| it);
        self.findings.get(&now).or_else(unmasked).copied()
    }

    /// The context keys whose live value it was made with.
    pub fn refreshed_context(&self) -> Vec<&str> {
        (self.review.plan.context.iter())
            .filter(|entry| entry.decision == ContextDecision::Refresh)
            .filter(|entry| matches!(entry.state, ContextState::Stale | ContextState::Gone))
            .map(|entry| entry.key.as_str())
            .collect()
    }

    /// What is not as reviewed, one printable line each. Work that is already done is no
    /// difference, so the same file finishes a deploy that stopped midway.
    pub fn differences(&self, fresh: &Review) -> Vec<String> {
        let reviewed: HashMap<_, _> =
            self.review.plan.steps.iter().map(|stack| (&stack.id, stack)).collect();
        let selected: HashSet<_> = fresh.plan.steps.iter().map(|stack| &stack.id).collect();
        let missing = self.review.plan.steps.iter().filter(|stack| !selected.contains(&stack.id));
        let mut lines: Vec<_> = missing
            .map(|stack| format!("{}: was reviewed, and is not part of this deploy", stack.id))
            .collect();
        for stack in &fresh.plan.steps {
            match reviewed.get(&stack.id) {
                Some(reviewed) => lines.extend(stack_differences(reviewed, stack)),
                None => lines.push(format!("{}: is not in the reviewed plan", stack.id)),
            }
        }
        // A warning asks for nothing, and the change behind it has been compared.
        for Decision { finding, .. } in
            fresh.findings.iter().filter(|decision| decision.verdict >= Verdict::Ask)
        {
            if self.answer(finding).is_none() {
                lines.push(format!(
                    "{}: new finding {}: {}",
                    finding.address, finding.code, finding.message
                ));
            }
        }
        lines.iter().map(|line| sanitize_line(line)).collect()
    }
}

fn key(finding: &Finding) -> FindingKey {
    let Finding { code, address, stack, account, region, .. } = finding;
    (*code, [address.as_str(), stack, account, region, finding.reason()].map(str::to_owned))
}

fn stack_differences(reviewed: &StackPlan, fresh: &StackPlan) -> Vec<String> {
    let targets = [
        ("account", &reviewed.account, &fresh.account),
        ("region", &reviewed.region, &fresh.region),
        ("stack name", &reviewed.name, &fresh.name),
    ];
    let elsewhere: Vec<_> = (targets.into_iter())
        .filter(|(_, then, now)| then != now)
        .map(|(what, then, now)| format!("{}: {what} was {then}, and is now {now}", fresh.id))
        .collect();
    // Everything else about another stack differs too, and would only bury this.
    if !elsewhere.is_empty() {
        return elsewhere;
    }
    let mut lines = Vec::new();
    let done = fresh.action == StackAction::Unchanged;
    // A first deploy that failed leaves an empty stack behind, which the next one deletes.
    let is_recreated = compare::creates(reviewed) && compare::creates(fresh);
    if !done && !is_recreated {
        let (then, now) = (&reviewed.basis.deployed, &fresh.basis.deployed);
        for address in then.keys().chain(now.keys()).collect::<BTreeSet<_>>() {
            let event = match (then.get(address), now.get(address)) {
                _ if inputs::is_as_deployed(reviewed, fresh, address) => continue,
                (None, _) => "created",
                (_, None) => "deleted",
                _ => "deployed again",
            };
            lines.push(format!("{address}: the stack was {event} after the review"));
        }
    }
    lines.extend(unapproved(reviewed, fresh));
    lines
}
