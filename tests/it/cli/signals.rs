//! A run that is interrupted, killed, not alone, or unable to write does no harm.

use std::fs::File;
use std::process::Stdio;
use std::sync::{Arc, Barrier};
use std::time::Duration;
use std::{io, thread};

use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::termios::{LocalFlags, tcgetattr};
use serde_json::json;

use crate::support::projects::{deployed_orders, synthesize};
use crate::support::templates::queue;
use crate::support::{Call, Fault, Project, Run, Running, When, wait_until};

const DEPLOY: &[&str] = &["deploy", "--app", "cdk.out"];
const PREVIEW: &[&str] = &["diff", "--method", "change-set", "--app", "cdk.out"];
const NOTHING_DEPLOYED: &str = "nothing was deployed";

fn new_stack() -> Project {
    let p = Project::light(json!({"Orders": queue("orders-1")}));
    synthesize(&p);
    p
}

fn dangerous_edit() -> Project {
    let p = deployed_orders();
    p.light_app(json!({"Orders": queue("orders-2")}));
    synthesize(&p);
    p
}

fn change_sets(p: &Project) -> Vec<String> {
    p.account.change_sets().into_iter().filter_map(|found| found.change_set_name).collect()
}

fn prepare_as_someone_else(p: &Project, name: &str, kind: &str) {
    let body = queue("theirs").to_string();
    let request = [
        ("StackName", "Orders"),
        ("ChangeSetName", name),
        ("ChangeSetType", kind),
        ("TemplateBody", &body),
    ];
    p.account.query("cloudformation", "CreateChangeSet", &request);
}

/// Ctrl-C is typed on a terminal. SIGTERM goes to cdkx alone, as from a CI runner.
fn interrupt(
    p: &Project,
    arguments: &[&str],
    signal: Signal,
    reach: impl Fn(Running) -> Running,
) -> Run {
    let is_typed = signal == Signal::SIGINT;
    let running = reach(if is_typed { p.terminal(arguments) } else { p.spawn(arguments) });
    let group = running.pid().unwrap();
    let run = if is_typed { running.send("\x03") } else { running.signal(signal) }.finish();
    if wait_until(|| killpg(group, None).err()).is_none() {
        run.fail("left a child running");
    }
    run.exits(128 + signal as i32)
        .says(&format!("interrupted by {signal}"))
        .never_says("left behind")
}

/// Interrupts once this call has taken effect, and while its answer is awaited.
fn interrupt_at(p: &Project, arguments: &[&str], signal: Signal, when: When) -> Run {
    let arrived = Arc::new(std::sync::OnceLock::new());
    let arrival = Arc::clone(&arrived);
    p.proxy.reset();
    p.proxy.on(when.times(1), move |call| {
        call.forward();
        arrival.get_or_init(|| ());
        Fault::NoAnswer.reply(call)
    });
    interrupt(p, arguments, signal, |running| {
        wait_until(|| arrived.get()).expect("the call is made");
        running
    })
}

const SIGNALS: [Signal; 2] = [Signal::SIGINT, Signal::SIGTERM];

#[test]
fn a_signal_during_synthesis_ends_cdk_and_the_app() {
    let p = new_stack();
    p.write("app.js", "setInterval(() => console.error('still synthesizing'), 100);");
    for signal in SIGNALS {
        interrupt(&p, &["deploy"], signal, |running| running.wait_for("still synthesizing"))
            .says(NOTHING_DEPLOYED);
    }
}

#[test]
fn a_signal_while_planning_removes_our_change_set_and_its_stack() {
    let (edited, new) = (dangerous_edit(), new_stack());
    for signal in SIGNALS {
        for action in ["GetCallerIdentity", "GetTemplate", "DescribeChangeSet", "DeleteChangeSet"] {
            interrupt_at(&edited, DEPLOY, signal, When::cdkx(action)).says(NOTHING_DEPLOYED);
            edited.account.assert_nothing_left_behind();
        }
        for action in ["DescribeChangeSet", "DeleteChangeSet"] {
            interrupt_at(&new, PREVIEW, signal, When::cdkx(action));
            assert_eq!(new.account.status("Orders"), "ABSENT");
        }
    }
    assert_eq!(edited.account.queues(), ["orders-1"]);
}

