//! Filling a snapshot: every page, nothing twice, and no failure taken for an absence.

use cdkx::model::state::{Query, Snapshot, Stage};
use serde_json::{Value, json};

use crate::support::in_process::{Connection, connect, signers};
use crate::support::projects::{deployed_orders, synthesize};
use crate::support::templates::queue;
use crate::support::{Fault, Project, When};

fn exporting_orders() -> Project {
    let mut orders = queue("orders-1");
    orders["Stack"] = json!({"terminationProtection": true, "tags": {"team": "orders"}});
    orders["Parameters"] =
        json!({"Size": {"Type": "AWS::SSM::Parameter::Value<String>", "Default": "/size"}});
    orders["Outputs"] = json!({
        "Used": {"Value": "one", "Export": {"Name": "used"}},
        "Unused": {"Value": "two", "Export": {"Name": "unused"}},
    });
    let p = Project::light(json!({"Orders": orders}));
    p.account.put_ssm("/size", "small");
    p.deploy_directly();
    let mut consumer = queue("");
    consumer["Resources"]["Queue"]["Properties"]["QueueName"] = json!({"Fn::ImportValue": "used"});
    p.account.put_stack("Consumer", &consumer, &[]);
    p.account.put_ssm("/size", "large");
    p
}

#[test]
fn every_kind_of_query_is_answered_even_behind_an_empty_page() {
    let p = exporting_orders();
    p.proxy.inject(When::cdkx("*"), Fault::EmptyPage);
    let connection = Connection::new(&p);
    let (env, arn) =
        (|| connection.target.env.clone(), || p.account.stack("Orders").stack_id.unwrap());
    let key = |name: &str| (env(), name.to_owned());
    let snapshot = connection.fetch([
        connection.stack_query(),
        connection.stack_query(),
        Query::Stack(env(), "Absent".into()),
        Query::Template(arn(), Stage::Processed),
        Query::Resources(arn()),
        Query::StackPolicy(arn()),
        Query::SsmHistory(env(), "/size".into()),
        Query::SsmHistory(env(), "/absent".into()),
        Query::Exports(env()),
        Query::Importers(env(), "used".into()),
        Query::Importers(env(), "unused".into()),
    ]);
    let snapshot = snapshot.unwrap();

    let stack = snapshot.stacks[&key("Orders")].as_ref().unwrap();
    assert_eq!(
        (&*stack.status.to_string(), stack.termination_protection),
        ("CREATE_COMPLETE", Some(true))
    );
    assert_eq!((&*stack.tags["team"], &*stack.outputs["Used"]), ("orders", "one"));
    let size = &stack.parameters["Size"];
    assert_eq!((&*size.value, size.resolved.as_deref()), ("/size", Some("small")));
    assert!(snapshot.stacks[&key("Absent")].is_none());
    for stage in [Stage::Original, Stage::Processed] {
        assert!(snapshot.templates[&(arn(), stage)].root()["Resources"]["Queue"].is_object());
    }
    assert_eq!(snapshot.resources[&arn()]["Queue"], p.account.resources("Orders")["Queue"]);
    assert_eq!(snapshot.stack_policies[&arn()], Ok(None));
    let history = |name| {
        let versions = snapshot.ssm_history[&key(name)].clone().unwrap();
        versions.into_iter().filter_map(|version| version.value).collect::<Vec<_>>()
    };
    assert_eq!(history("/size"), ["small", "large"]);
    assert!(history("/absent").is_empty());
    assert_eq!(snapshot.exports[&env()].as_ref().unwrap()["used"], "one");
    assert_eq!(snapshot.importers[&key("used")], Ok(vec!["Consumer".into()]));
    assert_eq!(snapshot.importers[&key("unused")], Ok(vec![]));

    let calls = p.proxy.calls(When::cdkx("GetTemplate"));
    let mut stages: Vec<_> = calls.iter().map(|call| call.param("TemplateStage")).collect();
    stages.sort();
    assert_eq!(stages, ["Original", "Processed"]);
}

#[test]
fn a_deleted_stack_is_absent_even_by_arn() {
    let p = deployed_orders();
    let arn = p.account.stack("Orders").stack_id.unwrap();
    p.account.delete_stack("Orders");
    let connection = Connection::new(&p);
    let snapshot = connection.fetch([Query::Stack(connection.target.env.clone(), arn)]).unwrap();
    assert!(snapshot.stacks.into_values().map(|stack| stack.is_none()).eq([true]));
}

