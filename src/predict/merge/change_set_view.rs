//! What a change set says, sorted into what it knew and what it could not resolve.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde_json::Value as Json;

use crate::model::change_set::ChangeSource::{DirectModification, ParameterReference};
use crate::model::change_set::{
    ChangeAction, ChangeSet, Detail, Evaluation, Outcome, Recreation, ResourceChange,
};
use crate::model::plan::Impact;
use crate::model::state::DeployedParameter;
use crate::predict::inputs::parameters::HIDDEN;
use crate::template::placeholders::REFERENCE_START;
use crate::template::{Template, calls};
use crate::value::Value;
use crate::value::compare::{Comparison, compare};

/// What a nested change set has in place of a value from its parent's other resources.
const PLACEHOLDER: &str = "{{IntrinsicFunction:";
const UNRESOLVED: [&str; 2] = ["{{changeSet:KNOWN_AFTER_APPLY}}", PLACEHOLDER];
const UNREADABLE: [&str; 3] = ["(Truncated-Signature):", HIDDEN, REFERENCE_START];

/// A change set that CloudFormation finished. The default one says that nothing changes.
#[derive(Default)]
pub struct ChangeSetView<'a> {
    change_set: Option<&'a ChangeSet>,
    entries: HashMap<&'a str, &'a ResourceChange>,
    /// Some parameter was a placeholder, so any of its conclusions may be false.
    pub has_placeholders: bool,
    /// The whole deploy is empty and nothing upstream moves, so CloudFormation will do nothing.
    is_final: bool,
}

/// A top-level property of a resource, or an attribute such as `DeletionPolicy`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field<'a> {
    Property(&'a str),
    Attribute(&'a str),
}

impl<'a> Field<'a> {
    pub fn name(self) -> &'a str {
        let (Self::Property(name) | Self::Attribute(name)) = self;
        name
    }

    pub fn inside(self, declaration: &Json) -> &Json {
        match self {
            Self::Property(name) => &declaration["Properties"][name],
            Self::Attribute(name) => &declaration[name],
        }
    }
}

/// What follows from a change set's not listing a field.
#[derive(Clone, Copy, Default)]
pub enum Silence {
    /// There is no change set, it does list the field, or a placeholder may have hidden a change.
    #[default]
    ProvesNothing,
    /// The field stays, unless it depends on something that a change set does not see.
    Trusted,
    /// CloudFormation will do nothing at all.
    Final,
}

/// What a change set says of one field.
#[derive(Default)]
pub struct ReportedChange<'a> {
    pub details: Vec<&'a Detail>,
    pub before: Option<Value>,
    pub after: Option<Value>,
    pub silence: Silence,
    is_unresolved: bool,
    /// It reports an edit or a new parameter value, not the mere chance of one.
    is_definite: bool,
    /// It reports an edit that no parameter accounts for.
    is_edited: bool,
}

impl<'a> ChangeSetView<'a> {
    pub fn new(change_set: &'a ChangeSet, is_final: bool) -> Option<Self> {
        let entries =
            change_set.changes.iter().map(|entry| (entry.logical_id.as_str(), entry)).collect();
        let has_placeholders =
            change_set.parameters.values().any(|parameter| parameter.value.contains(PLACEHOLDER));
        let view = Self { change_set: Some(change_set), entries, has_placeholders, is_final };
        (!matches!(change_set.outcome, Outcome::Failed { .. })).then_some(view)
    }

