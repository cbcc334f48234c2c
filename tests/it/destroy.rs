//! `cdkx destroy`.

use serde_json::json;

use crate::support::Project;
use crate::support::projects::{ASKS_FOR_NAME, assert_untouched, deployed};
use crate::support::templates::{after, queue, topic, with};

/// `Api` imports from `Data`, which has a queue.
fn data_and_api() -> Project {
    let export = json!({"Out": {"Value": "x", "Export": {"Name": "shared"}}});
    deployed(json!({
        "Data": with(queue("orders"), "Outputs", export),
        "Api": after("Data", topic(json!({"Fn::ImportValue": "shared"}))),
    }))
}

fn statuses(p: &Project) -> [String; 2] {
    ["Data", "Api"].map(|stack| p.account.status(stack))
}

#[test]
fn force_answers_except_under_safe_or_a_deny_rule() {
    let p = data_and_api();
    let run = p.cdkx(&["destroy", "Data"]).exits(3).says("depending stacks: Api");
    run.says("--allow Data/Queue").says("nothing was deleted").never_says("will-fail");
    p.cdkx(&["destroy", "Data", "--yes"]).exits(3);
    p.cdkx(&["destroy", "Data", "--force", "--safe"]).exits(3);
    // Nothing has named Api.
    p.cdkx(&["destroy", "Data", "--allow", "Data/Queue"]).exits(3).says("add --force");
    p.write("cdkx.toml", "[[rule]]\nfinding = \"data-loss\"\nverdict = \"deny\"\n");
    p.cdkx(&["destroy", "Data", "--force", "--allow", "**"]).exits(3).says("denies");
    assert_untouched(&p);

    p.write("cdkx.toml", "");
    p.cdkx(&["destroy", "Data", "--force"]).succeeds().says("data-loss");
    assert_eq!(statuses(&p), ["ABSENT", "ABSENT"]);
    p.cdkx(&["destroy", "--all"]).succeeds().says("nothing to destroy");
}

#[test]
fn exports_still_in_use_are_listed() {
    let p = data_and_api();
    p.cdkx(&["destroy", "Data", "-e"]).exits(3).says("is removed while it is imported by Api");
    p.account.put_stack("Foreign", &topic(json!({"Fn::ImportValue": "shared"})), &[]);
    let run = p.cdkx(&["destroy", "--all", "--safe", "--force", "--allow", "Data/Queue"]);
    run.exits(3).says("imported by Foreign (outside this app)");
    assert_untouched(&p);
}

#[test]
fn a_terminal_is_asked_once_also_when_no_data_is_lost() {
    let p = data_and_api();
    let question = "Are you sure you want to delete Api?";
    p.terminal(&["destroy", "Api"]).wait_for(question).send_line("n").finish().exits(3);
    assert_untouched(&p);

    p.terminal(&["destroy", "Data"]).wait_for(ASKS_FOR_NAME).send_line("Data").finish().succeeds();
    assert_eq!(statuses(&p), ["ABSENT", "ABSENT"]);
}

#[test]
fn data_that_appears_while_the_question_is_open_is_asked_about() {
    let p = deployed(json!({"Orders": topic("x")}));
    let asking = p.terminal(&["destroy"]).wait_for("(y/n)");
    p.account.put_stack("Orders", &queue("theirs"), &[]);
    asking.send_line("y").wait_for(ASKS_FOR_NAME).send_line("y").finish().exits(3);
    assert_eq!(p.account.queues(), ["theirs"]);

    p.cdkx(&["destroy", "--safe", "--allow", "Orders/Queue"]).succeeds();
    assert_eq!(p.account.status("Orders"), "ABSENT");
}
