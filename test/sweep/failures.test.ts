import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sweep } from '../../dist/index.js';
import { folderWith } from '../support/command.js';
import { acting, csvIn, SMALL, savedIn, sweepIn } from './support.js';

test('points that are invalid or stall are recorded, and give no figures', async () => {
  const grid = { faults: [[], [{ kind: 'link-down', tier: 0 }]], 'workload.kind': ['permutation', 'incast'] };
  const workload = { size: '100kB', senders: 3 };
  const table = await sweep({ ...SMALL, workload, sweep: { grid, seeds: [7] } });
  expect(table).toMatchObject({ status: 'failed', points: { total: 4, complete: 1, failed: 3 } });
  expect(table.failures).toMatchObject([
    { point: 0, seed: 7, status: 'invalid', reason: expect.stringContaining('workload.senders') },
    { point: 2, status: 'invalid' },
    { point: 3, status: 'stalled' },
  ]);
  expect(new Set(table.rows.map(({ values }) => values.join()))).toEqual(new Set(['[],incast']));
});

test('a point that kills its process, or runs out of memory, takes no other with it', () => {
  const folder = folderWith(acting(['exit', 'kill', 'hoard', 'none']));
  const env = { NODE_OPTIONS: '--max-old-space-size=100' };
  expect(sweepIn(folder, 's.json --plugin plugin.mjs --out out', env).status).toBe(3);
  expect(csvIn(join(folder, 'out'), 'runs.csv')).toMatchObject([
    { status: 'crashed', reason: expect.stringContaining('status 7'), finishUs: '' },
    { status: 'crashed', reason: expect.stringContaining('killed') },
    { status: 'out-of-memory' },
    { status: 'complete' },
  ]);
});

test('a point that hangs times out; failed points are kept until --retry-failed', () => {
  const folder = folderWith(acting(['gate', 'exit']));
  const first = sweepIn(folder, 's.json --plugin plugin.mjs --out out --timeout 2 --json');
  expect(JSON.parse(first.stdout).failures[0].status).toBe('timed-out');
  const saved = savedIn(join(folder, 'out'));
  writeFileSync(join(folder, 'open'), '');
  expect(sweepIn(folder, 'out').status).toBe(3);
  expect(savedIn(join(folder, 'out'))).toEqual(saved);
  expect(sweepIn(folder, 'out --retry-failed').status).toBe(0);
});
