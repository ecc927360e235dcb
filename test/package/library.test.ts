import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import * as simulator from '../../dist/index.js';
import * as transport from '../../dist/uet.js';
import { folderWith, projectPath } from '../support/command.js';

const textOf = (path: string): string => readFileSync(projectPath(path), 'utf8');
const { dependencies, devDependencies } = JSON.parse(textOf('package.json'));

/** Those between the braces of each statement that `pattern` finds. */
function namesIn(path: string, pattern: RegExp): string[] {
  return [...textOf(path).matchAll(pattern)].flatMap(([, list]) => list.match(/\b(?!type\b)\w+/g) ?? []).sort();
}

function runNode(words: string[], cwd: string): { status: number | null; output: string } {
  const { status, stdout, stderr } = spawnSync(process.execPath, words, { cwd, encoding: 'utf8' });
  return { status, output: stdout + stderr };
}

test.each([
  ['src/index.ts', 'simulator.mts', simulator],
  ['src/uet.ts', 'transport.mts', transport],
])('%s exports what %s uses, and no more', (entry, sample, bundle) => {
  const program = `test/package/program/${sample}`;
  expect(namesIn(entry, /export (?:type )?\{([^}]+)\}/g)).toEqual(
    namesIn(program, /import (?:type )?\{([^}]+)\} from 'fabriclab/g),
  );
  expect(Object.keys(bundle).sort()).toEqual(namesIn(program, /import \{([^}]+)\} from 'fabriclab/g));
});

test("a user's program compiles with the package's own dependencies alone, and runs", () => {
  const folder = folderWith();
  const installed = join(folder, 'node_modules/fabriclab');
  cpSync(projectPath('test/package/program'), folder, { recursive: true });
  for (const name of ['package.json', 'dist']) cpSync(projectPath(name), join(installed, name), { recursive: true });
  for (const name of [...Object.keys(dependencies), '@types/node']) {
    const link = join(folder, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(projectPath(`node_modules/${name}`), link, 'junction');
  }
  const quiet = { status: 0, output: '' };
  // The bundle that tests run has no declarations, or stale ones.
  expect(runNode(['scripts/bundle-types.js', join(installed, 'dist/types')], projectPath(''))).toEqual(quiet);
  expect(runNode([projectPath('node_modules/typescript/bin/tsc')], folder)).toEqual(quiet);
  for (const program of ['simulator.mjs', 'transport.mjs']) expect(runNode([program], folder)).toEqual(quiet);
});

// Some are loaded late, such as the progress bar's, so no short run would miss them.
test('the bundles load at run time only what is installed with them', () => {
  const files = readdirSync(projectPath('dist')).filter((name) => name.endsWith('.js'));
  const code = files.map((name) => textOf(`dist/${name}`)).join('\n');
  const isLoaded = (name: string): boolean => new RegExp(`(from |import |\\(\\s*)"${name}[/"]`).test(code);
  expect(Object.keys(devDependencies).filter(isLoaded)).toEqual([]);
  // The types of a scenario are written in zod's.
  expect(Object.keys(dependencies).filter((name) => !isLoaded(name))).toEqual(['zod']);
});

test('the lock file names no registry', () => {
  expect(textOf('package-lock.json')).not.toContain('"resolved"');
});
