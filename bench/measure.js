import { spawnSync } from 'node:child_process';
import { closeSync, existsSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const GNU_TIME = ['/usr/bin/time', '/opt/homebrew/bin/gtime', '/usr/local/bin/gtime'].findLast(existsSync);

/** Runs a program as a whole process, in an empty folder. Gives its time, peak memory and the flows that it finished. */
export function measure(program, words) {
  if (GNU_TIME === undefined) throw new Error('GNU time is needed to measure peak memory. Install the package "time".');
  const folder = mkdtempSync(join(tmpdir(), 'fabriclab-bench-'));
  const output = openSync(join(folder, 'output'), 'w');
  try {
    const startMs = performance.now();
    const { status, stderr } = spawnSync(GNU_TIME, ['-f', '%M', '-o', 'memory', program, ...words], {
      cwd: folder,
      stdio: ['ignore', output, 'pipe'],
      maxBuffer: Infinity,
    });
    const wallS = (performance.now() - startMs) / 1000;
    if (status !== 0) throw new Error(`${program} ended with status ${status}: ${stderr?.subarray(-2000)}`);
    return {
      wallS,
      peakMiB: Number(readFileSync(join(folder, 'memory'), 'utf8')) / 1024,
      finishedFlows: readFileSync(join(folder, 'output'), 'latin1').split(' finished at ').length - 1,
    };
  } finally {
    closeSync(output);
    rmSync(folder, { recursive: true });
  }
}

export function medianOf(runs, key = 'wallS') {
  return runs.toSorted((left, right) => left[key] - right[key])[runs.length >> 1];
}
