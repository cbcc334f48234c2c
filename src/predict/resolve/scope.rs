//! What names mean on one side of one stack: parameters, pseudo parameters and resources.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde_json::Value as Json;

use super::deployed::ResolvedStack;
use super::nested::unsigned;
use crate::model::plan::Resource;
use crate::predict::predictor::{Predictor, Side, StackPath};
use crate::resources::{self, Attribute};
use crate::secrets::is_listed_key;
use crate::template::evaluate::{Evaluator, Scope};
use crate::template::resource_type;
use crate::value::cause::{Cause, Chain, ResourceEvent, through};
use crate::value::{Kind, UnknownKind, Value};

/// The types whose `Ref` is another resource's id, or a name that their successor can have too.
const BORROWS_ITS_ID: &[&str] = &[
    "Cognito::IdentityPoolRoleAttachment",
    "Route53::RecordSet",
    "S3::BucketPolicy",
    "SecretsManager::ResourcePolicy",
    "SecretsManager::RotationSchedule",
];

pub struct StackScope<'a> {
    pub walk: &'a Predictor<'a>,
    pub place: &'a StackPath,
    pub side: Side,
    pub parameters: HashMap<String, Value>,
    pub entries: HashMap<String, ResolvedResource>,
    /// Attributes whose real value a deployed output gives away, by logical id and name.
    pub revealed: &'a HashMap<(String, String), String>,
    pub deployed: Option<&'a ResolvedStack>,
}

pub struct ResolvedResource {
    pub resource: Arc<Resource>,
    /// `None` while it stays as deployed.
    pub movement: Option<Movement>,
    /// A nested stack's outputs, if its template is known.
    pub outputs: Option<BTreeMap<String, Value>>,
}

pub struct Movement {
    pub event: ResourceEvent,
    /// The top-level properties that change.
    pub properties: Vec<String>,
    /// Through the resource itself, back to the root inputs.
    pub chains: Vec<Chain>,
}

impl Movement {
    pub fn new(
        address: &str,
        event: ResourceEvent,
        properties: Vec<String>,
        chains: &[Chain],
    ) -> Self {
        Self {
            event,
            properties,
            chains: through(&Cause::Resource { address: address.to_owned(), event }, chains),
        }
    }

    fn changes(&self, property: &str) -> bool {
        self.properties.iter().any(|changed| changed == property)
    }

    fn moves(&self, rule: Attribute) -> bool {
        self.event != ResourceEvent::Updated
            || match rule {
                Attribute::Identity | Attribute::Stable => false,
                Attribute::Mirrors(property) => self.changes(property),
                Attribute::Follows(properties) => {
                    properties.iter().any(|property| self.changes(property))
                }
                Attribute::Volatile => true,
            }
    }
}

