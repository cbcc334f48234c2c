//! Reads a context key back into the question that cdk asked.
//!
//! A key is the provider and its sorted `name=value` pairs, joined by `:`. A value's colons are
//! written `$:`. Names are not escaped and types are lost, so some keys have several readings.

use serde_json::{Value as Json, json};

use super::Values;

const PROVIDERS: &[&str] = &[
    "ami",
    "availability-zones",
    "cc-api-provider",
    "endpoint-service-availability-zones",
    "hosted-zone",
    "key-provider",
    "load-balancer",
    "load-balancer-listener",
    "plugin",
    "security-group",
    "ssm",
    "vpc-provider",
];

/// Properties that are booleans or numbers.
const NOT_TEXT: &[&str] =
    &["listenerPort", "privateZone", "returnAsymmetricSubnets", "returnVpnGateways"];

#[derive(Clone, Debug, PartialEq)]
pub struct Key {
    pub text: String,
    pub provider: String,
    /// Only a plugin's key can lack these.
    pub account: Option<String>,
    pub region: Option<String>,
    /// The provider's input. `None` when the key has several readings.
    pub props: Option<Values>,
}

impl Key {
    /// `None` for a key that is not a lookup.
    pub fn parse(text: &str) -> Option<Self> {
        let (provider, rest) = text.split_once(':')?;
        if !PROVIDERS.contains(&provider) {
            return None;
        }
        let (pairs, is_sound) = pairs(rest);
        let field = |wanted: &str| {
            pairs.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.clone())
        };
        let (account, region) = (field("account"), field("region"));
        let is_lookup = match provider {
            "plugin" => field("pluginName").is_some(),
            _ => account.is_some() || region.is_some(),
        };
        let has_env = provider == "plugin" || account.is_some() && region.is_some();
        let props = props(provider, &pairs).filter(|_| is_sound && has_env);
        is_lookup.then(|| Self {
            text: text.into(),
            provider: provider.into(),
            account,
            region,
            props,
        })
    }

    /// The SSM parameter that an `ssm` key reads.
    pub fn parameter_name(&self) -> Option<&str> {
        self.props.as_ref().filter(|_| self.provider == "ssm")?.get("parameterName")?.as_str()
    }

    /// Whether the answer is cached in order to keep it, though AWS changes it: the latest AMI, say.
    pub fn is_pin(&self) -> bool {
        matches!(&*self.provider, "ami" | "availability-zones")
            || self.parameter_name().is_some_and(|name| name.starts_with("/aws/service/"))
    }
}

/// The pairs, and whether cdk could have written them. A colon ahead of an `=` is the name's.
fn pairs(mut text: &str) -> (Vec<(String, String)>, bool) {
    let mut pairs = Vec::new();
    while let Some((name, rest)) = text.split_once('=') {
        let end = rest.match_indices(':').map(|(at, _)| at).find(|&at| !rest[..at].ends_with('$'));
        let (value, next) = end.map_or((rest, ""), |end| (&rest[..end], &rest[end + 1..]));
        pairs.push((name.to_owned(), value.replace("$:", ":")));
        text = next;
    }
    let written = pairs.iter().map(|(name, _)| format!("{name}="));
    let is_sound = text.is_empty() && written.is_sorted();
    (pairs, is_sound)
}

fn props(provider: &str, pairs: &[(String, String)]) -> Option<Values> {
    let mut props = json!({});
    for (name, text) in pairs {
        let path: Vec<&str> = match (provider, name.split_once('.')) {
            (_, None) => vec![name],
            // The names inside these maps are the user's, and may contain dots.
            ("vpc-provider", Some(("filter", tag))) => vec!["filter", tag],
            ("cc-api-provider", Some((map @ ("propertyMatch" | "resourceModel"), property))) => {
                vec![map, property]
            }
            ("ami", Some(("filters", filter))) => {
                let (filter, index) = filter.rsplit_once('.')?;
                vec!["filters", filter, index]
            }
            ("plugin", _) => return None,
            _ => name.split('.').collect(),
        };
        let is_free_form = matches!(path[0], "propertyMatch" | "resourceModel")
            || provider == "plugin" && name != "account";
        let value = match serde_json::from_str(text) {
            Ok(typed @ (Json::Bool(_) | Json::Number(_))) if NOT_TEXT.contains(&&**name) => typed,
            Ok(Json::Bool(_) | Json::Number(_)) if is_free_form => return None,
            _ => text.as_str().into(),
        };
        // The `=` might as well be the name's, and the `$:` a `$` at the end of a pair.
        let names_are_free = is_free_form || path[0].starts_with("filter");
        if text.contains('=') && (names_are_free || text.contains(":region=")) {
            return None;
        }
        let mut field = &mut props;
        for step in path {
            field = field.as_object_mut()?.entry(step).or_insert(json!({}));
        }
        *field = value;
    }
    let Json::Object(mut props) = with_lists(props) else { return None };
    // An empty map or list leaves no trace in a key, but these providers require it.
    let needed = match provider {
        "vpc-provider" => vec![("filter", json!({}))],
        "ami" => vec![("filters", json!({}))],
        "cc-api-provider" if props.contains_key("exactIdentifier") => {
            vec![("propertiesToReturn", json!([]))]
        }
        "cc-api-provider" => vec![("propertiesToReturn", json!([])), ("propertyMatch", json!({}))],
        _ => Vec::new(),
    };
    for (name, empty) in needed {
        props.entry(name).or_insert(empty);
    }
    Some(props)
}

/// Turns each object whose names are 0, 1, 2, ... into a list.
fn with_lists(value: Json) -> Json {
    let Json::Object(fields) = value else { return value };
    let fields: Values =
        fields.into_iter().map(|(name, field)| (name, with_lists(field))).collect();
    let items = (0..fields.len()).map(|index| fields.get(&index.to_string()).cloned());
    match items.collect::<Option<Vec<_>>>() {
        Some(items) if !items.is_empty() => items.into(),
        _ => fields.into(),
    }
}
