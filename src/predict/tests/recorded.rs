//! Holds prediction against updates that were recorded on real AWS. docs/prediction.md has the
//! method. The recordings are not part of this repository.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use super::*;
use crate::model::change_set::{ChangeSet, Detail, ResourceChange};
use crate::model::desired::PreviousParameters;
use crate::model::plan::Action;
use crate::model::state::{DeployedParameter, Env, SsmParameter};
use crate::template::Template;

#[derive(Default)]
struct Tally {
    cases: usize,
    /// Resources by what AWS did to them.
    outcomes: BTreeMap<String, usize>,
    missed: Vec<String>,
    missed_replacements: Vec<String>,
    invented: Vec<String>,
    uncertain: Vec<String>,
}

#[test]
#[ignore = "needs CDKX_RECORDINGS, a folder of recorded updates"]
fn every_recorded_update_is_predicted() {
    let folder =
        PathBuf::from(std::env::var_os("CDKX_RECORDINGS").expect("CDKX_RECORDINGS is not set"));
    assert!(folder.is_dir(), "there is no folder {}", folder.display());
    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let files: BTreeSet<_> =
        files.filter(|file| file.extension().is_some_and(|end| end == "json")).collect();
    assert!(!files.is_empty(), "{} holds no recordings", folder.display());
    let [mut alone, mut merged, mut unexecuted] = [(); 3].map(|()| Tally::default());
    for file in &files {
        let name = file.file_stem().unwrap().to_string_lossy();
        let case: Json = serde_json::from_slice(&std::fs::read(file).unwrap())
            .unwrap_or_else(|cause| panic!("{name}: {cause}"));
        let (recorded, mut world) = (&case["recorded"], world_of(&case));
        let change_set = change_set_of(recorded);
        match (recorded["executed"].as_object(), change_set) {
            (Some(executed), change_set) => {
                let executed = executed.iter().map(|(id, did)| (id.clone(), text(did))).collect();
                let is_whole =
                    case["kind"] != "asserted" && recorded["executed_from"] != "assertions";
                alone.add(&name, &world.last(), &executed, is_whole);
                if let Some(change_set) = change_set {
                    merged.add(
                        &name,
                        &change_sets::with_change_set(&mut world, change_set),
                        &executed,
                        is_whole,
                    );
                }
            }
            (None, Some(change_set)) => {
                unexecuted.add(&name, &world.last(), &promised(&change_set), true)
            }
            (None, None) => say(&format!("recorded: {name} has no outcome to compare with")),
        }
    }
    say(&format!("\nrecorded: {} cases in {}", files.len(), folder.display()));
    alone.print("the evaluator alone, against what AWS executed");
    merged.print("with the recorded change set, against what AWS executed");
    unexecuted.print("the evaluator alone, against the change set where no execution was recorded");
    assert_eq!(alone.faults() + merged.faults(), 0, "see the counts above");
    // A change set lists modifications that do nothing, so one that is not predicted is no fault.
    assert_eq!(unexecuted.invented, NOTHING);
}

/// Past the test runner's capture, so that the counts always show.
fn say(line: &str) {
    writeln!(std::io::stderr(), "{line}").unwrap();
}

impl Tally {
    /// `is_whole` when a resource that `executed` leaves out was not touched.
    fn add(
        &mut self,
        case: &str,
        plan: &StackPlan,
        executed: &BTreeMap<String, String>,
        is_whole: bool,
    ) {
        self.cases += 1;
        let own = || plan.changes.iter().filter(|change| change.nested_in.is_none());
        let predicted = own().map(|change| &change.logical_id).filter(|_| is_whole);
        for id in executed.keys().chain(predicted).collect::<BTreeSet<_>>() {
            let did = executed.get(id).map_or("none", String::as_str);
            *self.outcomes.entry(did.to_owned()).or_default() += 1;
            let change = own().find(|change| change.logical_id == *id);
            let said = change.map_or("none", |change| word(change.action));
            let is_certain = change.is_none_or(|change| change.certain);
            let list = match (did, said) {
                _ if did == said && is_certain => continue,
                ("replace", _) if said != "replace" => &mut self.missed_replacements,
                _ if said == "none" => &mut self.missed,
                _ if is_certain => &mut self.invented,
                ("create" | "delete", _) if did != said => &mut self.missed,
                _ => &mut self.uncertain,
            };
            list.push(format!("{case}: {id} was predicted {said}, and recorded {did}"));
        }
    }

    fn faults(&self) -> usize {
        self.missed.len() + self.missed_replacements.len() + self.invented.len()
    }

    fn print(&self, title: &str) {
        let outcomes: Vec<_> =
            self.outcomes.iter().map(|(did, count)| format!("{count} {did}")).collect();
        let resources: usize = self.outcomes.values().sum();
        say(&format!(
            "{title}\n  {} cases, {resources} resources: {}",
            self.cases,
            outcomes.join(", ")
        ));
        for (label, list) in [
            ("missed", &self.missed),
            ("replacements missed", &self.missed_replacements),
            ("certain but wrong", &self.invented),
            ("left uncertain", &self.uncertain),
        ] {
            say(&format!("  {label}: {}", list.len()));
            list.iter().for_each(|line| say(&format!("    {line}")));
        }
    }
}

