//! Everyday edits, which must not stop a deploy under `--safe`.

use super::*;
use crate::review::Verdict;
use crate::review::policy::{Approvals, Policy};

fn gravest(found: Found) -> Option<Verdict> {
    let answers = Approvals { safe: true, ..Approvals::default() };
    Policy::default().evaluate(found.0, &answers).0.iter().map(|decision| decision.verdict).max()
}

fn release(n: u8) -> Json {
    let (version, deployment) = (format!("Version{n}"), format!("Deployment{n}"));
    let zip = json!({"S3Bucket": "assets", "S3Key": format!("{n}.zip")});
    json!({
        "Task": resource("ECS::TaskDefinition", json!({"ContainerDefinitions": [{"Image": format!("app:{n}")}]})),
        "Service": resource("ECS::Service", json!({"ServiceName": "web", "TaskDefinition": {"Ref": "Task"}})),
        "Layer": retained(resource("Lambda::LayerVersion", json!({"LayerName": "shared", "Content": zip}))),
        "Fn": resource("Lambda::Function", json!({"Code": zip, "Layers": [{"Ref": "Layer"}]})),
        &version: at("Fn/CurrentVersion", retained(resource("Lambda::Version", json!({"FunctionName": {"Ref": "Fn"}})))),
        "Alias": resource("Lambda::Alias", json!({
            "Name": "live",
            "FunctionName": {"Ref": "Fn"},
            "FunctionVersion": {"Fn::GetAtt": [version, "Version"]},
        })),
        &deployment: at("Api/Deployment", resource("ApiGateway::Deployment", json!({"RestApiId": "api"}))),
        "Stage": resource("ApiGateway::Stage", json!({"RestApiId": "api", "StageName": "prod", "DeploymentId": {"Ref": deployment}})),
        "Site": resource("Custom::CDKBucketDeployment", json!({
            "ServiceToken": {"Fn::GetAtt": ["Fn", "Arn"]},
            "SourceObjectKeys": [format!("{n}.zip")],
        })),
        "CDKMetadata": resource("CDK::Metadata", json!({"Analytics": n})),
    })
}

#[test]
fn a_release_passes_in_silence() {
    let found = check(release(1), release(2));
    assert_eq!(found.0.len(), 4, "{}", found.text());
    assert_eq!(gravest(found), Some(Verdict::Allow));
}

#[test]
fn a_revision_with_no_successor_is_a_plain_removal() {
    let version = |path| at(path, resource("Lambda::Version", json!({"FunctionName": "f"})));
    check(json!({"Old": version("A/Version")}), json!({"New": version("B/Version")}))
        .are(&["delete Orders/A/Version"]);
}

#[test]
fn swapping_a_function_and_its_retained_log_group_only_warns() {
    let function = |id: &str| {
        let name = json!({"Fn::Join": ["", ["/aws/lambda/", {"Ref": id}]]});
        let logs = retained(resource("Logs::LogGroup", json!({"LogGroupName": name})));
        json!({id: resource("Lambda::Function", json!({})), format!("{id}Logs"): at(&format!("{id}/LogGroup"), logs)})
    };
    let found =
        check(function("A"), function("B")).are(&["delete Orders/A", "orphan Orders/A/LogGroup"]);
    assert_eq!(gravest(found), Some(Verdict::Warn));
}

#[test]
fn tuning_a_database_raises_nothing() {
    let tuned = |days, multi_az, window| json!({"Engine": "postgres", "BackupRetentionPeriod": days, "MultiAZ": multi_az, "PreferredMaintenanceWindow": window});
    edit(
        "RDS::DBInstance",
        tuned(1, false, "sun:01:00-sun:02:00"),
        tuned(7, true, "mon:01:00-mon:02:00"),
    )
    .are(&[]);
}
