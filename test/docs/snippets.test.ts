// Every page is followed as a reader would follow it:
// - `sh` is run, but for npm. Commands, flags, examples' names and npm's scripts must exist, also where prose quotes them.
// - `text` straight after `sh` is what that prints. `...` stands for a cut, and line breaks do not count.
// - `yaml` is laid over a small scenario and resolved. With a line such as `# cluster.yaml` it is whole, and is saved so.
// - `js` and `ts` are run against the built package.
// A comment that begins with "slow" or "needs" keeps a shell line from running; as a block's first line, the whole block.
// A scenario that is so marked must still pass the schema, and a program must parse.
import { expect, test } from 'vitest';
import { PAGES, parsePage, readPage } from './pages.js';
import { problemsOf } from './snippets.js';

test.each(PAGES)('the commands and snippets of %s work', async (name) => {
  expect((await problemsOf(readPage(name))).join('\n')).toBe('');
});

const fenced = (language: string, text: string): string => `\`\`\`${language}\n${text}\n\`\`\`\n`;

test.each([
  ['a command that fails', fenced('sh', 'fabriclab run gone.yaml && true\nfabriclab --version'), 'exit status 2'],
  ['a flag on a slow line', fenced('sh', 'npx fabriclab uet perf --serv  # slow'), 'no flag --serv'],
  ['an example on a slow line', fenced('sh', 'fabriclab sweep gone  # slow'), 'no example gone'],
  ['a command in prose', 'Run `fabriclab uet\nlisten`.', 'no command listen'],
  ['a script', fenced('sh', 'npm ci && npm run gone'), 'no script gone'],
  ['stale output', fenced('sh', 'echo a took 12 us') + fenced('text', 'a ... 2 us'), 'shows "2 us"'],
  ['a fragment that cannot be built', fenced('yaml', 'faults: [{ kind: link-down, links: [a:b] }]'), 'faults[0]'],
  ['a key in a marked scenario', fenced('yaml', '# needs a file\nfabrik: uec'), 'fabrik'],
  ['a program that throws', fenced('ts', "import { run } from 'fabriclab';\nawait run({} as never);"), 'cluster'],
  ['a language that would go unchecked', fenced('bash', 'true'), 'language bash'],
])('%s is found', async (_, markdown, problem) => {
  expect(await problemsOf(parsePage(markdown, 'page'))).toEqual([expect.stringContaining(problem)]);
});
