// A CDK app without aws-cdk-lib: writes the default synthesizer's cloud assembly for the raw
// templates in stacks.json. The harness's mod.rs says what may be written there.
const { createHash } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');

const context = JSON.parse(process.env.CDK_CONTEXT_JSON ?? '{}');
const version = process.env.CDK_CLI_ASM_VERSION ?? '55.0.0';
const bootstrapStackVersionSsmParameter = '/cdk-bootstrap/hnb659fds/version';
const requires = (n) => ({ requiresBootstrapStackVersion: n, bootstrapStackVersionSsmParameter });
const sha256 = (text) => createHash('sha256').update(text).digest('hex');
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
const artifactId = (id) =>
  id.includes('/') ? id.replace(/\W/g, '') + sha256(id).slice(0, 8).toUpperCase() : id;

const BOOTSTRAP_VERSION = {
  Type: 'AWS::SSM::Parameter::Value<String>',
  Default: bootstrapStackVersionSsmParameter,
  Description:
    'Version of the CDK Bootstrap resources in this environment, automatically retrieved from SSM Parameter Store. [cdk:skip]',
};
const CHECK_BOOTSTRAP_VERSION = {
  Assertions: [
    {
      Assert: { 'Fn::Not': [{ 'Fn::Contains': [['1', '2', '3', '4', '5'], { Ref: 'BootstrapVersion' }] }] },
      AssertDescription:
        "CDK bootstrap stack version 6 required. Please run 'cdk bootstrap' with a recent version of the CDK CLI.",
    },
  ],
};

const missing = new Map();
const assemblies = new Map();

// The assembly of a stage; that of the app has the stage path ''.
function assemblyOf(stage) {
  if (!assemblies.has(stage)) {
    let folder = process.env.CDK_OUTDIR;
    if (stage) {
      const parent = assemblyOf(stage.split('/').slice(0, -1).join('/'));
      const directoryName = `assembly-${stage.replaceAll('/', '-')}`;
      const properties = { directoryName, displayName: stage };
      parent.artifacts[directoryName] = { type: 'cdk:cloud-assembly', properties };
      folder = path.join(parent.folder, directoryName);
    }
    fs.mkdirSync(folder, { recursive: true });
    const write = (file, value) => {
      const text = JSON.stringify(value, null, 1);
      fs.writeFileSync(path.join(folder, file), text);
      return text;
    };
    assemblies.set(stage, { folder, artifacts: {}, write });
  }
  return assemblies.get(stage);
}

