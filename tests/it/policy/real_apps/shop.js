// A web shop in four stacks, two of them with nested stacks, built from the usual L2 constructs.

const fs = require("node:fs");
const cdk = require("aws-cdk-lib");
const { Duration, RemovalPolicy } = cdk;
const { aws_apigateway: apigateway, aws_cloudfront: cloudfront, aws_cloudfront_origins: origins } = cdk;
const { aws_cloudwatch: cloudwatch, aws_cognito: cognito, aws_dynamodb: dynamodb, aws_ec2: ec2 } = cdk;
const { aws_ecs: ecs, aws_ecs_patterns: patterns, aws_events: events, aws_events_targets: targets } = cdk;
const { aws_kms: kms, aws_lambda: lambda, aws_lambda_event_sources: sources, aws_rds: rds } = cdk;
const { aws_route53: route53, aws_route53_targets: aliases, aws_s3: s3, aws_s3_deployment: deployment } = cdk;
const { aws_sns: sns, aws_sns_subscriptions: subscriptions, aws_sqs: sqs, aws_stepfunctions: states } = cdk;
const { aws_stepfunctions_tasks: tasks } = cdk;

/** A folder with one file, to be an asset. */
function folder(contents) {
  fs.mkdirSync(`assets/${contents}`, { recursive: true });
  fs.writeFileSync(`assets/${contents}/index.js`, contents);
  return `assets/${contents}`;
}

const code = (contents) => lambda.Code.fromAsset(folder(contents));
const handler = (contents) => ({ runtime: lambda.Runtime.NODEJS_22_X, handler: "index.handler", code: code(contents) });
const key = (name) => ({ name, type: dynamodb.AttributeType.STRING });
const postgres = (version) => rds.DatabaseInstanceEngine.postgres({ version: rds.PostgresEngineVersion.of(version, version.split(".")[0]) });

/**
 * `edit[id]` is `null` to leave a construct out. Otherwise it is merged into the construct's props,
 * or makes that from them; its `id` renames the construct, and its `scope` moves it.
 */
