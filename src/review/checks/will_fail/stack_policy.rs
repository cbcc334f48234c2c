//! Updates that the stack's policy forbids. A stack policy denies all that it does not allow.

use globset::{Glob, GlobSet};
use serde_json::Value as Json;

use crate::model::plan::{Action, Change, StackAction};
use crate::review::checks::scope::StackContext;
use crate::review::{Finding, FindingKind, Remedy};

const MODIFY: &str = "Update:Modify";

pub fn check(scope: StackContext) -> Vec<Finding> {
    let policy = scope.stack.stack_policy.as_ref();
    let statements: Vec<_> =
        policy.into_iter().flat_map(|it| each(&it["Statement"])).map(Statement::new).collect();
    if statements.is_empty() || scope.stack.action != StackAction::Update {
        return Vec::new();
    }
    let forbids = |action, change: &Change| {
        let mut applying = statements.iter().filter(|it| it.applies(action, change)).peekable();
        applying.peek().is_none() || applying.any(|it| !it.allows)
    };
    let finding = |change: &Change| {
        let action = match change.action {
            Action::Create | Action::Import => return None,
            Action::Update => MODIFY,
            Action::Replace if !change.certain && forbids(MODIFY, change) => MODIFY,
            Action::Replace => "Update:Replace",
            Action::Delete => "Update:Delete",
        };
        forbids(action, change).then(|| {
            let kind = FindingKind::StackPolicy { action, certain: change.certain };
            let remedy = Remedy::SetStackPolicy { stack_name: scope.stack.name.clone() };
            scope.about(change, kind).with_remedy(remedy)
        })
    };
    // A nested stack has a policy of its own.
    scope.stack.changes.iter().filter(|it| it.nested_in.is_none()).filter_map(finding).collect()
}

struct Statement {
    allows: bool,
    actions: Element,
    resources: Element,
    types: Vec<GlobSet>,
}

/// `Action` or `Resource`, or its `Not` form.
struct Element {
    patterns: GlobSet,
    negated: bool,
}

impl Statement {
    fn new(json: &Json) -> Self {
        let element = |name: &str| match json.get(name) {
            Some(patterns) => Element { patterns: wildcards(patterns), negated: false },
            None => Element { patterns: wildcards(&json[format!("Not{name}")]), negated: true },
        };
        let types = ["StringEquals", "StringLike"]
            .into_iter()
            .filter_map(|test| json["Condition"][test].get("ResourceType"));
        Self {
            allows: json["Effect"] == "Allow",
            actions: element("Action"),
            resources: element("Resource"),
            types: types.map(wildcards).collect(),
        }
    }

    fn applies(&self, action: &str, change: &Change) -> bool {
        let covers =
            |element: &Element, text: &str| element.patterns.is_match(text) != element.negated;
        covers(&self.actions, action)
            && covers(&self.resources, &format!("LogicalResourceId/{}", change.logical_id))
            && self.types.iter().all(|types| types.is_match(&change.resource_type))
    }
}

/// One value or a list of them.
fn each(json: &Json) -> &[Json] {
    match json {
        Json::Array(items) => items,
        Json::Null => &[],
        one => std::slice::from_ref(one),
    }
}

/// A pattern that is no glob holds characters that no action, id or type has, so it matches none.
fn wildcards(patterns: &Json) -> GlobSet {
    let globs = each(patterns).iter().filter_map(|pattern| Glob::new(pattern.as_str()?).ok());
    GlobSet::new(globs).unwrap_or_default()
}