#[test]
fn the_clean_up_waits_for_a_change_set_that_is_on_its_way() {
    let p = new_stack();
    let created = Arc::new(Barrier::new(2));
    let creation = Arc::clone(&created);
    p.proxy.on(When::cdkx("CreateChangeSet").times(1), move |call| {
        // Slow enough for a deletion to overtake it.
        thread::sleep(Duration::from_secs(2));
        let reply = call.forward();
        let creation = Arc::clone(&creation);
        thread::spawn(move || creation.wait());
        reply
    });
    interrupt(&p, PREVIEW, Signal::SIGTERM, |running| {
        p.proxy.wait_for(When::cdkx("CreateChangeSet"));
        running
    });
    created.wait();
    assert_eq!(p.account.status("Orders"), "ABSENT");
}

#[test]
fn a_signal_at_the_prompt_leaves_the_terminal_as_it_was() {
    let p = dangerous_edit();
    for signal in SIGNALS {
        let running = p.terminal(DEPLOY).wait_for("type the stack's name");
        let terminal = running.terminal();
        let running = running.send("Ord");
        let running =
            if signal == Signal::SIGINT { running.send("\x03") } else { running.signal(signal) };
        let run = running.finish().exits(128 + signal as i32).says(NOTHING_DEPLOYED);
        let modes = tcgetattr(terminal).unwrap().local_flags;
        assert!(modes.contains(LocalFlags::ICANON | LocalFlags::ISIG), "{modes:?}");
        let (hide, show) = ("\x1b[?25l", "\x1b[?25h");
        assert!(run.stdout.rfind(hide) <= run.stdout.rfind(show), "the cursor is hidden");
        p.account.assert_nothing_left_behind();
    }
    assert_eq!(p.account.queues(), ["orders-1"]);
}

#[test]
fn a_signal_while_cdk_prepares_removes_its_change_set_and_stack() {
    let p = new_stack();
    for signal in SIGNALS {
        interrupt_at(&p, DEPLOY, signal, When::cdk("CreateChangeSet"))
            .says("CloudFormation is not working on Orders");
        assert_eq!(p.account.status("Orders"), "ABSENT");
    }
}

#[test]
fn a_signal_during_execution_says_that_cloudformation_goes_on() {
    // The emulator is done at once, so the proxy plays a stack that takes its time.
    for (signal, status) in SIGNALS.into_iter().zip(["CREATE_IN_PROGRESS", "REVIEW_IN_PROGRESS"]) {
        let p = new_stack();
        let account = p.account.clone();
        let is_executed = move |_: &Call| !account.queues().is_empty();
        p.proxy.on(When::cdk("ExecuteChangeSet"), |call| {
            call.forward();
            Fault::NoAnswer.reply(call)
        });
        p.proxy.on(When::cdkx("DescribeStacks").only_if(is_executed.clone()), move |call| {
            call.forward().with_element("StackStatus", status)
        });
        p.proxy.on(When::cdkx("DescribeChangeSet").only_if(is_executed), |call| {
            call.forward().with_element("ExecutionStatus", "EXECUTE_IN_PROGRESS")
        });
        p.proxy.on(When::cdkx("DeleteChangeSet"), |call| {
            call.error(400, "InvalidChangeSetStatus", "Cannot delete it in EXECUTE_IN_PROGRESS")
        });
        let run = interrupt(&p, DEPLOY, signal, |running| {
            wait_until(|| p.account.queues().pop()).expect("the change set is executed");
            running
        });
        // A stack can still read as in review just after its execution has begun.
        if status == "CREATE_IN_PROGRESS" {
            run.says("CloudFormation is still working on Orders");
        }
        assert_eq!(p.account.settled_status("Orders"), "CREATE_COMPLETE");
    }
}

#[test]
fn a_second_signal_ends_the_clean_up_and_names_what_is_left() {
    let p = dangerous_edit();
    p.proxy.inject(When::cdkx("DeleteChangeSet"), Fault::NoAnswer);
    let running = p.spawn(DEPLOY);
    p.proxy.wait_for(When::cdkx("DeleteChangeSet"));
    let pid = running.pid().unwrap();
    let run = thread::scope(|scope| {
        let ending = scope.spawn(|| running.finish());
        wait_until(|| (ending.is_finished() || kill(pid, Signal::SIGTERM).is_err()).then_some(()));
        ending.join().unwrap()
    });
    let left = format!("change set {} of Orders may be left behind", change_sets(&p)[0]);
    run.exits(143).says("a second time").says(&left);
}

