//! The record that cdk keeps of a hotswap, which changes resources behind CloudFormation's back.

use super::stack::StackArtifact;

pub const CACHE_FOLDER: &str = ".hotswap-cache";

/// Whether the stack was hotswapped since its last real deploy from this assembly's folder. Its
/// resources may then differ from the deployed template, so the stack must not be skipped.
pub fn was_hotswapped(stack: &StackArtifact, account: &str, region: &str) -> bool {
    let cache = format!("{CACHE_FOLDER}/{}.{account}_{region}.json", stack.name);
    stack.directory.join(cache).is_file()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cache_counts_for_its_own_environment_only() {
        let folder = tempfile::tempdir().unwrap();
        let cache = folder.path().join(".hotswap-cache");
        std::fs::create_dir(&cache).unwrap();
        std::fs::write(cache.join("Prod-Api.123456789012_eu-west-1.json"), "{}").unwrap();
        let (name, directory) = ("Prod-Api".into(), folder.path().into());
        let stack = StackArtifact { name, directory, ..Default::default() };
        assert!(was_hotswapped(&stack, "123456789012", "eu-west-1"));
        assert!(!was_hotswapped(&stack, "123456789012", "eu-west-2"));
    }
}
