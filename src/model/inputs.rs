//! What a plan was made from. An approval holds only while these stay the same.

use std::collections::BTreeMap;

use super::redacted::{Part, RedactedText};
use crate::value::Value;

/// How a value reads that the deploy leaves as it is.
pub const AS_DEPLOYED: &str = "as deployed";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inputs {
    /// What is to be deployed, by a name fit to show: `template`, `parameter Size`, `SSM /a`, ...
    pub desired: BTreeMap<String, Input>,
    /// The deployed stack and its nested stacks, by address.
    pub deployed: BTreeMap<String, LastDeploy>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    KnownAfterDeploy,
    /// A template's digest.
    Template(String),
    /// A stack setting that holds no secret, such as the notification ARNs.
    Setting(String),
    /// A parameter that keeps its deployed value, which cannot be read because it is `NoEcho`.
    Unread,
    /// A masked SSM value has its version, which a saved plan stores in the value's place.
    Value {
        value: Real,
        version: Option<i64>,
    },
}

/// A value that is compared with nothing masked. Its `Debug` masks.
#[derive(Clone, Debug)]
pub struct Real(pub Value);

/// Leaves out the time of the last update, which a rolled-back attempt changes.
#[derive(Clone, Debug, Default, PartialEq)]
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
    pub fn record(&mut self, name: String, value: &Value, version: Option<i64>) {
        let version = version.filter(|_| value.holds_masked());
        let known = value.is_known().then(|| Input::Value { value: Real(value.clone()), version });
        self.desired.insert(name, known.unwrap_or(Input::KnownAfterDeploy));
    }

    /// The known values of parameters, SSM parameters, imports and tags.
    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.desired.values().filter_map(|input| match input {
            Input::Value { value, .. } => Some(&value.0),
            _ => None,
        })
    }
}

impl Input {
    /// `None` if it is known only after deploy.
    pub fn shown(&self) -> Option<RedactedText> {
        Some(match self {
            Self::KnownAfterDeploy => return None,
            Self::Template(text) | Self::Setting(text) => text.clone().into(),
            Self::Unread => AS_DEPLOYED.into(),
            Self::Value { value, version: None } => (&value.0).into(),
            Self::Value { version: Some(version), .. } => shown_version(*version),
        })
    }

    /// The text with nothing masked, for a value or an unread parameter: never for output.
    pub fn real_text(&self) -> Option<String> {
        match self {
            Self::Value { value, .. } => Some(value.text()),
            Self::Unread => Some(AS_DEPLOYED.to_owned()),
            _ => None,
        }
    }

    pub fn version(&self) -> Option<i64> {
        match self {
            Self::Value { version, .. } => *version,
            _ => None,
        }
    }
}

fn shown_version(version: i64) -> RedactedText {
    let mut text = RedactedText::masked();
    text.push(&format!(", version {version}"), Part::Known);
    text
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
