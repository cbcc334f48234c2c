//! Runs the `aws` module in this process, with a project's environment and assembly.

use cdkx::assembly::Assembly;
use cdkx::assembly::stack::StackArtifact;
use cdkx::aws::{Aws, Options, Target};
use cdkx::error::Result;
use cdkx::model::state::{Query, Snapshot};
use cdkx::sys::environment::Environment;
use serde_json::{Value, json};

use crate::support::{Project, Running, When, block_on};

pub fn queue(name: &str) -> Value {
    json!({"Resources": {"Queue": {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": name}}}})
}

/// An app whose one stack, `Orders`, is deployed.
pub fn deployed_orders() -> Project {
    let p = Project::light(json!({"Orders": queue("orders-1")}));
    p.deploy_directly();
    p
}

pub fn connect_with(p: &Project, options: Options) -> Aws {
    let command = p.command("cdkx", &[]);
    let text = |text: &std::ffi::OsStr| text.to_str().unwrap().to_owned();
    let variables = command.get_envs().map(|(name, value)| (text(name), text(value.unwrap())));
    let environment = Environment {
        variables: variables.collect(),
        directory: p.path(""),
        home: Some(p.path("../home")),
    };
    Aws::new(&environment, options).unwrap()
}

pub fn connect(p: &Project) -> Aws {
    connect_with(p, Options::default())
}

/// The first stack of the project's light app, freshly synthesized.
pub fn synthesize(p: &Project) -> StackArtifact {
    let switches = ["enable-path-metadata", "enable-asset-metadata", "version-reporting"];
    let context: Value =
        switches.map(|name| (format!("aws:cdk:{name}"), true)).into_iter().collect();
    let mut app = p.command("node", &["app.js"]);
    app.env("CDK_OUTDIR", p.path("cdk.out"))
        .env("CDK_CONTEXT_JSON", context.to_string())
        .env("CDK_DEFAULT_ACCOUNT", &p.account.id)
        .env("CDK_DEFAULT_REGION", &p.account.region);
    std::fs::create_dir_all(p.path("cdk.out")).unwrap();
    Running::start(app).finish().succeeds();
    Assembly::read(&p.path("cdk.out")).unwrap().stacks.remove(0)
}

/// A run that works on one stack.
pub struct Visit {
    pub aws: Aws,
    pub stack: StackArtifact,
    pub target: Target,
}

impl Visit {
    pub fn new(p: &Project) -> Self {
        Self::of(connect(p), synthesize(p))
    }

    pub fn of(aws: Aws, stack: StackArtifact) -> Self {
        let target = block_on(aws.target(&stack)).unwrap();
        Self { aws, stack, target }
    }

    pub fn fetch(&self, needs: impl IntoIterator<Item = Query>) -> Result<Snapshot> {
        let needs = needs.into_iter().map(|need| (self.target.clone(), need)).collect();
        let mut snapshot = Snapshot::default();
        block_on(self.aws.fetch(needs, &mut snapshot)).map(|()| snapshot)
    }

    pub fn stack_need(&self) -> Query {
        Query::Stack(self.target.env.clone(), self.stack.name.clone())
    }

    pub fn read_stack(&self) -> Result<Snapshot> {
        self.fetch([self.stack_need()])
    }
}

/// Who signed each such call: a bootstrap role's short name, or `caller`.
pub fn signers(p: &Project, action: &str) -> Vec<String> {
    let calls = p.proxy.calls(When::cdkx(action));
    calls.iter().map(|call| call.bootstrap_role().unwrap_or("caller").into()).collect()
}
