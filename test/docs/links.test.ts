import { existsSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from 'vitest';
import { projectPath } from '../support/command.js';
import { anchorsOf, PAGES, parsePage, readPage, targetsOf } from './pages.js';

function follow(from: string, target: string): { file: string; anchor?: string } {
  const [path, anchor] = target.split('#');
  return { file: path === '' ? from : posix.join(posix.dirname(from), path), anchor };
}

function isBroken(from: string, target: string): boolean {
  const { file, anchor } = follow(from, target);
  if (file.startsWith('..') || !existsSync(projectPath(file))) return true;
  return anchor !== undefined && !anchorsOf(readPage(file)).includes(anchor);
}

test.each(PAGES)('the links of %s lead to files and headings', (name) => {
  expect(targetsOf(readPage(name)).filter((target) => isBroken(name, target))).toEqual([]);
});

test('every page can be reached from the README', () => {
  const reached = new Set(['README.md']);
  for (const name of reached) {
    const files = targetsOf(readPage(name)).map((target) => follow(name, target).file);
    for (const file of files) if (PAGES.includes(file)) reached.add(file);
  }
  expect(PAGES.filter((name) => !reached.has(name))).toEqual([]);
});

test('a missing file or heading is found, and code is not taken for a link', () => {
  const page = parsePage('[a](gone.md) [b](results.md#gone) [c](results.md#figures) `[d](code.md)`', 'page');
  expect(targetsOf(page).filter((target) => isBroken('docs/plan.md', target))).toEqual(['gone.md', 'results.md#gone']);
});
