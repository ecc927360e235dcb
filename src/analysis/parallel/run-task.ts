import type { RunOptions } from '../../engine/engine.js';
import type { Recording } from '../../result/recording.js';
import { ScenarioDocument } from '../../scenario/document.js';
import type { Scenario } from '../../scenario/schema.js';
import type { ProbingOptions } from '../reliability/probe.js';
import type { RunResult } from '../run/result.js';
import { runScenarioInDetail } from '../run/run.js';
import type { Task } from './task.js';
import type { TaskPool } from './task-pool.js';

type Probes = NonNullable<ProbingOptions['probes']>;

interface RunInput {
  readonly document: ScenarioDocument;
  /** Gains those that the run makes. */
  readonly probes: Probes;
  readonly isRecorded?: boolean;
}

export interface RunOutput {
  readonly result: RunResult;
  readonly recording: Recording | undefined;
  readonly probes: Probes;
}

/** Roughly: a base for the messages and packets of a run, and the rest for its network. */
const RUN_BYTES = { base: 2 ** 30, accelerator: 12_000 };

export const runTask: Task<RunInput, RunOutput, Omit<RunInput, 'document'> & Pick<ScenarioDocument, 'data' | 'file'>> =
  {
    name: 'run',
    async perform({ document, probes, isRecorded }, options, platform): Promise<RunOutput> {
      const run = await runScenarioInDetail(document, isRecorded ? {} : undefined, { ...options, probes }, platform);
      return { result: run.result, recording: isRecorded ? run.recording() : undefined, probes };
    },
    pack: ({ document: { data, file }, ...rest }) => ({ data, file, ...rest }),
    unpack: ({ data, file, ...rest }) => ({ document: new ScenarioDocument(data, undefined, file), ...rest }),
  };

export function estimateRunBytes({ cluster }: Scenario): number {
  return RUN_BYTES.base + RUN_BYTES.accelerator * cluster.accelerators;
}

/** Gives nothing if the pool was interrupted before the run began. */
export async function runInPool(
  pool: TaskPool,
  input: RunInput,
  hooks: Pick<RunOptions, 'onProgress' | 'onWarning'>,
): Promise<RunOutput | undefined> {
  const output = await pool.submit(runTask, input, hooks);
  for (const [key, reactions] of output?.probes ?? []) input.probes.set(key, reactions);
  if (output !== undefined) {
    const { finishUs: simulatedUs = 0, flows } = output.result;
    hooks.onProgress?.({ simulatedUs, finishedFlows: flows.finished, totalFlows: flows.total, deliveredShare: 1 });
  }
  return output;
}
