//! The versioned JSON report. The same document is the saved plan.

use schemars::JsonSchema;
use serde::Serialize;

use super::escape;
use crate::review::{Decision, Review};

/// Raised when a field changes its meaning or goes. Added fields leave it as it is.
pub const FORMAT: u64 = 1;

/// What a deploy would do, and what policy makes of it. Readers should ignore unknown fields.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "cdkx plan")]
struct Document<'a> {
    /// The version of this format.
    #[schemars(extend("const" = FORMAT))]
    format: u64,
    /// Whether a finding is denied or unanswered, so that an unattended deploy would stop.
    stops: bool,
    #[serde(flatten)]
    review: &'a Review,
}

pub fn json(review: &Review) -> String {
    let stops = review.findings.iter().any(Decision::stops);
    let document = serde_json::to_string_pretty(&Document { format: FORMAT, stops, review });
    escape::json(&document.expect("every map in a review has text keys")) + "\n"
}

/// The JSON Schema of [`json`]'s output.
pub fn schema() -> String {
    format!("{:#}\n", schemars::schema_for!(Document).as_value())
}
