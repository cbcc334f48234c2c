//! Runs the `aws` module in this process, with a project's environment and assembly.

use cdkx::assembly::stack::StackArtifact;
use cdkx::aws::{Aws, Options, Target};
use cdkx::error::Result;
use cdkx::model::state::{Query, Snapshot};
use cdkx::sys::environment::Environment;

use super::projects::synthesize;
use super::{Project, When, block_on};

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

/// A run that works on one stack.
pub struct Connection {
    pub aws: Aws,
    pub stack: StackArtifact,
    pub target: Target,
}

impl Connection {
    pub fn new(p: &Project) -> Self {
        Self::of(connect(p), synthesize(p))
    }

    pub fn of(aws: Aws, stack: StackArtifact) -> Self {
        let target = block_on(aws.target(&stack)).unwrap();
        Self { aws, stack, target }
    }

    pub fn fetch(&self, queries: impl IntoIterator<Item = Query>) -> Result<Snapshot> {
        let queries = queries.into_iter().map(|query| (self.target.clone(), query)).collect();
        let mut snapshot = Snapshot::default();
        block_on(self.aws.fetch(queries, &mut snapshot)).map(|()| snapshot)
    }

    pub fn stack_query(&self) -> Query {
        Query::Stack(self.target.env.clone(), self.stack.name.clone())
    }

    pub fn read_stack(&self) -> Result<Snapshot> {
        self.fetch([self.stack_query()])
    }
}

/// Who signed each such call: a bootstrap role's short name, or `caller`.
pub fn signers(p: &Project, action: &str) -> Vec<String> {
    let calls = p.proxy.calls(When::cdkx(action));
    calls.iter().map(|call| call.bootstrap_role().unwrap_or("caller").into()).collect()
}
