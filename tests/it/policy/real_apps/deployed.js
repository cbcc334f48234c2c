// What CloudFormation would say of an assembly once deployed, with made-up physical ids.

const fs = require("node:fs");
const path = require("node:path");

const NAMES = { "AWS::DynamoDB::Table": "TableName", "AWS::ApiGateway::Stage": "StageName" };

function deployed(assembly, { account, region }) {
  const stacks = [];
  const named = (name) => stacks.find((stack) => stack.name === name);

  function deploy(name, file, parameters, protectedStack) {
    const body = fs.readFileSync(file, "utf8");
    const { Resources, Outputs = {} } = JSON.parse(body);
    const arn = (stack) => `arn:aws:cloudformation:${region}:${account}:stack/${stack}/1`;
    const stack = { name, arn: arn(name), body, parameters, protected: protectedStack, resources: {}, outputs: {}, exports: {}, imports: [] };
    const pseudo = { "AWS::Partition": "aws", "AWS::Region": region, "AWS::AccountId": account, "AWS::URLSuffix": "amazonaws.com" };
    const isNested = (id) => Resources[id].Type === "AWS::CloudFormation::Stack";
    const child = (id) => {
      const given = Object.entries(Resources[id].Properties.Parameters ?? {}).map(([key, it]) => [key, value(it)]);
      const template = path.join(path.dirname(file), Resources[id].Metadata["aws:asset:path"]);
      return named(`${name}-${id}`) ?? deploy(`${name}-${id}`, template, Object.fromEntries(given), false);
    };
    const physicalId = (id) => (isNested(id) ? arn(`${name}-${id}`) : (Resources[id].Properties?.[NAMES[Resources[id].Type]] ?? `${name}-${id}-1A2B`));
    const functions = {
      Ref: (id) => pseudo[id] ?? parameters[id] ?? physicalId(id),
      "Fn::GetAtt"([id, attribute]) {
        if (isNested(id)) return child(id).outputs[attribute.replace("Outputs.", "")];
        return attribute.endsWith("Port") ? "5432" : `${attribute}:${physicalId(id)}`;
      },
      "Fn::Join": ([separator, parts]) => parts.map(value).join(separator),
      "Fn::ImportValue": (export_) => stacks.find((it) => export_ in it.exports).exports[export_],
      "Fn::GetStackOutput": ({ StackName, OutputName }) => named(StackName).outputs[OutputName],
    };
    const value = (node) => (typeof node === "object" ? Object.entries(node).map(([call, argument]) => functions[call](argument))[0] : node);

    for (const id of Object.keys(Resources)) stack.resources[id] = [Resources[id].Type, physicalId(id)];
    Object.keys(Resources).filter(isNested).forEach(child);
    for (const [id, { Value, Export }] of Object.entries(Outputs)) {
      stack.outputs[id] = value(Value);
      if (Export) stack.exports[Export.Name] = stack.outputs[id];
    }
    stack.imports = [...body.matchAll(/"Fn::ImportValue": "(.*?)"/g)].map(([, export_]) => export_);
    stack.created = new Date(Date.UTC(2026, 0, 1, stacks.length)).toISOString();
    stacks.push(stack);
    return stack;
  }

  for (const stack of assembly.stacksRecursively) {
    deploy(stack.stackName, stack.templateFullPath, { BootstrapVersion: "/cdk-bootstrap/hnb659fds/version" }, stack.terminationProtection ?? false);
  }
  return stacks;
}

module.exports = { deployed };
