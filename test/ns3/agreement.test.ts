import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { fabriclab, folderWith, projectPath } from '../support/command.js';

const QUICK = ['incast8-2MB-100g', 'incast8-16MB-400g', 'incast8-8MB-100g', 'incast60-500kB', 'victim-'];

function caseNamed(id) {
  const { cases } = JSON.parse(readFileSync(projectPath('reference/ns3/cases.json'), 'utf8'));
  const found = cases.find((one) => one.id === id);
  for (const key of ['topology', 'flows']) found.files[key] = projectPath(`reference/ns3/${found.files[key]}`);
  return found;
}

const validateOne = (one) => fabriclab('validate .', folderWith({ 'cases.json': JSON.stringify({ cases: [one] }) }));

test('the quick cases agree with ns-3', () => {
  const { status, stdout } = fabriclab(`validate --only ${QUICK.join()} --json`);
  const { ns3 } = JSON.parse(stdout);
  expect(ns3).toHaveLength(8);
  expect(
    ns3.flatMap(({ id, quantities }) => quantities.filter(({ within }) => !within).map((miss) => [id, miss])),
  ).toEqual([]);
  expect(status).toBe(0);
});

test("under loss the times agree, over as many runs as ns-3's", () => {
  const [{ seeds, quantities }] = JSON.parse(fabriclab('validate --only loss-pairs --json').stdout).ns3;
  expect(seeds).toBe(9);
  // Whether every flow finishes is luck in both simulators: see docs/accuracy.md.
  expect(quantities.filter(({ quantity, within }) => !within && quantity !== 'flowsFinished')).toEqual([]);
});

test('a lost tail is never resent, as in ns-3, and its run counts against the case', () => {
  const lossy = caseNamed('loss-pairs3-16MB-100g-dcqcn');
  const folder = folderWith({
    'lossy.topo': readFileSync(lossy.files.topology, 'utf8').replace('0.001', '0.5'),
    'single-packets.flows': `100\n${'0 3 3 100 1000 2\n1 4 3 100 1000 2\n'.repeat(50)}`,
    'cases.json': JSON.stringify({
      cases: [{ ...lossy, files: { topology: 'lossy.topo', flows: 'single-packets.flows' } }],
    }),
  });
  const { status, stdout } = fabriclab('validate . --json', folder);
  const [{ seeds, quantities }] = JSON.parse(stdout).ns3;
  // A flow finishes if its packet and its ACK both get through: 25 of 100, with a deviation of 1.4 over nine runs.
  expect(Math.abs(quantities.find(({ quantity }) => quantity === 'flowsFinished').ours - 25)).toBeLessThan(5);
  expect([status, seeds]).toEqual([1, 9]);
});

test('a case outside its tolerance fails', () => {
  const slower = caseNamed('incast8-2MB-100g-dcqcn');
  slower.mean.fctMeanUs *= 1.1;
  expect(validateOne(slower)).toMatchObject({ status: 1, stdout: expect.stringContaining('OUTSIDE') });
});

test('a case that lacks the settings of its controller is refused by name', () => {
  const bare = caseNamed('incast8-2MB-100g-dcqcn');
  bare.parameters.transport.dcqcn = undefined;
  const { status, stderr } = validateOne(bare);
  expect([status, stderr]).toEqual([
    2,
    expect.stringMatching(/incast8-2MB-100g-dcqcn: transport: .* settings of dcqcn/),
  ]);
});

test('a window that HPCC would not have is refused', () => {
  const narrow = caseNamed('incast8-16MB-400g-hpcc');
  narrow.parameters.transport.windowBytes = 5000;
  expect(validateOne(narrow)).toMatchObject({ status: 2, stderr: expect.stringContaining('transport.windowBytes') });
});
