//! Creating, reading and deleting change sets.

use cdkx::aws::{ChangeSetSpec, Creation, change_set_name};
use cdkx::error::Result;
use cdkx::model::change_set::{ChangeSet, Outcome};
use serde_json::{Value, json};

use crate::support::in_process::{Connection, connect, signers};
use crate::support::projects::{deployed_orders, synthesize};
use crate::support::templates::queue;
use crate::support::{Fault, Project, When, block_on};

const ABANDONED: &str = "cdkx-1600000000-0123456789ab";

impl Connection {
    fn start(&self, request: ChangeSetSpec) -> Result<Creation> {
        block_on(self.aws.create_change_set(&self.target, &self.stack, request))
    }

    fn create(&self, name: &str, create: bool) {
        let creation =
            self.start(ChangeSetSpec { name: name.into(), create, ..ChangeSetSpec::default() });
        assert!(matches!(creation, Ok(Creation::Started(_))), "{creation:?}");
    }

    fn read(&self, name: &str, processed: bool) -> Option<ChangeSet> {
        block_on(self.aws.read_change_set(&self.target, "Orders", name, processed)).unwrap()
    }

    fn discard(&self, name: &str, created_stack: bool) {
        block_on(self.aws.discard(&self.target, "Orders", name, created_stack)).unwrap();
    }

    fn sweep(&self) -> Vec<String> {
        block_on(self.aws.sweep(&self.target, "Orders")).unwrap()
    }
}

fn new_orders() -> Project {
    Project::light(json!({"Orders": queue("orders-1")}))
}

fn names(p: &Project) -> Vec<String> {
    p.account.change_sets().into_iter().filter_map(|found| found.change_set_name).collect()
}

fn nested_orders(name: &str) -> Value {
    let nest = |template| json!({"Type": "AWS::CloudFormation::Stack", "Template": template});
    json!({"Orders": {
        "Parameters": {"Kept": {"Type": "String", "Default": "a"}, "Given": {"Type": "String", "Default": "b"}},
        "Resources": {"Child": nest(json!({"Resources": {"Grandchild": nest(queue(name))}}))},
    }})
}

#[test]
fn a_nested_change_set_is_made_as_cdk_would_read_whole_and_deleted() {
    let p = Project::light(nested_orders("orders-1"));
    p.deploy_directly_with(&[("Kept", "override")]);
    p.light_app(nested_orders("orders-2"));
    p.proxy.inject(When::cdkx("DescribeChangeSet"), Fault::EmptyPage);
    let (connection, name) = (Connection::new(&p), change_set_name());
    let request = ChangeSetSpec {
        name: name.clone(),
        parameters: vec![("Kept".into(), None), ("Given".into(), Some("new".into()))],
        tags: [("team".into(), "orders".into())].into(),
        ..ChangeSetSpec::default()
    };
    let Creation::Started(id) = connection.start(request).unwrap() else { panic!("rejected") };

    let root = connection.read(&id, true).unwrap();
    assert_eq!(
        (&*root.parameters["Kept"].value, &*root.parameters["Given"].value),
        ("override", "new")
    );
    let child = |parent: &ChangeSet| parent.changes.iter().find_map(|c| c.child.clone()).unwrap();
    let grandchild = child(&child(&root));
    let change = grandchild.changes.iter().find(|change| change.logical_id == "Queue").unwrap();
    assert_eq!((change.action, change.replacement), ("Modify".into(), Some("True".into())));
    assert_eq!(change.before.as_ref().unwrap()["Properties"]["QueueName"], "orders-1");
    let template = grandchild.processed_template.as_ref().unwrap().root();
    assert_eq!(template["Resources"]["Queue"]["Properties"]["QueueName"], "orders-2");

    connection.discard(&name, false);
    p.account.assert_nothing_left_behind();
    assert!(connection.read(&name, false).is_none());
    assert_eq!(signers(&p, "PutObject"), ["file-publishing"; 3]);
    assert_eq!(signers(&p, "GetBucketLocation"), ["file-publishing"]);
    assert_eq!(signers(&p, "CreateChangeSet"), ["deploy"]);
    assert_eq!(signers(&p, "DeleteChangeSet"), ["deploy"]);

    p.cdk(&["deploy", "--no-execute", "--parameters", "Given=new", "--tags", "team=orders"])
        .succeeds();
    let [ours, theirs] =
        [When::cdkx("CreateChangeSet"), When::cdk("CreateChangeSet")].map(|when| {
            let mut params = p.proxy.calls(when).remove(0).params;
            let own =
                ["ChangeSetName", "ClientToken", "Description", "DeploymentConfig", "Parameters"];
            params.retain(|key, value| {
                !own.iter().any(|own| key.starts_with(own)) && value != "false"
            });
            params
        });
    assert_eq!(ours, theirs);
    assert!(p.proxy.calls(When::cdk("PutObject")).is_empty());
}

