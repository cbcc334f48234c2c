//! Templates that would never finish, or would fill the memory or the stack, are refused.

use super::*;

fn refusal(template: Json) -> String {
    let mut world = World::default();
    world.want("Orders", template.clone());
    world.want_child("self.json", template);
    world.outcome().err().expect("a refusal").message
}

/// Parameters, each of which makes its value from that of the one before.
fn chain(length: usize, link: impl Fn(Json) -> Json) -> Json {
    let parameter = |at: usize| {
        let value =
            if at == 0 { json!("x,") } else { link(attribute(&format!("P{}", at - 1), "Value")) };
        (format!("P{at}"), resource("SSM::Parameter", json!({"Value": value})))
    };
    stack((0..length).rev().map(parameter).collect())
}

fn doubled(value: Json) -> Json {
    json!({"Fn::Join": ["", [value, value]]})
}

#[test]
fn a_cycle_of_references_is_named() {
    let message = refusal(stack(
        json!({"A": topic(reference("B")), "B": topic(json!({"Fn::Sub": "${A.Arn}"}))}),
    ));
    assert_eq!(
        message,
        "the template of Orders: resources refer to each other in a cycle: A → B → A"
    );
}

#[test]
fn conditions_in_a_cycle_or_too_long_a_chain_are_refused() {
    let conditional = |last: usize| {
        let not = |at| {
            (format!("C{at}"), json!({"Fn::Not": [{"Condition": format!("C{}", (at + 1) % last)}]}))
        };
        with(
            stack(json!({"It": with(topic("t"), "Condition", "C0")})),
            "Conditions",
            (0..last).map(not).collect::<Json>(),
        )
    };
    assert!(refusal(conditional(2)).contains("condition C0 depends on itself"));
    assert!(refusal(conditional(5000)).contains("limit of 256 levels"));
}

#[test]
fn a_long_chain_of_references_is_fine() {
    let template = chain(2000, |value| value);
    assert_eq!(world(template.clone(), template).last().action, StackAction::Unchanged);
}

#[test]
fn values_that_grow_or_nest_without_end_are_refused() {
    assert!(refusal(chain(60, doubled)).contains("limit of 256 MB"));
    assert!(refusal(chain(60, |value| json!([value, value]))).contains("limit of 256 MB"));
    let wrapped = |value| (0..50).fold(value, |inner, _| Json::Array(vec![inner]));
    assert!(refusal(chain(200, wrapped)).contains("limit of 256 levels"));
}

#[test]
fn a_split_into_too_many_items_is_unknown() {
    let mut template = chain(19, doubled);
    template["Resources"]["It"] = topic(json!({"Fn::Split": [",", attribute("P18", "Value")]}));
    let mut world = World::default();
    world.want("Orders", template);
    assert!(!change(&world.last(), "It").after.as_ref().unwrap().properties.is_known());
}

#[test]
fn a_nested_stack_that_includes_itself_is_refused() {
    let inner = nested("self.json", json!({}));
    assert!(refusal(stack(json!({"A": inner, "B": inner}))).contains("limit of 32 levels"));
}

#[test]
fn nested_stacks_share_one_limit() {
    let mut template = chain(24, doubled);
    template["Resources"]["Inner"] = nested("self.json", json!({}));
    assert!(refusal(template).contains("limit of 256 MB"));
}
