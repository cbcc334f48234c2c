// Answers questions with the real CLI's own functions, all in one process.
// Usage: node cdk_parity.js BUNDLE QUESTIONS. Each question is {words, variables?, assembly?}.
const fs = require('node:fs');
const Module = require('node:module');

const [bundle, questions] = process.argv.slice(2);
const cli = new Module(bundle);
cli.filename = bundle;
cli.paths = [];
cli._compile(
  `${fs.readFileSync(bundle, 'utf8')}
  module.exports = {
    CdkToolkit, StackAssembly, createAssembly, expandDown, expandUp, explicitOrDefaultStacks, mustMatch,
    parse(words) {
      yargs = require_yargs3()([]).fail((message) => { throw new Error(message); });
      return parseCommandLineArguments(words);
    },
  };`,
  bundle,
);
const cdk = cli.exports;

// As the CLI's main function does for each command.
function select(argv, directory) {
  const assembly = new cdk.StackAssembly({ cloudAssembly: cdk.createAssembly(directory) }, { notify() {} });
  const patterns = argv.STACKS ?? [];
  const asked = cdk.explicitOrDefaultStacks(patterns, argv.all);
  return {
    deploy: () => assembly.selectStacks(cdk.expandUp(cdk.mustMatch(asked), argv.exclusively)),
    destroy: () => assembly.selectStacks(cdk.expandDown(asked, argv.exclusively)),
    diff: () => cdk.CdkToolkit.prototype.selectTopLevelOrMatchingStacks(assembly, patterns, argv.exclusively),
  }[argv._[0]]();
}

async function answer({ words, variables = {}, assembly }) {
  Object.assign(process.env, variables);
  try {
    const argv = await cdk.parse(words);
    return assembly ? { stacks: (await select(argv, assembly)).hierarchicalIds } : { argv };
  } catch (error) {
    return { error: error.message };
  } finally {
    for (const name of Object.keys(variables)) delete process.env[name];
  }
}

(async () => {
  const answers = [];
  for (const question of JSON.parse(fs.readFileSync(questions, 'utf8'))) answers.push(await answer(question));
  console.log(JSON.stringify(answers));
})();
