//! The commands that end in a deploy do their own job, and nothing that a deploy would stop for.

use serde_json::{Value, json};

use crate::support::projects::{assert_untouched, deployed, deployed_with, edit};
use crate::support::templates::{queue, queue_named_from_ssm, topic, with};
use crate::support::{Project, When};

const DENY_LOSS: &str = "safe = true\n[[rule]]\nfinding = 'data-loss'\nverdict = 'deny'\n";
const ORPHAN: &[&str] = &["orphan", "App/Topic", "--unstable=orphan", "--yes"];

fn and(mut stack: Value, other: Value) -> Value {
    let resources = other["Resources"].as_object().unwrap().clone();
    stack["Resources"].as_object_mut().unwrap().extend(resources);
    stack
}

fn has(p: &Project, stack: &str, logical_id: &str) -> bool {
    p.account.resources(stack).contains_key(logical_id)
}

fn topics(p: &Project) -> usize {
    p.account.query("sns", "ListTopics", &[]).matches("<TopicArn>").count()
}

/// `App` goes from `before` to `after`, and is to adopt the queue `by-hand` as `Adopted`.
fn about_to_import(before: Value, mut after: Value) -> Project {
    let p = deployed(json!({"App": before}));
    let made = p.account.json("sqs", "AmazonSQS.CreateQueue", json!({"QueueName": "by-hand"}));
    p.write("map.json", json!({"Adopted": made}).to_string());
    after["Resources"]["Adopted"] = json!({
        "Type": "AWS::SQS::Queue", "Properties": {"QueueName": "by-hand"}, "DeletionPolicy": "Retain",
    });
    edit(&p, json!({"App": after}));
    p.write("cdkx.toml", DENY_LOSS);
    p
}

#[test]
fn an_import_stops_short_of_a_deploy_that_loses_data() {
    let p = about_to_import(queue("orders-1"), queue("orders-2"));
    p.cdkx(&["import", "App", "-m", "map.json"])
        .exits(3)
        .says("add --yes")
        .says("edit AWS::SQS::Queue ");
    assert_untouched(&p);

    let run = p.cdkx(&["import", "App", "--yes", "-m", "map.json"]);
    run.exits(3)
        .says("denies data-loss")
        .never_says("(--force)")
        .never_says("Import complete. Run");
    assert_eq!(p.account.queues(), ["by-hand", "orders-1"]);
    assert!(has(&p, "App", "Adopted"));
    p.account.assert_nothing_left_behind();
}

#[test]
fn an_import_finishes_with_a_harmless_deploy_unless_it_is_forced() {
    for (option, expected) in [("--yes", "new"), ("--force", "old")] {
        let p = about_to_import(topic("old"), topic("new"));
        p.cdkx(&["--safe", "import", option, "-m", "map.json"]).succeeds();
        assert!(has(&p, "App", "Adopted"));
        let arn = &p.account.resources("App")["Topic"];
        let attributes = p.account.query("sns", "GetTopicAttributes", &[("TopicArn", arn)]);
        assert!(attributes.contains(&format!(">{expected}<")), "{attributes}");
    }
}

#[test]
fn an_import_does_not_switch_off_termination_protection() {
    let protected = with(topic("a"), "Stack", json!({"terminationProtection": true}));
    let p = about_to_import(protected, topic("a"));
    p.cdkx(&["import", "--yes", "-m", "map.json"]).exits(3).says("safeguard");
    assert_untouched(&p);
}

#[test]
fn orphan_does_not_pick_up_an_input_that_has_moved() {
    for reader in [queue_named_from_ssm(), queue("{{resolve:ssm:/name}}")] {
        let p = deployed_with(&[("/name", "orders-1")], json!({"App": and(reader, topic("a"))}));
        p.account.put_ssm("/name", "orders-2");
        p.cdkx(ORPHAN).exits(3).says("--allow App/Queue").says("nothing was orphaned");
        assert_untouched(&p);
        assert_eq!(p.account.queues(), ["orders-1"]);
    }
}

#[test]
fn orphan_detaches_what_is_named_and_leaves_the_apps_edits_pending() {
    let child = json!({"Resources": {"Child": {"Type": "AWS::CloudFormation::Stack", "Template": queue("inner")}}});
    let app = |name| json!({"App": and(and(queue(name), topic("a")), child.clone())});
    let p = deployed(app("orders-1"));
    edit(&p, app("orders-2"));
    p.write("cdkx.toml", "[[rule]]\nfinding = 'orphan'\nverdict = 'deny'");
    p.cdkx(ORPHAN).exits(3).says("denies orphan at App/Topic");
    p.write("cdkx.toml", DENY_LOSS);
    p.cdkx(&ORPHAN[..3]).exits(3).says("add --yes");
    assert_untouched(&p);

    p.terminal(&ORPHAN[..3]).wait_for("orphan these resources").send_line("y").finish().succeeds();
    assert!(!has(&p, "App", "Topic"));
    assert_eq!(topics(&p), 1);
    assert_eq!(p.account.queues(), ["inner", "orders-1"]);
    p.account.assert_nothing_left_behind();
}

#[test]
fn a_refactor_deploys_no_stack_but_its_own() {
    let app = |id, name| {
        format!(
            "new sqs.Queue(stack('Dev'), '{id}', {{ queueName: 'dev' }});
             new sqs.Queue(stack('Prod'), 'Queue', {{ queueName: '{name}' }});"
        )
    };
    let p = Project::new(&app("Old", "prod-1"));
    p.deploy_directly();
    p.app(&app("New", "prod-2"));
    p.write("cdkx.toml", DENY_LOSS);
    let run = p.cdkx(&["refactor", "Dev", "--unstable=refactor", "--ignore-errors"]).succeeds();
    run.says("Stack refactor complete").never_says("failed").never_says("rror");
    assert_eq!(p.account.queues(), ["dev", "prod-1"]);
    assert!(p.account.resources("Dev").keys().any(|id| id.starts_with("New")));
    assert!(p.proxy.calls(When::anyone("CreateChangeSet").mentioning("Prod")).is_empty());
}

#[test]
fn the_deploy_that_ends_a_refactor_stops_for_data_loss() {
    for prepare in [|_: &mut Project| {}, Project::use_oldest_cdk] {
        let app = |id: &str| {
            let mut stack = queue_named_from_ssm();
            stack["Resources"][id] = json!({"Type": "AWS::SNS::Topic"});
            json!({"App": stack})
        };
        let mut p = Project::light(app("Old"));
        prepare(&mut p);
        p.account.put_ssm("/name", "orders-1");
        p.deploy_directly();
        p.light_app(app("New"));
        p.account.put_ssm("/name", "orders-2");
        p.cdkx(&["refactor", "--unstable=refactor", "--dry-run"]).succeeds();
        assert!(has(&p, "App", "Old"));

        let run = p.cdkx(&["refactor", "--unstable=refactor", "--yes"]).exits(3);
        run.says("--allow App/Queue").says("The resources have moved").never_says("failed");
        assert!(has(&p, "App", "New"));
        assert_eq!(p.account.queues(), ["orders-1"]);
    }
}