#[test]
fn either_wording_of_no_changes_is_empty_and_a_present_template_is_not_uploaded() {
    let p = deployed_orders();
    let connection = Connection::new(&p);
    connection.create("same", false);
    assert_eq!(connection.read("same", true).unwrap().outcome, Outcome::Empty);
    p.proxy.on(When::cdkx("DescribeChangeSet"), |call| {
        call.forward().with_element("StatusReason", "No updates are to be performed.")
    });
    assert_eq!(connection.read("same", true).unwrap().outcome, Outcome::Empty);
    assert!(signers(&p, "PutObject").is_empty());
}

#[test]
fn a_rejection_is_told_apart_from_a_fault() {
    let mut orders = queue("orders-1");
    orders["Parameters"] =
        json!({"Name": {"Type": "AWS::SSM::Parameter::Value<String>", "Default": "/absent"}});
    let p = Project::light(json!({"Orders": orders}));
    let connection = Connection::new(&p);
    let request =
        ChangeSetSpec { name: change_set_name(), create: true, ..ChangeSetSpec::default() };
    p.proxy.inject(When::cdkx("CreateChangeSet").times(1), Fault::AccessDenied);
    assert!(connection.start(request.clone()).unwrap_err().message.contains("AccessDenied"));
    let creation = connection.start(request.clone()).unwrap();
    assert!(
        matches!(&creation, Creation::Rejected(why) if why.contains("/absent")),
        "{creation:?}"
    );
    connection.discard(&request.name, true);
    p.account.assert_nothing_left_behind();
}

#[test]
fn an_unpublished_template_goes_inline_or_to_the_toolkit_bucket() {
    for (padding, field) in [(0, "TemplateBody"), (52_000, "TemplateURL")] {
        let mut orders = queue("orders-1");
        orders["Metadata"] = json!({"Padding": "x".repeat(padding)});
        let p = Project::light(json!({"Orders": orders}));
        let mut stack = synthesize(&p);
        (stack.template_url, stack.template_assets) = (None, Vec::new());
        let connection = Connection::of(connect(&p), stack);
        connection.create("ours", true);
        assert_eq!(connection.read("ours", false).unwrap().changes[0].action, "Add".into());
        assert!(p.proxy.calls(When::cdkx("CreateChangeSet"))[0].params.contains_key(field));
    }
}

#[test]
fn nothing_is_uploaded_to_a_strangers_bucket_under_an_old_bootstrap() {
    let p = new_orders();
    p.proxy.inject(When::cdkx("GetBucketLocation").times(1), Fault::AccessDenied);
    p.proxy.on(When::cdkx("DescribeStacks").mentioning("CDKToolkit"), |call| {
        let output = |key, value| {
            format!(
                "<member><OutputKey>{key}</OutputKey><OutputValue>{value}</OutputValue></member>"
            )
        };
        let outputs = output("BucketName", "assets") + &output("BootstrapVersion", "20");
        call.forward().with_element("Outputs", &outputs)
    });
    let error = Connection::new(&p).start(ChangeSetSpec::default()).unwrap_err();
    assert!(error.message.contains("is not in account"), "{error}");
    assert!(signers(&p, "PutObject").is_empty());
}

fn entry(id: &str, more: &str) -> String {
    let change =
        format!("<Action>Modify</Action><LogicalResourceId>{id}</LogicalResourceId>{more}");
    format!("<member><ResourceChange>{change}</ResourceChange></member>")
}

fn page(status: &str, reason: &str, entries: &[String]) -> String {
    let changes = entries.concat();
    format!(
        "<Status>{status}</Status><StatusReason>{reason}</StatusReason><Changes>{changes}</Changes>"
    )
}

