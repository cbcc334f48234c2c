// Synthesizes the shop into `base` and each edit of it into a numbered folder. Prints the edits, and
// the account as it would be with `base` deployed.

const fs = require("node:fs");
const cdk = require("aws-cdk-lib");
const flags = require("aws-cdk-lib/recommended-feature-flags.json");
const { deployed } = require("./deployed.js");
const { shop } = require("./shop.js");
const { silent, everyday, dangerous, needDeployedStacks } = require("./edits.js");

// The library's own template validation would take most of the time.
process.env.CDK_VALIDATION = "false";

const env = { account: process.env.AWS_ACCESS_KEY_ID, region: process.env.AWS_REGION };
const context = {
  ...flags,
  "aws:cdk:enable-path-metadata": true,
  "aws:cdk:enable-asset-metadata": true,
  "aws:cdk:version-reporting": true,
  "aws:cdk:disable-asset-staging": true,
  "@aws-cdk/core:annotationsInValidationReport": false,
  [`availability-zones:account=${env.account}:region=${env.region}`]: [..."abc"].map((zone) => env.region + zone),
};

function synthesize(outdir, stages, edit) {
  const app = new cdk.App({ outdir, context, stackTraces: false, treeMetadata: false });
  for (const name of stages) {
    const stage = new cdk.Stage(app, name, { env });
    // Dev refers across stacks as older apps do, by exports.
    if (name === "Dev") stage.node.setContext("@aws-cdk/core:defaultCrossStackReferences", "strong");
    shop(stage, edit);
  }
  return app.synth({ skipValidation: true });
}

const stacks = deployed(synthesize("base", ["Dev", "Prod"], {}), env);
const edits = [...silent, ...everyday, ...dangerous].map((entry, number) => {
  const [name, edit, ...findings] = entry;
  const [folder, stage] = [`edit-${number}`, name.startsWith("Dev") ? "Dev" : "Prod"];
  const edited = synthesize(folder, [stage], edit).stacksRecursively;
  const templates = needDeployedStacks.includes(name) ? [] : edited.map((stack) => [stack.hierarchicalId, `assembly-${stage}/${stack.templateFile}`]);
  return { name, folder, stage, silent: silent.includes(entry), dangerous: dangerous.includes(entry), findings, templates };
});
fs.writeFileSync("scene.json", JSON.stringify({ stacks, edits }));
