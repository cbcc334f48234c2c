//! A CDK app in a folder of its own, and the commands that run in it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::account::Account;
use super::process::{Run, Running};
use super::proxy::Proxy;
use super::server::{node, tools};

const PRELUDE: &str = "\
const cdk = require('aws-cdk-lib');
const { aws_dynamodb: dynamodb, aws_iam: iam, aws_s3: s3, aws_sns: sns, aws_sqs: sqs, aws_ssm: ssm } = cdk;
const app = new cdk.App();
const env = { account: process.env.CDK_DEFAULT_ACCOUNT, region: process.env.CDK_DEFAULT_REGION };
const stack = (id, props = {}, scope = app) => new cdk.Stack(scope, id, { env, ...props });
";

pub struct Project {
    pub account: Account,
    pub proxy: Proxy,
    root: Arc<TempDir>,
    cdk: PathBuf,
    environment: BTreeMap<String, OsString>,
}

impl Project {
    /// An app written with aws-cdk-lib.
    pub fn new(javascript: &str) -> Self {
        let project = Self::unbootstrapped();
        project.account.bootstrap();
        project.app(javascript);
        project
    }

    /// An app of raw templates, by stack id.
    pub fn light(stacks: Value) -> Self {
        let project = Self::unbootstrapped();
        project.account.bootstrap();
        project.light_app(stacks);
        project
    }

    /// A project with cdk installed and a `cdk.json`, but no app yet, in an empty account.
    pub fn unbootstrapped() -> Self {
        let (root, account, proxy) = (TempDir::new().unwrap(), Account::fresh(), Proxy::start());
        let [app, bin, home, tmp] = ["app", "bin", "home", "tmp"].map(|name| {
            let folder = root.path().join(name);
            fs::create_dir(&folder).unwrap();
            folder
        });
        symlink(node(), bin.join("node")).unwrap();
        symlink(tools().join("node_modules"), app.join("node_modules")).unwrap();
        let environment = [
            ("HOME", home.to_str().unwrap()),
            ("TMPDIR", tmp.to_str().unwrap()),
            ("PATH", &format!("{}:/usr/bin:/bin", bin.display())),
            ("AWS_ENDPOINT_URL", &proxy.url()),
            ("AWS_ACCESS_KEY_ID", &account.id),
            ("AWS_SECRET_ACCESS_KEY", "test"),
            ("AWS_REGION", &account.region),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("CDK_DISABLE_CLI_TELEMETRY", "true"),
            ("CDK_DISABLE_VERSION_CHECK", "true"),
            ("CDK_NOTICES", "false"),
        ]
        .map(|(name, value)| (name.to_owned(), value.into()));
        let project = Self {
            account,
            proxy,
            root: Arc::new(root),
            cdk: app.join("node_modules/.bin/cdk"),
            environment: environment.into(),
        };
        project.settings(json!({}));
        project
    }

    /// The same folder and account behind a proxy of its own, for runs side by side.
    pub fn twin(&self) -> Self {
        let mut twin = Self {
            account: self.account.clone(),
            proxy: Proxy::start(),
            root: Arc::clone(&self.root),
            cdk: self.cdk.clone(),
            environment: self.environment.clone(),
        };
        twin.set_env("AWS_ENDPOINT_URL", twin.proxy.url());
        twin
    }

    /// Replaces the app.
    pub fn app(&self, javascript: &str) {
        self.write("app.js", format!("{PRELUDE}{{\n{javascript}\n}}\n"));
    }

    /// Replaces the app.
    pub fn light_app(&self, stacks: Value) {
        self.write("app.js", include_str!("light_app.js"));
        self.write("stacks.json", stacks.to_string());
    }

    /// Replaces `cdk.json` by these settings, and the usual `app` unless they have one.
    pub fn settings(&self, mut settings: Value) {
        if settings["app"].is_null() {
            settings["app"] = "node app.js".into();
        }
        self.write("cdk.json", settings.to_string());
    }

    /// Sets a variable for later commands.
    pub fn set_env(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.environment.insert(name.into(), value.as_ref().into());
    }