impl StackScope<'_> {
    /// Evaluates a declaration. Its `reference` is that of the resource as deployed.
    pub fn resource(
        &self,
        evaluator: &Evaluator,
        logical_id: &str,
        declaration: &Json,
        physical_id: Option<&str>,
    ) -> Resource {
        let address = self.walk.address_of(self.place, logical_id, declaration);
        let value = |expression: &Json| evaluator.value(expression, self);
        let secrets = self.walk.ctx.secrets;
        let properties = self.walk.resolve_references(
            self.place,
            self.side,
            &address,
            unsigned(value(&declaration["Properties"])),
        );
        let metadata = declaration["Metadata"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| !key.starts_with("aws:"));
        let metadata: Vec<_> = metadata.map(|(key, field)| (key.clone(), value(field))).collect();
        secrets.trust(logical_id);
        let mark = |value| secrets.mark_properties(&address, resource_type(declaration), value);
        let mut resource = Resource {
            logical_id: logical_id.to_owned(),
            resource_type: resource_type(declaration).to_owned(),
            nested_in: self.place.nested_in(),
            properties: mark(properties),
            metadata: if metadata.is_empty() {
                Value::default()
            } else {
                mark(Value::map(metadata))
            },
            deletion_policy: value(&declaration["DeletionPolicy"]),
            update_replace_policy: value(&declaration["UpdateReplacePolicy"]),
            reference: Value::default(),
            address,
        };
        if resource.resource_type == "AWS::SSM::Parameter" && self.is_named_like_a_secret(&resource)
        {
            mark_property(&mut resource, "Value", |value| Some(secrets.hide(value.clone())));
        }
        resource.reference = self.reference_to(&resource, None, physical_id);
        resource
    }

    /// What `Ref` gives.
    pub fn reference_to(
        &self,
        resource: &Resource,
        movement: Option<&Movement>,
        physical_id: Option<&str>,
    ) -> Value {
        let rule = match resource.resource_type.strip_prefix("AWS::").unwrap_or_default() {
            // Each update registers a new revision.
            "Batch::JobDefinition" => Attribute::Volatile,
            "SecretsManager::SecretTargetAttachment" => {
                let secret = resource.properties.get("SecretId");
                let is_arn = match &secret.kind {
                    Kind::Unknown(unknown) => unknown.is_identifier(),
                    _ => secret.as_text().is_some_and(|text| text.starts_with("arn:")),
                };
                if is_arn {
                    return Value {
                        sensitive: secret.sensitive && secret.is_known(),
                        ..secret.clone()
                    };
                }
                Attribute::Stable
            }
            kind if BORROWS_ITS_ID.contains(&kind) => Attribute::Stable,
            // A handler can return a new id. cdk's own do so only to replace what they manage.
            _ if resources::is_custom(&resource.resource_type)
                && !resource.resource_type.starts_with("Custom::AWSCDK") =>
            {
                Attribute::Volatile
            }
            _ => Attribute::Identity,
        };
        self.identifier(resource, None, rule, movement, physical_id)
    }

    /// What `Ref` gives (no `attribute`) or `Fn::GetAtt`, unless it mirrors a property.
    fn identifier(
        &self,
        resource: &Resource,
        attribute: Option<&str>,
        rule: Attribute,
        movement: Option<&Movement>,
        known: Option<&str>,
    ) -> Value {
        let name = resources::name_property(&resource.resource_type);
        let custom_name = name.map_or(Value::absent(), |name| resource.properties.get(name));
        let identifies = rule == Attribute::Identity
            || (name.is_some_and(|name| rule == Attribute::Mirrors(name))
                && !custom_name.may_be_absent());
        let suffix = attribute.map(|name| format!(".{name}")).unwrap_or_default();
        let key = format!("{}/{}", self.place.key, resource.logical_id);
        let label = format!("{}{suffix}", self.short_address(resource));
        let value = match (movement.filter(|movement| movement.moves(rule)), known) {
            (None, Some(known)) => Value::text(known),
            (None, None) => {
                let existing = || UnknownKind::Existing {
                    resource: key.as_str().into(),
                    custom_name: custom_name.as_text().map(Into::into),
                };
                Value::unknown(
                    format!("{key}{suffix}"),
                    label,
                    if identifies { existing() } else { UnknownKind::Opaque },
                )
            }
            (Some(movement), _) => {
                let is_new =
                    matches!(movement.event, ResourceEvent::Created | ResourceEvent::Replaced);
                let new =
                    || UnknownKind::New { custom_name: custom_name.as_text().map(Into::into) };
                let nature = if identifies && is_new { new() } else { UnknownKind::Opaque };
                Value::unknown(format!("{key}{suffix} after"), label, nature)
                    .because(&movement.chains)
            }
        };
        let secrets = self.walk.ctx.secrets;
        let is_named_secret = attribute
            .is_some_and(|name| !is_listed_key(name) && secrets.hides(&resource.address, name));
        match value.as_text() {
            // An unknown shows only its label, and a diff of labels helps more than a mask.
            None => value,
            Some(_) if is_named_secret => secrets.hide(value),
            Some(_) if custom_name.sensitive => value.marked_sensitive(),
            Some(id) => {
                if attribute.is_none() || !resources::is_custom(&resource.resource_type) {
                    secrets.trust(id);
                }
                value.masking(secrets.occurrences(id))
            }
        }
    }

    fn short_address<'r>(&self, resource: &'r Resource) -> &'r str {
        let relative = resource
            .address
            .strip_prefix(&self.walk.desired.id)
            .and_then(|rest| rest.strip_prefix('/'));
        relative.unwrap_or(&resource.address)
    }

    fn is_named_like_a_secret(&self, resource: &Resource) -> bool {
        let construct = resource.address.rsplit('/').next().unwrap_or_default();
        let name = resource.properties.get("Name").as_text();
        name.into_iter().chain([construct]).any(|name| self.walk.ctx.secrets.is_secret_name(name))
    }

    fn pseudo_parameter(&self, name: &str) -> Option<Value> {
        let env = self.walk.env();
        let stack = self.place.stack.as_deref();
        let is_root = self.place.depth == 0;
        let known = match name {
            "AWS::AccountId" => Some(env.account.as_str()),
            "AWS::Region" => Some(env.region.as_str()),
            "AWS::Partition" => Some(env.partition.as_str()),
            "AWS::URLSuffix" => url_suffix(&env.partition),
            "AWS::StackName" if is_root => Some(self.walk.desired.name.as_str()),
            "AWS::StackName" => stack.map(|stack| stack.name.as_str()),
            "AWS::StackId" => stack.map(|stack| stack.arn.as_str()),
            "AWS::NotificationARNs" => {
                let desired = self
                    .walk
                    .desired
                    .notification_arns
                    .as_ref()
                    .filter(|_| is_root && self.side == Side::After);
                let arns =
                    desired.or(stack.map(|stack| &stack.notification_arns)).into_iter().flatten();
                return Some(Value::list(arns.map(|arn| Value::text(arn.as_str()))));
            }
            _ => return None,
        };
        let owner = if name.starts_with("AWS::Stack") { self.place.key.as_str() } else { "" };
        let unknown = || Value::unknown(format!("{owner} {name}"), name, UnknownKind::Opaque);
        Some(known.filter(|text| !text.is_empty()).map_or_else(unknown, Value::text))
    }
}

