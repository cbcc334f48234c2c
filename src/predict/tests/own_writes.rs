//! The SSM parameters that a run writes reach their readers, in any order of declaration.

use super::*;
use crate::predict::cross_stack::order;

fn writer(name: &str, value: &str) -> Json {
    resource("SSM::Parameter", json!({"Name": name, "Type": "String", "Value": value}))
}

fn read(name: &str) -> String {
    format!("{{{{resolve:ssm:{name}}}}}")
}

/// The app goes from `app("a")` to `app("b")`, while each of `stored` holds `a`.
fn world_of(stored: &[&str], app: impl Fn(&str) -> Vec<(&'static str, Json)>) -> World {
    let mut world = World::default();
    stored.iter().for_each(|name| world.put_ssm(name, Some("a")));
    for ((name, before), (_, after)) in app("a").into_iter().zip(app("b")) {
        world.deploy(name, before);
        world.want(name, after);
    }
    world
}

#[test]
fn a_reader_that_is_declared_first_sees_its_stacks_write_under_any_spelling() {
    for name in ["/name", "name", "arn:aws:ssm:us-east-1:123456789012:parameter/name"] {
        let world = world_of(&[name], |value| {
            vec![("App", stack(json!({"A": queue(read(name)), "Z": writer("/name", value)})))]
        });
        assert_eq!(changes(&world.last()), ["replace A", "update Z"], "{name}");
    }
}

#[test]
fn a_chain_of_writes_is_followed_against_the_order_of_declaration() {
    let world = world_of(&["/first", "/second"], |value| {
        let resources = json!({
            "A": queue(read("/second")),
            "B": writer("/second", &read("/first")),
            "C": writer("/first", value),
            "Other": queue(read("/first:1")),
        });
        vec![("App", stack(resources))]
    });
    assert_eq!(changes(&world.last()), ["replace A", "update B", "update C"]);
}

#[test]
fn an_sdk_call_that_puts_a_parameter_is_a_write_and_one_that_gets_it_is_not() {
    for (action, expected) in
        [("putParameter", &["replace A", "update Z"][..]), ("getParameter", &["update Z"])]
    {
        let world = world_of(&["/name"], |value| {
            let parameters = json!({"Name": "/name", "Value": value});
            let call = json!({"service": "SSM", "action": action, "parameters": parameters});
            let custom = resource("Custom::AWS", json!({"Update": call.to_string()}));
            vec![("App", stack(json!({"A": queue(read("/name")), "Z": custom})))]
        });
        assert_eq!(changes(&world.last()), expected, "{action}");
    }
}

#[test]
fn a_parameter_of_the_stack_itself_is_read_before_its_write() {
    let world = world_of(&["/in"], |value| {
        vec![("App", on_ssm(json!({"A": queue(reference("In")), "Z": writer("/in", value)})))]
    });
    assert_eq!(changes(&world.last()), ["update Z"]);
}

#[test]
fn a_writer_goes_before_its_reader_or_else_waits_for_it() {
    let world = world_of(&["/name"], |value| {
        vec![
            ("Reader", stack(json!({"It": queue(read("/name"))}))),
            ("Other", stack(json!({"It": topic(value)}))),
            ("Writer", stack(json!({"It": writer("/name", value)}))),
        ]
    });
    let predictions = world.outcome().unwrap().predictions;
    let mut steps = world.request.steps;
    assert_eq!(order::writers_first(&steps, &predictions), Some(vec![1, 2, 0]));
    assert_eq!(predictions[2].plan.after, [0].into());

    steps[1].stack.dependencies.push("Reader".into());
    steps[2].stack.dependencies.push("Other".into());
    assert_eq!(order::writers_first(&steps, &predictions), None);
}

#[test]
fn offline_a_parameter_has_the_values_that_the_templates_write() {
    let put = |name: &str, value: &str| {
        let call = json!({"action": "putParameter", "parameters": {"Name": name, "Value": value}});
        resource("Custom::AWS", json!({"Update": call.to_string()}))
    };
    for write in [writer, put] {
        let app = |value| json!({"A": queue(read("/name")), "B": queue(read("/other")), "Z": write("/name", value)});
        let plan = offline(app("a"), app("b"));
        assert_eq!(changes(&plan), ["replace A", "update Z"]);
        assert_eq!(causes(change(&plan, "A")), ["SSM /name < code"]);
        assert_eq!(changes(&offline(app("a"), app("a"))), NOTHING);

        let unwritten = json!({"A": queue(read("/name")), "B": queue(read("/other"))});
        assert_eq!(changes(&offline(unwritten.clone(), app("a"))), ["create Z", "replace? A"]);
        assert_eq!(changes(&offline(app("a"), unwritten)), ["delete Z"]);
    }
    let app = |value| json!({"A": queue(read("/name")), "Z": put("/name", value)});
    assert_eq!(changes(&offline(app("${A}"), app("${B}"))), ["replace? A", "update Z"]);
}

#[test]
fn offline_a_chain_of_writes_is_followed_and_a_respelled_name_is_no_change() {
    let app = |name: String, value| json!({"A": queue(name), "B": writer("/second", &read("/first")), "C": writer("/first", value)});
    let plan = offline(app(read("/second"), "a"), app(read("/second"), "b"));
    assert_eq!(changes(&plan), ["replace A", "update B", "update C"]);
    assert_eq!(changes(&offline(app("a".into(), "a"), app(read("/second"), "a"))), NOTHING);
}
