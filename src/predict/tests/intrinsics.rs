//! What each intrinsic, pseudo parameter and kind of parameter evaluates to.

use super::*;
use crate::model::plan::PolicyAction;
use crate::template::Template;

const SURROUNDINGS: &str = "
Parameters:
  Text: {Type: String, Default: x}
  List: {Type: CommaDelimitedList, Default: 'a, b'}
  Numbers: {Type: List<Number>, Default: '1,2'}
  Stored: {Type: 'AWS::SSM::Parameter::Value<List<String>>', Default: /list}
Mappings:
  Sizes: {us-east-1: {Small: 1.10, Zones: [a, b]}}
Conditions:
  Yes: !Equals [!Ref Text, x]
  No: !Not [!Condition Yes]
  Unknown: !Equals [!Novel 1, x]
  Both: !And [!Condition Yes, !Condition No]
  Either: !Or [!Condition Unknown, !Condition Yes]
  Neither: !And [!Condition Unknown, !Condition No]
Resources:
  Queue: {Type: 'AWS::SQS::Queue', Properties: {QueueName: named}}
  It:
    Type: Custom::It
    Properties:
      Value: ";

fn evaluated(yaml: &str) -> Json {
    let template = Template::parse(&format!("{SURROUNDINGS}{yaml}")).unwrap();
    let mut world = World::default();
    world.put_ssm("/list", Some("p,q"));
    world.want("Orders", template.root().clone().into()).notification_arns =
        Some(vec!["arn:topic".into()]);
    change(&world.last(), "It").after.as_ref().unwrap().properties.get("Value").shown()
}

#[test]
fn each_expression_has_its_value() {
    for (yaml, expected) in [
        ("!Ref Text", json!("x")),
        ("!Ref List", json!(["a", "b"])),
        ("!Ref Numbers", json!(["1", "2"])),
        ("!Ref Stored", json!(["p", "q"])),
        ("!Ref Queue", json!("${Queue}")),
        ("!Ref AWS::NoValue", Json::Null),
        ("[a, !Ref 'AWS::NoValue', b]", json!(["a", "b"])),
        ("!Ref AWS::NotificationARNs", json!(["arn:topic"])),
        ("!Ref AWS::StackId", json!("${AWS::StackId}")),
        (
            "!Sub ${AWS::Partition} ${AWS::Region} ${AWS::AccountId} ${AWS::URLSuffix} ${AWS::StackName}",
            json!("aws us-east-1 123456789012 amazonaws.com Orders"),
        ),
        ("!GetAtt Queue.Arn", json!("${Queue.Arn}")),
        ("!GetAtt [Queue, QueueName]", json!("named")),
        ("{'Fn::GetAtt': Queue.QueueName}", json!("named")),
        ("!Sub '${Text}-${!Text}-${Queue.QueueName}-${'", json!("x-${Text}-named-${")),
        ("!Sub ['${Text}${Own}', {Text: y, Own: !Ref Text}]", json!("yx")),
        ("!Join ['-', [a, !Ref Text, !Ref Queue]]", json!("a-x-${Queue}")),
        ("!Join ['-', !Ref List]", json!("a-b")),
        ("!Split ['|', 'a||b']", json!(["a", "", "b"])),
        ("!Select [1, !Ref List]", json!("b")),
        ("!Select [0, [a, !Novel 1]]", json!("a")),
        ("!Select [2, !Ref List]", json!("${Fn::Select}")),
        ("!Select [0, !GetAZs '']", json!("${Fn::GetAZs}")),
        ("!FindInMap [Sizes, !Ref 'AWS::Region', Small]", json!("1.10")),
        ("!FindInMap [Sizes, us-east-1, Zones]", json!(["a", "b"])),
        ("!FindInMap [Sizes, mars, Small, {DefaultValue: d}]", json!("d")),
        ("!Cidr [10.0.0.0/16, 2, 8]", json!(["10.0.0.0/24", "10.0.1.0/24"])),
        ("!Cidr ['2001:db8::/56', 2, 64]", json!(["2001:db8::/64", "2001:db8:0:1::/64"])),
        ("!Join ['', [!Base64 hi]]", json!("aGk=")),
        ("!Length [a, b, c]", json!("3")),
        (
            "!ToJsonString {b: !Ref List, a: [true, !Sub '\"${Queue}'], c: !Ref 'AWS::NoValue'}",
            json!(r#"{"b":["a","b"],"a":[true,"\"${Queue}"]}"#),
        ),
        ("!If [Yes, a, b]", json!("a")),
        ("!If [No, a, b]", json!("b")),
        ("!If [Both, a, b]", json!("b")),
        ("!If [Either, a, b]", json!("a")),
        ("!If [Neither, a, b]", json!("b")),
        ("!If [Unknown, a, a]", json!("a")),
        ("!If [Unknown, a, b]", json!("${Fn::Novel}")),
        ("!Novel [1]", json!("${Fn::Novel}")),
    ] {
        assert_eq!(evaluated(yaml), expected, "{yaml}");
    }
}

#[test]
fn a_name_respelled_to_the_same_value_is_no_change() {
    let respelled = json!({"Fn::Join": ["-", ["q", reference("AWS::Region")]]});
    assert_eq!(
        changes(&edit(json!({"It": queue("q-us-east-1")}), json!({"It": queue(respelled)}))),
        NOTHING
    );
    let using = |name| json!({"Queue": queue("q"), "It": topic(name)});
    let joined = json!({"Fn::Join": ["", [attribute("Queue", "Arn"), "/*"]]});
    assert_eq!(changes(&edit(using(joined), using(json!({"Fn::Sub": "${Queue.Arn}/*"})))), NOTHING);
}

#[test]
fn an_intrinsic_that_is_not_known_is_equal_only_to_the_same_call() {
    let using = |argument| json!({"It": queue(json!({"Fn::Novel": argument}))});
    assert_eq!(changes(&edit(using(1), using(1))), NOTHING);
    assert_eq!(changes(&edit(using(1), using(2))), ["replace? It"]);
}

#[test]
fn a_policy_can_be_given_by_reference() {
    let kept = with(queue("a"), "DeletionPolicy", reference("In"));
    let mut world =
        world(taking(json!({"T": topic("t"), "It": kept})), stack(json!({"T": topic("t")})));
    set_parameter(&mut world, "Orders", "Retain");
    assert_eq!(world.last().changes[0].policy_action, Some(PolicyAction::Retained));
}

#[test]
fn encoded_text_is_compared_with_plain_text_by_its_encoding() {
    let named = |name| json!({"Queue": queue("q"), "It": queue(name)});
    let encoded = |text| named(json!({"Fn::Base64": {"Fn::Sub": text}}));
    assert_eq!(changes(&edit(named(json!("aGk=")), encoded("hi"))), NOTHING);
    assert_eq!(changes(&edit(encoded("a${Queue}"), encoded("b${Queue.Arn}"))), ["replace It"]);
    assert_eq!(changes(&edit(encoded("${Queue}a"), encoded("${Queue}b"))), ["replace It"]);
    assert_eq!(
        changes(&edit(named(json!({"Fn::Sub": "${Queue}="})), encoded("${Queue}b"))),
        ["replace? It"]
    );
}

#[test]
fn a_name_that_may_have_been_absent_may_have_been_anything() {
    let template =
        |name| json!({"A": queue("a"), "B": queue(name), "It": topic(attribute("B", "QueueName"))});
    let plan = edit(template(json!({"Fn::Novel": 1})), template(reference("A")));
    assert_eq!(changes(&plan), ["replace? B", "update? It"]);
}
