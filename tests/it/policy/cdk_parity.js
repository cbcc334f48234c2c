// Prints a list of template edits, each with the real CLI's answer to `diff --fail-on broadening`.
// Every node of every scene is removed and altered in turn, and each edit is also undone.

const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");

// The CLI exports none of its diff, so its bundle is loaded with one more export.
const bundle = path.join(process.argv[2], "node_modules/aws-cdk/lib/index.js");
const cli = new Module(bundle);
cli.filename = bundle;
cli.paths = Module._nodeModulePaths(path.dirname(bundle));
const exposed = "\ninit_diff_template(); module.exports = { fullDiff, database };";
cli._compile(fs.readFileSync(bundle, "utf8") + exposed, bundle);
const { fullDiff, database } = cli.exports;

const ref = (id) => ({ Ref: id });
const attribute = (id, name) => ({ "Fn::GetAtt": [id, name] });
const policy = (...Statement) => ({ Version: "2012-10-17", Statement });

const SUPPORT = {
  Queue: { Type: "AWS::SQS::Queue" },
  Function: { Type: "AWS::Lambda::Function" },
  Role: { Type: "AWS::IAM::Role" },
  Group: { Type: "AWS::EC2::SecurityGroup", Properties: { GroupDescription: "peer" } },
};

const INPUTS = {
  Parameters: { Target: { Type: "String", Default: "arn:t" } },
  Mappings: { Arns: { Target: { Value: "arn:t" } } },
  Conditions: { Never: { "Fn::Equals": ["a", "b"] } },
};

const allow = { Effect: "Allow", Action: "sqs:SendMessage", Resource: "*" };
const identityPolicy = policy(
  { Sid: "Read", Effect: "Allow", Action: ["s3:Get*", "s3:List*"], Resource: [attribute("Queue", "Arn"), "arn:aws:s3:::b"] },
  { Effect: "Deny", Action: "s3:Delete*", Resource: "*", Condition: { Bool: { "aws:SecureTransport": "false" } } },
  { Effect: "Allow", NotAction: "iam:*", Resource: attribute("Queue", "Arn") },
  { Effect: "Deny", Action: "kms:*", NotResource: ["arn:aws:kms:::key/a"] },
);
const resourcePolicy = policy(
  { Effect: "Allow", Action: "sts:AssumeRole", Principal: { AWS: ["111111111111", attribute("Role", "Arn")], Service: "ecs.amazonaws.com" }, Condition: { StringEquals: { "sts:ExternalId": ["a", "b"] } } },
  { Effect: "Deny", Action: "*", NotPrincipal: { AWS: "222222222222" } },
  { Effect: "Deny", Action: "s3:*", Principal: "*", Resource: "*" },
);
const ports = { IpProtocol: "tcp", FromPort: 80, ToPort: 90, Description: "web" };

const SCENES = [
  ["AWS::IAM::Role", { AssumeRolePolicyDocument: resourcePolicy, ManagedPolicyArns: ["arn:a", "arn:b"], Policies: [{ PolicyName: "p", PolicyDocument: identityPolicy }], Description: "d" }],
  ["AWS::IAM::Policy", { PolicyName: "p", PolicyDocument: identityPolicy, Roles: [ref("Role"), "other"], Users: ["user"], Groups: ["group"] }],
  ["AWS::IAM::ManagedPolicy", { PolicyDocument: policy(allow), Roles: [ref("Role")], Description: "d" }],
  ["AWS::SQS::QueuePolicy", { PolicyDocument: resourcePolicy, Queues: [ref("Queue"), "https://other"] }],
  ["AWS::S3::BucketPolicy", { Bucket: "b", PolicyDocument: resourcePolicy }],
  ["AWS::KMS::Key", { KeyPolicy: resourcePolicy, Description: "d" }],
  ["AWS::SNS::Topic", { DataProtectionPolicy: { Name: "n", Statement: [{ Sid: "Mask", Principal: ["*"], Operation: { Deny: {} } }] } }],
  ["AWS::Lambda::Permission", { Action: "lambda:InvokeFunction", FunctionName: attribute("Function", "Arn"), Principal: "s3.amazonaws.com", SourceArn: attribute("Queue", "Arn"), SourceAccount: "111111111111" }],
  ["AWS::Lambda::Permission", { Action: "lambda:InvokeFunction", FunctionName: ref("Function"), Principal: "111111111111", EventSourceToken: "skill" }],
  ["AWS::EC2::SecurityGroup", { GroupDescription: "d", SecurityGroupIngress: [{ ...ports, CidrIp: "10.0.0.0/8" }, { ...ports, SourceSecurityGroupId: attribute("Group", "GroupId") }], SecurityGroupEgress: [{ IpProtocol: "-1", CidrIpv6: "::/0" }, { ...ports, DestinationPrefixListId: "pl-1" }] }],
  ["AWS::EC2::SecurityGroupIngress", { ...ports, GroupId: attribute("Group", "GroupId"), SourcePrefixListId: "pl-1" }],
  ["AWS::EC2::SecurityGroupEgress", { ...ports, GroupId: "sg-1", DestinationSecurityGroupId: ref("Group") }],
  ["AWS::SSO::PermissionSet", { Name: "n", InstanceArn: "arn:i", InlinePolicy: policy(allow), ManagedPolicies: ["arn:a"], CustomerManagedPolicyReferences: [{ Name: "a", Path: "/" }], PermissionsBoundary: { ManagedPolicyArn: "arn:b" } }],
  ["AWS::SSO::Assignment", { InstanceArn: "arn:i", PermissionSetArn: "arn:p", PrincipalId: "u", PrincipalType: "USER", TargetId: "111111111111", TargetType: "AWS_ACCOUNT" }],
  ["AWS::SSO::InstanceAccessControlAttributeConfiguration", { InstanceArn: "arn:i", AccessControlAttributes: [{ Key: "k", Value: { Source: ["s"] } }] }],
];

