//! Prediction from end to end: by value, through nested stacks and across stacks.

use serde_json::{Value, json};

use crate::support::templates::{echo, from_ssm, queue_resource};
use crate::support::{Project, When};

/// A nested stack that takes `given` as its parameter `In`.
fn nested(given: Value, mut template: Value) -> Value {
    template["Parameters"] = json!({"In": {"Type": "String"}});
    json!({"Type": "AWS::CloudFormation::Stack", "Template": template, "Properties": {"Parameters": {"In": given}}})
}

fn single(resource: Value) -> Value {
    json!({"Orders": {"Resources": {"It": resource}}})
}

/// Each change of the first stack, such as `replace Orders/Queue`.
fn changes(report: &Value) -> Vec<String> {
    let line = |change: &Value| {
        format!("{} {}", change["action"].as_str().unwrap(), change["address"].as_str().unwrap())
    };
    report["stacks"][0]["changes"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn an_ssm_value_that_replaces_a_queue_two_levels_down_stops_the_deploy() {
    let input = || json!({"Ref": "In"});
    let inner = nested(input(), json!({"Resources": {"Queue": queue_resource(input())}}));
    let outer = nested(input(), json!({"Resources": {"Inner": inner}}));
    let p = Project::light(
        json!({"Orders": {"Parameters": {"In": from_ssm("/name")}, "Resources": {"Outer": outer}}}),
    );
    p.account.put_ssm("/name", "orders-1");
    p.deploy_directly();
    p.account.put_ssm("/name", "orders-2");

    p.cdkx(&["deploy", "--yes"])
        .exits(3)
        .says("orders-1 → orders-2")
        .says("because SSM /name")
        .says("--allow Orders/Outer/Inner/Queue");
    assert_eq!(p.account.queues(), ["orders-1"]);
    p.account.assert_nothing_left_behind();
}

#[test]
fn an_ssm_value_that_removes_a_queue_through_a_condition_stops_the_deploy() {
    let mut optional = queue_resource("optional");
    optional["Condition"] = "On".into();
    let p = Project::light(json!({"Orders": {
        "Parameters": {"In": from_ssm("/switch")},
        "Conditions": {"On": {"Fn::Equals": [{"Ref": "In"}, "on"]}},
        "Resources": {"Queue": optional, "Other": queue_resource("other")},
    }}));
    p.account.put_ssm("/switch", "on");
    p.deploy_directly();
    p.account.put_ssm("/switch", "off");

    p.cdkx(&["deploy", "--yes"]).exits(3).says("because SSM /switch").says("--allow Orders/Queue");
    assert_eq!(p.account.queues(), ["optional", "other"]);
}

#[test]
fn an_edit_to_one_nested_stack_does_not_alarm_about_its_sibling() {
    let app = |value: &str| {
        let resources =
            json!({"Setting": echo("/setting", value), "Queue": queue_resource("first")});
        let name = json!({"Value": {"Fn::GetAtt": ["Queue", "QueueName"]}});
        let reader =
            json!({"Resources": {"Queue": queue_resource(json!({"Fn::Sub": "${In}-next"}))}});
        json!({"Orders": {"Resources": {
            "A": nested(json!("x"), json!({"Resources": resources, "Outputs": {"Name": name}})),
            "B": nested(json!({"Fn::GetAtt": ["A", "Outputs.Name"]}), reader),
        }}})
    };
    let p = Project::light(app("old"));
    p.deploy_directly();
    p.light_app(app("new"));

    p.cdkx(&["deploy", "--safe"]).succeeds().never_says("replace");
    assert_eq!(p.account.ssm("/setting").unwrap(), "new");
    assert_eq!(p.account.queues(), ["first", "first-next"]);
}

#[test]
fn a_name_respelled_to_the_same_value_is_no_change() {
    let p = Project::light(single(queue_resource("orders-1")));
    p.deploy_directly();
    p.light_app(single(queue_resource(json!({"Fn::Join": ["-", ["orders", "1"]]}))));

    let report = p.cdkx(&["diff", "--safe", "--format", "json"]).succeeds().json();
    assert_eq!((changes(&report), &report["findings"]), (vec![], &json!([])));
}

#[test]
fn consumers_whose_inputs_alone_moved_are_deployed() {
    let app = |value: &str| {
        let output = json!({"Fn::GetStackOutput": {"StackName": "Base", "OutputName": "Out"}});
        json!({
            "Base": {"Resources": {"It": echo("/base", value)}, "Outputs": {"Out": {"Value": value}}},
            "ByOutput": {"Stack": {"dependsOn": ["Base"]}, "Resources": {"It": echo("/by-output", output)}},
            "BySsm": {
                "Stack": {"dependsOn": ["Base"]},
                "Parameters": {"In": from_ssm("/base")},
                "Resources": {"It": echo("/by-ssm", json!({"Ref": "In"}))},
            },
        })
    };
    let p = Project::light(app("old"));
    p.deploy_directly();
    p.light_app(app("new"));

    p.cdkx(&["deploy", "--all", "--safe"]).succeeds();
    assert_eq!(["/by-output", "/by-ssm"].map(|name| p.account.ssm(name).unwrap()), ["new", "new"]);
    p.account.assert_nothing_left_behind();
}

#[test]
fn non_ascii_text_is_no_change_until_it_is_edited_at_the_same_length() {
    let p = Project::light(single(echo("/greeting", "café")));
    p.deploy_directly();
    p.cdkx(&["diff", "--fail"]).succeeds().says("There were no differences");

    p.light_app(single(echo("/greeting", "cafè")));
    p.cdkx(&["deploy", "--safe"]).succeeds();
    assert_eq!(p.account.ssm("/greeting").unwrap(), "cafè");
}

#[test]
fn diff_gives_one_answer_as_json_with_a_change_set_or_with_reads_alone() {
    let p = Project::light(json!({"Orders": {
        "Parameters": {"In": from_ssm("/name")},
        "Resources": {"Queue": queue_resource(json!({"Ref": "In"}))},
    }}));
    p.account.put_ssm("/name", "orders-1");
    p.deploy_directly();
    p.account.put_ssm("/name", "orders-2");

    let read_only = p.cdkx(&["diff", "--method", "template", "--format", "json"]).succeeds().json();
    let calls = p.proxy.calls(When::cdkx("*"));
    assert!(calls.iter().any(|call| call.action == "GetTemplate"));
    for call in calls {
        let is_allowed = match call.action.as_str() {
            "GetCallerIdentity" => true,
            "AssumeRole" => call.param("RoleArn").contains("-lookup-role-"),
            action => {
                ["Describe", "Get", "List"].iter().any(|verb| action.starts_with(verb))
                    && call.bootstrap_role() == Some("lookup")
            }
        };
        assert!(is_allowed, "{} as {:?} with {:?}", call.action, call.role, call.params);
    }

    let with_change_set = p.cdkx(&["diff", "--format", "json"]).succeeds().json();
    p.account.assert_nothing_left_behind();
    for (report, has_change_set) in [(read_only, false), (with_change_set, true)] {
        assert_eq!(changes(&report), ["replace Orders/Queue"]);
        let (stack, finding) = (&report["stacks"][0], &report["findings"][0]);
        let change = &stack["changes"][0];
        let found = json!([
            [
                report["format"],
                stack["id"],
                stack["name"],
                stack["account"],
                stack["region"],
                stack["change_set"]
            ],
            [
                change["logical_id"],
                change["type"],
                change["certain"],
                change["causes"][0]["kind"],
                change["causes"][0]["name"]
            ],
            [
                finding["code"],
                finding["verdict"],
                finding["address"],
                finding["message"].is_string()
            ],
        ]);
        let expected = json!([
            [1, "Orders", "Orders", p.account.id, p.account.region, has_change_set],
            ["Queue", "AWS::SQS::Queue", true, "ssm", "/name"],
            ["data-loss", "confirm", "Orders/Queue", true],
        ]);
        assert_eq!(found, expected);
    }
}

#[test]
fn diff_against_a_file_makes_no_call_of_its_own() {
    let p = Project::light(single(queue_resource("orders-2")));
    p.write("old one.yaml", "Resources:\n  It:\n    Type: AWS::SQS::Queue\n    Properties:\n      QueueName: !Join ['-', [orders, 1]]\n");

    p.cdkx(&["diff", "--template", "old one.yaml"]).succeeds().says("orders-1 → orders-2");
    assert_eq!(p.proxy.calls(When::cdkx("*")).len(), 0);
}

#[test]
fn a_producer_deployed_alone_moves_only_the_outputs_of_what_it_touched() {
    let base = |name: &str| {
        json!({
            "Resources": {"Stays": queue_resource("stays"), "Moves": queue_resource(name)},
            "Outputs": {"PublishOutputRefStays": {"Value": {"Ref": "Stays"}}, "PublishOutputRefMoves": {"Value": {"Ref": "Moves"}}},
        })
    };
    let reading = |name: &str| {
        let source = json!({"StackName": "Base", "OutputName": format!("PublishOutputRef{name}")});
        echo(&format!("/{name}"), json!({"Fn::GetStackOutput": source}))
    };
    let orders = json!({"Stack": {"dependsOn": ["Base"]}, "Resources": {"Stays": reading("Stays"), "Moves": reading("Moves")}});
    let p = Project::light(json!({"Base": base("first"), "Orders": orders}));
    p.deploy_directly();
    p.light_app(json!({"Base": base("second")}));
    p.deploy_directly();
    p.light_app(json!({"Base": base("second"), "Orders": orders}));
    // The emulator dates every resource by its stack's last update; AWS only those that it touches.
    p.proxy.on(When::cdkx("ListStackResources").mentioning("Base"), |call| {
        call.forward().edit(|xml| {
            let backdated = |member: &str| match member.split_once("<LastUpdatedTimestamp>") {
                Some((start, date)) if member.contains(">Stays<") => {
                    format!("{start}<LastUpdatedTimestamp>2020{}", &date[4..])
                }
                _ => member.to_owned(),
            };
            xml.split_inclusive("</member>").map(backdated).collect()
        })
    });

    let report =
        p.cdkx(&["diff", "Orders", "--exclusively", "--method", "template", "--format", "json"]);
    assert_eq!(changes(&report.succeeds().json()), ["update Orders/Moves"]);
}
