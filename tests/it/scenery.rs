//! Small templates, and a cdk that reports how it was started, for the tests of the command line.

use serde_json::{Value, json};

use crate::support::{Project, tools};

/// A stack with one topic, and these other sections.
pub fn topic(display_name: &str, mut sections: Value) -> Value {
    sections["Resources"]["Topic"] =
        json!({"Type": "AWS::SNS::Topic", "Properties": {"DisplayName": display_name}});
    sections
}

/// A stack whose queue has this name, which may be an intrinsic function.
pub fn queue(name: impl Into<Value>, mut sections: Value) -> Value {
    sections["Resources"]["Queue"] =
        json!({"Type": "AWS::SQS::Queue", "Properties": {"QueueName": name.into()}});
    sections
}

pub fn from_ssm(name: &str) -> Value {
    json!({"Type": "AWS::SSM::Parameter::Value<String>", "Default": name})
}

pub fn role() -> Value {
    let trust = json!({
        "Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "sns.amazonaws.com"},
    });
    json!({"Type": "AWS::IAM::Role", "Properties": {"AssumeRolePolicyDocument": {"Statement": [trust]}}})
}

/// Puts a script ahead of the real cdk, which writes a line to `starts` for each start: its words,
/// whether stdout is a terminal, the locks on `cdk.out`, and any variable of ours.
pub fn watch_cdk(p: &mut Project) {
    let script = format!(
        "#!/bin/sh\n\
         [ \"$1\" != --version ] || exec echo 2.1149.0\n\
         [ -t 1 ] && stdout=terminal\n\
         echo \"$* stdout:$stdout\" $(ls cdk.out/*.lock 2>/dev/null) $(env | grep ^CDKX) >>'{}'\n\
         exec '{}' \"$@\"\n",
        p.path("starts").display(),
        tools().join("node_modules/.bin/cdk").display(),
    );
    p.set_env("CDKX_CDK", p.write_script("watched cdk", &script));
}

/// The lines of `starts` that have this text.
pub fn starts(p: &Project, text: &str) -> Vec<String> {
    p.read("starts").lines().filter(|line| line.contains(text)).map(Into::into).collect()
}
