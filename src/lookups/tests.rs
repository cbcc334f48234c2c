use globset::{Glob, GlobSet};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value as Json, json};

use super::answer::{self, Answer};
use super::key::Key;
use super::{Values, effect, file, value};
use crate::model::plan::{Action, Change, Impact, PropertyChange};
use crate::secrets::Secrets;

/// The key that aws-cdk-lib makes.
fn key_of(provider: &str, props: &Json) -> String {
    fn pairs(value: &Json, name: &str) -> Vec<String> {
        let inside = |(step, item): (String, &Json)| pairs(item, &format!("{name}.{step}"));
        match value {
            Json::Object(map) => map.iter().map(|(k, v)| (k.clone(), v)).flat_map(inside).collect(),
            Json::Array(list) => (0..).map(|i| format!("{i}")).zip(list).flat_map(inside).collect(),
            Json::String(text) => vec![format!("{}={}", &name[1..], text.replace(':', "$:"))],
            other => vec![format!("{}={other}", &name[1..])],
        }
    }
    let mut pairs = pairs(props, "");
    pairs.sort();
    format!("{provider}:{}", pairs.join(":"))
}

fn placed(mut props: Json) -> Json {
    (props["account"], props["region"]) = ("111111111111".into(), "eu-west-1".into());
    props
}

fn read_back(provider: &str, props: &Json) -> Option<Json> {
    Key::parse(&key_of(provider, props)).unwrap().props.map(Json::from)
}

fn values(json: Json) -> Values {
    json.as_object().unwrap().clone()
}

#[test]
fn every_providers_key_is_read_back() {
    let twelve: Vec<_> = (0..12).map(|n| format!("Property{n}")).collect();
    for (provider, props) in [
        ("ssm", json!({"parameterName": "/a/b.c", "additionalCacheKey": "x=y:z"})),
        ("ssm", json!({"parameterName": "arn:aws:ssm:eu-west-1:222222222222:parameter/a:3"})),
        ("ssm", json!({"parameterName": "true"})),
        ("availability-zones", json!({})),
        (
            "ami",
            json!({"owners": ["137112412989"], "filters": {"name": ["a*", "b"], "tag:a.b": ["1"]}}),
        ),
        ("vpc-provider", json!({"filter": {}, "returnAsymmetricSubnets": true})),
        ("vpc-provider", json!({"filter": {"isDefault": "true", "tag:aws:cdk.x/y": "a:b/c"}})),
        ("hosted-zone", json!({"domainName": "example.com", "privateZone": false})),
        ("endpoint-service-availability-zones", json!({"serviceName": "com.amazonaws.s3"})),
        ("security-group", json!({"securityGroupName": "a=b", "vpcId": "vpc-1"})),
        ("load-balancer", json!({"loadBalancerTags": [{"key": "a:b", "value": "1"}]})),
        ("load-balancer-listener", json!({"loadBalancerArn": "arn:aws:x", "listenerPort": 443})),
        ("key-provider", json!({"aliasName": "alias/a"})),
        (
            "cc-api-provider",
            json!({"typeName": "AWS::IAM::Role", "exactIdentifier": "7", "propertiesToReturn": twelve}),
        ),
        (
            "cc-api-provider",
            json!({"typeName": "A::B::C", "propertyMatch": {"A.B": "x"}, "propertiesToReturn": []}),
        ),
        ("plugin", json!({"pluginName": "vault", "path": "a/b"})),
    ] {
        let props = placed(props);
        assert_eq!(read_back(provider, &props), Some(props));
    }
}

#[test]
fn a_key_with_several_readings_is_given_none() {
    for (provider, props) in [
        ("vpc-provider", json!({"filter": {"tag:a=b": "c"}})),
        ("vpc-provider", json!({"filter": {"tag:a": "b=c"}})),
        ("hosted-zone", json!({"domainName": "ends-in$"})),
        ("cc-api-provider", json!({"typeName": "A::B::C", "propertyMatch": {"Port": 5432}})),
        ("plugin", json!({"pluginName": "vault", "version": 2})),
        ("plugin", json!({"pluginName": "vault", "a": {"b": "c"}})),
    ] {
        assert_eq!(read_back(provider, &placed(props.clone())), None, "{props}");
    }
}

