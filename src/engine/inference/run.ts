import { type BuiltScenario, buildScenario } from '../../build/build.js';
import type { Cluster } from '../../build/cluster/cluster.js';
import { InputError, underKey } from '../../core/errors.js';
import { formatPercent, formatTimePs } from '../../core/format.js';
import { checkLength, type Knowledge } from '../../jobs/inference/job.js';
import { inferenceResult } from '../../jobs/inference/measure.js';
import type { ServingReplay } from '../../jobs/inference/replay.js';
import type { InferenceResult } from '../../jobs/inference/result.js';
import type { Outcome } from '../../result/outcome.js';
import type { FidelityResult } from '../../result/result.js';
import { jobPathOf } from '../../scenario/schema.js';
import { chooseEngine, needOfPackets, runSizeOf } from '../choice.js';
import type { Answer, RunContext, RunOptions } from '../engine.js';
import { conclude, runAsFlows } from '../flow-engine.js';
import { checkAlgorithms, runAsPackets } from '../packet-engine.js';
import type { Platform } from '../platform.js';
import { unrepresentedIn } from '../unrepresented.js';
import { refuseWatching, type Watch } from '../watch.js';
import { type Settled, settle } from './passes.js';

/** An outage is sampled fairly only if it spans a few slices. */
const SLICES_IN_OUTAGE = 4;

type PassEngine = 'flow' | 'packet';

/** Runs the passes of one scenario. */
class Passes {
  constructor(
    private readonly cluster: Cluster,
    private readonly watch: Watch | undefined,
    private readonly options: RunOptions,
    private readonly platform: Platform,
  ) {}

  resolve(engine: PassEngine, known: readonly (Knowledge & Pick<ServingReplay, 'planned'>)[]): BuiltScenario {
    const inferences = new Map(known.map((job) => [job.planned.index, job]));
    return buildScenario(this.cluster, { isExpanded: engine === 'packet', inferences });
  }

  settle(engine: PassEngine, first: BuiltScenario): Promise<Settled> {
    const { watch, options, platform } = this;
    return settle(
      first,
      (known) => this.resolve(engine, known),
      async (resolved) =>
        engine === 'packet'
          ? runAsPackets(resolved, watch, options, platform)
          : conclude(await runAsFlows(resolved, options, platform)),
    );
  }

  /** The job as it goes with the other choice about its pool, by flows. */
  async alternativeTo(
    chosen: ServingReplay,
    all: readonly ServingReplay[],
  ): Promise<ServingReplay | 'interrupted' | undefined> {
    if (chosen.planned.filled.pool === undefined || chosen.finished.length < chosen.served.passages.length)
      return undefined;
    const known = all.map((job) => (job === chosen ? { ...job, delays: {}, fetches: !job.fetches } : job));
    try {
      const { run, replays } = await this.settle('flow', this.resolve('flow', known));
      return run.outcome.status === 'interrupted' ? 'interrupted' : replays[all.indexOf(chosen)];
    } catch (error) {
      // The other choice may pass a limit that the scenario's own keeps to. The result then says that it did not finish.
      if (error instanceof InputError) return undefined;
      throw error;
    }
  }
}

function engineFor(outlined: BuiltScenario, watch: Watch | undefined): { engine: PassEngine; reason: string } {
  const { scenario, program, inferences } = outlined;
  if (program.accessors.length > 0)
    throw new InputError('a memory job needs packets, and inference needs flows, so they cannot share a run.', [
      'workload',
    ]);
  const need = needOfPackets(outlined);
  if (scenario.fidelity === 'packet' || (scenario.fidelity === 'auto' && need)) {
    if (program.flowCount === 0 && inferences.length === program.jobNames.length)
      throw new InputError(
        'packets would have nothing to carry: no KV cache moves, and the collectives of inference are timed as flows.',
        ['fidelity'],
      );
    const why = scenario.fidelity === 'packet' ? 'as asked' : `chosen, as only packets carry ${need}`;
    const hasCollectives = inferences.some(({ slices }) => slices.some(Boolean));
    return { engine: 'packet', reason: hasCollectives ? `${why}; but flows time the collectives of inference` : why };
  }
  refuseWatching(watch);
  const reasons = {
    flow: 'as asked',
    auto: 'chosen, as inference runs the network several times',
    sampled: 'no samples of packets, as requests have arrival times of their own, which samples cannot change',
  };
  return { engine: 'flow', reason: reasons[scenario.fidelity] };
}