#[test]
fn a_fault_is_an_error_or_a_failed_fact_and_one_that_passes_is_retried() {
    let mut p = deployed_orders();
    p.set_env("AWS_MAX_ATTEMPTS", "2");
    let stack = synthesize(&p);
    for (fault, words, attempts) in [
        (Fault::AccessDenied, "AccessDenied: User is not authorized", 2),
        (Fault::Throttling, "Throttling: Rate exceeded", 2),
        (Fault::ServerError, "InternalFailure", 2),
        (Fault::DroppedConnection, "connection", 2),
    ] {
        p.proxy.reset();
        let connection = Connection::of(connect(&p), stack.clone());
        p.proxy.inject(When::cdkx("DescribeStacks").times(attempts), fault);
        let error = connection.read_stack().err().unwrap();
        assert!(error.message.starts_with("cloudformation:DescribeStacks failed for Orders"));
        assert!(error.message.contains(words) && error.hint.is_some(), "{error}");
        assert_eq!(signers(&p, "DescribeStacks").len(), attempts);

        p.proxy.inject(When::cdkx("GetTemplate").times(attempts - 1), fault);
        p.proxy.inject(When::cdkx("ListExports"), fault);
        let env = &connection.target.env;
        let snapshot =
            connection.fetch([connection.stack_query(), Query::Exports(env.clone())]).unwrap();
        assert!(snapshot.exports[env].as_ref().err().unwrap().contains(words));
    }
}

#[test]
fn a_call_that_is_never_answered_is_made_again() {
    let p = deployed_orders();
    p.proxy.inject(When::cdkx("GetTemplate").times(1), Fault::NoAnswer);
    assert_eq!(Connection::new(&p).read_stack().unwrap().templates.len(), 1);
    assert_eq!(signers(&p, "GetTemplate").len(), 2);
}

#[test]
fn a_hollow_or_endless_answer_is_an_error() {
    let p = deployed_orders();
    let connection = Connection::new(&p);
    for (action, answer, words) in [
        ("DescribeStacks", "<Stacks/>", "held no stack"),
        ("DescribeStacks", "<Stacks/><NextToken>again</NextToken>", "never end"),
        ("GetTemplate", "<TemplateBody/>", "held no template"),
    ] {
        p.proxy.reset();
        p.proxy.on(When::cdkx(action), move |call| call.answer(answer));
        let error = connection.read_stack().err().unwrap();
        assert!(error.message.contains(words), "{error}");
    }
}

fn read_ssm(connection: &Connection, names: &[String]) -> Vec<Value> {
    let env = &connection.target.env;
    let needs = names.iter().map(|name| Query::Ssm(env.clone(), name.clone()));
    let Snapshot { ssm, .. } = connection.fetch(needs).unwrap();
    let describe = |name: &String| match &ssm[&(env.clone(), name.clone())] {
        Ok(Some(parameter)) => json!(parameter.value),
        Ok(None) => json!("absent"),
        Err(_) => json!("failed"),
    };
    names.iter().map(describe).collect()
}

#[test]
fn parameters_are_read_ten_at_a_time_and_never_decrypted() {
    let p = deployed_orders();
    let mut names: Vec<_> = (0..23).map(|n| format!("/p/{n}")).collect();
    for name in &names {
        p.account.put_ssm(name, name);
    }
    let mut expected: Vec<_> = names.iter().map(|name| json!(name)).collect();
    p.account.put_ssm_of_type("/secure", "hunter2", "SecureString");
    p.account.put_ssm("/moved", "old");
    p.account.put_ssm("/moved", "new");
    let arn = format!("arn:aws:ssm:us-east-1:{}:parameter/moved", p.account.id);
    names.extend(["/secure", "/absent", "/moved", "/moved:1", &arn].map(String::from));
    expected.extend([json!(null), json!("absent"), json!("new"), json!("old"), json!("new")]);

    assert_eq!(read_ssm(&Connection::new(&p), &names), expected);
    let calls = p.proxy.calls(When::cdkx("GetParameters"));
    assert_eq!(calls.len(), 3 + 2);
    assert!(calls.iter().all(|call| call.param("WithDecryption") == "false"));
}

#[test]
fn one_forbidden_or_omitted_parameter_does_not_spoil_its_batch() {
    let p = deployed_orders();
    p.account.put_ssm("/open", "value");
    p.proxy.inject(When::cdkx("GetParameters").mentioning("/closed"), Fault::AccessDenied);
    p.proxy.on(When::cdkx("GetParameters").mentioning("/omitted"), |call| call.answer("{}"));
    let names = ["/open", "/closed", "/omitted"].map(String::from);
    assert_eq!(read_ssm(&Connection::new(&p), &names), ["value", "failed", "failed"]);
}

#[test]
fn a_throttle_is_waited_out_beyond_the_usual_attempts() {
    let p = deployed_orders();
    let connection = Connection::new(&p);
    p.proxy.inject(When::cdkx("DescribeStacks").times(7), Fault::Throttling);
    connection.read_stack().unwrap();
    assert_eq!(signers(&p, "DescribeStacks").len(), 8);
}

#[test]
fn the_tags_that_aws_adds_are_left_out() {
    let p = deployed_orders();
    p.proxy.on(When::cdkx("DescribeStacks"), |call| {
        let tag = |key| format!("<member><Key>{key}</Key><Value>x</Value></member>");
        let tags = format!("<Tags>{}{}</Tags>", tag("aws:servicecatalog:id"), tag("team"));
        let stack = format!("<Stacks><member><StackId>Orders</StackId>{tags}</member></Stacks>");
        call.answer(&stack)
    });
    let snapshot = Connection::new(&p).read_stack().unwrap();
    let stack = snapshot.stacks.into_values().flatten().next().unwrap();
    assert_eq!(stack.tags.keys().collect::<Vec<_>>(), ["team"]);
}
