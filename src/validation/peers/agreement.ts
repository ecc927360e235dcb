import { measureSpread } from '../../analysis/statistics.js';
import type { PeerFigures } from '../../formats/peer-figures.js';

export interface Agreement {
  quantity: string;
  peer: number;
  ours: number;
  /** The largest difference that counts as agreement. */
  allowed: number;
  within: boolean;
}

export interface CaseAgreement {
  id: string;
  seeds: number;
  within: boolean;
  quantities: Agreement[];
}

/** A figure on which we are held against a peer. */
export interface Quantity<Source> {
  of(source: Source): number | undefined;
  /** The least tolerance, as a share of the peer's mean. */
  floor: number;
  /** With hashed paths a time depends on their luck, and the floor doubles. */
  isTime?: boolean;
}

interface Tolerance {
  /** As a share of the peer's mean. */
  readonly share: number;
  /** A difference of so much is allowed too. */
  readonly amount?: number;
}

/** Compares means over seeds. The peer's own spread over its seeds widens the tolerance. Nothing, if the peer has no figure. */
export function compareQuantity(
  { mean, spreadPercent }: PeerFigures,
  quantity: string,
  oursBySeed: readonly (number | undefined)[],
  { share, amount = 0 }: Tolerance,
): Agreement[] {
  const peer = mean[quantity];
  if (peer === undefined || peer === null) return [];
  const ours = measureSpread(oursBySeed.map((value) => value ?? NaN)).mean;
  const allowed = Math.max(Math.max(share, (spreadPercent?.[quantity] ?? 0) / 100) * peer, amount);
  return [{ quantity, peer, ours, allowed, within: Math.abs(ours - peer) <= allowed }];
}

export function summariseCaseAgreement(id: string, seeds: number, quantities: Agreement[]): CaseAgreement {
  return { id, seeds, within: quantities.every(({ within }) => within), quantities };
}
