//! Makes lookups with cdk's own providers and no app: from an assembly that only lacks them.

use serde_json::{Value as Json, json};

use super::Scratch;
use crate::assembly::stack::Role;
use crate::assembly::{MANIFEST_FILE, MissingContext};
use crate::cdk::process::{Call, Streams};
use crate::cdk::settings::Settings;
use crate::error::Result;
use crate::lookups::Values;
use crate::lookups::answer::{self, Answer};
use crate::lookups::key::Key;
use crate::sys::interrupt::Interrupt;

/// Old enough for every CLI to read, and new enough to have every provider.
const SCHEMA_VERSION: &str = "36.0.0";
const TEMPLATE_FILE: &str = "template.json";

/// The lookup that `key` stands for, made through `role`. `None` for a key with several readings.
pub fn question(key: &Key, role: Option<&Role>) -> Option<MissingContext> {
    let mut props = Json::Object(key.props.clone()?);
    if let Some(role) = role {
        props["lookupRoleArn"] = role.arn.as_str().into();
        if let Some(id) = &role.external_id {
            props["lookupRoleExternalId"] = id.as_str().into();
        }
        if let Some(options) = &role.options {
            props["assumeRoleAdditionalOptions"] = options.clone();
        }
    }
    Some(MissingContext { key: key.text.clone(), provider: key.provider.clone(), props })
}

/// One answer for each question, in order. `list` is a `cdk list` with the user's options.
pub async fn ask(
    list: Call,
    questions: &[MissingContext],
    settings: &Settings,
    interrupt: &Interrupt,
) -> Result<Vec<Answer>> {
    let scratch = Scratch::new(settings)?;
    scratch.seed(&Values::new(), &Values::new())?;
    scratch.write(TEMPLATE_FILE, &json!({}))?;
    scratch.write(MANIFEST_FILE, &manifest(questions))?;
    let call = scratch.host(list).set("app", scratch.path("")).without(&["context", "verbose"]);
    let call = call.words(["--verbose"]).streams(Streams::Capture);
    let finished = call.run(interrupt).await?;
    interrupt.check()?;

    let log = console::strip_ansi_codes(&(finished.stderr + &finished.stdout)).into_owned();
    let (mut logged, mut found) = (answer::in_log(&log), scratch.cache()?);
    // Debug lines start with the time, and may hold values.
    let complaint = log.lines().find(|line| line.starts_with(char::is_alphabetic));
    let complaint = complaint.filter(|_| finished.code != 0).unwrap_or("it gave no reason");
    let answer = |question: &MissingContext| {
        (found.remove(&question.key).map(Answer::Found))
            .or_else(|| logged.remove(question.key.as_str()))
            .unwrap_or_else(|| Answer::Failed(format!("cdk did not look it up: {complaint}")))
    };
    Ok(questions.iter().map(answer).collect())
}

fn manifest(questions: &[MissingContext]) -> Json {
    let missing = questions.iter().map(|MissingContext { key, provider, props }| {
        json!({"key": key, "provider": provider, "props": props})
    });
    json!({
        "version": SCHEMA_VERSION,
        "missing": missing.collect::<Json>(),
        "artifacts": {"Lookups": {
            "type": "aws:cloudformation:stack",
            "environment": "aws://unknown-account/unknown-region",
            "properties": {"templateFile": TEMPLATE_FILE},
        }},
    })
}
