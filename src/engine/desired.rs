//! Turns a stack of the assembly, the command line and the policy into what is to be deployed.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use futures::future::try_join_all;

use super::session::Session;
use crate::assembly::hotswap::was_hotswapped;
use crate::assembly::stack::StackArtifact;
use crate::aws::{Target, toolkit};
use crate::cdk::arguments::Command;
use crate::error::{Error, Result};
use crate::model::desired::{DesiredStack, NestedTemplate, PreviousParameters};
use crate::model::state::Env;
use crate::template::Template;
use crate::template::parameter::Parameter;

/// The stack as the assembly alone has it.
pub fn load(stack: &StackArtifact, env: Env) -> Result<DesiredStack> {
    let nested =
        stack.template_assets.iter().filter(|asset| asset.file != stack.template_file).map(
            |asset| {
                let file_name =
                    asset.file.file_name().unwrap_or_default().to_string_lossy().into_owned();
                Ok(NestedTemplate {
                    object_key: asset.key.clone(),
                    file_name,
                    template: read_template(&asset.file)?,
                })
            },
        );
    let mut paths: HashMap<String, Vec<String>> = HashMap::new();
    for (path, logical_id) in &stack.logical_ids {
        paths.entry(logical_id.clone()).or_default().push(path.clone());
    }
    Ok(DesiredStack {
        id: stack.id.clone(),
        name: stack.name.clone(),
        env,
        dependencies: stack.dependencies.clone(),
        template: read_template(&stack.template_file)?,
        nested: nested.collect::<Result<_>>()?,
        paths: Arc::new(paths),
        parameters: stack.asset_parameters.clone(),
        tags: stack.tags.clone(),
        termination_protection: stack.termination_protection,
        notification_arns: stack.notification_arns.clone(),
        ..DesiredStack::default()
    })
}

/// Finds the bucket in which cdk puts the assets of a stack that has the legacy synthesizer.
pub async fn place_legacy_assets(
    session: &Session,
    stacks: &mut [StackArtifact],
    targets: &[Target],
) -> Result<()> {
    let name = toolkit::stack_name(session.settings.toolkit_stack_name.as_deref());
    let reused = session.invocation.values("build-exclude");
    let place = async |(stack, target): (&mut StackArtifact, &Target)| {
        let need = format!("the assets of {} need", stack.id);
        let bucket =
            toolkit::bucket(session.aws.describe(target, name).await?, &target.env, &need)?;
        stack.place_legacy_assets(&bucket, &reused);
        Ok(())
    };
    let deploys = session.invocation.command != Command::Destroy;
    let legacy = stacks.iter_mut().zip(targets);
    let legacy = legacy.filter(|(stack, _)| deploys && !stack.legacy_assets.is_empty());
    session.unless_interrupted(try_join_all(legacy.map(&place))).await.map(drop)
}

/// The stack as this run deploys it.
pub fn configure(session: &Session, stack: &StackArtifact, env: Env) -> Result<DesiredStack> {
    let Session { invocation, settings, policy, .. } = session;
    let mut desired = load(stack, env)?;
    // These send the deployed template again, with the deployed tags and parameters.
    if matches!(invocation.command, Command::Import | Command::Orphan) {
        let keep = |it: Parameter| (it.name.to_owned(), PreviousParameters::Keep);
        let previous = desired.template.parameters().map(keep).collect();
        return Ok(DesiredStack { previous, forced: true, ..desired });
    }
    if !settings.tags.is_empty() {
        desired.tags.clone_from(&settings.tags);
    }
    let listed = |option| {
        let values: Vec<String> =
            invocation.values(option).into_iter().map(str::to_owned).collect();
        Some(values).filter(|values| !values.is_empty())
    };
    if let Some(arns) = listed("notification-arns") {
        desired.notification_arns.get_or_insert_default().extend(arns);
    }
    desired.rollback_triggers = listed("rollback-trigger-alarm-arns").map(|arns| {
        if matches!(&arns[..], [only] if only.eq_ignore_ascii_case("none")) {
            Vec::new()
        } else {
            arns
        }
    });
    for (name, value) in settings.parameters.for_stack(&stack.name) {
        desired.parameters.entry(name).or_insert(value);
    }
    let previous = |name: &str| match invocation.flag("previous-parameters") {
        Some(true) => PreviousParameters::Keep,
        Some(false) => PreviousParameters::Reset,
        None => policy.previous_parameters(stack.names(), name),
    };
    desired.previous = desired
        .template
        .parameters()
        .map(|parameter| (parameter.name.to_owned(), previous(parameter.name)))
        .collect();
    desired.reverts_drift = session.is_on("revert-drift");
    desired.forced = session.is_on("force")
        || desired.reverts_drift
        || invocation.value("monitoring-time-minutes").is_some()
        || was_hotswapped(stack, &desired.env.account, &desired.env.region);
    desired.no_rollback = session.no_rollback();
    Ok(desired)
}

/// cdk sends a value with no stack to every stack, and ignores one for a stack that it does not
/// know. A value that no stack takes is a mistake, after which the old value would be deployed.
pub fn check_parameters(session: &Session, stacks: &[DesiredStack]) -> Result<()> {
    let is_taken = |name: &str| {
        stacks.iter().any(|stack| {
            stack.parameters.contains_key(name) && stack.template.parameter(name).is_some()
        })
    };
    let mut given = stacks.iter().flat_map(|stack| &stack.parameters);
    if let Some((name, _)) = given.find(|(name, value)| !value.is_empty() && !is_taken(name)) {
        return Err(Error::new(format!(
            "--parameters gives {name}, which no stack that it applies to declares"
        ))
        .hint("give the parameter's logical id, as the synthesized template has it"));
    }
    for prefix in session.settings.parameters.stack_names() {
        if let Some(stack) = stacks.iter().find(|stack| stack.id == prefix && stack.name != prefix)
        {
            return Err(Error::new(format!(
                "--parameters names the stack {prefix}, which cdk would ignore"
            ))
            .hint(format!("use its CloudFormation name: --parameters {}:KEY=VALUE", stack.name)));
        }
    }
    Ok(())
}

pub fn read_template(file: &Path) -> Result<Arc<Template>> {
    let text = std::fs::read_to_string(file).map_err(|cause| Error::new(cause.to_string()));
    let template = text.and_then(|text| Template::parse(&text)).map_err(|error| {
        error
            .context(format!("cannot read {}", file.display()))
            .hint("a template is a JSON or YAML file in UTF-8")
    })?;
    Ok(Arc::new(template))
}

/// The nested templates that lie beside a template file, as they do in a copy of an assembly.
pub fn nested_beside(file: &Path, template: &Template) -> Result<Vec<NestedTemplate>> {
    let children = |template: &Template| -> Vec<String> {
        let names = template
            .resources()
            .values()
            .filter_map(|resource| resource["Metadata"]["aws:asset:path"].as_str());
        names.filter(|name| name.ends_with(".template.json")).map(str::to_owned).collect()
    };
    let mut nested: Vec<NestedTemplate> = Vec::new();
    let mut waiting = children(template);
    while let Some(file_name) = waiting.pop() {
        let beside = file.with_file_name(&file_name);
        if beside.is_file() && nested.iter().all(|known| known.file_name != file_name) {
            let template = read_template(&beside)?;
            waiting.extend(children(&template));
            nested.push(NestedTemplate { object_key: String::new(), file_name, template });
        }
    }
    Ok(nested)
}
