import { expect, test } from 'vitest';
import { fabriclab } from '../support/command.js';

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

test.each(GROUPS)('the checks named %s hold', (parts) => {
  const { checks } = JSON.parse(fabriclab(`validate --only ${parts} --json`).stdout);
  expect(checks.length).toBeGreaterThan(1);
  expect(checks.filter(({ within }) => !within)).toEqual([]);
});