#[test]
fn after_a_kill_a_later_run_clears_old_change_sets_and_spares_young_ones() {
    let p = dangerous_edit();
    p.proxy.inject(When::cdkx("DescribeChangeSet").times(1), Fault::NoAnswer);
    let running = p.spawn(DEPLOY);
    p.proxy.wait_for(When::cdkx("DescribeChangeSet"));
    running.signal(Signal::SIGKILL).finish().exits(137);
    let young = change_sets(&p);
    assert_eq!(young.len(), 1);

    let (_, random) = young[0].rsplit_once('-').unwrap();
    prepare_as_someone_else(&p, &format!("cdkx-1700000000-{random}"), "UPDATE");
    p.cdkx(DEPLOY).exits(3);
    assert_eq!(change_sets(&p), young);
}

#[test]
fn what_someone_else_prepared_outlives_a_diff_and_a_refused_deploy() {
    let (edited, new) = (dangerous_edit(), new_stack());
    new.write("cdkx.toml", "[[rule]]\nfinding = \"security\"\nverdict = \"deny\"\n");
    let statement =
        json!({"Effect": "Allow", "Principal": {"AWS": "*"}, "Action": "sts:AssumeRole"});
    let properties = json!({"AssumeRolePolicyDocument": {"Statement": [statement]}});
    let role = json!({"Type": "AWS::IAM::Role", "Properties": properties});
    new.light_app(json!({"Orders": {"Resources": {"Role": role}}}));
    synthesize(&new);
    for (p, kind) in [(&edited, "UPDATE"), (&new, "CREATE")] {
        prepare_as_someone_else(p, "cdk-deploy-change-set", kind);
        for (arguments, code) in [(&["diff", "--app", "cdk.out"][..], 0), (PREVIEW, 0), (DEPLOY, 3)]
        {
            p.cdkx(arguments).exits(code);
            assert_eq!(change_sets(p), ["cdk-deploy-change-set"], "{arguments:?}");
        }
    }
    let theirs = [("StackName", "Orders"), ("ChangeSetName", "cdk-deploy-change-set")];
    new.account.query("cloudformation", "DeleteChangeSet", &theirs);
    new.cdkx(PREVIEW).succeeds();
    assert_eq!(new.account.status("Orders"), "REVIEW_IN_PROGRESS");
}

#[test]
fn two_runs_at_once_keep_to_their_own_change_sets() {
    for p in [dangerous_edit(), new_stack()] {
        // The second run starts and ends while the first is about to read its change set.
        let other = p.twin();
        let (sender, second) = std::sync::mpsc::channel();
        p.proxy.before(When::cdkx("DescribeChangeSet").times(1), move || {
            sender.send(other.cdkx(PREVIEW)).unwrap();
        });
        for run in [p.cdkx(PREVIEW), second.recv().unwrap()] {
            run.succeeds().says("AWS::SQS::Queue").never_says("could not be checked");
        }
        p.account.assert_nothing_left_behind();
    }
}

#[test]
fn a_closed_pipe_or_a_full_disk_never_turns_a_stop_into_success() {
    let p = dangerous_edit();
    let closed_pipe = || Stdio::from(io::pipe().unwrap().1);
    let full_disk = || Stdio::from(File::options().write(true).open("/dev/full").unwrap());
    let sinks: &[fn() -> Stdio] =
        if cfg!(target_os = "linux") { &[closed_pipe, full_disk] } else { &[closed_pipe] };
    for (arguments, code) in [
        (&["deploy", "--verbose"][..], 3),
        (&["deploy", "--ci"], 3),
        (&["destroy", "--safe"], 3),
        (&["diff", "--safe", "--format", "json"], 3),
        (&["diff", "--format", "markdown"], 1),
        (&["diff", "--fail"], 1),
    ] {
        for sink in sinks {
            let mut command = p.cdkx_command(&[arguments, &["--app", "cdk.out"]].concat());
            let status = command.stdin(Stdio::null()).stdout(sink()).stderr(sink()).status();
            assert_eq!(status.unwrap().code(), Some(code), "{arguments:?}");
        }
    }
    assert_eq!(p.account.queues(), ["orders-1"]);
    p.account.assert_nothing_left_behind();
}