function shop(stage, edit) {
  const made = {};
  const make = (Construct, scope, id, props = {}) => {
    if (edit[id] === null) return undefined;
    const edited = typeof edit[id] === "function" ? edit[id](props, made) : edit[id];
    const { id: newId = id, scope: newScope = scope, ...all } = { ...props, ...edited };
    return (made[id] = new Construct(newScope, newId, all));
  };
  const prod = stage.stageName === "Prod";
  const removalPolicy = prod ? undefined : RemovalPolicy.DESTROY;

  const network = make(cdk.Stack, stage, "Network");
  const vpc = make(ec2.Vpc, network, "Vpc", { maxAzs: 2, natGateways: 1 });
  const zone = make(route53.PublicHostedZone, network, "Zone", { zoneName: "shop.example" });

  const data = make(cdk.Stack, stage, "Data", { terminationProtection: prod });
  const database = make(rds.DatabaseInstance, data, "Database", {
    vpc,
    engine: postgres("16.4"),
    instanceType: new ec2.InstanceType("t4g.small"),
    databaseName: "shop",
    deletionProtection: prod,
  });
  const orders = make(dynamodb.TableV2, data, "Orders", {
    partitionKey: key("id"),
    dynamoStream: dynamodb.StreamViewType.NEW_IMAGE,
    removalPolicy,
  });
  const encryptionKey = make(kms.Key, data, "Key", { removalPolicy });
  const uploads = make(s3.Bucket, data, "Uploads", { encryptionKey, enforceSSL: true, autoDeleteObjects: !prod, removalPolicy });
  const auth = make(cdk.NestedStack, data, "Auth");
  const users = make(cognito.UserPool, auth, "Users", { signInAliases: { email: true }, removalPolicy });
  const client = make(cognito.UserPoolClient, auth, "Client", { userPool: users });

  const backend = make(cdk.Stack, stage, "Backend");
  const alerts = make(sns.Topic, backend, "Alerts");
  make(sns.Topic, backend, "Unused", { enforceSSL: true });
  const carts = make(dynamodb.Table, backend, "Carts", { tableName: `${stage.stageName}-carts`, partitionKey: key("user"), removalPolicy });
  const jobs = make(sqs.Queue, backend, "Jobs", { enforceSSL: true });
  alerts.addSubscription(new subscriptions.SqsSubscription(jobs));

  const web = make(patterns.ApplicationLoadBalancedFargateService, backend, "Web", {
    cluster: make(ecs.Cluster, backend, "Cluster", { vpc }),
    minHealthyPercent: 100,
    taskImageOptions: {
      image: ecs.ContainerImage.fromRegistry("shop/web:1"),
      environment: { DB_HOST: database.dbInstanceEndpointAddress },
      secrets: { DB_PASSWORD: ecs.Secret.fromSecretsManager(database.secret, "password") },
    },
  });
  web.service.connections.allowToDefaultPort(database);
  web.service.autoScaleTaskCount({ maxCapacity: 4 }).scaleOnCpuUtilization("Cpu", { targetUtilizationPercent: 60 });
  uploads.grantReadWrite(web.taskDefinition.taskRole);
  const nightly = make(events.Rule, backend, "Nightly", { schedule: events.Schedule.cron({ hour: "3", minute: "0" }) });
  nightly.addTarget(new targets.EcsTask({ cluster: made.Cluster, taskDefinition: web.taskDefinition }));

  const runTask = (scope) => new tasks.EcsRunTask(scope, "Run", {
    cluster: made.Cluster,
    taskDefinition: web.taskDefinition,
    launchTarget: new tasks.EcsFargateLaunchTarget(),
  });

  const layer = make(lambda.LayerVersion, backend, "Shared", { code: code("shared-1") });
  const checkout = make(lambda.Function, backend, "Checkout", {
    ...handler("checkout-1"),
    layers: [layer],
    environment: { ORDERS: orders.tableName, CARTS: carts.tableName, JOBS: jobs.queueUrl, CLIENT: client.userPoolClientId },
  });
  orders.grantReadWriteData(checkout);
  if (edit.readOnly) carts.grantReadData(checkout);
  else carts.grantReadWriteData(checkout);
  jobs.grantSendMessages(checkout);
  const live = make(lambda.Alias, backend, "Live", { aliasName: "live", version: checkout.currentVersion });
  const api = make(apigateway.RestApi, backend, "Api");
  const authorizer = make(apigateway.CognitoUserPoolsAuthorizer, backend, "Authorizer", { cognitoUserPools: [users] });
  for (const path of edit.routes ?? ["orders", "carts"]) {
    api.root.addResource(path).addMethod("POST", new apigateway.LambdaIntegration(live), { authorizer });
  }

  const workers = make(cdk.NestedStack, backend, "Workers");
  if (workers) {
    const failed = make(sqs.Queue, workers, "Failed");
    const worker = make(lambda.Function, workers, "Worker", { ...handler("worker-1"), vpc, deadLetterQueue: failed });
    worker?.addEventSource(new sources.SqsEventSource(jobs, edit.batch));
    const indexer = make(lambda.Function, workers, "Indexer", handler("indexer-1"));
    indexer.addEventSource(new sources.DynamoEventSource(orders, { startingPosition: "LATEST" }));
    // An invocation of the current version puts that version's ARN into a policy.
    const index = make(tasks.LambdaInvoke, workers, "Index", { lambdaFunction: indexer.currentVersion });
    make(states.StateMachine, workers, "Reindex", { definitionBody: states.DefinitionBody.fromChainable(index.next(runTask(workers))) });
  }
  const report = make(lambda.Function, backend, "Report", handler("report-1"));
  if (report) {
    carts.grantReadData(report);
    make(events.Rule, backend, "Weekly", { schedule: events.Schedule.rate(Duration.days(7)), targets: [new targets.LambdaFunction(report)] });
  }
  make(cloudwatch.Alarm, backend, "Errors", { metric: checkout.metricErrors(), threshold: 1, evaluationPeriods: 1 });

  const frontend = make(cdk.Stack, stage, "Frontend");
  const site = make(s3.Bucket, frontend, "Site", { enforceSSL: true, autoDeleteObjects: !prod, removalPolicy });
  const distribution = make(cloudfront.Distribution, frontend, "Cdn", {
    defaultBehavior: { origin: origins.S3BucketOrigin.withOriginAccessControl(site) },
    additionalBehaviors: { "/api/*": { origin: new origins.RestApiOrigin(api) } },
  });
  make(deployment.BucketDeployment, frontend, "Content", {
    destinationBucket: site,
    distribution,
    sources: [deployment.Source.asset(folder("site-1")), deployment.Source.jsonData("config.json", { client: client.userPoolClientId })],
  });
  make(route53.ARecord, frontend, "Www", { zone, recordName: "www", target: route53.RecordTarget.fromAlias(new aliases.CloudFrontTarget(distribution)) });

  // An exported task definition could never change.
  if (prod) make(states.StateMachine, frontend, "Prerender", { definitionBody: states.DefinitionBody.fromChainable(runTask(frontend)) });

  edit.then?.(made);
}

module.exports = { shop, folder, code, handler, key, postgres };
