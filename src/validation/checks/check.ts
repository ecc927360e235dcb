import type { DetailedRun } from '../../analysis/run/run.js';
import type { ScenarioInput } from '../../scenario/schema.js';

export type Simulate = (scenario: ScenarioInput) => Promise<DetailedRun>;
export type FabricInput = Exclude<NonNullable<ScenarioInput['fabric']>, string>;
export type ScaleUpInput = NonNullable<ScenarioInput['cluster']['scaleUp']>;
export type JobInput = Exclude<ScenarioInput['workload'], unknown[]>;

export interface CheckResult {
  id: string;
  /** Both in words. */
  expected: string;
  measured: string;
  within: boolean;
}

/** A claim about the models that a few runs can bear out or refute. */
export interface Check {
  readonly id: string;
  readonly expected: string;
  run(simulate: Simulate): Promise<Pick<CheckResult, 'measured' | 'within'>>;
}

/** 32 hosts on eight leaves and four spines. Host `n` is on leaf `n / 4`. */
export const SMALL_TREE = { cluster: { accelerators: 32 }, topology: { tiers: 2 } };

export function flowsBetween(size: string, ...pairs: readonly (readonly [from: number, to: number])[]): JobInput {
  return { kind: 'flows', flows: pairs.map(([from, to]) => ({ from, to, size })) };
}

/** NaN if the run did not finish, which fails any comparison. */
export function finishUsOf({ result }: DetailedRun): number {
  return result.finishUs ?? NaN;
}

/** NaN if the collective did not finish. */
export function collectiveUsOf({ result }: DetailedRun): number {
  return result.collective?.timeUs ?? NaN;
}

/** The link time of all that left by the links whose names start so. */
export function sumBytesOut({ tables }: DetailedRun, prefix: string): number {
  return [...tables.links()].reduce((sum, { link, bytes }) => sum + (link.startsWith(prefix) ? bytes : 0), 0);
}

export function isNear(value: number, expected: number, share: number): boolean {
  return Math.abs(value / expected - 1) <= share;
}

export function rounded(value: number): string {
  return String(Number(value.toPrecision(3)));
}
