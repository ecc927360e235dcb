import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { folderWith } from '../support/command.js';
import { startCluster, WHY_NO_SLURM } from './slurm-cluster.js';
import { acting, blockedIn, SMALL, savedIn, startSweep, sweepIn, tablesIn, until } from './support.js';

let cluster = { env: {}, ask: undefined, stop: () => undefined };

beforeAll(async () => {
  if (WHY_NO_SLURM) console.warn(`Skipping the tests on Slurm: ${WHY_NO_SLURM}.`);
  else cluster = await startCluster(['MaxArraySize=3']);
});
afterAll(() => cluster.stop());

const onSlurm = test.skipIf(WHY_NO_SLURM);
const tasksWith = (format) => cluster.ask('squeue', '--noheader', '--array', `--format=${format}`).split('\n');
const submittedIn = ({ stderr }) => [...stderr.matchAll(/Submitted job (\d+): .* in (\d+) task/g)];
const sizesIn = (answer) => submittedIn(answer).map((match) => Number(match[2]));

onSlurm('arrays within the limit give the local table, whatever the paths hold', () => {
  const grid = { fabric: ['uec', 'roce'], 'cluster.accelerators': [16, 1] };
  const name = `it's "a" $(touch oops) \`touch oops\` %j %a\r\n#SBATCH --hold\n`;
  const folder = folderWith({ [`${name}.json`]: JSON.stringify({ ...SMALL, sweep: { grid, seeds: 2 } }) });
  const local = sweepIn(folder, [`${name}.json`, '--json', '--out', 'local']);
  const words = [`${name}.json`, '--json', '--out', name, '--slurm', '--wait', '--points-per-task', '2'];
  const remote = sweepIn(folder, words, cluster.env);
  expect(sizesIn(remote)).toEqual([3, 1]);
  expect(JSON.parse(remote.stdout).points).toEqual({ total: 8, complete: 4, failed: 4 });
  expect(remote).toMatchObject({ status: 3, stdout: local.stdout });
  expect(tablesIn(join(folder, name))).toEqual(tablesIn(join(folder, 'local')));
  expect(readdirSync(join(folder, name, 'sweep-state/slurm')).filter((file) => /-\d\.log$/.test(file))).toHaveLength(4);
  expect(existsSync(join(folder, 'oops'))).toBe(false);
});

onSlurm('only lost tasks are submitted again, with the same options for sbatch', async () => {
  const folder = folderWith(acting(['gate'], 4));
  const out = 'back\\slash%a';
  const sweep = (...words) =>
    sweepIn(folder, ['s.json', '--plugin', 'plugin.mjs', '--out', out, ...words], cluster.env);
  const points = () => JSON.parse(sweep('--status', '--json').stdout).points;
  const first = sweep('--slurm', '--timeout', '500', '--', '--time=7', '-J', 'my $name');
  expect(first.status).toBe(0);
  const [[, job], [, otherJob]] = submittedIn(first);
  await until(() => blockedIn(folder).length === 2);
  expect(points()).toMatchObject({ running: 2, queued: 2, lost: 0 });
  expect(sizesIn(sweep('--slurm'))).toEqual([]);
  for (const refused of [sweep('--force'), sweep()])
    expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining('4 tasks in Slurm') });

  cluster.ask('scancel', otherJob, `${job}_0`);
  await until(() => tasksWith('%T').join() === 'RUNNING,RUNNING');
  expect(points()).toMatchObject({ running: 2, lost: 2, failed: 0 });
  const again = sweep('--slurm');
  expect(sizesIn(again)).toEqual([2]);
  expect(again.stderr).toContain('As before: --timeout 500 -- --time=7');
  expect(tasksWith('%j %l')).toEqual(Array(4).fill('my $name 7:00'));

  writeFileSync(join(folder, 'open'), '');
  await until(() => Object.keys(savedIn(join(folder, out))).length === 4);
  expect(sweep('--slurm')).toMatchObject({ status: 0, stdout: expect.stringContaining('4 points: 4 complete') });
  sweepIn(folder, 's.json --plugin plugin.mjs --out local');
  expect(tablesIn(join(folder, out))).toEqual(tablesIn(join(folder, 'local')));
});

onSlurm('--wait keeps to --max-submitted, and outlasts a failed node', async () => {
  const folder = folderWith(acting(['gate', 'none']));
  const words = 's.json --plugin plugin.mjs --out out --slurm --wait --max-submitted 1 -- --no-requeue';
  const { ended } = startSweep(folder, words, cluster.env);
  await until(() => blockedIn(folder).length === 1);
  expect(tasksWith('%T').filter((state) => state !== 'COMPLETING')).toEqual(['RUNNING']);
  cluster.ask('scontrol', 'update', 'NodeName=node', 'State=DOWN', 'Reason=test');
  cluster.ask('scontrol', 'update', 'NodeName=node', 'State=RESUME');
  await until(() => blockedIn(folder).length === 2);
  writeFileSync(join(folder, 'open'), '');
  expect(await ended).toMatchObject({ status: 0, stderr: expect.stringContaining('1 lost point again') });
});

onSlurm("sbatch's refusal is shown, and leaves nothing that passes for lost", () => {
  const folder = folderWith({ 's.json': JSON.stringify(SMALL) });
  const refused = sweepIn(folder, 's.json --out out --slurm -- -p nowhere', cluster.env);
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining('invalid partition') });
  expect(JSON.parse(sweepIn(folder, 'out --status --json', cluster.env).stdout).points.waiting).toBe(5);
});

// A limit on a user's jobs needs Slurm's accounting database, so scripts stand in for the commands.
test("arrays shrink to fit a site's limit, and a silent controller loses no task", () => {
  const folder = folderWith({ 's.json': JSON.stringify({ ...SMALL, sweep: { seeds: 20 } }) });
  const bin = join(folder, 'bin');
  mkdirSync(bin);
  const script = (name, text) => writeFileSync(join(bin, name), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  const sweep = () => sweepIn(folder, 's.json --out out --slurm', { PATH: bin });
  expect(sweep()).toMatchObject({ status: 2, stderr: expect.stringContaining('Slurm is not on the PATH') });
  script('scontrol', 'echo "MaxArraySize = 1001"');
  script('squeue', '');
  script(
    'sbatch',
    `for word; do case $word in --array=*) last=\${word#*0-};; esac; done
    read queued < count
    [ $((queued + last)) -lt 7 ] || { echo "sbatch: error: QOSMaxSubmitJobPerUserLimit" >&2; exit 1; }
    echo $((queued + last + 1)) > count; echo 42`,
  );
  writeFileSync(join(folder, 'count'), '0\n');
  const limited = sweep();
  expect(sizesIn(limited)).toEqual([5, 2]);
  expect(limited.stderr).toContain('leaves 13 tasks for later');

  writeFileSync(join(folder, 'count'), '0\n');
  script('squeue', 'echo "Unable to contact slurm controller" >&2; exit 1');
  const silent = sweep();
  expect(silent).toMatchObject({ status: 2, stderr: expect.stringContaining('Unable to contact') });
  expect(sizesIn(silent)).toEqual([]);
});
