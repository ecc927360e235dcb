import { InputError, underKey } from '../../core/errors.js';
import { formatPercent, formatTimePs } from '../../core/format.js';
import type { Outcome } from '../../result/outcome.js';
import { locateJob } from '../../scenario/schema.js';
import { checkLength } from './job.js';
import { inferenceResult } from './measure.js';
import { byJob, isCutShort, type Pass, type PassEngine, type PassRunner, settle } from './passes.js';
import { servingRanges } from './ranges.js';
import type { ServingReplay } from './replay.js';
import type { InferenceResult } from './result.js';

/** An outage is sampled fairly only if it spans a few slices. */
const SLICES_IN_OUTAGE = 4;

/** The job as it goes with the other choice about its pool, by flows. */
async function alternativeTo<Run extends Pass>(
  runner: PassRunner<Run>,
  chosen: ServingReplay,
  all: readonly ServingReplay[],
): Promise<ServingReplay | 'interrupted' | undefined> {
  if (chosen.planned.filled.pool === undefined || chosen.finished.length < chosen.served.passages.length)
    return undefined;
  const known = byJob(all).set(chosen.planned.index, { prices: chosen.prices, delays: {}, fetches: !chosen.fetches });
  try {
    const { run, replays } = await settle(runner, 'flow', runner.build('flow', known));
    return run.outcome.status === 'interrupted' ? 'interrupted' : replays[all.indexOf(chosen)];
  } catch (error) {
    // The other choice may pass a limit that the scenario's own keeps to. The result then says that it did not finish.
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

function listUnrepresented({ resolved: flows, fidelity: byFlows }: Pass, { fidelity }: Pass): string[] {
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
  if (fidelity.engine !== 'packet') return [...fidelity.unrepresented, ...brief];
  if (sliced.length === 0) return [];
  return [
    ...byFlows.unrepresented.map((setting) => `${setting} in the collectives of inference`),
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

/** Settles a scenario's inference jobs by flows, and from there on `engine`. `first` is its first pass. */
export async function runInPasses<Run extends Pass>(
  runner: PassRunner<Run>,
  engine: PassEngine,
  first: Run['resolved'],
  onWarning: ((message: string) => void) | undefined,
): Promise<Run> {
  const { scenario, timeLimitPs } = first;
  const flows = await settle(runner, 'flow', first);
  // Where flows get stuck, the times that they give are no plan for another engine.
  const goesOn = engine !== 'flow' && !isCutShort(flows.run);
  const last = goesOn ? await settle(runner, engine, runner.build(engine, byJob(flows.replays))) : flows;
  const passes = flows.passes + (goesOn ? last.passes : 0);
  const { fidelity, resolved } = last.run;
  const inferences: InferenceResult[] = [];
  let outcome = endedByRequests(last.run.outcome, last.replays, timeLimitPs);
  for (const [place, replay] of last.replays.entries()) {
    const { planned, served } = replay;
    if (last.run.outcome.status === 'complete')
      underKey(locateJob(scenario, planned.index), () => checkLength(served, planned.startPs, scenario));
    const byFlows = flows.replays[place];
    const other = await alternativeTo(runner, byFlows, flows.replays);
    if (other === 'interrupted') outcome = { ...outcome, status: other };
    const alternative = other === 'interrupted' ? undefined : other;
    inferences.push(inferenceResult({ replay, byFlows, alternative, engine: fidelity.engine, passes }));
  }
  const drifts = driftWarnings(inferences);
  for (const warning of drifts) onWarning?.(warning);
  const { inUse, assumptions, warnings } = flows.run.resolved;
  // The last ACK of a transfer may come after its request has ended.
  const ideal =
    outcome.status === 'complete' ? { finishPs: Math.min(resolved.ideal.finishPs, outcome.endPs) } : resolved.ideal;
  const reason =
    goesOn || engine === 'flow'
      ? fidelity.reason
      : `no packets, as the flows that plan them ended as ${outcome.status}`;
  return {
    ...last.run,
    resolved: { ...resolved, inUse, assumptions, ideal, warnings: [...warnings, ...drifts] },
    outcome: { ...outcome, inferences },
    fidelity: {
      ...fidelity,
      ...(outcome.status === 'complete' ? servingRanges(last.run, last.replays) : { finishRangeUs: undefined }),
      reason,
      unrepresented: listUnrepresented(flows.run, last.run),
    },
  };
}