    pub fn entry(&self, logical_id: &str) -> Option<&'a ResourceChange> {
        self.entries.get(logical_id).copied()
    }

    /// Whether a resource is added, kept or removed. `None` where the change set cannot be trusted
    /// with that: a condition on a placeholder can come out either way.
    pub fn action(&self, logical_id: &str) -> Option<ChangeAction> {
        let listed = self.entry(logical_id).map_or(ChangeAction::NoModification, |it| it.action);
        (!self.has_placeholders && listed != ChangeAction::Dynamic).then_some(listed)
    }

    pub fn entries(&self) -> &'a [ResourceChange] {
        self.change_set.map_or(&[], |change_set| &change_set.changes)
    }

    /// `None` when the nested stack is listed without a change set that could be made.
    pub fn child(&self, logical_id: &str) -> Option<Self> {
        match self.entry(logical_id) {
            Some(entry) => Self::new(entry.child.as_deref()?, false).map(|child| Self {
                has_placeholders: child.has_placeholders || self.has_placeholders,
                ..child
            }),
            None => Some(Self {
                is_final: self.is_final,
                has_placeholders: self.has_placeholders,
                ..Self::default()
            }),
        }
    }

    pub fn parameters(&self) -> Option<&'a BTreeMap<String, DeployedParameter>> {
        self.change_set.map(|change_set| &change_set.parameters)
    }

    pub fn processed_template(&self) -> Option<Arc<Template>> {
        self.change_set?.processed_template.clone()
    }

    /// Whether a value may be wrong without showing a placeholder. `Fn::If` on a placeholder, for
    /// example, gives one of its branches as if that were known.
    fn distorts(&self, expression: &Json) -> bool {
        let hides_it = |function: &&str| !calls(expression, function).is_empty();
        self.has_placeholders
            && ["Fn::If", "Fn::FindInMap", "Fn::Select", "Fn::Base64"].iter().any(hides_it)
    }

    /// `expression` is the field's text in the new template.
    pub fn reported(
        &self,
        logical_id: &str,
        field: Field,
        expression: &Json,
    ) -> ReportedChange<'a> {
        let entry = self.entry(logical_id);
        let details = entry.iter().flat_map(|entry| &entry.details);
        let details: Vec<_> = details.filter(|detail| field_of(detail) == Some(field)).collect();
        let is_distorted = self.distorts(expression);
        let silence = match self.is_final {
            _ if is_distorted || !details.is_empty() => Silence::ProvesNothing,
            true => Silence::Final,
            false => Silence::Trusted,
        };
        let Some(entry) = entry else { return ReportedChange { silence, ..Default::default() } };
        let [before, after] =
            [&entry.before, &entry.after].map(|it| it.as_ref().map(|it| field.inside(it)));
        let readable = |json: Option<&Json>| {
            json.filter(|json| !holds(json, &UNRESOLVED) && !holds(json, &UNREADABLE))
                .map(|json| unsigned(Value::literal(json)))
        };
        // A new name for the same value from another stack is reported as an edit.
        let reads_elsewhere = ["Fn::ImportValue", "Fn::GetStackOutput"]
            .iter()
            .any(|function| !calls(expression, function).is_empty());
        let is_direct = |detail: &&Detail| {
            detail.evaluation != Some(Evaluation::Dynamic)
                && matches!(detail.source, None | Some(DirectModification | ParameterReference))
        };
        let has_source = |source| details.iter().any(|detail| detail.source == Some(source));
        ReportedChange {
            is_edited: has_source(DirectModification) && !has_source(ParameterReference),
            is_definite: !self.has_placeholders
                && !reads_elsewhere
                && details.iter().any(is_direct),
            is_unresolved: after.is_some_and(|after| holds(after, &UNRESOLVED)),
            before: readable(before),
            after: readable(after).filter(|_| !is_distorted),
            silence,
            details,
        }
    }
}

impl ReportedChange<'_> {
    pub fn is_listed(&self) -> bool {
        !self.details.is_empty()
    }

    /// Whether the change set knows that the field changes, given what the evaluator found.
    pub fn confirms(&self, evaluated: Comparison) -> bool {
        if evaluated == Comparison::EqualUnlessNonAscii && self.is_edited {
            return true;
        }
        self.is_listed()
            && match self.before.as_ref().zip(self.after.as_ref()) {
                Some((before, after)) if compare(before, after) == Comparison::Different => true,
                Some(_) => self.is_definite && evaluated != Comparison::Equal,
                None => {
                    self.is_definite
                        && (!self.is_unresolved || evaluated == Comparison::EqualUnlessNonAscii)
                }
            }
    }

    /// The worst of the details: for one property, AWS may give several.
    pub fn impact(&self) -> Impact {
        let impact = |detail: &&Detail| match detail.requires_recreation {
            Some(Recreation::Always) => Impact::Replaces,
            Some(Recreation::Conditionally) => Impact::MayReplace,
            _ => Impact::InPlace,
        };
        self.details.iter().map(impact).max().unwrap_or_default()
    }
}

pub fn field_of(detail: &Detail) -> Option<Field<'_>> {
    match detail.attribute.as_str() {
        "Properties" => detail.name.as_deref().map(Field::Property),
        "Tags" => Some(Field::Property("Tags")),
        attribute => Some(Field::Attribute(attribute)),
    }
}

/// The Serverless Application Repository gives each change set its own signed copy of a template.
/// The rest of the URL names the application and its version. Takes the URL, or a map that holds it.
pub fn unsigned(value: Value) -> Value {
    let cut = |url: &Value| {
        let text = url
            .as_text()
            .filter(|text| text.starts_with("https://awsserverlessrepo-changesets-"))?;
        let (folder, _) = text.split('?').next()?.rsplit_once('/')?;
        Some(Value::text(folder).built_from(&[url]))
    };
    let inside = || value.with_children(|key, field| cut(field).filter(|_| key == "TemplateURL"));
    cut(&value).or_else(inside).unwrap_or(value)
}

fn holds(json: &Json, marks: &[&str]) -> bool {
    match json {
        Json::String(text) => marks.iter().any(|mark| text.contains(mark)),
        Json::Array(items) => items.iter().any(|item| holds(item, marks)),
        Json::Object(fields) => fields.values().any(|field| holds(field, marks)),
        _ => false,
    }
}
