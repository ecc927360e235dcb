import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { fabriclab, projectPath } from '../support/command.js';

/** The terms of one part of a help text, such as `-b, --minbytes <size>`. */
function termsUnder(heading: string, help: string): string[] {
  const part = help.split('\n\n').find((text) => text.startsWith(`${heading}:`)) ?? '';
  return [...part.matchAll(/^ {2}(\S+(?: \S+)*)/gm)].map(([, term]) => term);
}

/** The command, each of its flags, and the same of the commands under it. */
function offeredBy(words: string[]): string[] {
  const help = fabriclab([...words, '--help']).stdout;
  const command = ['fabriclab', ...words].join(' ');
  const flags = termsUnder('Options', help).flatMap((term) =>
    (term.match(/(?<=^| )-[\w-]+/g) ?? []).map((flag) => `${command} ${flag}${term.includes('<') ? ' VALUE' : ''}`),
  );
  const names = termsUnder('Commands', help).map((term) => term.split(/[ |]/)[0]);
  return [
    command,
    ...flags.filter((line) => !/ (-h|--help)$/.test(line)),
    ...names.filter((name) => name !== 'help').flatMap((name) => offeredBy([...words, name])),
  ];
}

// Users' scripts have these words in them, so the list may only grow.
test('the commands and flags are those of command-line.txt', () => {
  const promised = readFileSync(projectPath('test/package/command-line.txt'), 'utf8').trim().split('\n');
  const offered = offeredBy([]);
  expect({
    toRestore: promised.filter((line) => !offered.includes(line)),
    toList: offered.filter((line) => !promised.includes(line)),
  }).toEqual({ toRestore: [], toList: [] });
});
