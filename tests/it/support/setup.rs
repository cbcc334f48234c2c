//! Putting stacks into an account through the API, which is far quicker than through cdk.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::Value;

use super::account::Account;
use super::process::wait_until;
use super::server::tools;

type Form = Vec<(String, String)>;

impl Account {
    pub fn bootstrap(&self) {
        let path = "node_modules/aws-cdk/lib/api/bootstrap/bootstrap-template.yaml";
        let body = fs::read_to_string(tools().join(path)).unwrap();
        let status = self.apply("CDKToolkit", vec![("TemplateBody".into(), body)]);
        assert_eq!(status, "CREATE_COMPLETE", "the account is bootstrapped");
    }

    /// Creates or updates a stack as someone without cdk would. Returns the status it ends in.
    pub fn put_stack(&self, name: &str, template: &Value, parameters: &[(&str, &str)]) -> String {
        let mut form = vec![("TemplateBody".into(), template.to_string())];
        let fields = ["ParameterKey", "ParameterValue"];
        add_pairs(&mut form, "Parameters", fields, parameters);
        self.apply(name, form)
    }

    /// Deletes a stack. Returns the status it ends in.
    pub fn delete_stack(&self, name: &str) -> String {
        let id = self.stack(name).stack_id.unwrap();
        self.query("cloudformation", "DeleteStack", &[("StackName", &id)]);
        self.settled_status(&id)
    }

    /// Deploys every stack of an assembly, stages included, in dependency order. Zipped assets and
    /// images are not published. A stack gets those of `parameters` that it declares.
    pub(super) fn put_assembly(&self, folder: &Path, parameters: &[(&str, &str)]) {
        let manifest = read_json(&folder.join("manifest.json"));
        assert_eq!(manifest["missing"], Value::Null, "lookups are not cached");
        let artifacts = manifest["artifacts"].as_object().unwrap();
        let mut done = BTreeSet::new();
        while let Some((id, artifact)) = artifacts.iter().find(|(id, artifact)| {
            let ready = list(&artifact["dependencies"]).all(|other| done.contains(text(other)));
            ready && !done.contains(id.as_str())
        }) {
            let properties = &artifact["properties"];
            let path = |key: &str| folder.join(text(&properties[key]));
            match text(&artifact["type"]) {
                "cdk:cloud-assembly" => self.put_assembly(&path("directoryName"), parameters),
                "aws:cloudformation:stack" => {
                    let name = properties["stackName"].as_str().unwrap_or(id);
                    let account = self.in_environment(text(&artifact["environment"]));
                    let assets = text(&artifacts[&format!("{id}.assets")]["properties"]["file"]);
                    account.put_assets(folder, &read_json(&folder.join(assets)));
                    let template = read_json(&path("templateFile"));
                    let form = account.stack_form(properties, &template, parameters);
                    let status = account.apply(name, form);
                    let deployed = matches!(&*status, "CREATE_COMPLETE" | "UPDATE_COMPLETE");
                    assert!(deployed, "{name} is {status}: {}", account.failures(name));
                }
                _ => {}
            }
            done.insert(id.as_str());
        }
    }

    fn in_environment(&self, environment: &str) -> Self {
        let known = environment
            .replace("unknown-account", &self.id)
            .replace("unknown-region", &self.region);
        let (id, region) = known.trim_start_matches("aws://").split_once('/').unwrap();
        Self::at(id, region)
    }

    fn put_assets(&self, folder: &Path, manifest: &Value) {
        for asset in manifest["files"].as_object().unwrap().values() {
            if asset["source"]["packaging"] != "file" {
                continue;
            }
            let contents = fs::read(folder.join(text(&asset["source"]["path"]))).unwrap();
            for destination in asset["destinations"].as_object().unwrap().values() {
                let bucket = self.fill_placeholders(&destination["bucketName"]);
                self.put_object(&bucket, text(&destination["objectKey"]), &contents);
            }
        }
    }

    fn stack_form(&self, properties: &Value, template: &Value, given: &[(&str, &str)]) -> Form {
        let url = self.fill_placeholders(&properties["stackTemplateAssetObjectUrl"]);
        let url = url.replace("s3://", "https://s3.amazonaws.com/");
        let role = self.fill_placeholders(&properties["cloudFormationExecutionRoleArn"]);
        let protected = (properties["terminationProtection"] == true).to_string();
        let mut form = vec![
            ("TemplateURL".into(), url),
            ("RoleARN".into(), role),
            ("EnableTerminationProtection".into(), protected),
        ];
        let mut declared = given.to_vec();
        declared.retain(|(key, _)| template["Parameters"].get(key).is_some());
        let fields = ["ParameterKey", "ParameterValue"];
        add_pairs(&mut form, "Parameters", fields, &declared);
        let tags = properties["tags"].as_object().into_iter().flatten();
        let tags: Vec<_> = tags.map(|(key, value)| (&**key, text(value))).collect();
        add_pairs(&mut form, "Tags", ["Key", "Value"], &tags);
        for (n, arn) in (1..).zip(list(&properties["notificationArns"])) {
            form.push((format!("NotificationARNs.member.{n}"), text(arn).into()));
        }
        form
    }

    fn fill_placeholders(&self, value: &Value) -> String {
        text(value)
            .replace("${AWS::Partition}", "aws")
            .replace("${AWS::AccountId}", &self.id)
            .replace("${AWS::Region}", &self.region)
    }

    fn apply(&self, name: &str, form: Form) -> String {
        let exists = self.find_stack(name).is_some();
        let action = if exists { "UpdateStack" } else { "CreateStack" };
        let mut fields = vec![
            ("StackName", name),
            ("Capabilities.member.1", "CAPABILITY_NAMED_IAM"),
            ("Capabilities.member.2", "CAPABILITY_AUTO_EXPAND"),
        ];
        fields.extend(form.iter().map(|(key, value)| (&**key, &**value)));
        if let Err(refusal) = self.try_query("cloudformation", action, &fields) {
            assert!(refusal.contains("No updates"), "{name}: {refusal}");
        }
        self.settled_status(name)
    }

    /// Waits for the stack's operation to end. Returns the status it ends in.
    pub fn settled_status(&self, name: &str) -> String {
        let settled = || Some(self.status(name)).filter(|status| !status.ends_with("IN_PROGRESS"));
        wait_until(settled).expect("the stack settles")
    }

    fn failures(&self, name: &str) -> String {
        let request = self.cloudformation.describe_stack_events().stack_name(name);
        let output = super::block_on(request.send()).unwrap();
        let events = output.stack_events().iter();
        let reasons: Vec<_> = events.filter_map(|e| e.resource_status_reason()).collect();
        reasons.join(" ")
    }
}

fn add_pairs(form: &mut Form, list: &str, fields: [&str; 2], pairs: &[(&str, &str)]) {
    for (n, &(key, value)) in (1..).zip(pairs) {
        form.push((format!("{list}.member.{n}.{}", fields[0]), key.into()));
        form.push((format!("{list}.member.{n}.{}", fields[1]), value.into()));
    }
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
