//! How format 1 identifies a deployed stack, to tell whether someone has deployed it since.
//!
//! Saved plans hold digests of the text that is built here, so that text cannot change.

use sha2::{Digest, Sha256};

use crate::model::inputs::{DeployedBinding, LastDeploy, Real};

/// What is hashed in the place of a masked value, however reports come to show one.
const MASKED: &str = "(sensitive)";
/// A saved fingerprint is tried with and without the masks of this many parameters.
const MOST_REMASKED: usize = 12;

/// Leaves out masked values, which could be guessed from a fast hash.
pub fn of(stack: &LastDeploy) -> String {
    remasking(stack, &[])
}

/// Whether `saved` is of this stack, though the release that saved it may have masked other values.
pub fn matches(saved: &str, stack: &LastDeploy) -> bool {
    let mut readable: Vec<_> =
        stack.parameters.iter().filter(|it| it.resolved.0.is_known()).collect();
    readable.sort_by_key(|parameter| !is_masked(parameter));
    readable.truncate(MOST_REMASKED);
    let subsets = (0..1_usize << readable.len()).map(|bits| {
        let chosen = readable.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1);
        chosen.map(|(_, it)| it.name.as_str()).collect::<Vec<_>>()
    });
    // Beyond that limit, the likeliest case is a release that showed every partly masked value.
    let partly_masked =
        stack.parameters.iter().filter(|it| is_masked(it) && !it.resolved.0.sensitive);
    (subsets.chain([partly_masked.map(|it| it.name.as_str()).collect()]))
        .any(|remasked| remasking(stack, &remasked) == saved)
}

/// Whether the fingerprint leaves out a value that can be read, so that a slow hash has to cover it.
pub fn omits_secrets(stack: &LastDeploy) -> bool {
    stack.parameters.iter().any(|it| is_masked(it) && it.resolved.0.is_known())
}

/// All the parameters with nothing masked: for a slow hash, never for output.
pub fn real_text(stack: &LastDeploy) -> String {
    stack.parameters.iter().map(|parameter| spelled(parameter, false)).collect()
}

/// `remasked` names the parameters to take as shown if they are masked, and the other way round.
fn remasking(stack: &LastDeploy, remasked: &[&str]) -> String {
    let mut hasher = Sha256::new_with_prefix(&stack.template_digest);
    for parameter in &stack.parameters {
        let masked = is_masked(parameter) != remasked.contains(&&*parameter.name);
        hasher.update(spelled(parameter, masked));
    }
    format!("{} {}", stack.arn, hex::encode(&hasher.finalize()[..16]))
}

fn is_masked(parameter: &DeployedBinding) -> bool {
    parameter.resolved.0.holds_masked()
}

fn spelled(parameter: &DeployedBinding, masked: bool) -> String {
    let DeployedBinding { name, reads_ssm, passed, resolved } = parameter;
    let spell = |value: &Real, masked: bool| if masked { MASKED.to_owned() } else { value.text() };
    let passed = spell(passed, masked && (!reads_ssm || passed.0.holds_masked()));
    format!("{name}={passed},{};", spell(resolved, masked))
}
