import { InputError } from '../core/errors.js';
import type { Random } from '../core/random.js';
import type { HostProfile } from '../fabric/hosts/constants.js';
import type { ProgramBuilder } from './builder.js';
import type { Network } from './cluster.js';

/** What a generator adds its job to. Rank `n` of the job runs on endpoint `endpoints[n]`. */
export interface JobContext {
  readonly builder: ProgramBuilder;
  readonly networks: readonly Network[];
  /** Unset if hosts are ideal. */
  readonly host: HostProfile | undefined;
  readonly endpoints: readonly number[];
  readonly random: Random;
}

export function checkRank({ endpoints }: JobContext, rank: number, key: string): void {
  if (rank >= endpoints.length) {
    throw new InputError(`expected one of the job's ranks, 0 to ${endpoints.length - 1}; got ${rank}.`, [key]);
  }
}