function synthesize(id, { Stack: settings = {}, ...source }) {
  const {
    account = process.env.CDK_DEFAULT_ACCOUNT ?? 'unknown-account',
    region = process.env.CDK_DEFAULT_REGION,
    dependsOn = [],
    errors = [],
    warnings = [],
    ...properties
  } = settings;
  const assembly = assemblyOf(id.split('/').slice(0, -1).join('/'));
  const name = artifactId(id);
  const accountText = account === 'unknown-account' ? '${AWS::AccountId}' : account;
  const regionText = region === 'unknown-region' ? '${AWS::Region}' : region;
  const bucketName = `cdk-hnb659fds-assets-${accountText}-${regionText}`;
  const role = (kind) =>
    `arn:\${AWS::Partition}:iam::${accountText}:role/cdk-hnb659fds-${kind}-role-${accountText}-${regionText}`;
  const files = {};
  const metadata = {};
  const note = (at, type, data) => (metadata[`/${at}`] ??= []).push({ type, data });

  function lookUp(parameterName) {
    const key = `ssm:account=${account}:parameterName=${parameterName}:region=${region}`;
    const cached = context[key];
    if (typeof cached === 'string') return cached;
    if (cached?.$providerError) note(id, 'aws:cdk:error', cached.$providerError);
    const dummyValue = `dummy-value-for-${parameterName}`;
    const props = { account, region, parameterName, dummyValue, lookupRoleArn: role('lookup') };
    missing.set(key, { key, provider: 'ssm', props: { ...props, ignoreErrorOnMissingContext: false } });
    return dummyValue;
  }

  function expand(value) {
    if (Array.isArray(value)) return value.map(expand);
    if (value === null || typeof value !== 'object') return value;
    if ('App::SsmLookup' in value) return lookUp(expand(value['App::SsmLookup']));
    if ('App::Context' in value) return context[value['App::Context']];
    if ('App::Now' in value) return String(Date.now());
    return mapValues(value, expand);
  }

  function publish(file, template) {
    const hash = sha256(assembly.write(file, template));
    const destination = { bucketName, objectKey: `${hash}.json`, assumeRoleArn: role('file-publishing') };
    if (region !== 'unknown-region') destination.region = region;
    files[hash] = {
      displayName: `${file} Template`,
      source: { path: file, packaging: 'file' },
      destinations: { [`${account}-${region}`]: destination },
    };
    return `${bucketName}/${hash}.json`;
  }

  function nest(resource, child, childPath) {
    const file = `${artifactId(childPath)}.nested.template.json`;
    const object = publish(file, build(child, childPath));
    const TemplateURL = object.includes('${')
      ? { 'Fn::Sub': `https://s3.${regionText}.\${AWS::URLSuffix}/${object}` }
      : { 'Fn::Join': ['', [`https://s3.${region}.`, { Ref: 'AWS::URLSuffix' }, `/${object}`]] };
    resource.Properties = { ...resource.Properties, TemplateURL };
    resource.UpdateReplacePolicy ??= 'Delete';
    resource.DeletionPolicy ??= 'Delete';
    if (context['aws:cdk:enable-asset-metadata']) {
      resource.Metadata = { ...resource.Metadata, 'aws:asset:path': file, 'aws:asset:property': 'TemplateURL' };
    }
  }

  function build(template, scope) {
    for (const key of Object.keys(template.Parameters ?? {})) note(`${scope}/${key}`, 'aws:cdk:logicalId', key);
    if (!template.Resources) return template;
    const Resources = mapValues(template.Resources, (entry, key) => {
      if (key.startsWith('Fn::ForEach::')) return entry;
      const { Template: child, ...resource } = entry;
      const at = child ? `${scope}/${key}.NestedStack/${key}.NestedStackResource` : `${scope}/${key}/Resource`;
      note(at, 'aws:cdk:logicalId', key);
      if (context['aws:cdk:enable-path-metadata']) resource.Metadata = { 'aws:cdk:path': at, ...resource.Metadata };
      if (child) nest(resource, child, `${scope}/${key}`);
      return resource;
    });
    return { ...template, Resources };
  }

  const templateFile = `${name}.template.json`;
  const template = expand(source);
  template.Parameters = { ...template.Parameters, BootstrapVersion: BOOTSTRAP_VERSION };
  template.Rules = { ...template.Rules, CheckBootstrapVersion: CHECK_BOOTSTRAP_VERSION };
  const object = publish(templateFile, build(template, id));
  for (const message of errors) note(id, 'aws:cdk:error', message);
  for (const message of warnings) note(id, 'aws:cdk:warning', message);

  const assets = `${name}.assets`;
  assembly.write(`${assets}.json`, { version, files, dockerImages: {} });
  assembly.write(`${name}.metadata.json`, metadata);
  assembly.artifacts[assets] = { type: 'cdk:asset-manifest', properties: { file: `${assets}.json`, ...requires(6) } };
  assembly.artifacts[name] = {
    type: 'aws:cloudformation:stack',
    environment: `aws://${account}/${region}`,
    properties: {
      templateFile,
      terminationProtection: false,
      validateOnSynth: false,
      assumeRoleArn: role('deploy'),
      cloudFormationExecutionRoleArn: role('cfn-exec'),
      stackTemplateAssetObjectUrl: `s3://${object}`,
      ...requires(6),
      additionalDependencies: [assets],
      lookupRole: { arn: role('lookup'), ...requires(8) },
      ...(id.includes('/') && { stackName: id.replaceAll('/', '-') }),
      ...properties,
    },
    dependencies: [...dependsOn.map(artifactId), assets],
    additionalMetadataFile: `${name}.metadata.json`,
    displayName: id,
  };
}

assemblyOf('');
for (const [id, source] of Object.entries(JSON.parse(fs.readFileSync('stacks.json', 'utf8')))) {
  synthesize(id, source);
}
for (const [stage, { artifacts, write }] of assemblies) {
  write('cdk.out', { version });
  write('manifest.json', { version, artifacts, ...(!stage && missing.size > 0 && { missing: [...missing.values()] }) });
}