#[test]
fn other_keys_are_not_lookups() {
    for key in [
        "acknowledged-issue-numbers",
        "@aws-cdk/core:bootstrapQualifier",
        "ssm:prefix",
        "ssm:name=a",
        "plugin:enabled",
        "mine:account=1:region=r",
    ] {
        assert_eq!(Key::parse(key), None);
    }
}

#[test]
fn what_aws_moves_is_a_pin() {
    let is_pin = |provider, props| Key::parse(&key_of(provider, &placed(props))).unwrap().is_pin();
    assert!(is_pin("ami", json!({})) && is_pin("availability-zones", json!({})));
    assert!(is_pin("ssm", json!({"parameterName": "/aws/service/ami-amazon-linux-latest/x"})));
    assert!(!is_pin("ssm", json!({"parameterName": "/mine/aws/service/x"})));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_reading_gives_the_same_key_again(name in "[a.:=/$é]{0,6}", text in "[a1.:=/$é]{0,6}") {
        let props = placed(json!({"filter": {format!("tag:{name}"): text}}));
        if let Some(reading) = read_back("vpc-provider", &props) {
            prop_assert_eq!(key_of("vpc-provider", &reading), key_of("vpc-provider", &props));
        }
    }

    #[test]
    fn any_text_is_parsed_without_a_panic(rest in "(filters|owners|account|region|[0.:=$é]){0,14}") {
        let text = format!("ami:{rest}");
        prop_assert!(Key::parse(&text).is_none_or(|key| key.text == text));
    }
}

#[test]
fn only_a_known_absence_is_one() {
    let answer = |message: &str| Answer::of_provider(json!({"$providerError": message}));
    for absent in [
        "Found zones: [] for dns:example.com, privateZone:undefined, but wanted exactly 1 zone",
        "Could not find any VPCs matching {}",
        "The security group 'sg-1' does not exist",
    ] {
        assert_eq!(answer(absent), Answer::Absent);
    }
    for failure in [
        "Found zones: [{\"Id\":\"a\"},{\"Id\":\"b\"}] for dns:example.com",
        "User is not authorized to perform ec2:DescribeVpcs",
        "No load balancer listeners found matching arn arn:aws:x",
        "The role does not exist",
    ] {
        assert_eq!(answer(failure), Answer::Failed(failure.into()));
    }
}

#[test]
fn answers_are_read_from_the_log() {
    let log = "[10:00:00] Reading\n\
        [10:00:00] Setting \"a:b=\"c\"\" context to [\"x\"]\n\
        [10:00:01] Setting \"d\" context to {\"$providerError\":\"no\\nway\"}\n";
    let answers = answer::in_log(log);
    assert_eq!(answers["a:b=\"c\""], Answer::Found(json!(["x"])));
    assert_eq!(answers["d"], Answer::Failed("no way".into()));
}

#[test]
fn order_is_no_difference_and_items_go_by_their_ids() {
    let subnet = |id, table| json!({"subnetId": id, "routeTableId": table});
    let vpc = |subnets, zones| json!({"subnetGroups": [{"name": "Private", "subnets": subnets}], "zones": zones});
    let cached = vpc(json!([subnet("s-1", "r-1"), subnet("s-2", "r-2")]), json!(["a", "b"]));
    let shuffled = vpc(json!([subnet("s-2", "r-2"), subnet("s-1", "r-1")]), json!(["b", "a"]));
    let swapped = vpc(json!([subnet("s-1", "r-2"), subnet("s-2", "r-1")]), json!(["a", "b"]));
    assert!(value::same(&cached, &shuffled));
    assert!(!value::same(&cached, &swapped));
    assert!(!value::same(&json!("a,b"), &json!("b,a")));
    assert!(!value::same(&json!([{"name": "a"}, {"name": "a"}]), &json!([{"name": "a"}])));
    let shown = value::marked("k", &swapped, &Secrets::default()).shown();
    assert_eq!(shown["subnetGroups"]["Private"]["subnets"]["s-1"]["routeTableId"], "r-2");
}

