import { remembered } from '../../core/remembered.js';
import { PS_PER_S } from '../../core/units.js';
import { FlowProgress, type Measurement } from '../../result/measurement.js';
import { type Call, leavesDomains, type StagedScript, type Task } from '../../workload/script/script.js';
import type { StepTimes } from './result.js';
import { TRAFFIC_KINDS } from './step/settings.js';

/** By task: from when its last rank entered until its last left. Nothing, unless all ended. */
function durationsPs(
  { places }: StagedScript,
  { operations: { phase, startPs }, flows }: Measurement,
): number[] | undefined {
  const lastPs = (operations: readonly number[]): number =>
    operations.reduce(
      (last, operation) => Math.max(last, phase[operation] === FlowProgress.Finished ? startPs[operation] : NaN),
      0,
    );
  const all = places.map((place) =>
    Array.isArray(place)
      ? Math.max(...place.map((operation) => flows?.finishPs[operation] ?? NaN)) - lastPs(place)
      : lastPs(place.exits) - lastPs(place.entries),
  );
  return all.some(Number.isNaN) ? undefined : all;
}

function busiestComputePs(tasks: readonly Task[]): number {
  const sums = new Map<number, number>();
  for (const { ranks, computePs } of tasks) sums.set(ranks[0], (sums.get(ranks[0]) ?? 0) + Math.round(computePs));
  return Math.max(...sums.values());
}

/** Replays the script with some of the times that its calls took, and the others as nothing. */
export function measureStepTimes(
  staged: StagedScript,
  domainSize: number,
  stepPs: number,
  measurement: Measurement,
): StepTimes | undefined {
  const { script, computesPs, endpoints } = staged;
  const callsPs = durationsPs(staged, measurement);
  if (callsPs === undefined) return undefined;
  const order = script.inOrder();
  const spanWithPs = (counts: (call: Call) => boolean): number =>
    script.spanPs(order, (task) => {
      const { call } = script.tasks[task];
      return call === undefined ? computesPs[task] : counts(call) ? callsPs[task] : 0;
    });
  const present = new Set(script.tasks.flatMap(({ call }) => call?.kind ?? []));
  const kinds: string[] = [...new Set([...TRAFFIC_KINDS, ...present])].filter((kind) => present.has(kind));
  const spansPs = [-1, ...kinds.keys()].map((last) => spanWithPs(({ kind }) => kinds.indexOf(kind) <= last));
  const silentPs = Math.min(stepPs, spansPs[0]);
  const usualPs = Math.min(
    silentPs,
    script.spanPs(order, (task) => Math.round(script.tasks[task].computePs)),
  );
  const computePs = Math.min(usualPs, busiestComputePs(script.tasks));
  // Rank by rank, the slowest of each task may add up to more than the step.
  const scale = (stepPs - silentPs) / (spansPs[kinds.length] - spansPs[0]) || 0;
  const leaves = new Map<Call, boolean>();
  const insidePs = spanWithPs((call) => !remembered(leaves, call, () => leavesDomains(call, endpoints, domainSize)));
  const exposedS = (timePs: number): number => (timePs === 0 ? 0 : (scale * timePs) / PS_PER_S);
  return {
    stepS: stepPs / PS_PER_S,
    computeS: computePs / PS_PER_S,
    bubbleS: (usualPs - computePs) / PS_PER_S,
    bubbleShare: (usualPs - computePs) / stepPs,
    stragglerS: (silentPs - usualPs) / PS_PER_S,
    exposedCommS: (stepPs - silentPs) / PS_PER_S,
    exposedCommByKindS: Object.fromEntries(
      kinds.map((kind, index) => [kind, exposedS(spansPs[index + 1] - spansPs[index])]),
    ),
    scaleOutExposedS: exposedS(spansPs[kinds.length] - insidePs),
  };
}