/** One small resource for each policy that the CLI's own database marks for review. */
function* reviewedResources() {
  for (const { cloudFormationType: type, scrutinizable, properties } of database().all("resource")) {
    if (type.startsWith("AWS::Serverless::")) continue;
    const names = Object.keys(properties);
    const document = names.find((name) => /^(Resource)?Policy(Document|Text)?$/.test(name));
    if (scrutinizable === "ResourcePolicyResource") yield [type, { [document]: policy(allow) }];
    for (const name of names) {
      const value = {
        InlineResourcePolicy: policy(allow),
        InlineIdentityPolicies: [{ PolicyDocument: policy(allow) }],
        ManagedPolicies: ["arn:a"],
      }[properties[name].scrutinizable];
      if (value) yield [type, { [name]: value }];
    }
  }
}

const isIntrinsic = (node) => Object.keys(node).some((key) => key === "Ref" || key.startsWith("Fn::"));

function altered(leaf) {
  if (typeof leaf === "number") return leaf + 1;
  return { Allow: "Deny", Deny: "Allow" }[leaf] ?? (typeof leaf === "string" ? `${leaf}2` : "literal");
}

/** Each [description, node] that differs from `node` in one place. */
function* variants(node) {
  if (typeof node !== "object" || isIntrinsic(node)) return yield [" altered", altered(node)];
  const rebuild = (entries) => (Array.isArray(node) ? entries.map(([, item]) => item) : Object.fromEntries(entries));
  const entries = Object.entries(node);
  if (Array.isArray(node) && node.length > 1) yield [" reordered", node.toReversed()];
  for (const [index, [key, child]] of entries.entries()) {
    yield [`.${key} removed`, rebuild(entries.toSpliced(index, 1))];
    for (const [description, variant] of variants(child)) {
      yield [`.${key}${description}`, rebuild(entries.with(index, [key, variant]))];
    }
  }
}

const edits = [];

function record(name, one, other) {
  const template = (resources) => ({ ...INPUTS, Resources: { ...SUPPORT, ...resources } });
  for (const [suffix, from, to] of [["", one, other], [", undone", other, one]]) {
    const [before, after] = [template(from), template(to)];
    let broadens = null;
    try {
      broadens = fullDiff(structuredClone(before), structuredClone(after)).permissionsBroadened;
    } catch {
      // The CLI crashes on a policy resource without its document, and so has no answer.
    }
    edits.push({ name: name + suffix, before, after, broadens });
  }
}

for (const [Type, Properties] of [...SCENES, ...reviewedResources()]) {
  record(`${Type} (${Object.keys(Properties)}) added`, {}, { It: { Type, Properties } });
}
for (const [Type, Properties] of SCENES) {
  const It = { Type, Properties };
  record(`${Type} renamed`, { It }, { Renamed: It });
  for (const [description, variant] of variants(Properties)) {
    record(Type + description, { It }, { It: { Type, Properties: variant } });
  }
}

const granting = (Resource, more) => ({ It: { Type: "AWS::IAM::Policy", Properties: { Roles: [ref("Role")], PolicyDocument: policy({ ...allow, Resource }) }, ...more } });
for (const spelling of [{ "Fn::Join": [":", ["arn", "t"]] }, { "Fn::Sub": "arn:t" }, { "Fn::FindInMap": ["Arns", "Target", "Value"] }, { "Fn::If": ["Never", "*", "arn:t"] }, ["arn:t"]]) {
  record(`same access by ${JSON.stringify(spelling)}`, granting("arn:t"), granting(spelling));
}
record("same access by a parameter", granting(ref("Target")), granting({ "Fn::Sub": "${Target}" }));
record("same access under a false condition", {}, granting("*", { Condition: "Never" }));

const family = { "Fn::Select": [0, { "Fn::Split": [":", ref("Task")] }] };
for (const target of [ref("Task"), attribute("Task", "TaskDefinitionArn"), family]) {
  const release = (Image) => ({ ...granting(target), Task: { Type: "AWS::ECS::TaskDefinition", Properties: { ContainerDefinitions: [{ Image }] } } });
  record(`same access to a new task definition by ${JSON.stringify(target)}`, release("a"), release("b"));
}
process.stdout.write(JSON.stringify(edits));
