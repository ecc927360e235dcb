import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { inspect, parseScenario, run } from '../../dist/index.js';
import { fabriclab, folderWith, projectPath } from '../support/command.js';
import { CLEAN_FILES } from './clean-files.js';
import { chakraFile, compute, expectRefusal, fileWith, inspectStrictly, replay } from './support.js';

const SAVINGS = [
  (text) => `\uFEFF${text}`,
  (text) => text.replaceAll('\n', '\r\n'),
  (text) => text.replaceAll('\n', '\r'),
  (text) => `\n# a note\n${text.replaceAll('\n', ' \t\n\n')}`,
  (text) => text.trimEnd(),
  (text) => gzipSync(text),
];

async function countsOf(content) {
  const { path: _path, scenario: _scenario, ...counts } = await inspectStrictly(fileWith(content));
  return counts;
}

describe.each(Object.entries(CLEAN_FILES))('%s', (format, text) => {
  test('is told by its content, however it was saved', async () => {
    const clean = await countsOf(text);
    expect(clean).toMatchObject({ format, warnings: [] });
    for (const save of SAVINGS) expect(await countsOf(save(text))).toEqual(clean);
  });

  test('is refused if it, or its gzip stream, is cut short', async () => {
    const lastLine = text.lastIndexOf('\n', text.length - 2) + 1;
    const cause = /truncated|the header says|expected/;
    await expectRefusal(countsOf(text.slice(0, Math.floor((lastLine + text.length - 1) / 2))), cause);
    // The form by port has no count and no records, so a whole line less is an excerpt.
    if (format === 'ibnetdiscover-ports') expect((await countsOf(text.slice(0, lastLine))).warnings[0]).toMatch(cause);
    else await expectRefusal(countsOf(text.slice(0, lastLine)), cause);
    await expectRefusal(countsOf(gzipSync(text).subarray(0, -6)), /gzip stream ends early/);
  });
});

test('a Chakra file is refused wherever a record is cut', async () => {
  const [short, long] = [[compute(1)], [compute(1), compute(2, { after: [1] })]].map((nodes) => chakraFile(nodes));
  for (let length = short.length + 1; length < long.length; length++)
    await expectRefusal(countsOf(long.subarray(0, length)), /record 3.*truncated/);
});

test('lines that straddle the pieces of a large file are counted once', async () => {
  const flows = Array.from({ length: 40_000 }, (_, flow) => `0 1 3 ${flow + 1} 0`);
  expect(await countsOf([40_000, ...flows].join('\r\n'))).toMatchObject({ flows: 40_000, bytes: 20_000 * 40_001 });
  await expectRefusal(countsOf([40_001, ...flows, 'oops'].join('\r\n')), /input:40002:/);
});

test("htsim's topologies and models' configurations are recognised too", async () => {
  const tree = await inspect(projectPath('reference/htsim/inputs/3tier-128h-4to1-100g.topo'));
  expect(tree).toMatchObject({ format: 'htsim-topology', nodes: 128, tiers: 3 });
  const config = {
    model_type: 'llama',
    num_hidden_layers: 2,
    hidden_size: 64,
    num_attention_heads: 4,
    intermediate_size: 128,
    vocab_size: 100,
  };
  const matrixParams = 2 * (4 * 64 * 64 + 3 * 64 * 128) + 2 * 64 * 100;
  expect(await countsOf(JSON.stringify(config))).toMatchObject({ format: 'hf-config', matrixParams });
});

test('a file of the wrong kind is named for what it is', async () => {
  await expectRefusal(
    replay(fileWith(CLEAN_FILES['hpcc-topology']), 2),
    /input is an ns-3 topology; expected a Chakra/,
  );
});

test('the command prints a scenario that runs, and gives status 2 for a file that it does not know', async () => {
  const folder = folderWith({ schedule: CLEAN_FILES.goal, notes: 'Dear colleague,\n' });
  const scenario = fabriclab('inspect schedule', folder)
    .stdout.split(/:\n/)
    .at(-1)
    .replace('schedule', `${folder}/schedule`);
  expect((await run(parseScenario(scenario))).flows.finished).toBe(1);
  expect(fabriclab('inspect notes --json', folder)).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/notes: unrecognised format. It begins "Dear colleague,"/),
  });
});
