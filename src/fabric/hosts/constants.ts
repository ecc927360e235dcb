import { PS_PER_US } from '../../core/units.js';
import type { Algorithm, CollectiveOp, Protocol } from '../../protocol/collective/collective.js';
import { isExchange } from '../../protocol/collective/collective.js';
import type { Generation } from '../../protocol/collective/nccl-estimate.js';

interface ConstantFacts {
  /** What it belongs to: a family of accelerators, a kind of NIC, or the collective library on any of them. */
  readonly owner: 'family' | 'nic' | 'library';
  /** Where the fit starts, and stays if no measurement bears on it. Latencies are NCCL's own guesses. */
  readonly prior: number;
  readonly bounds: readonly [least: number, most: number];
  readonly meaning: string;
}

function step(owner: ConstantFacts['owner'], prior: number, what: string): ConstantFacts {
  return { owner, prior, bounds: [0.05, 100], meaning: `What hosts add to ${what}.` };
}

function share(owner: ConstantFacts['owner'], prior: number, meaning: string): ConstantFacts {
  return { owner, prior, bounds: [0.3, 1], meaning };
}

/** All that an accelerator and its collective library cost. `fitted.json` has the values; docs/hardware.md, the method. */
export const HOST_CONSTANTS = {
  launchUs: { owner: 'family', prior: 6.6, bounds: [1, 40], meaning: 'From a call until its first step.' },
  stepLlUs: step('family', 0.6, 'a step inside a domain, with the ll protocol'),
  stepLl128Us: step('family', 1.9, 'the same with ll128'),
  stepSimpleUs: step('family', 3.4, 'the same with simple'),
  stepSwitchUs: step('family', 25, "a reduction or multicast by a domain's switches"),
  scaleUpShare: share('family', 0.82, "The share of a scale-up link's rate that it can fill."),
  switchShare: share('family', 0.62, 'The same when switches reduce.'),
  channelGBps: {
    owner: 'family',
    prior: 30,
    bounds: [5, 200],
    meaning: 'What one channel of a ring or tree can copy.',
  },
  networkStepLlUs: step('library', 2.7, 'a step across domains, with the ll protocol'),
  networkStepLl128Us: step('library', 4, 'the same with ll128'),
  networkStepSimpleUs: step('library', 14, 'the same with simple'),
  networkSwitchShare: share('library', 0.8, "The share of a NIC's rate that it fills when switches reduce."),
  peerGBps: {
    owner: 'library',
    prior: 28,
    bounds: [5, 200],
    meaning: 'What an exchange can send to one peer across domains.',
  },
  threadLaunchUs: {
    owner: 'library',
    prior: 4,
    bounds: [1, 20],
    meaning: 'What a thread that drives several accelerators spends on each, per call.',
  },
  nicLatencyUs: step('nic', 1, 'every step across domains, for the NIC'),
  nicShare: share('nic', 0.96, "The share of a NIC's rate that it can fill."),
} satisfies Record<string, ConstantFacts>;

export type HostConstant = keyof typeof HOST_CONSTANTS;

export type HostConstants = Record<HostConstant, number>;

export const HOST_CONSTANT_NAMES = Object.keys(HOST_CONSTANTS) as HostConstant[];

export const NICS = ['rdma', 'efa', 'efa-v1'] as const;

export interface HostProfile extends HostConstants {
  /** Whose constants NCCL would choose its algorithm by. */
  readonly generation: Generation;
  readonly acceleratorsPerThread: number;
}

/** By owner, such as `hopper`, `efa` or `library`. What is left out has its prior. */
export type FittedConstants = Record<string, Partial<HostConstants> | undefined>;

/** Its constants stand in for those that no measurement of a family bears on. */
export const ANY_FAMILY = 'any';

const PRIORS = Object.fromEntries(
  HOST_CONSTANT_NAMES.map((name) => [name, HOST_CONSTANTS[name].prior]),
) as HostConstants;

export function ownerOf(constant: HostConstant, family: string, nic: string): string {
  return { family, nic, library: 'library' }[HOST_CONSTANTS[constant].owner];
}

export function constantsOf(fitted: FittedConstants, family: string, nic: string): HostConstants {
  return { ...PRIORS, ...fitted[ANY_FAMILY], ...fitted.library, ...fitted[nic], ...fitted[family] };
}

/** What hosts add to one step of a collective. `how` is its protocol, or `switches`. */
export function stepPsOf(host: HostConstants, how: Protocol | 'switches', isInside: boolean): number {
  const insideUs =
    how === 'll'
      ? host.stepLlUs
      : how === 'll128'
        ? host.stepLl128Us
        : how === 'simple'
          ? host.stepSimpleUs
          : host.stepSwitchUs;
  const acrossUs =
    how === 'll' ? host.networkStepLlUs : how === 'll128' ? host.networkStepLl128Us : host.networkStepSimpleUs;
  return PS_PER_US * (isInside ? insideUs : acrossUs + host.nicLatencyUs);
}

/** The most that one connection of a collective can carry. Other algorithms use all of an accelerator's channels. */
export function connectionGbpsOf(
  host: HostConstants,
  { op, algorithm, pairsPerConnection }: { op: CollectiveOp; algorithm: Algorithm; pairsPerConnection: number },
  isInside: boolean,
): number {
  if (isExchange(op)) return isInside ? Infinity : 8 * host.peerGBps * pairsPerConnection;
  return algorithm === 'ring' || algorithm === 'tree' ? 8 * host.channelGBps : Infinity;
}

/** No call ends sooner than its thread can launch the next on all its accelerators. */
export function leastCallPsOf({ acceleratorsPerThread, threadLaunchUs }: HostProfile): number {
  return acceleratorsPerThread > 1 ? PS_PER_US * acceleratorsPerThread * threadLaunchUs : 0;
}

/** The share of its link that a host fills on a tree. Scale-up links are already slowed to `scaleUpShare`. */
export function treeShareOf(host: HostConstants, isScaleUp: boolean): number {
  return isScaleUp ? Math.min(1, host.switchShare / host.scaleUpShare) : host.networkSwitchShare;
}
