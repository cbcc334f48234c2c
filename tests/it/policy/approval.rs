//! What can approve a finding, and what nothing approves.

use serde_json::json;

use crate::support::Project;
use crate::support::projects::{
    ASKS_FOR_NAME, assert_untouched, deployed, deployed_light, deployed_with, edit, label,
};
use crate::support::templates::{after, merged, queue, queue_named_from_ssm, topic, with};

fn is_protected(p: &Project) -> bool {
    p.account.stack("Orders").enable_termination_protection == Some(true)
}

#[test]
fn no_blanket_answer_approves_data_loss_in_any_stack() {
    let p = deployed(json!({"First": topic("old"), "Orders": after("First", queue("orders-1"))}));
    edit(&p, json!({"First": topic("new"), "Orders": after("First", queue("orders-2"))}));

    let blanket = ["deploy", "--all", "--yes", "--force", "--require-approval", "never"];
    p.cdkx(&blanket).exits(3).says("data-loss");
    let mistyped = p.cdkx(&["deploy", "--all", "--allow", "Orders/Qeue"]);
    mistyped.exits(3).says("--allow Orders/Qeue matches no finding");
    p.write("cdkx.toml", "[[rule]]\nfinding = \"data-loss\"\nverdict = \"deny\"\n");
    p.cdkx(&["deploy", "--all", "--allow", "**"]).exits(3).says("cdkx.toml:1");
    p.terminal(&["deploy", "--all"]).finish().exits(3);
    assert_untouched(&p);
}

#[test]
fn termination_protection_stays_on_until_that_is_approved() {
    let protected = |stack| with(stack, "Stack", json!({"terminationProtection": true}));
    let p = deployed(json!({"Orders": protected(topic("old"))}));

    edit(&p, json!({"Orders": protected(json!({"Resources": {}}))}));
    p.cdkx(&["deploy"]).exits(3).says("termination protection forbids");
    for label in ["new", "old"] {
        edit(&p, json!({"Orders": topic(label)}));
        p.cdkx(&["deploy"]).exits(3).says("termination protection is switched off");
    }
    assert_untouched(&p);

    p.cdkx(&["deploy", "--allow", "Orders"]).succeeds().never_says("(no changes)");
    assert!(!is_protected(&p));
    edit(&p, json!({"Orders": protected(topic("new"))}));
    p.cdkx(&["deploy", "--safe"]).succeeds();
    assert!(is_protected(&p));
    assert_eq!(label(&p, "Orders"), "new");
    p.account.assert_nothing_left_behind();
}

#[test]
fn the_approval_level_of_cdk_is_kept_and_never_asks_twice() {
    let mut both = queue("orders-1");
    both["Resources"]["Topic"] = topic("x")["Resources"]["Topic"].take();
    let p = deployed(json!({"Orders": both}));
    let destructive = ["deploy", "--require-approval", "destructive"];

    // The topic's deletion is only a warning, so nothing else asks about it.
    edit(&p, json!({"Orders": queue("orders-1")}));
    p.cdkx(&destructive).exits(3).says("requireApproval is destructive");
    assert_untouched(&p);

    edit(&p, json!({"Orders": queue("orders-2")}));
    let asking = p.terminal(&destructive).wait_for(ASKS_FOR_NAME);
    asking.send_line("Orders").finish().succeeds();
    assert_eq!(p.account.queues(), ["orders-2"]);
}

#[test]
fn on_a_terminal_only_the_name_of_the_stack_confirms() {
    let p = deployed_with(&[("/name", "orders-1")], json!({"Orders": queue_named_from_ssm()}));
    p.account.put_ssm("/name", "orders-2");

    let answer = |text| p.terminal(&["deploy"]).wait_for(ASKS_FOR_NAME).send_line(text).finish();
    answer("y").exits(3).says("nothing was deployed");
    assert_untouched(&p);
    let run = answer("Orders").succeeds();
    assert_eq!(run.text().matches(":stack/Orders/").count(), 1, "{}", run.text());
    assert_eq!(p.account.queues(), ["orders-2"]);
}

#[test]
fn nothing_is_prepared_ahead_of_approval_where_preparing_acts() {
    let protected = json!({"Stack": {"terminationProtection": true}});
    let p = deployed_light(json!({"A": merged(protected, topic("a")), "B": queue("kept")}));
    p.light_app(json!({"A": topic("b"), "B": {"Resources": {}}}));
    p.cdkx(&["deploy", "--all"]).exits(3).says("safeguard").says("data-loss");
    assert_eq!(p.account.stack("A").enable_termination_protection, Some(true));
    assert_eq!(p.account.queues(), ["kept"]);
    p.account.assert_nothing_left_behind();
}

#[test]
fn safe_is_an_error_where_nothing_is_guarded() {
    let mut p = deployed(json!({"App": topic("a")}));
    for line in [
        &["--safe", "rollback"][..],
        &["gc", "--safe"],
        &["--safe", "bootstrap"],
        &["--safe", "novel"],
    ] {
        p.cdkx(line).exits(3).says("leave out --safe");
    }
    p.cdkx(&["list", "--safe", "App"]).succeeds().says("App").never_says("safe");
    p.set_env("CDKX_BYPASS", "1");
    p.cdkx(&["destroy", "--force", "--safe"]).exits(3).says("CDKX_BYPASS");
    assert_untouched(&p);
}

#[test]
fn a_deny_rule_holds_under_every_name_and_says_when_it_holds_nothing() {
    let p = deployed(json!({"Prod/Orders": queue("orders")}));
    let destroy = || p.cdkx(&["destroy", "Prod/*", "--force"]);
    let deny =
        |selector: &str| p.write("cdkx.toml", format!("[[rule]]\n{selector}\nverdict = 'deny'"));
    for name in ["Prod-Orders", "Prod/Orders (Prod-Orders)", "Prod"] {
        deny(&format!("stack = '{name}'"));
        destroy().exits(3).says("the policy denies").never_says("matches no stack");
    }
    for address in ["Prod/Orders", "Prod/*", "*"] {
        deny(&format!("address = '{address}'\nfinding = 'data-loss'"));
        destroy().exits(3).says("the policy denies").never_says("matches no");
    }
    deny("region = 'US-EAST-1'");
    destroy().exits(1).says("cdkx.toml:2:10");

    deny("stack = 'Production'");
    let complaint = "the deny rule at cdkx.toml:1 matches no stack of this app";
    p.cdkx(&["diff", "Prod/*"]).succeeds().says(complaint);
    p.settings(json!({}));
    p.cdkx(&["self", "check"]).succeeds().says(complaint);
    assert!(!p.path("cdk.out").exists());

    for name in [".cdkx.toml", "cdkx.toml.txt"] {
        p.write(name, "");
        destroy().exits(1).says(&format!("{name} is not read"));
        std::fs::remove_file(p.path(name)).unwrap();
    }
    assert_eq!(p.account.queues(), ["orders"]);
}
