//! cdk's other ways of deploying: each is guarded, or refused.

use serde_json::{Value, json};

use crate::support::projects::{
    assert_untouched, deployed, deployed_with, edit, label, undeployed,
};
use crate::support::templates::{after, delayed, failing, queue, queue_named_from_ssm, topic};
use crate::support::{Fault, Project, When};

fn with_a_replacement_ahead() -> Project {
    let p = deployed_with(&[("/name", "orders-1")], json!({"Orders": queue_named_from_ssm()}));
    p.account.put_ssm("/name", "orders-2");
    p
}

#[test]
fn every_method_stops_for_data_loss() {
    let p = with_a_replacement_ahead();
    let methods = [
        "--method=direct",
        "--method=prepare-change-set",
        "--no-execute",
        "--hotswap",
        "--hotswap-fallback",
        "--revert-drift",
        "--import-existing-resources",
    ];
    for method in methods {
        p.cdkx(&["deploy", "--yes", method]).exits(3).says("--allow Orders/Queue");
    }
    assert_untouched(&p);
}

/// Two stacks in one step each. The second one's queue is renamed while the first deploys.
fn reads_again_before_each_stack(prepare: fn(&mut Project), method: &[&str], deploys: &str) {
    let app = |label, orders| json!({"First": topic(label), "Orders": after("First", orders)});
    let mut p = deployed_with(&[("/name", "orders-1")], app("old", queue_named_from_ssm()));
    prepare(&mut p);
    edit(&p, app("new", delayed(queue_named_from_ssm())));
    let account = p.account.clone();
    p.proxy.before(When::cdk(deploys).times(1), move || account.put_ssm("/name", "orders-2"));
    let deploy = [&["deploy", "--all"], method].concat();

    p.cdkx(&deploy).exits(3).says("Deployed: First\nNot deployed: Orders");
    assert_eq!(label(&p, "First"), "new");
    assert_eq!(p.account.queues(), ["orders-1"]);

    p.cdkx(&[&deploy[..], &["--allow", "Orders/Queue"]].concat()).succeeds();
    assert_eq!(p.account.queues(), ["orders-2"]);
    p.account.assert_nothing_left_behind();
}

#[test]
fn a_direct_deploy_reads_its_inputs_again() {
    reads_again_before_each_stack(|_| {}, &["--method=direct"], "UpdateStack");
}

#[test]
fn a_cli_without_two_steps_reads_its_inputs_again() {
    reads_again_before_each_stack(Project::use_old_cdk, &[], "ExecuteChangeSet");
}

#[test]
fn cdk_gets_no_occasion_for_a_second_change_set() {
    let mut p = with_a_replacement_ahead();
    let allowed = ["deploy", "--force", "--yes", "--allow", "**"];
    let deploy = |p: &Project, option| p.cdkx(&[&allowed[..], &[option]].concat()).exits(3);
    for _ in ["the current CLI", "the old one"] {
        deploy(&p, "--no-rollback").says("while rollback is off").says("--rollback");
        p.proxy.on(When::anyone("DescribeStacks").mentioning("Orders"), |call| {
            call.forward().with_element("StackStatus", "UPDATE_FAILED")
        });
        for option in ["--rollback", "--no-rollback"] {
            deploy(&p, option).says("paused in UPDATE_FAILED").says("cdk rollback");
        }
        assert_untouched(&p);
        p.proxy.reset();
        p.use_old_cdk();
    }
}

#[test]
fn a_paused_stack_can_be_fixed_forward_without_rollback() {
    let p = deployed(json!({"Orders": topic("old")}));
    p.account.put_ssm("/taken", "theirs");
    edit(&p, json!({"Orders": failing(topic("new"))}));
    p.cdkx(&["deploy", "--no-rollback"]).exits(1);
    assert_eq!(p.account.status("Orders"), "UPDATE_FAILED");

    edit(&p, json!({"Orders": topic("fixed")}));
    p.cdkx(&["deploy", "--no-rollback"]).succeeds();
    assert_eq!(label(&p, "Orders"), "fixed");
}

#[test]
fn express_counts_as_no_rollback_and_options_reach_the_change_set() {
    let p = with_a_replacement_ahead();
    p.cdkx(&["deploy", "--express", "--allow", "**"]).exits(3).says("while rollback is off");
    assert_untouched(&p);

    let options = ["--express", "--rollback", "--revert-drift"];
    p.cdkx(&[&["deploy", "--allow", "**"], &options[..]].concat()).succeeds();
    let made = p.proxy.calls(When::cdk("CreateChangeSet"));
    let sent = ["DeploymentConfig.Mode", "DeploymentMode"];
    assert_eq!(sent.map(|name| made[0].param(name)), ["EXPRESS", "REVERT_DRIFT"]);
    assert_eq!((made.len(), p.account.queues()), (1, vec!["orders-2".to_owned()]));
}

