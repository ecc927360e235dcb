import type { ConnectionContext } from './congestion.js';

/** What became of a packet that was sent with some entropy value. */
export type PathOutcome = 'good' | 'marked' | 'trimmed' | 'timeout' | 'presumed-lost';

/** Picks the entropy value, and so the path, of each packet of one connection. */
export interface Balancer {
  /** A whole number from 0 to 65535. `wireBytes` is 0 for a packet without payload. */
  nextEntropy(nowPs: number, wireBytes: number): number;
  /** `rttPs` is 0 if there is no valid sample. */
  onOutcome?(entropy: number, outcome: PathOutcome, nowPs: number, rttPs: number): void;
}

export type BalancerFactory = (context: ConnectionContext) => Balancer;
