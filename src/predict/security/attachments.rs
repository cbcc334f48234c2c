//! Whom or what a grant is attached to, named alike whether it is declared inline or apart.

use crate::model::plan::Resource;
use crate::resources::{GROUP, ROLE, SECURITY_GROUP, USER};
use crate::value::compare::{Comparison, compare};
use crate::value::{Kind, Value};

#[derive(Clone)]
pub(super) struct Attachment {
    /// Equal for two grants that are attached to the same thing.
    pub key: Value,
    pub shown: String,
}

impl Attachment {
    /// Something known only by a name or an ARN. `sort` keeps a user from a role of the same name.
    pub fn named(sort: &str, name: &Value) -> Self {
        Self { key: Value::map([(sort.to_owned(), name.clone())]), shown: name.to_string() }
    }

    pub fn is(&self, resource: &Resource) -> bool {
        compare(&self.key, &key_of(resource)) == Comparison::Equal
    }
}

/// By logical id, so that a replaced resource has the key of its successor.
fn key_of(resource: &Resource) -> Value {
    let stack = resource.nested_in.as_deref().unwrap_or_default();
    Value::text(format!("{stack} {} {}", resource.logical_id, resource.resource_type))
}

/// The identities and security groups on one side of the plan.
pub(super) struct Attachments<'a> {
    resources: Vec<&'a Resource>,
    /// The top-level stack's construct path, which names leave out.
    path: &'a str,
}

impl<'a> Attachments<'a> {
    pub fn new(resources: impl Iterator<Item = &'a Resource>, path: &'a str) -> Self {
        let holds = |resource: &&Resource| {
            [ROLE, USER, GROUP, SECURITY_GROUP].contains(&resource.resource_type.as_str())
        };
        Self { resources: resources.filter(holds).collect(), path }
    }

    /// For a grant that is attached to a resource of the plan.
    pub fn declared(&self, resource: &Resource) -> Attachment {
        let relative = resource.address.relative_to(self.path);
        Attachment {
            key: key_of(resource),
            shown: format!("${{{}}}", relative.unwrap_or(&resource.address)),
        }
    }

    /// The identity or group of this type that `name` stands for in a property of `from`.
    pub fn find(&self, resource_type: &str, name: &Value, from: &Resource) -> Attachment {
        let is_named = |resource: &Resource| {
            (name.is_set() && compare(&resource.reference, name) == Comparison::Equal)
                || (resource.nested_in == from.nested_in && is_group_id(name, resource))
        };
        self.resources
            .iter()
            .find(|resource| resource.resource_type == resource_type && is_named(resource))
            .map_or_else(|| Attachment::named(resource_type, name), |found| self.declared(found))
    }
}

fn is_group_id(value: &Value, group: &Resource) -> bool {
    matches!(&value.kind, Kind::Unknown(unknown)
        if unknown.refers_to(&group.address)
            && unknown.stands_for.as_ref().is_some_and(|it| it.attribute.as_deref() == Some("GroupId")))
}
