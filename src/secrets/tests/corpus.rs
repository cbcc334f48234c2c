//! Counts the secrets that show and the harmless values that hide, by planning each of a corpus.

use serde_json::{Value as Json, json};

use crate::predict::fixture::World;
use crate::report;
use crate::review::Review;
use crate::value::mask::MASK;

/// A secret shows if so many of its characters do in a row.
const TELLING_RUN: usize = 6;

/// For each kind of value: how many there are, and those that came out wrong.
#[derive(Default)]
struct Tally {
    secrets: (usize, Vec<String>),
    disguised: (usize, Vec<String>),
    plain: (usize, Vec<String>),
}

fn resource(site: &str, name: &str, value: &str) -> Json {
    let pairs = json!([{"Name": name, "Value": value}]);
    let (kind, properties) = match site {
        "lambda" => ("AWS::Lambda::Function", json!({"Environment": {"Variables": {name: value}}})),
        "ecs" => {
            ("AWS::ECS::TaskDefinition", json!({"ContainerDefinitions": [{"Environment": pairs}]}))
        }
        "command" => {
            let command: Vec<_> = value.split(' ').collect();
            ("AWS::Batch::JobDefinition", json!({"ContainerProperties": {"Command": command}}))
        }
        "script" => ("AWS::EC2::Instance", json!({"UserData": {"Fn::Base64": value}})),
        "code" => ("AWS::Lambda::Function", json!({"Code": {"ZipFile": value}})),
        "build" => ("AWS::CodeBuild::Project", json!({"Source": {"BuildSpec": value}})),
        "custom" => ("Custom::Thing", json!({name: value})),
        "header" => {
            let headers = json!([{"HeaderName": name, "HeaderValue": value}]);
            (
                "AWS::CloudFront::Distribution",
                json!({"Origins": [{"OriginCustomHeaders": headers}]}),
            )
        }
        "glue" => ("AWS::Glue::Job", json!({"DefaultArguments": {name: value}})),
        "endpoint" => ("AWS::SNS::Subscription", json!({"Endpoint": value})),
        "ssm" | "parameter" => ("AWS::SNS::Topic", json!({"DisplayName": {"Ref": "In"}})),
        "property" => ("AWS::SNS::Topic", json!({name: value})),
        _ => panic!("no such site: {site}"),
    };
    json!({"Type": kind, "Properties": properties})
}

/// Every report of a deploy that adds the value.
fn reports(site: &str, name: &str, value: &str) -> String {
    let mut new = json!({"Resources": {"It": resource(site, name, value)}});
    let mut world = World::default();
    world.deploy("App", json!({"Resources": {"It": {"Type": new["Resources"]["It"]["Type"]}}}));
    if site == "ssm" {
        world.put_ssm(name, Some(value));
        new["Parameters"] =
            json!({"In": {"Type": "AWS::SSM::Parameter::Value<String>", "Default": name}});
    } else if site == "parameter" {
        new["Parameters"] = json!({name: {"Type": "String", "Default": value}});
        new["Resources"]["It"]["Properties"]["DisplayName"]["Ref"] = name.into();
    }
    world.want("App", new);
    let review = Review { plan: world.plan(), ..Review::default() };
    let options = report::Options { strict: true, ..report::Options::default() };
    [
        report::text(&review, &options),
        report::markdown(&review, &options),
        crate::plan_file::tests::report(&review),
    ]
    .concat()
}

fn measure(corpus: &str) -> Tally {
    let mut tally = Tally::default();
    for line in corpus.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let case = line.replace('¦', "").replace('⏎', "\n");
        let [site, name, value] = case.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let shown = reports(site, name, &value.replace(['«', '»', '‹', '›'], ""));
        let (count, wrong) = match value {
            _ if value.contains('«') => &mut tally.secrets,
            _ if value.contains('‹') => &mut tally.disguised,
            _ => &mut tally.plain,
        };
        let is_wrong = match value.split(['«', '»', '‹', '›']).nth(1) {
            Some(secret) => {
                let around = reports(site, name, &value.replace(secret, ""));
                let runs = secret.as_bytes().windows(TELLING_RUN.min(secret.len()));
                runs.filter_map(|run| str::from_utf8(run).ok())
                    .any(|run| shown.contains(run) && !around.contains(run))
            }
            None => shown.contains(MASK),
        };
        *count += 1;
        wrong.extend(is_wrong.then(|| line.to_owned()));
    }
    tally
}

/// docs/secrets.md publishes these figures, each as how many came out wrong of how many.
#[test]
fn no_secret_shows_and_few_plain_values_are_hidden() {
    let Tally { secrets, disguised, plain } = measure(include_str!("corpus.txt"));
    let figures = [&secrets, &disguised, &plain].map(|(count, wrong)| (wrong.len(), *count));
    let expected = [(0, 307), (14, 14), (20, 293)];
    assert_eq!(figures, expected, "{:#?}", [&secrets.1, &disguised.1, &plain.1]);
}
