import { expect, test } from 'vitest';
import { InputError, parseScenario, run } from '../../dist/index.js';
import { fabriclab, folderWith } from '../support/command.js';

const GOOD = 'cluster: { accelerators: 16 }\nworkload: { kind: permutation, size: 1MB }\n';

test.each([
  [`${GOOD}topolgy: {}`, /^s.yaml:3:1: topolgy: unknown key.*Did you mean "topology"/],
  [`${GOOD}fabric: rocee`, /^s.yaml:3:1: fabric: expected one of .*Did you mean "roce"/],
  [`${GOOD}fabric:\n  balancer: repz`, /^s.yaml:4:3: fabric.balancer: .*Did you mean "reps"/],
  [`${GOOD}topology:\n  rate: 400`, /^s.yaml:4:3: topology.rate: expected a rate .* no unit/],
  [`${GOOD}topology: { tiers: 2, latency: [1us, 1us, 1us] }`, /topology.latency: expected at most 2 values/],
  [`${GOOD}fabric: { preset: roce, balancer: reps }`, /fabric.balancer: this balancer sprays/],
  [`${GOOD}faults:\n  - { kind: loss }`, /^s.yaml:4:5: faults\[0\].rate: expected a number from 0 to 1/],
  [`${GOOD}faults: [{ kind: link-down, tier: 3 }]`, /faults\[0\].tier: expected a tier of this topology/],
  [`${GOOD}seed: 1\nseed: 2`, /^s.yaml:4:1: the key seed is given twice/],
  [`${GOOD}seed: !!js/function "() => 1"`, /^s.yaml:3:7: not valid YAML/],
  [`${GOOD}version: 2`, /version: expected 1/],
  [GOOD.replace('permutation', 'permutaton'), /^s.yaml:2:13: workload.kind: .*Did you mean "permutation"/],
  [GOOD.replace('permutation', 'incast, senders: 16'), /workload.senders: expected at most 15/],
  [GOOD.replace('1MB', '1Mb'), /workload.size: .*Did you mean "1MB"/],
  [
    `${GOOD.replace('16', '100000').replace('permutation', 'all-to-all')}fidelity: packet`,
    /workload: this is too large to run as packets: about [\d,]+ packets/,
  ],
  ['', /expected a group of keys/],
])('is refused with its place and cause (%#)', async (text, message) => {
  const error = await (async () => run(parseScenario(text, 's.yaml')))().catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(message);
});

test.each([
  ['run bad.yaml', /bad.yaml:3:1: sead: unknown key.*Did you mean "seed"/],
  ['run missing.yaml', /no such file or example/],
  ['run .', /cannot read/],
  ['run good.yaml --set topology.rte=1G', /--set topology.rte=1G: .*Did you mean "rate"/],
  ['run good.yaml --threads 0', /threads: expected a whole number from 1/],
  ['run good.yaml --sead 2', /Did you mean --seed/],
  ['run good.yaml --out good.yaml/inside', /cannot write/],
  ['compare good.yaml --fabrics uec,rose', /Did you mean "roce"/],
  ['rum', /Did you mean run/],
])('%s gives status 2 and no stack trace', (words, message) => {
  const { status, stdout, stderr } = fabriclab(words, folderWith({ 'good.yaml': GOOD, 'bad.yaml': `${GOOD}sead: 1` }));
  expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test.each([
  [`${GOOD}faults: [{ kind: link-down, links: ["host3:leaf0"] }]`, /Stalled.*2 of 16 flows unfinished.*host3/],
  [
    'cluster: { accelerators: 2 }\nworkload: { kind: flows, flows: [{ id: a, from: 0, to: 1, size: 1, after: b }, { id: b, from: 1, to: 0, size: 1, after: a }] }',
    /flow a, .*waits for flow b, in a cycle/,
  ],
])('a workload that cannot finish gives status 3 and names what is stuck (%#)', (text, message) => {
  const { status, stdout, stderr } = fabriclab('run stuck.yaml --json', folderWith({ 'stuck.yaml': text }));
  expect(status).toBe(3);
  expect(stderr).toMatch(message);
  expect(JSON.parse(stdout)).toMatchObject({ status: 'stalled' });
  expect(JSON.parse(stdout)).not.toHaveProperty('finishUs');
});

test('a setting that the fabric does not use is warned of', async () => {
  const { warnings } = await run(parseScenario(`${GOOD}fabric: { preset: uec, dcqcn: { gain: 0.5 } }`));
  expect(warnings).toEqual([expect.stringContaining('fabric.dcqcn.gain has no effect')]);
});
