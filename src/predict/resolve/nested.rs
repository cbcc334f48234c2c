//! What both sides do for a nested stack: find its template, hide its secrets and keep to the limits.

use std::cell::Cell;
use std::sync::Arc;

use serde_json::Value as Json;

use super::scope::mark_property;
use crate::error::{Error, Result};
use crate::model::desired::DesiredStack;
use crate::model::plan::Resource;
use crate::predict::context::{Context, StackPath};
use crate::template::Template;
use crate::value::Piece;
use crate::value::compare::pieces;

const DEEPEST_NESTING: usize = 32;
/// CloudFormation stops at 2,500 resources in one operation. Each side counts.
const MOST_NESTED_STACKS: usize = 10_000;

/// What a stack and its nested stacks have used so far, both sides together.
#[derive(Default)]
pub struct Limits {
    /// The size of the evaluated values.
    pub produced: Cell<usize>,
    nested_stacks: Cell<usize>,
}

impl Limits {
    pub fn enter(&self, ctx: Context, nested: &StackPath) -> Result<()> {
        self.nested_stacks.set(self.nested_stacks.get() + 1);
        if nested.depth > DEEPEST_NESTING || self.nested_stacks.get() > MOST_NESTED_STACKS {
            let problem = format!(
                "{} nests stacks past the limit of {DEEPEST_NESTING} levels or {MOST_NESTED_STACKS} stacks",
                ctx.desired.id
            );
            return Err(Error::new(problem).hint("check for a nested stack that includes itself"));
        }
        Ok(())
    }
}

/// Hides what the parent's `resource` passes to the NoEcho parameters of `template`.
pub fn hide_no_echo(ctx: Context, resource: &mut Resource, template: &Template) {
    let is_hidden = |name: &str| template.parameter(name).is_some_and(|it| it.no_echo);
    mark_property(resource, "Parameters", |passed| {
        passed.with_children(|name, value| is_hidden(name).then(|| ctx.secrets.hide(value.clone())))
    });
}

pub fn from_assembly(
    stack: &DesiredStack,
    resource: &Resource,
    declaration: &Json,
) -> Option<Arc<Template>> {
    by_url(stack, resource).or_else(|| {
        let file_name = declaration["Metadata"]["aws:asset:path"].as_str()?;
        stack
            .nested
            .iter()
            .find(|nested| nested.file_name == file_name)
            .map(|nested| nested.template.clone())
    })
}

pub fn by_url(stack: &DesiredStack, resource: &Resource) -> Option<Arc<Template>> {
    let Piece::Text(end) = pieces(resource.properties.get("TemplateURL"))?.pop()? else {
        return None;
    };
    let found = stack
        .nested
        .iter()
        .find(|nested| !nested.object_key.is_empty() && end.ends_with(&nested.object_key));
    found.map(|nested| nested.template.clone())
}