fn word(action: Action) -> &'static str {
    match action {
        Action::Create | Action::Import => "create",
        Action::Update => "update",
        Action::Replace => "replace",
        Action::Delete => "delete",
    }
}

fn promised(change_set: &ChangeSet) -> BTreeMap<String, String> {
    let outcome =
        |entry: &ResourceChange| (entry.logical_id.clone(), word(entry.verdict().0).to_owned());
    change_set.changes.iter().map(outcome).collect()
}

fn text(json: &Json) -> String {
    match json {
        Json::String(text) => text.clone(),
        Json::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}

fn texts(map: &Json) -> BTreeMap<String, String> {
    map.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), text(value))).collect()
}

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

fn field(object: &Json, key: &str) -> Option<String> {
    object[key].as_str().map(str::to_owned)
}

/// Each declared parameter as DescribeStacks gives it.
fn parameters_of(side: &Json, template: &Template) -> BTreeMap<String, DeployedParameter> {
    let (sent, resolved) = (texts(&side["parameters"]), texts(&side["resolved_parameters"]));
    let described = template.parameters().filter_map(|parameter| {
        let value = sent.get(parameter.name).cloned().or(parameter.default)?;
        let value = if parameter.no_echo { "****".to_owned() } else { value };
        let resolved = resolved.get(parameter.name).filter(|_| !parameter.no_echo).cloned();
        Some((parameter.name.to_owned(), DeployedParameter { value, resolved }))
    });
    described.collect()
}

/// Only what could be read before the update.
fn world_of(case: &Json) -> World {
    let (context, before, after) = (&case["context"], &case["before"], &case["after"]);
    let part = |key| field(context, key).unwrap_or_default();
    let env =
        Env { account: part("account"), region: part("region"), partition: part("partition") };
    let (mut world, name) = (World::default(), part("stack_name"));
    if !before.is_null() {
        let stack = world.deploy(&name, before["template"].clone());
        stack.parameters = parameters_of(before, &fixture::template(before["template"].clone()));
        let outputs = items(&case["recorded"]["stack_outputs_before"]);
        stack.outputs = outputs
            .filter_map(|output| field(output, "OutputKey").zip(field(output, "OutputValue")))
            .collect();
        for (logical_id, id) in texts(&case["physical_ids"]) {
            world.physical_id(&name, &logical_id, &id);
        }
    }
    let desired = world.want(&name, after["template"].clone());
    let template = Arc::clone(&desired.template);
    (desired.env, desired.parameters) = (env.clone(), texts(&after["parameters"]));
    // The recordings' callers never sent UsePreviousValue.
    desired.previous = template
        .parameters()
        .map(|parameter| (parameter.name.to_owned(), PreviousParameters::Reset))
        .collect();
    let (sent, resolved) = (desired.parameters.clone(), texts(&after["resolved_parameters"]));
    for parameter in template.parameters().filter(|parameter| parameter.reads_ssm) {
        let Some(key) = sent.get(parameter.name).cloned().or(parameter.default) else { continue };
        let stored = resolved.get(parameter.name).map(|value| {
            Some(SsmParameter { value: Some(value.clone()), ..SsmParameter::default() })
        });
        world.snapshot.ssm.insert((env.clone(), key), stored.ok_or("not recorded".to_owned()));
    }
    let exports = texts(&case["exports"]).into_iter();
    world.snapshot.exports.insert(env, Ok(exports.collect()));
    world
}

/// The plain form, with the values of the other.
fn change_set_of(recorded: &Json) -> Option<ChangeSet> {
    let entries = |form: &str| items(&recorded[form]).map(|change| &change["ResourceChange"]);
    let read = |entry: &Json| {
        let valued = entries("change_set_with_values")
            .find(|other| other["LogicalResourceId"] == entry["LogicalResourceId"])
            .unwrap_or(entry);
        let context = |key: &str| serde_json::from_str(valued[key].as_str()?).ok();
        let detail = |detail: &Json| Detail {
            attribute: text(&detail["Target"]["Attribute"]),
            name: field(&detail["Target"], "Name"),
            requires_recreation: detail["Target"]["RequiresRecreation"].as_str().map(Into::into),
            evaluation: detail["Evaluation"].as_str().map(Into::into),
            source: detail["ChangeSource"].as_str().map(Into::into),
            causing_entity: field(detail, "CausingEntity"),
        };
        ResourceChange {
            logical_id: text(&entry["LogicalResourceId"]),
            resource_type: text(&entry["ResourceType"]),
            action: text(&entry["Action"]).as_str().into(),
            replacement: entry["Replacement"].as_str().map(Into::into),
            policy_action: entry["PolicyAction"].as_str().map(Into::into),
            details: items(&entry["Details"]).map(detail).collect(),
            before: context("BeforeContext"),
            after: context("AfterContext"),
            child: None,
        }
    };
    let changes: Vec<_> = entries("change_set").map(read).collect();
    let is_empty = recorded["status"]["Status"] == "FAILED" && changes.is_empty();
    recorded["change_set"]
        .is_array()
        .then(|| if is_empty { change_sets::empty() } else { change_sets::ready(changes) })
}
