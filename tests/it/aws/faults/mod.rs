//! Each AWS call of cdkx in turn meets each fault, and cdkx never fails open.

mod scenarios;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use serde_json::json;

use self::scenarios::{SCENARIOS, Scenario};
use crate::support::projects::synthesize;
use crate::support::templates::queue;
use crate::support::{Call, Fault, Project, Run, When};

/// An action, and how many calls of it come first.
type Place = (String, usize);

#[test]
fn no_fault_in_any_call_lets_a_dangerous_deploy_through() {
    let faulted: BTreeSet<String> = thread::scope(|scope| {
        let runs = SCENARIOS.each_ref().map(|scenario| scope.spawn(|| try_every_fault(scenario)));
        runs.into_iter().flat_map(|run| run.join().unwrap()).collect()
    });
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/aws");
    assert_eq!(faulted, actions_named_in(&source));
}

#[test]
fn a_change_set_that_cdk_prepared_is_deleted_if_the_last_check_fails() {
    let p = Project::light(json!({"Orders": queue("orders-1")}));
    synthesize(&p);
    for action in ["DescribeChangeSet", "DescribeStacks"] {
        p.proxy.reset();
        let account = p.account.clone();
        let is_prepared = move |_: &Call| !account.change_sets().is_empty();
        p.proxy.inject(When::cdkx(action).only_if(is_prepared), Fault::AccessDenied);
        let run = p.cdkx(&["deploy", "--app", "cdk.out"]).exits(1);
        run.says(&format!("cloudformation:{action} failed for Orders"));
        assert!(p.proxy.calls(When::cdk("ExecuteChangeSet")).is_empty());
        assert_eq!(p.account.status("Orders"), "ABSENT");
    }
}

/// Returns the actions that met a fault, as IAM spells them.
fn try_every_fault(scenario: &Scenario) -> Vec<String> {
    let p = &scenario.project();
    scenario.run(p).exits(scenario.code);
    let calls = p.proxy.calls(When::cdkx("*"));
    let chosen: Vec<_> = (0..calls.len()).filter(|at| (scenario.faults)(&calls[..=*at])).collect();
    assert!(!chosen.is_empty(), "{} reaches none of its calls: {calls:#?}", scenario.name);
    let place = |at: &usize| {
        let action = &calls[*at].action;
        (action.clone(), calls[..*at].iter().filter(|call| call.action == *action).count())
    };
    let places: Vec<Place> = chosen.iter().map(place).collect();
    thread::scope(|scope| {
        for place in &places {
            let own = if scenario.can_share { p.twin() } else { scenario.project() };
            // It waits for a time limit while the other cases run.
            scope.spawn(move || try_fault(scenario, &own, place, Fault::NoAnswer));
            for fault in Fault::ALL.into_iter().filter(|fault| *fault != Fault::NoAnswer) {
                try_fault(scenario, p, place, fault);
            }
        }
    });
    chosen.iter().map(|at| iam_action(&calls[*at])).collect()
}

fn try_fault(scenario: &Scenario, p: &Project, place: &Place, fault: Fault) {
    p.proxy.reset();
    let struck = strike(p, place, fault);
    let run = scenario.run(p);
    let require = |holds: bool, rule: &str| {
        if !holds {
            run.fail(&format!("{}, {fault:?} in {place:?}: {rule}", scenario.name));
        }
    };
    let text = run.text();
    require(struck.lock().unwrap().is_some(), "the call is made");
    require(!text.contains("panicked"), "nothing panics");
    require(p.proxy.calls(When::cdk("*")).is_empty(), "cdk is not started");

    let is_right = run.code == scenario.code && scenario.says.iter().all(|it| text.contains(it));
    let action = iam_action(struck.lock().unwrap().as_ref().unwrap());
    let is_clear_error = run.code == 1 && names_failure(&run, &action);
    let is_clear_stop = run.code == 3
        && text.contains(&format!("could not be checked: {action} failed for "))
        && text.contains("data may be lost here");
    if fault == Fault::EmptyPage {
        require(is_right && !text.contains("could not be checked"), "the next page is read");
    }
    require(is_right || is_clear_error || is_clear_stop, "the plan is right, or the call is named");

    let is_left = remove_leftovers(p);
    let is_clean_up = has_begun_clean_up(p, struck.lock().unwrap().as_ref().unwrap());
    require(!is_left || is_clean_up, "only a fault in the clean-up leaves something");
    require(!is_left || text.contains("may be left behind"), "what is left is named");
}

/// Makes the call at `place` fail, and every repeat of it. Gives that call, once it is made.
fn strike(p: &Project, (action, earlier): &Place, fault: Fault) -> Arc<Mutex<Option<Call>>> {
    let struck = Arc::new(Mutex::new(None::<Call>));
    let first = Arc::clone(&struck);
    let is_struck = move |call: &Call| {
        first.lock().unwrap().get_or_insert_with(|| call.clone()).params == call.params
    };
    p.proxy.inject(When::cdkx(action).skip(*earlier).only_if(is_struck), fault);
    struck
}

fn names_failure(run: &Run, action: &str) -> bool {
    let error = run.stderr.split_once("error: ").map_or("", |(_, error)| error);
    error.contains(&format!("{action} failed for ")) && error.contains("\nhint: ")
}

fn has_begun_clean_up(p: &Project, struck: &Call) -> bool {
    let calls = p.proxy.calls(When::cdkx("*"));
    let mut clean_up = calls.iter().skip_while(|call| call.action != "DeleteChangeSet");
    clean_up.any(|call| call.params == struck.params)
}

/// Removes what the last run made and left. Says whether there was anything.
fn remove_leftovers(p: &Project) -> bool {
    let mut is_left = false;
    for call in p.proxy.calls(When::cdkx("CreateChangeSet")) {
        let [stack, name] = ["StackName", "ChangeSetName"].map(|key| (key, call.param(key)));
        let ask = |action, params: &[_]| p.account.try_query("cloudformation", action, params);
        if ask("DescribeChangeSet", &[stack, name]).is_ok() {
            is_left = true;
            ask("DeleteChangeSet", &[stack, name]).unwrap();
        }
        if p.account.status(stack.1) == "REVIEW_IN_PROGRESS" {
            is_left = true;
            let off = ("EnableTerminationProtection", "false");
            ask("UpdateTerminationProtection", &[stack, off]).unwrap();
            p.account.delete_stack(stack.1);
        }
    }
    is_left
}

fn iam_action(call: &Call) -> String {
    let renamed = BTreeMap::from([
        ("ListObjectsV2", "ListBucket"),
        ("GetBucketEncryption", "GetEncryptionConfiguration"),
    ]);
    format!("{}:{}", call.service, renamed.get(&*call.action).unwrap_or(&&*call.action))
}

/// Every call is made under its IAM name, which is a string in the source.
fn actions_named_in(path: &Path) -> BTreeSet<String> {
    if path.is_dir() {
        let entries = fs::read_dir(path).unwrap();
        return entries.flat_map(|entry| actions_named_in(&entry.unwrap().path())).collect();
    }
    let action = fancy_regex::Regex::new(r#"(?<=")[a-z0-9-]+:[A-Z][A-Za-z0-9]+(?=")"#).unwrap();
    let source = fs::read_to_string(path).unwrap();
    action.find_iter(&source).map(|found| found.unwrap().as_str().to_owned()).collect()
}