#[test]
fn both_forms_are_merged_over_all_pages_after_the_wait() {
    let p = new_orders();
    p.proxy.on(When::cdkx("DescribeChangeSet").times(2), |call| {
        call.answer(&page("CREATE_IN_PROGRESS", "", &[]))
    });
    p.proxy.on(When::cdkx("DescribeChangeSet"), |call| {
        let valued = call.param("IncludePropertyValues") == "true";
        let (entry, next) = match (valued, call.param("NextToken")) {
            (false, "") => (entry("Both", "<Replacement>True</Replacement>"), "more"),
            (false, _) => (entry("Plain", ""), ""),
            (true, "") => (entry("Valued", ""), "more"),
            (true, _) => (entry("Both", r#"<AfterContext>{"a":"b"}</AfterContext>"#), ""),
        };
        call.answer(&format!(
            "{}<NextToken>{next}</NextToken>",
            page("CREATE_COMPLETE", "", &[entry])
        ))
    });
    let changes = Connection::new(&p).read("ours", false).unwrap().changes;
    let ids: Vec<_> = changes.iter().map(|change| &change.logical_id).collect();
    assert_eq!(ids, ["Both", "Plain", "Valued"]);
    assert_eq!(changes[0].replacement, Some("True".into()));
    assert_eq!(changes[0].after, Some(json!({"a": "b"})));
}

#[test]
fn a_failed_change_set_comes_with_its_children_and_details() {
    let p = new_orders();
    let children = ["same", "invalid", "pending", "gone"];
    p.proxy.on(When::cdkx("DescribeChangeSet"), move |call| match call.param("ChangeSetName") {
        "same" => call.answer(&page("FAILED", "No updates are to be performed.", &[])),
        "invalid" => call.answer(&page("FAILED", "AWS::EarlyValidation", &[])),
        "pending" => call.answer(&page("CREATE_PENDING", "", &[])),
        "gone" => call.error(404, "ChangeSetNotFound", "ChangeSet [gone] does not exist"),
        _ => {
            let entries = children.map(|id| entry(id, &format!("<ChangeSetId>{id}</ChangeSetId>")));
            call.answer(&page("FAILED", "Nested change set failed", &entries))
        }
    });
    p.proxy.on(When::cdkx("DescribeEvents").mentioning("invalid"), |call| {
        call.answer(
            "<OperationEvents><member><ValidationStatusReason>name taken</ValidationStatusReason>\
             <ValidationPath>/Resources/Queue</ValidationPath></member></OperationEvents>",
        )
    });
    p.proxy.on(When::cdkx("ListHookResults").mentioning("ours"), |call| {
        call.answer(
            "<HookResults><member><TypeName>Org::Guard</TypeName><FailureMode>FAIL</FailureMode>\
             <Status>HOOK_COMPLETE_FAILED</Status><HookStatusReason>no</HookStatusReason></member></HookResults>",
        )
    });
    for action in ["DescribeEvents", "ListHookResults"] {
        p.proxy.inject(When::cdkx(action), Fault::AccessDenied);
    }
    let failed = |reason: &str, details: &[&str]| Outcome::Failed {
        reason: reason.into(),
        details: details.iter().map(|line| line.to_string()).collect(),
    };

    let root = Connection::new(&p).read("ours", true).unwrap();
    let details = [
        "hook Org::Guard failed: no",
        "invalid: AWS::EarlyValidation",
        "invalid: name taken (at /Resources/Queue)",
        "pending: the change set is CREATE_PENDING",
        "gone: the nested change set does not exist",
    ];
    assert_eq!(root.outcome, failed("Nested change set failed", &details));
    let outcomes: Vec<_> =
        root.changes.into_iter().map(|change| change.child.unwrap().outcome).collect();
    assert_eq!(
        outcomes,
        [
            Outcome::Empty,
            failed("AWS::EarlyValidation", &["name taken (at /Resources/Queue)"]),
            failed("the change set is CREATE_PENDING", &[]),
            failed("the nested change set does not exist", &[]),
        ]
    );
}

#[test]
fn a_change_set_is_discarded_by_name_after_a_lost_answer_and_while_in_progress() {
    let mut p = new_orders();
    p.set_env("AWS_MAX_ATTEMPTS", "1");
    p.proxy.on(When::cdkx("CreateChangeSet"), |call| {
        call.forward();
        Fault::DroppedConnection.reply(call)
    });
    p.proxy.on(When::cdkx("DeleteChangeSet").times(1), |call| {
        call.error(
            400,
            "InvalidChangeSetStatus",
            "Cannot delete ChangeSet in status CREATE_IN_PROGRESS",
        )
    });
    let connection = Connection::new(&p);
    connection
        .start(ChangeSetSpec { name: "ours".into(), create: true, ..ChangeSetSpec::default() })
        .unwrap_err();
    let protect = [("StackName", "Orders"), ("EnableTerminationProtection", "true")];
    p.account.query("cloudformation", "UpdateTerminationProtection", &protect);

    connection.discard("ours", true);
    assert_eq!(p.account.status("Orders"), "ABSENT");
    connection.discard("ours", true);
}

#[test]
fn a_stack_is_spared_unless_it_is_ours_empty_and_in_review() {
    let p = new_orders();
    let connection = Connection::new(&p);
    connection.create("ours", true);
    connection.create("theirs", true);
    connection.discard("ours", true);
    assert_eq!(names(&p), ["theirs"]);

    connection.discard("theirs", false);
    assert_eq!(p.account.status("Orders"), "REVIEW_IN_PROGRESS");

    let p = deployed_orders();
    Connection::new(&p).discard("ours", true);
    assert_eq!(p.account.queues(), ["orders-1"]);
}

#[test]
fn a_sweep_takes_only_old_change_sets_of_ours_and_the_stack_that_one_made() {
    let p = new_orders();
    let (connection, live) = (Connection::new(&p), change_set_name());
    assert!(connection.sweep().is_empty());
    connection.create(ABANDONED, true);
    assert_eq!(connection.sweep(), [ABANDONED]);
    assert_eq!(p.account.status("Orders"), "ABSENT");

    for name in [ABANDONED, &live, "cdk-deploy-change-set"] {
        connection.create(name, true);
    }
    assert_eq!(connection.sweep(), [ABANDONED]);
    assert_eq!(names(&p).len(), 2);

    connection.discard(&live, false);
    connection.discard("cdk-deploy-change-set", false);
    connection.create(ABANDONED, true);
    p.proxy.on(When::cdkx("DescribeStacks"), |call| {
        call.forward().with_element("CreationTime", "2019-01-01T00:00:00Z")
    });
    assert_eq!(connection.sweep(), [ABANDONED]);
    assert_eq!(p.account.status("Orders"), "REVIEW_IN_PROGRESS");
}