#[test]
fn an_existing_resource_is_planned_as_an_import() {
    let p = deployed(json!({"Orders": topic("x")}));
    p.account.put_ssm("/taken", "ours");
    let mut both = failing(topic("x"));
    both["Resources"]["Taken"]["DeletionPolicy"] = "Retain".into();
    edit(&p, json!({"Orders": both}));

    let run = p.cdkx(&["deploy", "--safe", "--import-existing-resources"]).succeeds();
    run.says("1 to import").never_says("no longer as planned");
    assert_eq!(p.account.resources("Orders")["Taken"], "/taken");
}

#[test]
fn a_hotswap_is_refused_under_safe_and_otherwise_planned_without_a_change_set() {
    let p = deployed(json!({"Orders": topic("old")}));
    edit(&p, json!({"Orders": topic("new")}));
    p.cdkx(&["deploy", "--hotswap", "--safe"]).exits(3).says("bypasses CloudFormation");
    assert_untouched(&p);

    p.cdkx(&["deploy", "--hotswap-fallback"]).succeeds().says("old → new");
    assert!(p.proxy.calls(When::cdkx("CreateChangeSet")).is_empty());
}

#[test]
fn watch_is_refused_under_safe_or_a_deny_rule_and_otherwise_says_it_is_unguarded() {
    let p = undeployed(json!({"Orders": topic("x")}));
    p.cdkx(&["diff", "--out", "plan.json"]).succeeds();
    p.cdkx(&["deploy", "--watch", "--plan", "plan.json"]).exits(3).says("cannot keep to --plan");
    p.write("cdkx.toml", "safe = true");
    p.cdkx(&["watch"]).exits(3).says("without a plan");
    p.write("cdkx.toml", "[[rule]]\nstack = \"Orders\"\nverdict = \"deny\"\n");
    p.cdkx(&["deploy", "--watch"]).exits(3).says("covers Orders");
    assert_untouched(&p);

    p.write("cdkx.toml", "[[rule]]\nstack = \"Prod/*\"\nverdict = \"deny\"\n");
    // Without a `watch` setting, cdk ends at once and says so.
    p.cdkx(&["watch"]).exits(1).says("watch is unguarded").says("cdk.json");
}

#[test]
fn a_migration_is_left_to_an_unguarded_run() {
    let p = undeployed(json!({"Orders": topic("x")}));
    p.write("migrate.json", json!({"Source": "localfile", "Resources": []}).to_string());
    p.cdkx(&["deploy", "--yes"]).exits(3).says("migrate.json").says("CDKX_BYPASS=1");
    assert_untouched(&p);
}

#[test]
fn the_users_own_change_set_is_judged_as_it_is_and_never_deleted() {
    let p = deployed(json!({"Orders": queue("orders-1")}));
    let execute = ["deploy", "Orders", "--method=execute-change-set", "--change-set-name=mine"];
    p.cdkx(&execute).exits(1).says("has no change set mine");

    edit(&p, json!({"Orders": queue("orders-2")}));
    let prepare = ["deploy", "--method=prepare-change-set", "--change-set-name=mine"];
    p.cdkx(&[&prepare[..], &["--allow", "Orders/Queue"]].concat()).succeeds();
    // The app no longer has the change that the change set holds.
    edit(&p, json!({"Orders": queue("orders-1")}));
    p.cdkx(&execute).exits(3).says("orders-1 → orders-2");
    let left = p.account.change_sets();
    assert_eq!(Vec::from_iter(left.iter().filter_map(|it| it.change_set_name())), ["mine"]);
    assert_eq!(p.account.queues(), ["orders-1"]);

    p.cdkx(&[&execute[..], &["--allow", "Orders/Queue"]].concat()).succeeds();
    assert_eq!(p.account.queues(), ["orders-2"]);
}

#[test]
fn a_hotswap_that_only_a_change_set_can_judge_gets_one() {
    let each = |names: Value| {
        let queue = json!({"Queue${Name}": {
            "Type": "AWS::SQS::Queue", "Properties": {"QueueName": {"Ref": "Name"}},
        }});
        json!({"App": {
            "Transform": "AWS::LanguageExtensions",
            "Resources": {"Fn::ForEach::Queues": ["Name", names, queue]},
        }})
    };
    let p = deployed(each(json!(["a", "b"])));
    edit(&p, each(json!(["a"])));
    let deploy = ["deploy", "--hotswap-fallback", "--yes", "--require-approval=never"];
    p.cdkx(&deploy).exits(3).says("data-loss");
    p.proxy.inject(When::cdkx("CreateChangeSet"), Fault::AccessDenied);
    p.cdkx(&deploy).exits(3).says("data may be lost here");
    assert_eq!(p.account.queues(), ["a", "b"]);
}
