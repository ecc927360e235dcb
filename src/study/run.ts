import { InputError, underKey } from '../core/errors.js';
import { PS_PER_NS, PS_PER_US } from '../core/units.js';
import { findAlgorithms } from '../fabric/algorithms.js';
import { loadPlugin, type Plugin } from '../fabric/plugin.js';
import type { EngineTuning, PacketJob } from '../packet/job.js';
import { onThisThread, type ShardGroup, Simulation } from '../packet/simulation.js';
import { Phase } from '../result/measurement.js';
import type { Result, RunStatus, Tables } from '../result/result.js';
import type { ScenarioDocument } from '../scenario/document.js';
import type { Scenario } from '../scenario/schema.js';
import { prepareValues } from './collective-results.js';
import { type Outcome, resultOf } from './outcome.js';
import type { Platform } from './platform.js';
import { type Resolved, resolveScenario } from './resolve/resolve.js';
import { SCALE_UP_PATH } from './resolve/scale-up.js';
import type { ResolvedWorkload } from './resolve/workload.js';
import { resolveWatch, tablesOf, type Watch } from './tables.js';

export interface Progress {
  readonly simulatedUs: number;
  readonly finishedFlows: number;
  readonly totalFlows: number;
  /** Of all the payload. */
  readonly deliveredShare: number;
}

export interface RunOptions {
  /** Worker threads; the default, 1, runs on the calling thread. The result is the same for any number. */
  readonly threads?: number;
  /** Plug-ins, or the URLs of modules that export one by default. Threads can load only the latter. */
  readonly plugins?: readonly (Plugin | URL)[];
  /** Ends the run early, with the status `interrupted`. */
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
  /** Hears the result's warnings before the run starts. */
  readonly onWarning?: (message: string) => void;
  readonly tuning?: EngineTuning;
}

export type RunResult = Result<Scenario>;

export interface DetailedRun {
  readonly result: RunResult;
  readonly tables: Tables;
}

export const MAX_THREADS = 64;
/** How long the engine runs between looks at the signal. */
const SLICE_MS = 100;
const SAMPLES_IN_IDEAL_TIME = 200;

async function startShards(
  job: PacketJob,
  { threads = 1, plugins = [] }: RunOptions,
  platform: Platform,
): Promise<ShardGroup> {
  if (!Number.isInteger(threads) || threads < 1 || threads > MAX_THREADS) {
    throw new InputError(`threads: expected a whole number from 1 to ${MAX_THREADS}; got ${threads}.`);
  }
  const loaded = await Promise.all(plugins.map((plugin) => (plugin instanceof URL ? loadPlugin(plugin.href) : plugin)));
  for (const [index, { fabric }] of job.networks.entries()) {
    for (const service of fabric.services)
      underKey(index === 0 ? [] : SCALE_UP_PATH, () => findAlgorithms(service, loaded));
  }
  if (threads === 1) return onThisThread(job, loaded);
  const urls = plugins.map((plugin) => {
    if (plugin instanceof URL) return plugin.href;
    throw new InputError('threads cannot be handed a plug-in object. Give the URL of its module instead.');
  });
  return platform.startThreads(job, urls, threads);
}

/** A round number of nanoseconds. */
function sampleIntervalPs({ ideal, timeLimitPs }: Resolved): number {
  const wantedPs = Math.max(PS_PER_NS, Math.min(ideal.finishPs, timeLimitPs) / SAMPLES_IN_IDEAL_TIME);
  const decadePs = 10 ** Math.floor(Math.log10(wantedPs));
  return decadePs * ([1, 2, 5].find((factor) => factor * decadePs >= wantedPs) ?? 10);
}

/** Gives the outcome; or a workload to run from the start in this one's place, once trees that it needs are lost. */
async function simulate(
  resolved: Resolved,
  job: PacketJob,
  options: RunOptions,
  platform: Platform,
): Promise<Outcome | ResolvedWorkload> {
  const { program, timeLimitPs, fallBack } = resolved;
  const shards = await startShards(job, options, platform);
  try {
    const simulation = new Simulation(job, shards, sampleIntervalPs(resolved));
    const reviewsPs = [...resolved.abandonmentsPs];
    let status: RunStatus | undefined;
    while (status === undefined) {
      options.onProgress?.({
        simulatedUs: simulation.nowPs / PS_PER_US,
        finishedFlows: simulation.finishedFlows,
        totalFlows: program.flowCount,
        deliveredShare: Math.min(1, simulation.deliveredBytes / Math.max(1, program.totalBytes)),
      });
      // What happens at the limit itself still counts.
      await simulation.advance(Math.min(timeLimitPs + 1, reviewsPs[0] ?? Infinity), SLICE_MS);
      // The event loop must turn for a signal to be seen, even between runs that each take one slice.
      await platform.pause();
      if (simulation.state !== 'running') status = simulation.state;
      else if (simulation.nowPs > timeLimitPs) status = 'time-limit';
      else if (options.signal?.aborted) status = 'interrupted';
      else if (simulation.nowPs === reviewsPs[0]) {
        const { phase } = (await simulation.measure()).operations;
        const amended = fallBack?.(reviewsPs.shift() ?? 0, (operation) => phase[operation] !== Phase.Waiting);
        if (amended !== undefined) return amended;
      }
    }
    const measurement = await simulation.measure();
    if (simulation.allFinished) status = 'complete';
    return {
      ...{ status, measurement, values: job.values },
      endPs: status === 'complete' ? simulation.lastFinishPs : Math.min(simulation.nowPs, timeLimitPs),
      patiencePs: simulation.patiencePs,
      series: simulation.series,
    };
  } finally {
    await shards.close();
  }
}

async function runResolved(
  resolved: Resolved,
  watch: Watch | undefined,
  options: RunOptions,
  platform: Platform,
  startMs: number,
): Promise<DetailedRun> {
  const { networks, program, scenario } = resolved;
  const { threads = 1, tuning = {} } = options;
  const job: PacketJob = {
    ...{ networks, program, tuning, seed: scenario.seed, recordFlows: watch !== undefined },
    values: prepareValues(resolved, threads > 1),
    watched: watch ? resolveWatch(resolved, watch) : { flows: [], ports: [] },
  };
  const outcome = await simulate(resolved, job, options, platform);
  if ('program' in outcome) return runResolved({ ...resolved, ...outcome }, watch, options, platform, startMs);
  const wallS = Math.round(performance.now() - startMs) / 1000;
  const result = resultOf(resolved, outcome, { wallS, threads, nodeVisits: outcome.measurement.ledger.nodeVisits });
  return { result, tables: tablesOf(resolved, outcome, job.watched, result.flows) };
}

async function execute(
  document: ScenarioDocument,
  watch: Watch | undefined,
  options: RunOptions,
  platform: Platform,
): Promise<DetailedRun> {
  const startMs = performance.now();
  try {
    const resolved = await resolveScenario(document, platform);
    for (const warning of resolved.warnings) options.onWarning?.(warning);
    return await runResolved(resolved, watch, options, platform, startMs);
  } catch (error) {
    throw document.explain(error);
  }
}

export async function runScenario(
  document: ScenarioDocument,
  options: RunOptions,
  platform: Platform,
): Promise<RunResult> {
  return (await execute(document, undefined, options, platform)).result;
}

/** Also keeps a row for every flow, and samples what `watch` names. The result is the same. */
export function runScenarioInDetail(
  document: ScenarioDocument,
  watch: Watch,
  options: RunOptions,
  platform: Platform,
): Promise<DetailedRun> {
  return execute(document, watch, options, platform);
}
