import { InputError } from '../../core/errors.js';
import { heapShortage } from '../../core/heap-advice.js';
import { sumOf } from '../../core/sums.js';
import { type ConnectionFailure, FlowProgress } from '../../result/measurement.js';
import type { PhaseSample } from '../../result/result.js';
import type { RunOptions } from '../engine.js';
import { type Corrections, noCorrections } from '../flow/engine.js';
import { type FlowRun, runAsFlows } from '../flow-engine.js';
import { packetHeapBytes } from '../heap/estimate.js';
import { runAsPackets } from '../packet-engine.js';
import type { Platform } from '../platform.js';
import { type BuiltExcerpt, cutOf, type Excerpt, excerptAsFlows, excerptAsPackets } from './excerpt.js';
import { type Estimate, extrapolate, type Reading } from './extrapolation.js';
import { bundleAt, type Phase } from './phase.js';

/** What packets showed of one transfer, at its full size. Of a bundle, for each call. */
export interface Finding {
  readonly linkRatio: number;
  readonly delayPs: number;
  /** Its time beyond that of flows. */
  readonly excessPs: Estimate;
  /** The share of it that packets ran. */
  readonly share: number;
}

export interface PhaseMeasurement {
  /** By operation of the whole run. */
  readonly findings: ReadonlyMap<number, Finding>;
  /** With times from the phase's start. */
  readonly failures: readonly ConnectionFailure[];
  readonly sample: Omit<PhaseSample, 'name'>;
}

interface ExcerptRun {
  readonly asFlows: BuiltExcerpt;
  /** By piece. One that never ended took for ever. */
  readonly readings: Reading[];
  readonly failures: readonly ConnectionFailure[];
  readonly packets: number;
  readonly timeouts: number;
}

/** A call ends with its slowest rank, so only this share of its ranks tells of it. */
const SLOWEST_SHARE = 1 / 4;
const FITTING = { turns: 4, tolerance: 0.005, leastRatio: 0.1 };

/** Stops the sampling, which the signal has interrupted. */
export class Interruption extends Error {}

async function flowTimesPs(
  { built, ends }: BuiltExcerpt,
  corrections: Corrections,
  options: RunOptions,
  platform: Platform,
): Promise<{ totalPs: number; sendingPs: number }[]> {
  const { status, engine } = await runAsFlows(built, { signal: options.signal }, platform, corrections);
  if (status === 'interrupted') throw new Interruption();
  if (status !== 'complete') throw new InputError('its flows do not finish');
  return ends.map(([end]) => ({
    totalPs: engine.finishPs[end] - engine.columns.startPs[end],
    sendingPs: engine.sentPs[end] - engine.columns.startPs[end],
  }));
}

async function runExcerpt(
  { resolved: whole }: FlowRun,
  excerpt: Excerpt,
  options: RunOptions,
  platform: Platform,
): Promise<ExcerptRun> {
  const asFlows = excerptAsFlows(whole, excerpt);
  const byFlows = await flowTimesPs(asFlows, noCorrections(asFlows.built.program), options, platform);
  const { built, ends } = excerptAsPackets(whole, excerpt);
  const { heapBytes } = await platform.memory();
  const shortage = heapShortage(packetHeapBytes(built, heapBytes, 1).most, heapBytes);
  if (shortage !== undefined) throw new InputError(shortage);
  const { status, measurement } = (await runAsPackets(built, { flows: [], links: [] }, options, platform)).outcome;
  if (status === 'interrupted') throw new Interruption();
  const { operations, flows, failures, packets } = measurement;
  const readings = excerpt.pieces.map(({ startPs }, place) => {
    const endsPs = Float64Array.from(ends[place], (end) =>
      operations.phase[end] === FlowProgress.Finished
        ? (flows?.finishPs[end] ?? 0) - excerpt.scale * startPs
        : Infinity,
    );
    const slowest = endsPs
      .sort()
      .reverse()
      .subarray(0, Math.ceil(SLOWEST_SHARE * endsPs.length));
    return { flowPs: byFlows[place].totalPs, packetPs: [...slowest] };
  });
  return { asFlows, readings, failures, packets: packets.new, timeouts: packets.timeouts };
}

/** The calls that the excerpt makes of a piece, and the share that each is of a whole one. */
function cutIn({ resolved }: FlowRun, { pieces, scale }: Excerpt, place: number): { calls: number; share: number } {
  const { operation, share } = pieces[place];
  const bundle = bundleAt(resolved.program, operation);
  if (bundle === undefined) return { calls: 1, share: scale * share };
  const { calls, callShare } = cutOf(bundle, scale * share);
  return { calls, share: callShare };
}

/**
 * The link ratios at which flows send each piece in the time that packets would, were nothing lost only once; and by
 * piece, what is left of that time.
 */
