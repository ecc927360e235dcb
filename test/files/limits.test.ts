// What is over a limit is refused by name, by a command whose heap is too small to have held it.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { folderWith, projectPath } from '../support/command.js';
import { FULL_FILES, VALIDATION_FILES } from './clean-files.js';
import { chakraFile, lines } from './support.js';

const HEAP_MB = 128;
const HANG_MS = 200_000;

function expectRefusal(words, folder, cause) {
  const list = [`--max-old-space-size=${HEAP_MB}`, projectPath('dist/cli.js'), ...words.split(' ')];
  const { status, stderr } = spawnSync(process.execPath, list, { cwd: folder, encoding: 'utf8', timeout: HANG_MS });
  expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringMatching(cause) });
}

const claiming = (format, from, to) => () => FULL_FILES[format].replace(from, to);
const times = (count, lineOf) => Array.from({ length: count }, (_, index) => lineOf(index)).join('\n');
const gzipped = (start, piece, count) => Buffer.concat([gzipSync(start), ...new Array(count).fill(gzipSync(piece))]);
const everyone = (name) => ({ pg_name: name, ranks: [], group_size: 2 ** 20 });

test.each([
  ['the ranks of GOAL', claiming('goal', '2', '1000000000000'), /num_ranks: expected at most 1,048,576/],
  ['the nodes of ns-3', claiming('hpcc-topology', '3', '1e12'), /nodes: expected at most 2,097,152/],
  ['a count of flows', claiming('hpcc-flows', '2', '1e12'), /flows: expected at most 8,000,000/],
  ["a matrix's nodes", claiming('htsim-matrix', '16', '1e12'), /Nodes: expected at most 1,048,576/],
  ["a tree's radix", claiming('htsim-topology', 'Up 4', 'Up 1e12'), /Radix_Up: expected at most 4,096/],
  ["SimAI's GPUs", claiming('simai-workload', 'gpus: 8', 'gpus: 8e12'), /all_gpus: expected at most 1,048,576/],
  ["a model's layers", claiming('hf-config', ': 4', ': 16000000'), /num_hidden_layers: .* 1 to 4096/],
  ["a group's rank", claiming('chakra-groups', '1024', '1e12'), /below 1,048,576/],
  ['a product of ranges', () => 'SwitchName=s Nodes=a[1-9999]b[1-9999]c[1-9999]', /at most 1,048,576 names/],
  ['long names', () => `SwitchName=s Nodes=${'x'.repeat(9000)}[1-999999]`, /of 50 MB in all/],
  ['a long host list', () => `SwitchName=s Nodes=${'a,'.repeat(5e6)}a`, /a line may have at most 2 MB/],
  [
    'more flows than declared',
    () => `Nodes 2\nConnections 1\n${'0->1 size 1 start 0\n'.repeat(5e5)}`,
    /says 1, but the file has 500000/,
  ],
  ['nested JSON', claiming('hf-config', '1024', `${'['.repeat(1e5)}${']'.repeat(1e5)}`), /nested at most 64 deep/],
  ['wide JSON', () => `{"model_type": [${'{},'.repeat(3e6)}0]}`, /at most 500,000 values/],
  ['a line', () => `num_ranks 2\n${'x'.repeat(17e6)}`, /input:2: a line may have at most 16 MB/],
  ["a dump's line", () => `${FULL_FILES.ibnetdiscover}[1]${' '.repeat(1e5)}x`, /a line may have at most 2 kB/],
  ['a gzip bomb', () => gzipped('num_ranks 2\n', `#${'x'.repeat(1e7)}\n`, 400), /may expand 200 times/],
  ['a gzip bomb that is read whole', () => gzipped('Nodes 2\n', '\n'.repeat(1e7), 400), /max-old-space-size/],
  [
    'more than the heap holds',
    () => `Ca 1 "a"\n${times(1e6, (port) => `[${port}] "b"[1]`)}`,
    /does not fit in memory.*max-old-space-size/,
  ],
  [
    "the sizes of PyTorch's groups",
    () =>
      chakraFile([
        {
          type: 1,
          name: 'process_group:init',
          inputs: `['${JSON.stringify([...new Array(999).keys()].map(everyone))}']`,
        },
      ]),
    /at most 4,000,000 members/,
  ],
])('%s', (_, contentOf, cause) => {
  expectRefusal('inspect input', folderWith({ input: contentOf() }), cause);
});

test.each([
  ['inspect input', 9e9, /over the limit of 8 GB/],
  ['calibrate input', 6e8, /over the limit of 500 MB/],
  ['uet perf --key-file input', 1e5, /over the limit of 10 kB/],
])('%s refuses %i bytes unread', (words, bytes, cause) => {
  const folder = folderWith({ input: '' });
  truncateSync(join(folder, 'input'), bytes);
  expectRefusal(words, folder, cause);
});

test.each(['inspect pipe', 'calibrate pipe'])('%s stops reading a pipe that has no end', (words) => {
  const folder = folderWith();
  execFileSync('mkfifo', ['pipe'], { cwd: folder });
  const writer = spawn('sh', ['-c', 'exec yes > pipe'], { cwd: folder, stdio: 'ignore' });
  onTestFinished(() => writer.kill());
  expectRefusal(words, folder, /pipe: its content is over the limit of 500 MB/);
});

test.each([
  [
    'collectives.csv',
    () =>
      lines(
        'run_id,size_bytes',
        times(1e6, () => 'a,1'),
      ),
    /at most 200,000 lines/,
  ],
  ['cases.json', () => `{"cases": [${'{},'.repeat(2e5)}{}]}`, /cases: .*10000 items/],
])('the entries of %s', (name, contentOf, cause) => {
  expectRefusal('validate .', folderWith({ ...VALIDATION_FILES, [name]: contentOf() }), cause);
});
