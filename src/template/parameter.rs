//! A parameter as a template declares it.

use serde_json::Value as Json;

use super::Template;
use crate::value::Value;

pub struct Parameter<'a> {
    pub name: &'a str,
    pub default: Option<String>,
    pub no_echo: bool,
    /// Whether its value names an SSM parameter, which CloudFormation reads.
    pub reads_ssm: bool,
    pub is_list: bool,
    /// cdk's check of the bootstrap version, which no resource reads.
    pub is_bootstrap_check: bool,
}

impl Template {
    pub fn parameters(&self) -> impl Iterator<Item = Parameter<'_>> {
        self.section("Parameters")
            .iter()
            .map(|(name, declaration)| Parameter::new(name, declaration))
    }

    pub fn parameter(&self, name: &str) -> Option<Parameter<'_>> {
        self.section("Parameters")
            .get_key_value(name)
            .map(|(name, declaration)| Parameter::new(name, declaration))
    }
}

impl<'a> Parameter<'a> {
    fn new(name: &'a str, declaration: &'a Json) -> Self {
        let declared_type = declaration["Type"].as_str().unwrap_or_default();
        let description = declaration["Description"].as_str().unwrap_or_default();
        let default = Value::literal(&declaration["Default"]);
        let listed =
            || default.items().iter().filter_map(Value::as_text).collect::<Vec<_>>().join(",");
        Self {
            name,
            default: (!default.is_absent())
                .then(|| default.as_text().map_or_else(listed, str::to_owned)),
            no_echo: Value::literal(&declaration["NoEcho"]).is_true(),
            reads_ssm: declared_type.starts_with("AWS::SSM::Parameter::Value<"),
            is_list: declared_type.contains("List<")
                || declared_type.contains("CommaDelimitedList"),
            is_bootstrap_check: name == "BootstrapVersion" && description.contains("[cdk:skip]"),
        }
    }
}
