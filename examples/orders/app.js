// An app with two inputs that can change while its code stays the same.
const { App, Stack, aws_sns: sns, aws_sqs: sqs, aws_ssm: ssm } = require('aws-cdk-lib');

const env = { account: process.env.CDK_DEFAULT_ACCOUNT, region: process.env.CDK_DEFAULT_REGION };
const stack = new Stack(new App(), 'Orders', { env });

// CloudFormation reads this value on every deploy. A new name replaces the queue.
const queueName = ssm.StringParameter.valueForStringParameter(stack, '/orders/queue');
new sqs.Queue(stack, 'Queue', { queueName });

// cdk reads this value once, and from then on uses the copy in cdk.context.json.
const displayName = ssm.StringParameter.valueFromLookup(stack, '/orders/sender');
new sns.Topic(stack, 'Receipts', { displayName });
