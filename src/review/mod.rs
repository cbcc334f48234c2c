//! Findings and verdicts: what checks make of a plan, and what policy makes of that.

pub mod cdk_prompt;
pub mod checks;
pub mod compare;
pub mod policy;

use std::collections::HashMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::checks::Deployment;
use self::policy::{Approvals, Policy, RequireApproval};
use crate::model::plan::{ContextDecision, ContextState, Plan};

/// A plan with its findings judged: all that a report shows.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Review {
    #[serde(flatten)]
    pub plan: Plan,
    pub findings: Vec<Decision>,
    /// The `--allow` patterns that match no finding.
    pub unused_allows: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub code: Code,
    pub address: String,
    /// What is lost or kept, in lower case with no final full stop.
    pub message: String,
    /// The way out, other than approving it.
    pub next_step: Option<String>,
    /// The top-level stack's id. Empty for a lookup that no one stack owns.
    pub stack: String,
    pub account: String,
    pub region: String,
    #[serde(rename = "type")]
    pub resource_type: Option<String>,
    /// Data is or may be lost, though the code is not `data-loss`. It is answered as that is.
    #[serde(default)]
    pub may_lose_data: bool,
    /// cdkx cannot guard this deploy, so the verdict is `deny` and no rule lifts it.
    #[serde(default)]
    pub is_refusal: bool,
    /// The position of its step in the plan. Missing for a lookup.
    #[serde(skip)]
    pub step: Option<usize>,
    /// Set when the address is a context key.
    #[serde(skip)]
    pub lookup: Option<Lookup>,
}

/// What policy needs to know of the cached lookup behind a finding.
#[derive(Clone, Debug, PartialEq)]
pub struct Lookup {
    pub state: ContextState,
    pub decision: ContextDecision,
    /// Every stack that depends on it, for rules that select stacks.
    pub stacks: Vec<String>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    #[default]
    DataLoss,
    WillFail,
    Replace,
    RoutineReplace,
    Delete,
    Orphan,
    CustomDelete,
    Safeguard,
    Security,
    StaleContext,
    StaleParameter,
    Pending,
    Unverified,
    Approval,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Allow,
    Warn,
    Ask,
    Confirm,
    Deny,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Decision {
    #[serde(flatten)]
    pub finding: Finding,
    pub verdict: Verdict,
    /// The rule that decided, such as `cdkx.toml:12`. Missing for a default.
    pub rule: Option<String>,
    /// What answered an `ask` or a `confirm`, such as `--allow Orders/*` or `--yes`.
    #[serde(rename = "answered_by")]
    #[schemars(with = "Option<String>")]
    pub approved_by: Option<ApprovedBy>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "String")]
pub enum ApprovedBy {
    /// With its pattern.
    Allow(String),
    Prompt,
    SavedPlan,
    Yes,
    /// `destroy --force`.
    Force,
    RequireApproval(RequireApproval),
    /// `--keep-context`, or the policy's `keep`.
    Keep,
    /// `cdkx orphan` names the construct.
    OrphanCommand,
}

impl fmt::Display for ApprovedBy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Allow(pattern) => write!(f, "--allow {pattern}"),
            Self::Prompt => f.write_str("you"),
            Self::SavedPlan => f.write_str("--plan"),
            Self::Yes => f.write_str("--yes"),
            Self::Force => f.write_str("--force"),
            Self::RequireApproval(level) => write!(f, "--require-approval {level}"),
            Self::Keep => f.write_str("keep"),
            Self::OrphanCommand => f.write_str("cdkx orphan"),
        }
    }
}

impl From<String> for ApprovedBy {
    fn from(text: String) -> Self {
        match text.strip_prefix("--allow ") {
            Some(pattern) => Self::Allow(pattern.to_owned()),
            None if text == "--yes" => Self::Yes,
            None => Self::SavedPlan,
        }
    }
}

impl Serialize for ApprovedBy {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Review {
    /// Runs the checks, gives each finding its verdict, and applies the answers given in advance.
    pub fn new(
        plan: Plan,
        policy: &Policy,
        deployment: &Deployment,
        approvals: &Approvals,
    ) -> Self {
        let findings = checks::findings(&plan, policy.stateful(), deployment);
        let (findings, unused_allows) = policy.evaluate(findings, approvals);
        let mut review = Self { plan, findings, unused_allows };
        if approvals.require_approval == RequireApproval::Destructive {
            review.answer_repeated_approvals();
        }
        review
    }

    /// Whether a finding is denied or unanswered.
    pub fn stops(&self) -> bool {
        self.findings.iter().any(Decision::stops)
    }

    pub fn is_denied(&self) -> bool {
        self.findings.iter().any(|decision| decision.verdict == Verdict::Deny)
    }

    /// Under `requireApproval: destructive`, answers a stack's `approval` if each of its replacements
    /// and removals has an answered finding of its own.
    fn answer_repeated_approvals(&mut self) {
        let answered = self.findings.iter().filter(|decision| decision.approved_by.is_some());
        let answers: HashMap<_, _> =
            answered.map(|it| (it.finding.address.clone(), it.approved_by.clone())).collect();
        let open = self.findings.iter_mut().filter(|it| it.stops() && it.verdict == Verdict::Ask);
        for decision in open.filter(|decision| decision.finding.code == Code::Approval) {
            let stacks = self.plan.steps.iter().filter(|stack| stack.id == decision.finding.stack);
            let changes = stacks.flat_map(|stack| &stack.changes).filter(|it| it.is_destructive());
            let each: Option<Vec<_>> = changes.map(|change| answers.get(&change.address)).collect();
            decision.approved_by = each.and_then(|each| each.first().copied()?.clone());
        }
    }
}

impl Finding {
    pub fn code(&self) -> Code {
        self.code
    }

    pub fn puts_data_at_risk(&self) -> bool {
        self.code == Code::DataLoss || self.may_lose_data
    }

    /// The message, where it tells two findings at one address apart: an address can fail, or go
    /// unchecked, for unrelated reasons.
    pub fn reason(&self) -> &str {
        match self.code {
            Code::WillFail | Code::Unverified => &self.message,
            _ => "",
        }
    }
}

impl Decision {
    /// Whether a deploy cannot go on as things stand.
    pub fn stops(&self) -> bool {
        self.verdict == Verdict::Deny
            || (self.verdict >= Verdict::Ask && self.approved_by.is_none())
    }
}

impl Code {
    pub const ALL: [Self; 14] = [
        Self::DataLoss,
        Self::WillFail,
        Self::Replace,
        Self::RoutineReplace,
        Self::Delete,
        Self::Orphan,
        Self::CustomDelete,
        Self::Safeguard,
        Self::Security,
        Self::StaleContext,
        Self::StaleParameter,
        Self::Pending,
        Self::Unverified,
        Self::Approval,
    ];
}

crate::text::display_as_serialized!(Code, Verdict);
