//! `--parameters [STACK:]KEY=VALUE`, and `CDK_PARAMETERS`.

use std::collections::BTreeMap;

/// What cdk files a parameter without a stack under; `*:KEY=VALUE` means the same.
const EVERY_STACK: &str = "*";

/// Values by CloudFormation stack name, then by key. They may be secrets, so there is no `Debug`.
#[derive(Clone, Default)]
pub struct Parameters(BTreeMap<String, BTreeMap<String, String>>);

impl Parameters {
    pub fn parse(assignments: &[&str]) -> Self {
        let mut by_stack: BTreeMap<String, BTreeMap<String, String>> = BTreeMap::new();
        for assignment in assignments {
            let (name, value) = assignment.split_once('=').unwrap_or((assignment, ""));
            let mut parts = name.split(':');
            let first = parts.next().unwrap_or_default();
            let (stack, key) = match parts.next() {
                None | Some("") => (EVERY_STACK, first),
                Some(key) => (first, key),
            };
            by_stack.entry(stack.into()).or_default().insert(key.into(), value.into());
        }
        Self(by_stack)
    }

    /// The values for the stack with this CloudFormation name. Its own beat the general ones.
    pub fn for_stack(&self, name: &str) -> BTreeMap<String, String> {
        [EVERY_STACK, name]
            .iter()
            .filter_map(|stack| self.0.get(*stack))
            .flat_map(Clone::clone)
            .collect()
    }

    /// Every key and value, whatever its stack.
    pub fn all(&self) -> impl Iterator<Item = (&String, &String)> {
        self.0.values().flatten()
    }

    /// The stack names used as prefixes. cdk ignores one that is no stack's CloudFormation name.
    pub fn stack_names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str).filter(|name| *name != EVERY_STACK)
    }
}