function unrepresentedOf(flows: BuiltScenario, engine: PassEngine): string[] {
  const sliced = flows.inferences.filter(({ slices }) => slices.some(Boolean));
  const slicePs = Math.max(0, ...sliced.map((planned) => planned.slicePs));
  const isBrief = flows.networks.some(({ faults }, network) =>
    faults.some(
      ({ startPs, endPs, activePs }) =>
        flows.inUse[network] && Math.min(activePs, endPs - startPs) < SLICES_IN_OUTAGE * slicePs,
    ),
  );
  const brief = isBrief
    ? [
        `how faults shorter than ${formatTimePs(SLICES_IN_OUTAGE * slicePs)} stall the collectives of inference, whose times are therefore too short`,
      ]
    : [];
  const general = unrepresentedIn(flows);
  if (engine === 'flow') return [...general, ...brief];
  if (sliced.length === 0) return [];
  return [
    ...general.map((setting) => `${setting} in the collectives of inference`),
    ...brief,
    ...(sliced.some(({ isExposed }) => isExposed) ? ['what the collectives of inference do to the packets'] : []),
  ];
}

/** A job ends with its last request, which the Program does not hold. */
function endedByRequests(outcome: Outcome, replays: readonly ServingReplay[], timeLimitPs: number): Outcome {
  const { jobs } = outcome.measurement.tally;
  for (const { planned, finished } of replays)
    jobs[planned.index].finishPs = finished.reduce((lastPs, { endPs }) => Math.max(lastPs, planned.startPs + endPs), 0);
  const lastPs = jobs.reduce((latestPs, { finishPs }) => Math.max(latestPs, finishPs), 0);
  if (outcome.status === 'stalled') return { ...outcome, endPs: Math.max(outcome.endPs, lastPs) };
  if (outcome.status !== 'complete') return outcome;
  const isWhole = replays.every(({ finished, served }) => finished.length === served.passages.length);
  return isWhole ? { ...outcome, endPs: lastPs } : { ...outcome, status: 'time-limit', endPs: timeLimitPs };
}

function driftWarnings(results: readonly InferenceResult[]): string[] {
  return results.flatMap(({ name, settled, passes, drift, finished, requests }) =>
    settled || finished < requests
      ? []
      : `${name} had not settled after ${passes} runs of the network: the last moved its mean times by ${formatPercent(drift)}.`,
  );
}

/** Runs a scenario that has inference jobs. `outlined` is its first pass. */
export async function runWithInference(
  outlined: BuiltScenario,
  { watch, options, platform }: RunContext,
): Promise<Answer> {
  const { engine, reason } = engineFor(outlined, watch);
  const { scenario, timeLimitPs } = outlined;
  const memory = await platform.memory();
  let size = runSizeOf(outlined);
  chooseEngine({ ...outlined, scenario: { ...scenario, fidelity: 'flow' } }, size, memory);
  await checkAlgorithms(outlined.networks, options);
  for (const warning of outlined.warnings) options.onWarning?.(warning);
  const passes = new Passes(outlined.cluster, watch, options, platform);
  const flows = await passes.settle('flow', outlined);
  let last = flows;
  // Where flows get stuck, the times that they give are no plan for packets.
  const isByPackets = engine === 'packet' && !['stalled', 'interrupted'].includes(flows.run.outcome.status);
  if (isByPackets) {
    const lowered = passes.resolve('packet', flows.replays);
    size = runSizeOf(lowered);
    chooseEngine({ ...lowered, scenario: { ...scenario, fidelity: 'packet' } }, size, memory, options.threads);
    last = await passes.settle('packet', lowered);
  }
  const used = isByPackets ? 'packet' : 'flow';
  const inferences: InferenceResult[] = [];
  let ended = endedByRequests(last.run.outcome, last.replays, timeLimitPs);
  for (const [place, replay] of last.replays.entries()) {
    const { planned, served } = replay;
    if (last.run.outcome.status === 'complete')
      underKey(jobPathOf(scenario, planned.index), () => checkLength(served, planned.startPs, scenario));
    const byFlows = flows.replays[place];
    const other = await passes.alternativeTo(byFlows, flows.replays);
    if (other === 'interrupted') ended = { ...ended, status: other };
    const alternative = other === 'interrupted' ? undefined : other;
    const count = flows.passes + (isByPackets ? last.passes : 0);
    inferences.push(inferenceResult({ replay, byFlows, alternative, engine: used, passes: count }));
  }
  const outcome = { ...ended, inferences };
  const fidelity: FidelityResult = {
    engine: used,
    reason: used === engine ? reason : `no packets, as the flows that plan them ended as ${outcome.status}`,
    estimatedPackets: size.packets,
    unrepresented: unrepresentedOf(flows.run.resolved, used),
  };
  for (const warning of driftWarnings(inferences)) options.onWarning?.(warning);
  const { inUse, assumptions, warnings } = flows.run.resolved;
  const { ideal } = last.run.resolved;
  const resolved = {
    ...last.run.resolved,
    inUse,
    assumptions,
    warnings: [...warnings, ...driftWarnings(inferences)],
    // The last ACK of a transfer may come after its request has ended.
    ideal: outcome.status === 'complete' ? { finishPs: Math.min(ideal.finishPs, outcome.endPs) } : ideal,
  };
  return { ...last.run, resolved, outcome, fidelity };
}
