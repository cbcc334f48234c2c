//! The order in which a template's resources can be evaluated: each after those that it names.

use serde_json::Value as Json;

use super::as_call;
use super::evaluate::{Evaluator, Scope};
use super::placeholders::{Token, substitutions};

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Waiting,
    Open,
    Done,
}

impl<'a> Evaluator<'a> {
    /// Logical ids and declarations. A cycle fails the evaluator.
    pub fn ordered_resources(&self, scope: &dyn Scope) -> Vec<(&'a String, &'a Json)> {
        let resources: indexmap::IndexMap<&str, _> =
            self.template().resources().iter().map(|entry| (entry.0.as_str(), entry)).collect();
        let prerequisites = |index: usize| -> Vec<usize> {
            let names = self.prerequisites(resources[index].0, resources[index].1, scope);
            names.into_iter().filter_map(|name| resources.get_index_of(name)).collect()
        };
        let mut visits = vec![Visit::Waiting; resources.len()];
        let mut ordered = Vec::with_capacity(resources.len());
        // An explicit stack: a chain of references can be as long as the template.
        let mut path = vec![(None, (0..resources.len()).rev().collect::<Vec<_>>())];
        while let Some((current, remaining)) = path.last_mut() {
            match remaining.pop().map(|next| (next, visits[next])) {
                Some((next, Visit::Waiting)) => {
                    visits[next] = Visit::Open;
                    path.push((Some(next), prerequisites(next)));
                }
                Some((next, Visit::Open)) => {
                    let cycle = path
                        .iter()
                        .filter_map(|(index, _)| *index)
                        .skip_while(|index| *index != next);
                    let names: Vec<_> =
                        cycle.chain([next]).map(|index| resources[index].0.as_str()).collect();
                    self.fail(format!(
                        "resources refer to each other in a cycle: {}",
                        names.join(" → ")
                    ));
                    return Vec::new();
                }
                Some((_, Visit::Done)) => {}
                None => {
                    if let Some(index) = *current {
                        visits[index] = Visit::Done;
                        ordered.push(resources[index]);
                    }
                    path.pop();
                }
            }
        }
        ordered
    }

    /// The names that a resource waits for: by `DependsOn`, or by referring to them.
    pub fn prerequisites(
        &self,
        logical_id: &str,
        declaration: &'a Json,
        scope: &dyn Scope,
    ) -> Vec<&'a str> {
        if self.presence(declaration, scope).as_truth() == Some(false) {
            return Vec::new();
        }
        let mut names = Vec::new();
        self.collect_names(&declaration["Metadata"], scope, &mut names);
        names.retain(|name| *name != logical_id);
        match &declaration["DependsOn"] {
            Json::Array(listed) => names.extend(listed.iter().filter_map(Json::as_str)),
            name => names.extend(name.as_str()),
        }
        self.collect_names(&declaration["Properties"], scope, &mut names);
        names
    }

    /// Leaves out the branch of an `Fn::If` that is not taken.
    fn collect_names(&self, expression: &'a Json, scope: &dyn Scope, names: &mut Vec<&'a str>) {
        let resource = |name: &'a str| name.split('.').next().unwrap_or(name);
        match as_call(expression) {
            Some(("Ref" | "Fn::GetAtt", target)) => {
                names.extend(target.get(0).unwrap_or(target).as_str().map(resource))
            }
            Some(("Fn::Sub", argument)) => {
                let text = argument.get(0).unwrap_or(argument).as_str().unwrap_or_default();
                names.extend(substitutions(text).into_iter().filter_map(|token| match token {
                    Token::Placeholder(name) if argument[1].get(name).is_none() => {
                        Some(resource(name))
                    }
                    _ => None,
                }));
            }
            Some(("Fn::If", argument)) => {
                if let Some(truth) =
                    argument[0].as_str().and_then(|name| self.condition(name, scope).as_truth())
                {
                    return self.collect_names(&argument[if truth { 1 } else { 2 }], scope, names);
                }
            }
            _ => {}
        }
        match expression {
            Json::Array(items) => {
                items.iter().for_each(|item| self.collect_names(item, scope, names))
            }
            Json::Object(fields) => {
                fields.values().for_each(|field| self.collect_names(field, scope, names))
            }
            _ => {}
        }
    }
}
