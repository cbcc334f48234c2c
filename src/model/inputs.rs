//! What a plan was made from, as it is shown and as it really is.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::value::Value;
use crate::value::mask::MASK;

/// Stands for a value that the deploy leaves as it is, and that is not read.
pub const AS_DEPLOYED: &str = "as deployed";

/// A saved digest is tried with and without the masks of this many parameters.
const MOST_REMASKED: usize = 12;

/// What a plan was made from. A saved plan holds only while these do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Inputs {
    /// What is to be deployed, by a name fit to show: `template`, `parameter Size`, `SSM /a`, ...
    /// A template is its digest, a sensitive SSM value its version. `None` is known after deploy.
    pub desired: BTreeMap<String, Option<String>>,
    /// Each deployed stack's ARN and a digest of its template and shown parameters, by address.
    /// Nested stacks too.
    pub deployed: BTreeMap<String, String>,
    /// The known values behind `desired`.
    #[serde(skip)]
    pub real: BTreeMap<String, Real>,
    /// What `deployed` was computed from.
    #[serde(skip)]
    pub deployments: BTreeMap<String, LastDeploy>,
}

/// A value that is compared with nothing masked. Its `Debug` masks.
#[derive(Clone, Debug)]
pub struct Real(pub Value);

#[derive(Clone, Debug, PartialEq)]
pub struct LastDeploy {
    pub arn: String,
    pub template_digest: String,
    /// Sorted by name.
    pub parameters: Vec<DeployedBinding>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DeployedBinding {
    pub name: String,
    pub reads_ssm: bool,
    pub passed: Real,
    pub resolved: Real,
}

impl Inputs {
    /// Records an input. A masked one with a version counts by that in a saved plan.
    pub fn record(&mut self, name: String, value: &Value, version: Option<i64>) {
        let shown = match version.filter(|_| value.holds_masked()) {
            Some(version) => format!("{MASK}, version {version}"),
            None => value.to_string(),
        };
        self.real.extend(value.is_known().then(|| (name.clone(), Real(value.clone()))));
        self.desired.insert(name, value.is_known().then_some(shown));
    }

    /// The inputs that only a hash can hold a saved plan to.
    pub fn unversioned_secrets(&self) -> impl Iterator<Item = (&String, &Real)> {
        self.real.iter().filter(|(name, Real(value))| {
            value.holds_masked() && self.desired.get(*name) == Some(&Some(value.to_string()))
        })
    }
}

impl Real {
    pub fn text(&self) -> String {
        let json = self.0.unmasked();
        json.as_str().map_or_else(|| json.to_string(), str::to_owned)
    }
}

impl PartialEq for Real {
    fn eq(&self, other: &Self) -> bool {
        self.0.unmasked() == other.0.unmasked()
    }
}

impl LastDeploy {
    /// Leaves out masked values, which could be guessed from a fast hash, and the time of the last
    /// update, which a rolled-back attempt changes.
    pub fn fingerprint(&self) -> String {
        self.fingerprint_with(&[])
    }

    /// Whether a saved fingerprint is of this, though whoever saved it may have masked other values.
    pub fn has_fingerprint(&self, saved: &str) -> bool {
        let mut readable: Vec<_> =
            self.parameters.iter().filter(|it| it.resolved.0.is_known()).collect();
        readable.sort_by_key(|parameter| !parameter.is_masked());
        readable.truncate(MOST_REMASKED);
        (0..1 << readable.len()).any(|choice: usize| {
            let chosen = readable.iter().enumerate().filter(|(bit, _)| choice >> bit & 1 == 1);
            self.fingerprint_with(&chosen.map(|(_, it)| it.name.as_str()).collect::<Vec<_>>())
                == saved
        }) || {
            let masked =
                self.parameters.iter().filter(|it| it.is_masked() && !it.resolved.0.sensitive);
            self.fingerprint_with(&masked.map(|it| it.name.as_str()).collect::<Vec<_>>()) == saved
        }
    }

    pub fn has_secrets(&self) -> bool {
        self.parameters.iter().any(|it| it.is_masked() && it.resolved.0.is_known())
    }

    /// All its parameters with nothing masked: for a slow hash, never for output.
    pub fn real_text(&self) -> String {
        self.parameters.iter().map(|parameter| parameter.spelled(false)).collect()
    }

    /// `remasked` names the parameters to take as shown if they are masked, and the other way round.
    fn fingerprint_with(&self, remasked: &[&str]) -> String {
        let mut hasher = Sha256::new_with_prefix(&self.template_digest);
        for parameter in &self.parameters {
            hasher.update(
                parameter.spelled(parameter.is_masked() != remasked.contains(&&*parameter.name)),
            );
        }
        format!("{} {}", self.arn, hex::encode(&hasher.finalize()[..16]))
    }
}

impl DeployedBinding {
    fn is_masked(&self) -> bool {
        self.resolved.0.holds_masked()
    }

    /// Saved plans hold digests of this text, so it cannot change.
    fn spelled(&self, masked: bool) -> String {
        let spell =
            |value: &Real, masked: bool| if masked { MASK.to_owned() } else { value.text() };
        let passed =
            spell(&self.passed, masked && (!self.reads_ssm || self.passed.0.holds_masked()));
        format!("{}={passed},{};", self.name, spell(&self.resolved, masked))
    }
}
