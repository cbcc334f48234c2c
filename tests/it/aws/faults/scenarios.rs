//! Runs that between them make every call. None of them starts cdk unless it fails open.

use serde_json::{Value, json};

use crate::support::projects::{deployed_orders, synthesize};
use crate::support::templates::queue;
use crate::support::{Call, Project, Run, When};

pub struct Scenario {
    pub name: &'static str,
    build: fn() -> Project,
    /// The proxy's rules for each run.
    script: fn(&Project),
    arguments: &'static [&'static str],
    /// Whether the last of these calls is one to fault.
    pub faults: fn(&[Call]) -> bool,
    /// Runs side by side may use one account.
    pub can_share: bool,
    pub code: i32,
    /// What the right plan has, even where it rests on less evidence.
    pub says: &'static [&'static str],
}

impl Scenario {
    pub fn project(&self) -> Project {
        let mut p = (self.build)();
        synthesize(&p);
        p.set_env("AWS_MAX_ATTEMPTS", "1");
        p
    }

    pub fn run(&self, p: &Project) -> Run {
        (self.script)(p);
        p.cdkx(&[self.arguments, &["Orders", "--app", "cdk.out"]].concat())
    }
}

pub static SCENARIOS: [Scenario; 6] = [
    Scenario {
        name: "every kind of input moves",
        build: moved_inputs,
        script: |p| {
            let nothing = "<ListBucketResult></ListBucketResult>";
            p.proxy.on(When::cdkx("ListObjectsV2"), |call| call.forward().edit(|_| nothing.into()));
        },
        arguments: &["deploy"],
        faults: |_| true,
        can_share: true,
        code: 3,
        says: &[
            "--allow Orders/ByParameter",
            "--allow Orders/ByReference",
            "--allow Orders/ByOutput",
            "--allow Orders/ByImport",
            "--allow Orders/Child/Queue",
        ],
    },
    Scenario {
        name: "only a change set shows the loss, and none is executed",
        build: transformed,
        script: |_| {},
        arguments: &["deploy", "--method", "direct"],
        faults: |calls| is_among(calls, &["CreateChangeSet", "DescribeChangeSet", "GetTemplate"]),
        can_share: true,
        code: 3,
        says: &["data-loss"],
    },
    Scenario {
        name: "an input moves just before execution",
        build: prepared,
        script: |p| {
            let old = json!({"Parameters": [
                {"Name": "/reference", "Value": "old", "Version": 1, "LastModifiedDate": 1},
            ]});
            let planning = When::cdkx("GetParameters").mentioning("/reference").times(1);
            p.proxy.on(planning, move |call| call.answer(&old.to_string()));
        },
        arguments: &["deploy", "--method", "execute-change-set"],
        faults: |calls| calls.iter().filter(|call| call.action == "DescribeStacks").count() > 1,
        can_share: true,
        code: 3,
        says: &["no longer as planned", "--allow Orders/ByReference"],
    },
    Scenario {
        name: "a stack with a queue is destroyed",
        build: deployed_orders,
        script: |_| {},
        arguments: &["destroy", "--safe", "--force"],
        faults: |calls| calls.last().is_some_and(|call| call.service == "cloudformation"),
        can_share: true,
        code: 3,
        says: &["--allow Orders/Queue"],
    },
    Scenario {
        name: "the change set fails",
        build: retyped,
        script: |_| {},
        arguments: &["deploy"],
        faults: |calls| is_among(calls, &["DescribeEvents", "ListHookResults"]),
        can_share: true,
        code: 3,
        says: &["will-fail"],
    },
    Scenario {
        name: "a preview brings a protected stack into being",
        build: || Project::light(json!({"Orders": queue("orders-1")})),
        script: |p| {
            let account = p.account.clone();
            p.proxy.before(When::cdkx("DescribeChangeSet").times(1), move || {
                let protect = [("StackName", "Orders"), ("EnableTerminationProtection", "true")];
                account.query("cloudformation", "UpdateTerminationProtection", &protect);
            });
        },
        arguments: &["diff", "--method", "change-set"],
        faults: |calls| calls.iter().any(|call| call.action == "DeleteChangeSet"),
        can_share: false,
        code: 0,
        says: &["[+] AWS::SQS::Queue"],
    },
];

fn is_among(calls: &[Call], actions: &[&str]) -> bool {
    calls.last().is_some_and(|call| actions.contains(&&*call.action))
}

fn named(name: Value) -> Value {
    json!({"Type": "AWS::SQS::Queue", "Properties": {"QueueName": name}})
}

fn by_reference() -> Value {
    named(json!("reference-{{resolve:ssm:/reference}}"))
}

fn moved_inputs() -> Project {
    let shared = |output: &str| {
        json!({"Resources": {"Topic": {"Type": "AWS::SNS::Topic"}}, "Outputs": {
            "Name": {"Value": output},
            "Old": {"Value": "import-old", "Export": {"Name": "old"}},
            "New": {"Value": "import-new", "Export": {"Name": "new"}},
        }})
    };
    let app = |age: &str| {
        json!({"Orders": {
            "Parameters": {"Name": {"Type": "AWS::SSM::Parameter::Value<String>", "Default": "/name"}},
            "Resources": {
                "ByParameter": named(json!({"Ref": "Name"})),
                "ByReference": by_reference(),
                "ByOutput": named(json!({"Fn::GetStackOutput": {"StackName": "Shared", "OutputName": "Name"}})),
                "ByImport": named(json!({"Fn::ImportValue": age})),
                "Child": {"Type": "AWS::CloudFormation::Stack", "Template": queue(age)},
            },
            "Outputs": {"Age": {"Value": age, "Export": {"Name": "age"}}},
        }})
    };
    let p = Project::light(app("old"));
    let publish = |age: &str| {
        p.account.put_ssm("/name", &format!("parameter-{age}"));
        p.account.put_ssm("/reference", age);
        p.account.put_stack("Shared", &shared(&format!("output-{age}")), &[]);
    };
    publish("old");
    p.deploy_directly();
    publish("new");
    p.light_app(app("new"));
    p
}

fn transformed() -> Project {
    let app = |names: &[&str]| {
        let each = json!(["Name", names, {"Queue${Name}": {"Type": "AWS::SQS::Queue"}}]);
        json!({"Orders": {
            "Transform": "AWS::LanguageExtensions",
            "Resources": {"Fn::ForEach::Queues": each, "Topic": {"Type": "AWS::SNS::Topic"}},
        }})
    };
    let p = Project::light(app(&["A", "B"]));
    p.deploy_directly();
    p.light_app(app(&["A"]));
    p
}

/// A harmless edit is prepared, and then the queue's name moves.
fn prepared() -> Project {
    let app = |title: &str| {
        let topic = json!({"Type": "AWS::SNS::Topic", "Properties": {"DisplayName": title}});
        json!({"Orders": {"Resources": {"ByReference": by_reference(), "Topic": topic}}})
    };
    let p = Project::light(app("old"));
    p.account.put_ssm("/reference", "old");
    p.deploy_directly();
    p.light_app(app("new"));
    p.cdk(&["deploy", "--method", "prepare-change-set"]).succeeds();
    p.account.put_ssm("/reference", "new");
    p.proxy.reset();
    p
}

fn retyped() -> Project {
    let app = |kind: &str| json!({"Orders": {"Resources": {"Inbox": {"Type": kind}}}});
    let p = Project::light(app("AWS::SQS::Queue"));
    p.deploy_directly();
    p.light_app(app("AWS::SNS::Topic"));
    p
}
