//! A handler may write any SSM parameter, which matters to what is updated after it.

use super::change_sets::*;
use super::*;

const NAME: &str = "{{resolve:ssm:/in}}";

fn setter(version: u8) -> Json {
    resource("Custom::Setter", json!({"Version": version}))
}

/// A queue that is updated in place when `version` changes.
fn reader(name: impl Into<Json>, version: u8) -> Json {
    resource("SQS::Queue", json!({"QueueName": name.into(), "DelaySeconds": version}))
}

fn behind(logical_id: &str, resource: Json) -> Json {
    with(resource, "DependsOn", logical_id)
}

/// The stack goes from `resources(1)` to `resources(2)`, and no SSM value has moved.
fn updated(resources: impl Fn(u8) -> Json) -> World {
    let mut world = world(stack(resources(1)), stack(resources(2)));
    world.put_ssm("/in", Some("a"));
    world.put_ssm("/aws/service/name", Some("a"));
    world
}

fn doubts_the_queue(world: &World) -> bool {
    changes(&world.last()).iter().any(|it| it.starts_with("replace? ") && it.ends_with('Q'))
}

#[test]
fn a_reader_behind_a_handler_may_be_replaced_whatever_the_change_set_says() {
    let app = |v| json!({"Q": behind("W", reader(NAME, v)), "W": setter(v)});
    let mut world = updated(app);
    assert_eq!(changes(&world.last()), ["replace? Q", "update W"]);
    world.last_step().change_set = Some(ready([
        modify("W", "Conditional").edited("Version", "Conditionally"),
        modify("Q", "False").edited("DelaySeconds", "Never"),
    ]));
    assert_eq!(changes(&world.last()), ["replace? Q", "update W"]);
    assert_eq!(changes(&offline(app(1), app(2))), ["replace? Q", "update W"]);
}

#[test]
fn a_reader_that_is_not_edited_may_be_replaced_too() {
    let mut world = updated(|v| json!({"W": setter(v), "Q": behind("W", reader(NAME, 1))}));
    assert!(doubts_the_queue(&world));
    let listed = modify("W", "Conditional").edited("Version", "Conditionally");
    world.last_step().change_set = Some(ready([listed]));
    assert!(doubts_the_queue(&world));
}

#[test]
fn a_nested_stack_that_is_not_updated_reads_nothing_again() {
    let child = stack(json!({"Q": reader(NAME, 1)}));
    let mut world =
        updated(|v| json!({"W": setter(v), "N": behind("W", nested("1.json", json!({})))}));
    world.deploy_child("Orders", "N", child.clone());
    world.want_child("1.json", child);
    assert_eq!(changes(&world.last()), ["update W"]);
}

#[test]
fn a_new_handler_counts_through_resources_that_stay() {
    assert!(doubts_the_queue(&updated(|v| {
        let mut queue = reader(NAME, v);
        queue["Properties"]["Tags"] = json!([{"Key": "topic", "Value": reference("T")}]);
        match v {
            1 => json!({"Q": queue, "T": topic("t")}),
            _ => json!({"Q": queue, "T": behind("W", topic("t")), "W": setter(1)}),
        }
    })));
}

#[test]
fn no_alarm_without_an_order_a_handler_that_runs_or_a_replacing_reference() {
    let quiet: [fn(u8) -> Json; 6] = [
        |v| json!({"A": setter(v), "Q": reader(NAME, v)}),
        |v| json!({"W": behind("Q", setter(v)), "Q": reader(NAME, v)}),
        |v| json!({"W": setter(1), "Q": behind("W", reader(NAME, v))}),
        |v| json!({"W": setter(v), "Q": behind("W", reader("{{resolve:ssm:/in:1}}", v))}),
        |v| json!({"W": setter(v), "Q": behind("W", reader("{{resolve:ssm:/aws/service/name}}", v))}),
        |v| json!({"W": setter(v), "Q": behind("W", topic(format!("{NAME}{v}")))}),
    ];
    for app in quiet {
        let changes = changes(&updated(app).last());
        assert!(changes.iter().all(|it| it.starts_with("update ")), "{}: {changes:?}", app(2));
    }
}

#[test]
fn only_a_handler_that_could_write_the_parameter_counts() {
    for (kind, action, name, counts) in [
        ("Custom::LogRetention", "", "", false),
        ("Custom::S3AutoDeleteObjects", "", "", false),
        ("Custom::AWSCDK-EKS-HelmChart", "", "", false),
        ("Custom::AWS", "getParameter", "/in", false),
        ("Custom::AWS", "putParameter", "/other", false),
        ("Custom::AWS", "putParameter", "${Name}", true),
        ("Custom::AWS", "InvokeCommand", "", true),
        ("Custom::Trigger", "", "", true),
        ("CloudFormation::CustomResource", "", "", true),
    ] {
        let world = updated(|v| {
            let call = json!({"action": action, "parameters": {"Name": name, "Value": v}});
            let handler = resource(kind, json!({"Update": call.to_string()}));
            json!({"W": handler, "Q": behind("W", reader(NAME, v))})
        });
        assert_eq!(doubts_the_queue(&world), counts, "{kind} {action} {name}");
    }
}

#[test]
fn the_order_holds_into_and_out_of_nested_stacks() {
    let with_child = |parent: &dyn Fn(u8, Json) -> Json, child: &dyn Fn(u8) -> Json| {
        let passed = if child(1)["Parameters"]["In"]["Type"] == "String" {
            json!({"In": NAME})
        } else {
            json!({})
        };
        let mut world = updated(|v| parent(v, nested(&format!("{v}.json"), passed.clone())));
        world.deploy_child("Orders", "N", child(1));
        if passed != json!({}) {
            set_parameter(&mut world, "Orders-N", "a");
        }
        world.want_child("2.json", child(2));
        world
    };
    let readers: [fn(u8) -> Json; 3] = [
        |v| stack(json!({"Q": reader(NAME, v)})),
        |v| taking(json!({"Q": reader(reference("In"), v)})),
        |v| on_ssm(json!({"Q": reader(reference("In"), v)})),
    ];
    for child in readers {
        let ordered = with_child(&|v, it| json!({"N": behind("W", it), "W": setter(v)}), &child);
        assert!(doubts_the_queue(&ordered), "{}", child(2));
        let beside = with_child(&|v, it| json!({"A": setter(v), "N": it}), &child);
        assert!(!doubts_the_queue(&beside), "{}", child(2));
    }
    let parent = |v, it| json!({"N": it, "Q": behind("N", reader(NAME, v))});
    assert!(doubts_the_queue(&with_child(&parent, &|v| stack(json!({"W": setter(v)})))));
}
