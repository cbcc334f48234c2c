//! A deploy stops where something that it cannot know could lose data.

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::When;
use crate::support::projects::{assert_untouched, deployed, edit, undeployed};
use crate::support::templates::{delayed, merged, queue, role, topic};

#[test]
fn a_removed_nested_stack_that_cannot_be_listed_is_a_stop() {
    let mut app = topic("a");
    app["Resources"]["Child"] =
        json!({"Type": "AWS::CloudFormation::Stack", "Template": queue("inner")});
    let p = deployed(json!({"App": app}));
    edit(&p, json!({"App": topic("a")}));
    p.proxy.on(When::cdkx("ListStackResources"), |call| call.answer("<StackResourceSummaries/>"));
    p.cdkx(&["deploy", "--yes", "--require-approval=never"])
        .exits(3)
        .says("what is deleted with it");
    assert_eq!(p.account.queues(), ["inner"]);
}

#[test]
fn a_hidden_edit_of_non_ascii_text_is_a_stop_only_where_it_could_lose_data() {
    let app = |key: &str, label: &str| {
        let mut stack = topic(label);
        stack["Resources"]["Table"] = json!({"Type": "AWS::DynamoDB::Table", "Properties": {
            "KeySchema": [{"AttributeName": key, "KeyType": "HASH"}],
            "AttributeDefinitions": [{"AttributeName": key, "AttributeType": "S"}],
            "BillingMode": "PAY_PER_REQUEST",
            "Tags": [{"Key": "team", "Value": label}],
        }});
        stack
    };
    let p = deployed(json!({"Keyed": app("größe", "a"), "Labelled": app("id", "größe")}));
    edit(&p, json!({"Keyed": app("grüße", "a"), "Labelled": app("id", "grüße")}));
    let diff = |stack| p.cdkx(&["diff", "--safe", "--method=template", stack]);
    diff("Keyed").exits(3).says("--allow Keyed/Table");
    diff("Labelled").succeeds();
    p.cdkx(&["diff", "--method=change-set", "Keyed"]).succeeds().says("data-loss");
}

fn writer(value: &str) -> Value {
    json!({"Type": "AWS::SSM::Parameter", "Properties": {"Name": "/name", "Type": "String", "Value": value}})
}

#[test]
fn a_reader_that_is_declared_before_the_writer_is_judged_by_the_new_value() {
    let reader = || queue("{{resolve:ssm:/name}}");
    let in_one = |reader: Value, value| {
        let mut stack = reader;
        stack["Resources"]["Writer"] = writer(value);
        json!({"Reader": stack})
    };
    let in_two = |reader: Value, value| json!({"Reader": reader, "Writer": {"Resources": {"Writer": writer(value)}}});
    let apps: [&dyn Fn(Value, &'static str) -> Value; 2] = [&in_one, &in_two];
    for app in apps {
        let p = undeployed(app(topic("a"), "orders-1"));
        p.deploy_directly();
        // The parameter is older than the update that reads it.
        std::thread::sleep(Duration::from_millis(1100));
        edit(&p, app(reader(), "orders-1"));
        p.deploy_directly();
        edit(&p, app(delayed(reader()), "orders-2"));
        let deploy = ["deploy", "--all", "--concurrency=2", "--yes"];
        p.cdkx(&deploy).exits(3).says("orders-1 → orders-2").says("--allow Reader/Queue");
        assert_untouched(&p);
        if p.account.find_stack("Writer").is_some() {
            p.cdkx(&[&deploy[..], &["--allow", "Reader/Queue"]].concat()).succeeds();
            assert_eq!(p.account.queues(), ["orders-2"]);
        }
    }
}

/// Writes its `Value` to the SSM parameter `/name`, which no property gives away.
const SETTER: &str = "
import json, urllib.request as http
def handle(event, context):
    given, send = event['ResourceProperties'], http.build_opener(http.ProxyHandler({})).open
    put = dict(Name='/name', Value=given['Value'], Type='String', Overwrite=True)
    send(http.Request(given['Endpoint'], json.dumps(put).encode(), {
        'X-Amz-Target': 'AmazonSSM.PutParameter',
        'Content-Type': 'application/x-amz-json-1.1',
        'Authorization': f'AWS4-HMAC-SHA256 Credential={given[\"Scope\"]}/ssm/aws4_request, Signature=0',
    }))
    reply = {key: event[key] for key in ['StackId', 'RequestId', 'LogicalResourceId']}
    reply.update(Status='SUCCESS', PhysicalResourceId='setter')
    send(http.Request(event['ResponseURL'], json.dumps(reply).encode(), method='PUT'))
";

#[test]
fn a_reader_that_is_updated_after_a_handler_survives_until_it_is_named() {
    let p = undeployed(json!({"App": topic("a")}));
    let app = |mut stack: Value, value: &str| {
        let resources = &mut stack["Resources"];
        resources["Queue"]["DependsOn"] = "Setter".into();
        resources["Role"] = role();
        resources["Handler"] = json!({"Type": "AWS::Lambda::Function", "Properties": {
            "Code": {"ZipFile": SETTER},
            "Handler": "index.handle",
            "Runtime": "python3.11",
            "Role": {"Fn::GetAtt": ["Role", "Arn"]},
        }});
        resources["Setter"] = json!({"Type": "Custom::Setter", "Properties": {
            "ServiceToken": {"Fn::GetAtt": ["Handler", "Arn"]},
            "ServiceTimeout": "60",
            "Endpoint": p.proxy.url(),
            "Scope": format!("{}/20250101/{}", p.account.id, p.account.region),
            "Value": value,
        }});
        json!({"App": stack})
    };
    let reader = || queue("{{resolve:ssm:/name}}");
    p.account.put_ssm("/name", "orders-1");
    edit(&p, app(reader(), "orders-1"));
    p.deploy_directly();
    // A second update makes the handler's write older than the deploy that read it.
    std::thread::sleep(Duration::from_millis(1100));
    edit(&p, app(merged(reader(), topic("a")), "orders-1"));
    p.deploy_directly();

    edit(&p, app(merged(delayed(reader()), topic("a")), "orders-2"));
    p.cdkx(&["deploy", "--yes"]).exits(3).says("App/Setter").says("--allow App/Queue");
    assert_eq!(p.account.queues(), ["orders-1"]);
    assert_untouched(&p);

    p.cdkx(&["deploy", "--safe", "--allow", "App/Queue"]).succeeds();
    assert_eq!(p.account.queues(), ["orders-2"]);
}
