//! The end-to-end harness: the real cdk and the built cdkx, against an AWS emulator on loopback.
//!
//! A [`Project`] is a CDK app in a temporary folder, with its own bootstrapped [`Account`], an
//! empty `HOME` and no inherited environment. Its commands reach the emulator through its own
//! [`Proxy`], which records every call and can answer in the emulator's place.
//!
//! ```ignore
//! let p = Project::light(json!({"Orders": {
//!     "Parameters": {"Name": {"Type": "AWS::SSM::Parameter::Value<String>", "Default": "/name"}},
//!     "Resources": {"Queue": {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": {"Ref": "Name"}}}},
//! }}));
//! p.account.put_ssm("/name", "orders-1");
//! p.deploy_directly();
//! p.account.put_ssm("/name", "orders-2");
//!
//! p.cdkx(&["deploy"]).exits(3).says("orders-1 → orders-2");
//! assert_eq!(p.account.queues(), ["orders-1"]);
//! p.account.assert_nothing_left_behind();
//!
//! p.proxy.inject(When::cdkx("GetTemplate").times(1), Fault::Throttling);
//! p.terminal(&["deploy"]).wait_for(ASKS_FOR_NAME).send_line("Orders").finish().succeeds();
//! ```
//!
//! # Two kinds of app
//!
//! [`Project::new`] takes JavaScript that uses aws-cdk-lib, at about 3 s of CPU for each synthesis.
//! In scope are `cdk`, `app`, `env`, `stack(id, props?, scope?)` and the modules listed in
//! `project.rs`, such as `sqs` and `ssm`.
//!
//! [`Project::light`] takes raw templates by stack id, and costs next to nothing. Prefer it. It
//! writes the assembly that the default synthesizer would, which the real cdk then deploys.
//!
//! | To get | Write |
//! |---|---|
//! | A stack in a stage | the id `"Prod/Api"`; its CloudFormation name is `Prod-Api` |
//! | A nested stack, at any depth | `{"Type": "AWS::CloudFormation::Stack", "Template": {...}, "Properties": {...}}` |
//! | Stack settings | a `"Stack"` section in the template: `dependsOn` (ids), `errors`, `warnings`, `account`, `region`, or any manifest property, such as `tags`, `terminationProtection`, `notificationArns` and `stackName` |
//! | `valueFromLookup` | `{"App::SsmLookup": "/name"}` in place of a value; its key is `p.ssm_key("/name")` |
//! | `tryGetContext` | `{"App::Context": "key"}` |
//! | A value that differs on each synthesis | `{"App::Now": null}` |
//!
//! The resource `Queue` of stack `Orders` has the construct path `Orders/Queue/Resource`, and
//! `Orders/Child/Queue/Resource` inside the nested stack `Child`.
//!
//! # Keeping tests quick
//!
//! Each start of cdk costs a second or two. [`Project::deploy_directly`] sets the scene without
//! one. Only the light app's assembly can be read by the CLI of [`Project::use_old_cdk`].
//! `tests/emulator/corrections` says how closely the emulator follows AWS.

mod account;
mod call;
mod fault;
mod http;
pub mod in_process;
mod process;
mod project;
pub mod projects;
mod proxy;
mod server;
mod setup;
pub mod templates;

pub use account::{Account, block_on};
pub use call::{Call, Reply, Sender, When};
pub use fault::Fault;
pub use process::{Run, Running, wait_until};
pub use project::Project;
pub use server::tools;