    /// Removes a variable. The ones that keep commands off the real network cannot go.
    pub fn remove_env(&mut self, name: &str) {
        let needed =
            name == "AWS_ENDPOINT_URL" || name.contains("DISABLE") || name == "CDK_NOTICES";
        assert!(!needed, "{name} keeps the test on loopback");
        self.environment.remove(name);
    }

    /// Switches to cdk 2.1119.0, the last without `--method execute-change-set`.
    pub fn use_old_cdk(&mut self) {
        self.use_cdk("old-aws-cdk");
    }

    /// Switches to cdk 2.1100.0, which has no `--region`.
    pub fn use_oldest_cdk(&mut self) {
        self.use_cdk("oldest-aws-cdk");
    }

    fn use_cdk(&mut self, package: &str) {
        self.cdk = tools().join("node_modules").join(package).join("bin/cdk");
        self.set_env("CDKX_CDK", self.cdk.clone());
    }

    /// A path in the app's folder. Beside that are `../home`, `../tmp` and `../bin`, on `PATH`.
    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.path().join("app").join(relative)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// Writes an executable file, and returns its path.
    pub fn write_script(&self, relative: &str, contents: &str) -> PathBuf {
        self.write(relative, contents);
        let path = self.path(relative);
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    #[track_caller]
    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).expect(relative)
    }

    #[track_caller]
    pub fn read_json(&self, relative: &str) -> Value {
        serde_json::from_str(&self.read(relative)).expect(relative)
    }

    /// The context key under which the lookup of this SSM parameter is cached.
    pub fn ssm_key(&self, name: &str) -> String {
        let Account { id, region, .. } = &self.account;
        format!("ssm:account={id}:parameterName={name}:region={region}")
    }

    /// Any program, in the app's folder and with the project's environment.
    pub fn command(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.path(""));
        command.env_clear().envs(&self.environment);
        command
    }

    #[track_caller]
    pub fn run(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Run {
        Running::start(self.command(program, args)).finish()
    }

    #[track_caller]
    pub fn cdk(&self, args: &[&str]) -> Run {
        self.run(&self.cdk, args)
    }

    #[track_caller]
    pub fn cdkx(&self, args: &[&str]) -> Run {
        self.spawn(args).finish()
    }

    pub fn cdkx_command(&self, args: &[&str]) -> Command {
        self.command(env!("CARGO_BIN_EXE_cdkx"), args)
    }

    /// Starts cdkx with no terminal, and does not wait.
    pub fn spawn(&self, args: &[&str]) -> Running {
        Running::start(self.cdkx_command(args))
    }

    /// Starts cdkx on a terminal.
    pub fn terminal(&self, args: &[&str]) -> Running {
        Running::start_on_terminal(self.cdkx_command(args))
    }

    /// Creates or updates all of the app's stacks, without starting cdk. Lookups must be in
    /// `cdk.context.json` already. Unlike cdk's, an update keeps no previous parameter values and
    /// leaves termination protection alone.
    #[track_caller]
    pub fn deploy_directly(&self) {
        self.deploy_directly_with(&[]);
    }

    /// The same, giving each stack those of `parameters` that it declares.
    #[track_caller]
    pub fn deploy_directly_with(&self, parameters: &[(&str, &str)]) {
        let mut context = json!({
            "aws:cdk:enable-path-metadata": true,
            "aws:cdk:enable-asset-metadata": true,
            "aws:cdk:version-reporting": true,
        });
        let cached = self.path("cdk.context.json").exists();
        let cached = cached.then(|| self.read_json("cdk.context.json"));
        let set = self.read_json("cdk.json")["context"].take();
        for layer in cached.iter().chain([&set]).filter_map(Value::as_object) {
            context.as_object_mut().unwrap().extend(layer.clone());
        }
        let assembly = TempDir::new_in(self.root.path()).unwrap();
        let mut synth = self.command(node(), &["app.js"]);
        synth
            .env("CDK_OUTDIR", assembly.path())
            .env("CDK_CONTEXT_JSON", context.to_string())
            .env("CDK_DEFAULT_ACCOUNT", &self.account.id)
            .env("CDK_DEFAULT_REGION", &self.account.region);
        Running::start(synth).finish().succeeds();
        self.account.put_assembly(assembly.path(), parameters);
    }
}
