// The benchmark's app. Its shape comes from the `shape` context; see Shape in ../scene.py.
const cdk = require('aws-cdk-lib');
const { aws_kms: kms, aws_s3_assets: s3Assets, aws_sns: sns, aws_sqs: sqs, aws_ssm: ssm } = cdk;

const app = new cdk.App();
const env = { account: process.env.CDK_DEFAULT_ACCOUNT, region: process.env.CDK_DEFAULT_REGION };
/** @type {Record<string, number>} */
const shape = app.node.getContext('shape');

/** @param {number} count */
const range = (count) => [...Array(count).keys()];

/**
 * Fills a stack and the chain of stacks nested in it. An edit updates queues in place.
 * @param {cdk.Stack} stack
 * @param {string} name
 * @param {number} depth
 * @param {boolean} edited
 */
function fill(stack, name, depth, edited) {
  const visibilityTimeout = cdk.Duration.seconds(edited && depth === shape.depth ? 60 : 30);
  const queueName = ssm.StringParameter.valueForStringParameter(stack, `/bench/${name}/${depth}`);
  const queue = new sqs.Queue(stack, 'Named', { queueName });
  new sns.Topic(stack, 'Topic');
  new ssm.StringParameter(stack, 'Address', { stringValue: queue.queueUrl });
  for (const n of range(shape.resources - 3)) {
    const deadLetterQueue = { queue, maxReceiveCount: 3 };
    new sqs.Queue(stack, `Work${n}`, { visibilityTimeout, deadLetterQueue });
  }
  if (depth < shape.depth) fill(new cdk.NestedStack(stack, 'Child'), name, depth + 1, edited);
}

const [first] = range(shape.stacks).map((n) => {
  const stack = new cdk.Stack(app, `Stack${n}`, { env });
  fill(stack, stack.stackName, 0, n < shape.changed);
  return stack;
});

const values = [
  ...range(shape.ssm_lookups).map((n) => ssm.StringParameter.valueFromLookup(first, `/lookup/${n}`)),
  ...range(shape.key_lookups).map(
    (n) => kms.Key.fromLookup(first, `Key${n}`, { aliasName: `alias/lookup-${n}` }).keyId,
  ),
  ...range(shape.assets).map(
    (n) => new s3Assets.Asset(first, `Asset${n}`, { path: `asset-${n}.txt` }).s3ObjectKey,
  ),
];
values.forEach((value, n) => new cdk.CfnOutput(first, `Value${n}`, { value }));
