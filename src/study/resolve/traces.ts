import type { KeyPath } from '../../core/errors.js';
import { InputError, underKey } from '../../core/errors.js';
import type { Matrix } from '../../formats/htsim/matrix.js';
import { parseMatrix } from '../../formats/htsim/matrix.js';
import { asList } from '../../scenario/fields.js';
import type { Scenario } from '../../scenario/schema.js';
import type { Job, JobOf } from '../../scenario/workload-schema.js';
import type { Platform } from '../platform.js';

export interface Trace {
  /** With the file's full path and hash. */
  readonly job: Job;
  readonly matrix: Matrix;
}

export function jobPathOf({ workload }: Scenario, index: number): KeyPath {
  return Array.isArray(workload) ? ['workload', index] : ['workload'];
}

async function readTrace(
  job: JobOf<'trace'>,
  path: KeyPath,
  platform: Platform,
  scenarioFile: string | undefined,
): Promise<Trace> {
  if ((job.path === undefined) === (job.text === undefined))
    throw new InputError('expected either path or text.', path);
  const read = (file: string): ReturnType<Platform['readText']> =>
    platform.readText(file, scenarioFile).catch((error) =>
      underKey([...path, 'path'], () => {
        throw error;
      }),
    );
  const { text, fullPath, isFile } =
    job.path === undefined ? { text: job.text ?? '', fullPath: undefined, isFile: false } : await read(job.path);
  const sha256 = await platform.sha256(text);
  if ((job.sha256 ?? sha256) !== sha256) {
    throw new InputError(`the trace has changed: its hash is now ${sha256}. Remove this key to run it as it is.`, [
      ...path,
      'sha256',
    ]);
  }
  // A pipe cannot be read again, so the result keeps its text.
  const source = isFile ? { path: fullPath } : { path: undefined, text };
  return { job: { ...job, ...source, sha256 }, matrix: parseMatrix(text, job.path ?? 'the trace text') };
}

/** By job. They are read before the network is built, since a matrix may name dead links. */
export async function readTraces(
  scenario: Scenario,
  platform: Platform,
  scenarioFile: string | undefined,
): Promise<Map<number, Trace>> {
  const traces = new Map<number, Trace>();
  for (const [index, job] of asList(scenario.workload).entries()) {
    if (job.kind === 'trace')
      traces.set(index, await readTrace(job, jobPathOf(scenario, index), platform, scenarioFile));
  }
  return traces;
}