async function fitLinkRatios(
  asFlows: BuiltExcerpt,
  recurringPs: ReadonlyMap<number, number>,
  options: RunOptions,
  platform: Platform,
): Promise<{ linkRatios: Float64Array; remaindersPs: number[] }> {
  const corrections = noCorrections(asFlows.built.program);
  const { linkRatios } = corrections;
  if (recurringPs.size === 0) return { linkRatios, remaindersPs: [] };
  let times = await flowTimesPs(asFlows, corrections, options, platform);
  const wantedPs = times.map(({ sendingPs }, place) => sendingPs + (recurringPs.get(place) ?? 0));
  for (let turn = 0; turn < FITTING.turns; turn++) {
    const ratios = [...recurringPs.keys()].map((place) => [place, wantedPs[place] / times[place].sendingPs]);
    if (ratios.every(([, ratio]) => Math.abs(ratio - 1) < FITTING.tolerance)) break;
    for (const [place, ratio] of ratios) {
      const [operation] = asFlows.ends[place];
      linkRatios[operation] = Math.max(FITTING.leastRatio, linkRatios[operation] * ratio);
    }
    times = await flowTimesPs(asFlows, corrections, options, platform);
  }
  return { linkRatios, remaindersPs: times.map(({ sendingPs }, place) => wantedPs[place] - sendingPs) };
}

/** Runs the phase as packets and as flows, and parts the difference into what recurs with each byte and what comes once. */
export async function measurePhase(
  flows: FlowRun,
  { excerpt, smaller, timed }: Phase,
  optionsFor: (fromShare: number, toShare: number) => RunOptions,
  platform: Platform,
): Promise<PhaseMeasurement> {
  const firstShare = smaller ? smaller.scale / (smaller.scale + excerpt.scale) : 0;
  const first = smaller && (await runExcerpt(flows, smaller, optionsFor(0, firstShare), platform));
  const options = optionsFor(firstShare, 1);
  const last = await runExcerpt(flows, excerpt, options, platform);
  const runs = first ? [first, last] : [last];
  const ended = timed.filter((place) => runs.every(({ readings }) => readings[place].packetPs[0] < Infinity));
  const cuts = ended.map((place) => cutIn(flows, excerpt, place));
  const excessesPs = ended.map((place) => last.readings[place].packetPs[0] - last.readings[place].flowPs);
  const [before, after] = runs.map(({ readings }) => ended.map((place) => readings[place]));
  const estimates =
    smaller && ended.length > 0
      ? extrapolate(
          before,
          after,
          excerpt.scale / smaller.scale,
          cuts.map(({ share }) => 1 / share),
        )
      : excessesPs.map((usual) => ({ low: usual, usual, high: usual }));
  const recurringPs = new Map<number, number>();
  for (const [index, place] of ended.entries()) {
    const [{ share }, excessPs] = [cuts[index], excessesPs[index]];
    const isCall = bundleAt(flows.resolved.program, excerpt.pieces[place].operation) !== undefined;
    if (share < 1) recurringPs.set(place, ((estimates[index].usual - excessPs) * share) / (1 - share));
    else if (isCall && (last.timeouts === 0 || excessPs < 0)) recurringPs.set(place, excessPs);
  }
  const { linkRatios, remaindersPs } = await fitLinkRatios(last.asFlows, recurringPs, options, platform);
  const never = { low: Infinity, usual: Infinity, high: Infinity };
  const findings = new Map<number, Finding>(
    timed.map((place) => [
      excerpt.pieces[place].operation,
      { linkRatio: 1, delayPs: Infinity, excessPs: never, share: 1 },
    ]),
  );
  for (const [index, place] of ended.entries()) {
    const [{ calls, share }, { low, usual, high }] = [cuts[index], estimates[index]];
    const carriedPs = recurringPs.has(place) ? ((recurringPs.get(place) ?? 0) - remaindersPs[place]) / share : 0;
    findings.set(excerpt.pieces[place].operation, {
      linkRatio: linkRatios[last.asFlows.ends[place][0]],
      delayPs: (usual - carriedPs) / calls,
      excessPs: { low: low / calls, usual: usual / calls, high: high / calls },
      share,
    });
  }
  const longestPs = (timeOf: (reading: Reading) => number): number =>
    ended.reduce((mostPs, place) => Math.max(mostPs, timeOf(last.readings[place])), 1);
  return {
    findings,
    failures: runs.find(({ failures }) => failures.length > 0)?.failures ?? [],
    sample: {
      share: excerpt.scale,
      packets: sumOf(runs, ({ packets }) => packets),
      timeRatio: longestPs(({ packetPs }) => packetPs[0]) / longestPs(({ flowPs }) => flowPs),
      timeouts: last.timeouts,
    },
  };
}