#[test]
fn secrets_are_found_by_key_mask_and_field() {
    let masks = GlobSet::builder().add(Glob::new("/licence/*").unwrap()).build().unwrap();
    let mut secrets = Secrets::new(masks);
    let ssm = |name| key_of("ssm", &placed(json!({"parameterName": name})));
    for (key, value) in [
        (ssm("/db/password"), json!("first-value")),
        (ssm("/licence/main"), json!("second-value")),
        ("plugin:pluginName=p".into(), json!({"user": "plain-user", "apiKey": "third-value"})),
        ("dbPassword".into(), json!("fourth-value")),
        ("@aws-cdk/aws-secretsmanager:someFlag".into(), json!(true)),
        (ssm("/db/host"), json!("plain-host")),
    ] {
        assert!(!value::marked(&key, &value, &secrets).to_string().contains("-value"), "{key}");
        value::remember_secrets(&key, &value, &mut secrets);
    }
    assert_eq!(
        secrets
            .redact("first-value second-value third-value fourth-value true plain-user plain-host"),
        "(sensitive) (sensitive) (sensitive) (sensitive) true plain-user plain-host"
    );
}

#[test]
fn a_rewrite_keeps_places_and_other_peoples_edits() {
    let read = values(json!({"z": "1", "k": "old", "a": []}));
    let updates = values(json!({"new": "ours", "k": "live", "both": "ours"}));
    let edited = values(json!({"z": "2", "k": "old", "a": [], "both": "theirs"}));
    assert_eq!(
        file::rewrite(&read, &edited, &updates).unwrap().unwrap(),
        "{\n  \"z\": \"2\",\n  \"k\": \"live\",\n  \"a\": [],\n  \"both\": \"theirs\",\n  \"new\": \"ours\"\n}\n"
    );
    let refresh = values(json!({"k": "live"}));
    assert_eq!(file::rewrite(&read, &refresh, &refresh), Ok(None));
    for current in [json!({"k": "theirs"}), json!({})] {
        let error = file::rewrite(&read, &values(current), &refresh).unwrap_err();
        assert_eq!(error.message, "k was edited while cdkx was running");
    }
}

#[test]
fn what_a_control_also_shows_is_noise() {
    let live = ["v2".to_owned()];
    let matters = |sides: [Json; 3]| effect::matters(&sides[0], &sides[1], &sides[2], &live);
    let stamped = |time: u8, name| json!({"Built": time, "List": [time, name]});
    assert!(!matters([stamped(1, "a"), stamped(2, "a"), stamped(3, "a")]));
    assert!(matters([stamped(1, "a"), stamped(2, "b"), stamped(3, "a")]));
    assert!(!matters([json!("v1-10"), json!("v1-11"), json!("v1-12")]));
    assert!(matters([json!("v1-10"), json!("v2-11"), json!("v1-12")]));
    assert!(!matters([json!({"Id1": "a"}), json!({"Id2": "a"}), json!({"Id3": "a"})]));
    assert!(matters([json!({"Id1": "v1"}), json!({"Id2": "v2"}), json!({"Id3": "v1"})]));
    assert!(matters([json!({"Id1": "a"}), json!({"Id2": "a", "More": 1}), json!({"Id3": "a"})]));
    assert!(matters([stamped(1, "a"), Json::Null, stamped(3, "a")]));
}

#[test]
fn a_preview_leaves_the_noise_out() {
    let property =
        |path: &str, impact| PropertyChange { path: path.into(), impact, ..Default::default() };
    let change = |address: &str, action, properties| Change {
        address: address.into(),
        action,
        properties,
        ..Change::default()
    };
    let (name, delay) = (property("Name", Impact::Replaces), property("Delay", Impact::InPlace));
    let noise = [
        change("Noisy", Action::Replace, vec![name.clone()]),
        change("Both", Action::Replace, vec![name.clone()]),
        change("Random2", Action::Create, vec![]),
    ];
    let trial = vec![
        noise[0].clone(),
        change("Both", Action::Replace, vec![name.clone(), delay]),
        change("Random1", Action::Create, vec![]),
        change("Real", Action::Replace, vec![name]),
    ];
    let left = effect::without_noise(trial, &noise, &[]);
    let left: Vec<_> = left.iter().map(|c| (&*c.address, c.action, c.properties.len())).collect();
    assert_eq!(left, [("Both", Action::Update, 1), ("Real", Action::Replace, 1)]);
}

#[test]
fn an_ssm_lookup_is_hidden_by_the_last_word_of_its_name() {
    let is_hidden = |name: &str| {
        let key = key_of("ssm", &placed(json!({"parameterName": name})));
        value::marked(&key, &json!("some-value"), &Secrets::default()).sensitive
    };
    for name in ["/app/db_pass", "/app/DB_PWD", "/x/authorization"] {
        assert!(is_hidden(name), "{name}");
    }
    assert!(!is_hidden("/app/pass_role"));
}