impl Scope for StackScope<'_> {
    fn reference(&self, name: &str) -> Option<Value> {
        let resource = || Some(self.entries.get(name)?.resource.reference.clone());
        self.parameters.get(name).cloned().or_else(resource).or_else(|| self.pseudo_parameter(name))
    }

    fn attribute(&self, logical_id: &str, name: &str) -> Option<Value> {
        let ResolvedResource { resource, movement, outputs } = self.entries.get(logical_id)?;
        if let Some(outputs) = outputs {
            return outputs.get(name.strip_prefix("Outputs.")?).cloned();
        }
        let rule = match resources::is_known(&resource.resource_type)
            && resource.resource_type != resources::NESTED_STACK
        {
            true => resources::attribute(&resource.resource_type, name),
            false => Attribute::Volatile,
        };
        if let Attribute::Mirrors(property) = rule {
            let mirrored = resource.properties.get(property);
            if !matches!(mirrored.kind, Kind::Absent | Kind::Map(_)) && !mirrored.may_be_absent() {
                let changed = movement.as_ref().filter(|movement| movement.moves(rule));
                let causes = changed.map(|movement| movement.chains.clone()).unwrap_or_default();
                return Some(Value { causes, ..mirrored.clone() });
            }
        }
        let known = self.revealed.get(&(logical_id.to_owned(), name.to_owned()));
        Some(self.identifier(
            resource,
            Some(name),
            rule,
            movement.as_ref(),
            known.map(String::as_str),
        ))
    }

    fn import(&self, name: &Value) -> Value {
        self.walk.import(self.side, name)
    }

    fn stack_output(&self, source: &Value) -> Value {
        self.walk.stack_output(self.place, self.side, source)
    }

    fn mapped(&self, keys: [&str; 3], entry: Value) -> Value {
        let secrets = self.walk.ctx.secrets;
        let is_secret =
            keys.iter().any(|key| secrets.hides_value(&self.place.address, key, &entry));
        if is_secret { secrets.hide(entry) } else { entry }
    }

    fn earlier_condition(&self, name: &str) -> Option<&Value> {
        self.deployed?.conditions.get(name)
    }
}

pub fn mark_property(resource: &mut Resource, name: &str, mark: impl Fn(&Value) -> Option<Value>) {
    let edit = |key: &str, value: &Value| if key == name { mark(value) } else { None };
    if let Some(properties) = resource.properties.with_children(edit) {
        resource.properties = properties;
    }
}

fn url_suffix(partition: &str) -> Option<&'static str> {
    match partition {
        "aws" | "aws-us-gov" => Some("amazonaws.com"),
        "aws-cn" => Some("amazonaws.com.cn"),
        _ => None,
    }
}
