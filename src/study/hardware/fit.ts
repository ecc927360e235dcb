import { PS_PER_US } from '../../core/units.js';
import { ACCELERATORS } from '../../fabric/hosts/accelerators.js';
import type { FittedConstants, HostConstant, HostProfile } from '../../fabric/hosts/constants.js';
import {
  ANY_FAMILY,
  constantsOf,
  HOST_CONSTANT_NAMES,
  HOST_CONSTANTS,
  ownerOf,
  treeShareOf,
} from '../../fabric/hosts/constants.js';
import { Traffic } from '../../flow/traffic.js';
import type { MeasuredRun } from '../../formats/measurements.js';
import type { Stage } from '../../protocol/collective/outline.js';
import type { AcceleratorChoice } from '../../scenario/accelerator-schema.js';
import type { CollectiveTerms } from '../../workload/collectives/timing.js';
import { timeOf } from '../../workload/collectives/timing.js';
import type { Platform } from '../platform.js';
import { resolveScenario } from '../resolve/resolve.js';
import { scoredRows, sizedScenario } from './setup.js';

/** A run, reduced to what its times depend on, so that other constants can be tried without building anything. */
export interface FitRun {
  readonly family: string;
  readonly nic: string;
  /** With which its links' times were worked out. */
  readonly host: HostProfile;
  readonly points: readonly {
    readonly sizeBytes: number;
    readonly measuredUs: number;
    readonly terms: CollectiveTerms;
  }[];
}

export const LARGE_BYTES = 2 ** 27;
/** Large sizes count double. */
const LARGE_WEIGHT = 2;
/** Errors below this count by their square, and others by their size, so that no odd run decides. */
const NOISE = 0.02;
/** What it costs to move a constant by a factor of e from where it started, in errors of one run's band. */
const STIFFNESS = 0.02;
const STEPS = { first: 0.4, last: 0.005, mostSweeps: 6 };

export async function fitRunOf(run: MeasuredRun, platform: Platform): Promise<FitRun> {
  const points: FitRun['points'][number][] = [];
  let [host, family, nic] = [undefined as HostProfile | undefined, '', ''];
  for (const { sizeBytes, timeUs } of scoredRows(run)) {
    const document = sizedScenario(run.setup, sizeBytes);
    const { accelerator } = document.check().cluster as { accelerator: AcceleratorChoice };
    [family, nic] = [ACCELERATORS.get(accelerator.preset ?? '')?.family ?? '', accelerator.nic ?? ''];
    // From the priors, so that no earlier fit can leak into this one.
    const unfitted = document.with(
      ['cluster', 'accelerator'],
      { ...accelerator, ...constantsOf({}, family, nic) },
      'the fit',
    );
    const resolved = await resolveScenario(unfitted, platform, { engine: 'flow', scale: 1 });
    const [bundle] = resolved.program.bundles;
    host = resolved.host;
    points.push({
      sizeBytes,
      measuredUs: timeUs,
      terms: new Traffic({ ...resolved, seed: 1 }).loadOf(bundle, bundle.method).terms,
    });
  }
  return { family, nic, host: host as HostProfile, points };
}

/** What `run` would give with these constants, for each point. */
export function predictionsUs({ family, nic, host: base, points }: FitRun, fitted: FittedConstants): number[] {
  const host = { ...base, ...constantsOf(fitted, family, nic) };
  const shareOf = (profile: HostProfile, kind: Stage['kind'], level: number): number =>
    level === 0
      ? profile.scaleUpShare * (kind === 'switches' ? treeShareOf(profile, true) : 1)
      : kind === 'switches'
        ? profile.networkSwitchShare
        : profile.nicShare;
  const slowing = (kind: Stage['kind'], level: number): number =>
    shareOf(base, kind, level) / shareOf(host, kind, level);
  return points.map(({ terms }) => {
    const { latencyPs, flowingPs } = timeOf(terms, host, slowing);
    return (latencyPs + flowingPs) / PS_PER_US;
  });
}

function lossOf(run: FitRun, fitted: FittedConstants): number {
  const [sums, counts] = [
    [0, 0],
    [0, 0],
  ];
  for (const [index, predictedUs] of predictionsUs(run, fitted).entries()) {
    const { sizeBytes, measuredUs } = run.points[index];
    sums[Number(sizeBytes >= LARGE_BYTES)] += Math.hypot(Math.log(predictedUs / measuredUs), NOISE);
    counts[Number(sizeBytes >= LARGE_BYTES)]++;
  }
  return sums[0] / (counts[0] || 1) + (LARGE_WEIGHT * sums[1]) / (counts[1] || 1);
}

/** One constant of one owner, and the runs that have it. */
interface Knob {
  readonly owner: string;
  readonly name: HostConstant;
  readonly origin: number;
  readonly runs: FitRun[];
}

function bearsOn(run: FitRun, name: HostConstant): boolean {
  const owner = ownerOf(name, run.family, run.nic);
  const [low, high] = HOST_CONSTANTS[name].bounds.map((value) => lossOf(run, { [owner]: { [name]: value } }));
  return low !== high;
}

function knobsOf(runs: readonly FitRun[], start: FittedConstants): Knob[] {
  const knobs = new Map<string, Knob>();
  for (const run of runs) {
    const origins = constantsOf(start, run.family, run.nic);
    for (const name of HOST_CONSTANT_NAMES) {
      const owner = ownerOf(name, run.family, run.nic);
      const knob = knobs.get(`${owner} ${name}`) ?? { owner, name, origin: origins[name], runs: [] };
      if (bearsOn(run, name)) knob.runs.push(run);
      knobs.set(`${owner} ${name}`, knob);
    }
  }
  return [...knobs.values()];
}

/** Coordinate descent on the logarithms, within each constant's bounds. What the runs do not bear on stays as in `start`. */
export function refitConstants(runs: readonly FitRun[], start: FittedConstants): FittedConstants {
  const fitted: FittedConstants = structuredClone(start);
  const losses = new Map(runs.map((run) => [run, lossOf(run, fitted)]));
  const knobs = knobsOf(runs, start);
  const keepsMove = ({ owner, name, origin, runs: own }: Knob, move: number): boolean => {
    const [before, [least, most]] = [fitted[owner], HOST_CONSTANTS[name].bounds];
    const present = before?.[name] ?? origin;
    const value = Math.min(most, Math.max(least, Number((present * Math.exp(move)).toPrecision(3))));
    fitted[owner] = { ...before, [name]: value };
    const changes = own.map((run) => lossOf(run, fitted) - (losses.get(run) ?? 0));
    const strain = STIFFNESS * (Math.log(value / origin) ** 2 - Math.log(present / origin) ** 2);
    const isKept = changes.reduce((sum, change) => sum + change, strain) < -1e-6;
    if (isKept) for (const [index, run] of own.entries()) losses.set(run, (losses.get(run) ?? 0) + changes[index]);
    else fitted[owner] = before;
    return isKept;
  };
  for (let step = STEPS.first; step >= STEPS.last; step /= 2) {
    for (let sweep = 0, hasMoved = true; hasMoved && sweep < STEPS.mostSweeps; sweep++) {
      hasMoved = false;
      for (const knob of knobs) hasMoved = [step, -step].some((move) => keepsMove(knob, move)) || hasMoved;
    }
  }
  return JSON.parse(JSON.stringify(fitted));
}

/** First as if all accelerators were of one family; then each family, from there. */
export function fitConstants(runs: readonly FitRun[]): FittedConstants {
  return refitConstants(
    runs,
    refitConstants(
      runs.map((run) => ({ ...run, family: ANY_FAMILY })),
      {},
    ),
  );
}
