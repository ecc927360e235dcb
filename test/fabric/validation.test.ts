import { spawn } from 'node:child_process';
import { json } from 'node:stream/consumers';
import { test } from 'vitest';
import { projectPath } from '../support/command.js';

const GROUPS = [
  'permutation-',
  'bystander-',
  'twisted-',
  'repeatable-',
  'go-back-n-,link-retry-',
  'survives-',
  'partition,deadlock',
  'headroom-,cost-,fec-',
  'mechanism-',
  'efficiency-,latency-,mesh-,trains-,memory-',
  'ring-uec,ring-roce,ring-nvlink,ring-two,in-network-',
];

// Side by side, as this file would otherwise keep one core busy long after the rest.
test.concurrent.for(GROUPS)('the checks named %s hold', async (parts, { expect }) => {
  const words = [projectPath('dist/cli.js'), 'validate', '--only', parts, '--json'];
  const { checks } = await json(spawn(process.execPath, words, { stdio: ['ignore', 'pipe', 'ignore'] }).stdout);
  expect(checks.length).toBeGreaterThan(1);
  expect(checks.filter(({ within }) => !within)).toEqual([]);
});
