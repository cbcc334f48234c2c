// Loaded by Node ahead of the real cdk: replaces one word of its arguments by words from the
// environment, which other users cannot read. See preload.rs.
const { realpathSync } = require('node:fs');

const given = process.env._CDKX_ARGUMENTS;
if (given) {
  /** @type {{ placeholder: string, words: string[] }} */
  const { placeholder, words } = JSON.parse(given);
  const at = process.argv.indexOf(placeholder);
  // A launcher such as npx would put the words on the command line of its child.
  if (at > 1 && realpathSync(process.argv[1]).endsWith('/bin/cdk')) {
    process.argv.splice(at, 1, ...words);
    delete process.env._CDKX_ARGUMENTS;
  }
}
