//! Edits that CloudFormation attempts in place, and that the service then refuses.

use crate::model::plan::{Action, Change};
use crate::review::checks::scope::StackContext;
use crate::review::checks::values::family;
use crate::review::{Code, Finding};
use crate::value::Value;
use crate::value::compare::{Comparison, compare};

const USER_POOL: &str = "AWS::Cognito::UserPool";

/// A type, and the properties that it keeps from its creation.
const SET_ONCE: &[(&str, &[&str])] = &[
    (USER_POOL, &["AliasAttributes", "UsernameAttributes", "UsernameConfiguration"]),
    ("AWS::KMS::Key", &["KeySpec", "KeyUsage", "MultiRegion"]),
];

/// What a property is when it is left out.
const DEFAULTS: &[(&str, &str)] =
    &[("KeySpec", "SYMMETRIC_DEFAULT"), ("KeyUsage", "ENCRYPT_DECRYPT"), ("MultiRegion", "false")];

/// What is refused, and the way out.
type Refusal = (String, &'static str);

pub fn check(scope: StackContext) -> Vec<Finding> {
    let judge = |change: &Change| {
        let (message, way_out) =
            set_once(change).or_else(|| match family(&change.resource_type) {
                USER_POOL => user_attributes(change),
                "AWS::DynamoDB::Table" => index_definition(change),
                "AWS::RDS::DBInstance" => major_upgrade(change),
                _ => None,
            })?;
        Some(scope.about(change, Code::WillFail, message).next(way_out))
    };
    scope.changes(&[Action::Update]).filter_map(judge).collect()
}

fn differs(old: &Value, new: &Value) -> bool {
    compare(old, new) == Comparison::Different
}

fn set_once(change: &Change) -> Option<Refusal> {
    let (_, names) = SET_ONCE.iter().find(|(kind, _)| *kind == change.resource_type)?;
    let name = names.iter().find(|name| {
        let default = DEFAULTS.iter().find(|(it, _)| it == *name).map(|(_, it)| Value::text(*it));
        let [old, new] = [change.old_properties(), change.new_properties()].map(|side| {
            default.as_ref().filter(|_| side.get(name).is_absent()).unwrap_or(side.get(name))
        });
        differs(old, new)
    })?;
    Some((
        format!("its {name} cannot change once it exists"),
        "undo that, or add a second resource beside it and migrate to that",
    ))
}

fn user_attributes(change: &Change) -> Option<Refusal> {
    let new = change.new_properties().get("Schema");
    let is_kept =
        |old: &Value| new.items().iter().any(|it| !differs(old.get("Name"), it.get("Name")));
    // Only a custom attribute states its type.
    let mut old = change.old_properties().get("Schema").items().iter();
    let gone = old.find(|old| old.get("AttributeDataType").is_set() && !is_kept(old))?;
    new.is_known().then(|| {
        let message = format!("its attribute {} cannot be removed or renamed", gone.get("Name"));
        (message, "keep the attribute, and add a new one if need be")
    })
}

fn index_definition(change: &Change) -> Option<Refusal> {
    let [old, new] = [change.old_properties(), change.new_properties()]
        .map(|side| side.get("GlobalSecondaryIndexes").items());
    let is_redefined = |old: &Value, new: &Value| {
        let projection = |index: &Value| index.get("Projection").get("ProjectionType").clone();
        let count = |index: &Value| index.get("Projection").get("NonKeyAttributes").items().len();
        !compare(old.get("IndexName"), new.get("IndexName")).may_differ()
            && (differs(old.get("KeySchema"), new.get("KeySchema"))
                || differs(&projection(old), &projection(new))
                || (new.is_known() && old.is_known() && count(old) != count(new)))
    };
    let index = new.iter().find(|new| old.iter().any(|old| is_redefined(old, new)))?;
    Some((
        format!("the keys and projection of its index {} cannot change", index.get("IndexName")),
        "add an index with another name in one deploy, and remove the old one in the next",
    ))
}

fn major_upgrade(change: &Change) -> Option<Refusal> {
    let (old, new) = (change.old_properties(), change.new_properties());
    let parts = match new.get("Engine").as_text()? {
        "postgres" => 1,
        "mysql" | "mariadb" => 2,
        _ => return None,
    };
    let [from, to] = [old, new].map(|side| side.get("EngineVersion"));
    let major =
        |version: &Value| Some(version.as_text()?.split('.').take(parts).collect::<String>());
    let allowed = new.get("AllowMajorVersionUpgrade");
    let is_refused = major(from)? != major(to)? && allowed.is_known() && !allowed.is_true();
    is_refused.then(|| {
        let message =
            format!("{from} to {to} is a major upgrade, which the instance does not allow");
        (message, "set allowMajorVersionUpgrade: true")
    })
}
