//! The plan as JSON, for reports and for saving, and whether a deploy still is what a saved plan
//! showed.

#[cfg(test)]
pub(crate) mod tests;
mod v1;

use std::collections::HashMap;

use indexmap::IndexSet;
use serde::Deserialize;

use self::v1::{Document, FORMAT, ReviewedFindings, SavedStep};
use crate::error::{Error, Result};
use crate::model::plan::{StackAction, StackPlan};
use crate::report::{sanitize_json, sanitize_line};
use crate::review::compare::hash::Salt;
use crate::review::compare::{Difference, DifferenceKind, Target};
use crate::review::{Decision, Review, Verdict};

const SAVE_AGAIN: &str = "save a plan with `cdkx diff --out FILE`";

/// The JSON report, which is also the saved plan. `salt`, which should be random, goes into the
/// hashes of masked inputs. Each such hash is slow on purpose.
pub fn json(review: &Review, salt: &Salt) -> String {
    let document = serde_json::to_string_pretty(&Document::new(review, salt));
    sanitize_json(&document.expect("every map in a plan has text keys")) + "\n"
}

/// The JSON Schema of [`json`]'s output.
pub fn schema() -> String {
    format!("{:#}\n", schemars::schema_for!(Document).as_value())
}

/// What a deploy with `--plan` is held to.
#[derive(Debug)]
pub struct SavedPlan {
    steps: Vec<SavedStep>,
    refreshed_context: Vec<String>,
    findings: ReviewedFindings,
}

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
        serde_json::from_str(text).map(Document::into_saved_plan).map_err(invalid)
    }

    /// The ids of the stacks that the plan covers, each once, in deploy order.
    pub fn stack_ids(&self) -> Vec<&str> {
        Vec::from_iter(self.steps.iter().map(|step| step.id.as_str()).collect::<IndexSet<_>>())
    }

    pub fn had_change_set(&self, stack_id: &str) -> bool {
        self.steps.iter().any(|step| step.id == stack_id && step.had_change_set)
    }

    /// Whether the plan answers this finding: never if it is denied, now or at the review.
    pub fn approves(&self, decision: &Decision) -> bool {
        decision.verdict != Verdict::Deny && self.findings.answer(decision) == Some(true)
    }

    /// The context keys whose live value the plan was made with.
    pub fn refreshed_context(&self) -> Vec<&str> {
        self.refreshed_context.iter().map(String::as_str).collect()
    }

    /// What is not as reviewed. Work that is already done is no difference, so the same file
    /// finishes a deploy that stopped midway.
    pub fn differences(&self, fresh: &Review) -> Vec<Difference> {
        let saved_keys = step_keys(self.steps.iter().map(|step| &step.id));
        let fresh_keys = step_keys(fresh.plan.steps.iter().map(|step| &step.id));
        let left_out = saved_keys.difference(&fresh_keys);
        let mut differences: Vec<_> =
            left_out.map(|(id, _)| DifferenceKind::StepLeftOut.at(id)).collect();
        for (key, step) in fresh_keys.iter().zip(&fresh.plan.steps) {
            match saved_keys.get_index_of(key) {
                Some(index) => differences.extend(step_differences(&self.steps[index], step)),
                None => differences.push(DifferenceKind::StepNotReviewed.at(&step.id)),
            }
        }
        // A warning asks for nothing, and the change behind it has been compared.
        let new_findings = (fresh.findings.iter())
            .filter(|it| it.verdict >= Verdict::Ask && self.findings.answer(it).is_none());
        differences.extend(new_findings.map(|Decision { finding, .. }| {
            DifferenceKind::NewFinding(Box::new(finding.clone())).at(&finding.address)
        }));
        differences
    }
}

/// Each step's stack id, and how many steps up to it have that id: a run can deploy a stack twice.
fn step_keys<'a>(ids: impl Iterator<Item = &'a String>) -> IndexSet<(&'a String, usize)> {
    let mut counts = HashMap::new();
    ids.map(|id| (id, *counts.entry(id).and_modify(|count| *count += 1).or_insert(1))).collect()
}

fn step_differences(saved: &SavedStep, fresh: &StackPlan) -> Vec<Difference> {
    let targets = [
        (Target::Account, &saved.account, &fresh.account),
        (Target::Region, &saved.region, &fresh.region),
        (Target::StackName, &saved.name, &fresh.name),
    ];
    let mut differences: Vec<_> = (targets.into_iter())
        .filter(|(_, then, now)| then != now)
        .map(|(target, then, now)| {
            DifferenceKind::OtherTarget { target, then: then.clone(), now: now.clone() }
                .at(&fresh.id)
        })
        .collect();
    // Everything else about another stack differs too, and would only bury this.
    if !differences.is_empty() {
        return differences;
    }
    let is_done = fresh.action == StackAction::Unchanged;
    // A first deploy that failed leaves an empty stack behind, which the next one deletes.
    let is_recreated = saved.approved.action.creates() && fresh.action.creates();
    if !is_done && !is_recreated {
        differences = saved.deployed_since(fresh);
    }
    differences.extend(saved.approved.differences(fresh));
    differences
}
