import type { Random } from '../../core/random.js';
import { remembered } from '../../core/remembered.js';
import type { Wishes } from '../../protocol/collective/method.js';
import type { CollectiveRequest } from '../collectives/communicator.js';
import type { Experts } from '../models/transformer.js';
import type { CallGroup } from '../script/script.js';
import { requestFor } from '../script/script.js';

/** By rank of an expert group: its share of the routed tokens. The n-th most popular expert's goes as 1 / n^skew. */
export function expertSharesOf({ count, perToken }: Experts, ep: number, skew: number, random: Random): number[] {
  const weights = Array.from({ length: count }, (_, place) => (place + 1) ** -skew);
  let [shareLeft, weightLeft] = [1, weights.reduce((sum, weight) => sum + weight)];
  const shares = weights.map((weight) => {
    // A token passes an expert at most once.
    const share = Math.min(1 / perToken, (shareLeft * weight) / Math.max(weight, weightLeft));
    [shareLeft, weightLeft] = [shareLeft - share, weightLeft - weight];
    return share;
  });
  random.shuffle(shares);
  return Array.from({ length: ep }, (_, rank) =>
    skew === 0
      ? 1 / ep
      : shares.slice((rank * count) / ep, ((rank + 1) * count) / ep).reduce((sum, share) => sum + share),
  );
}

/** That `draws` from so many things, none twice, miss all of `marked`. */
function missChance(things: number, marked: number, draws: number): number {
  let chance = 1;
  for (let draw = 0; draw < draws; draw++) chance *= Math.max(0, (things - marked - draw) / (things - draw));
  return chance;
}

/** The chance that a token needs some of a run of experts that gets this share of the routed tokens. */
export function needChance({ count, perToken, groups, groupsPerToken }: Experts, share: number): number {
  const groupSize = count / groups;
  const open = groupSize * groupsPerToken;
  if (groups === groupsPerToken) return 1 - missChance(count, share * count, perToken);
  // The run is taken as equal parts of as few groups as can hold it.
  const spanned = Math.min(groups, Math.ceil(share * groups - 1e-9));
  let byChosen = [1];
  for (let draw = 0; draw < groupsPerToken; draw++) {
    const before = byChosen;
    const hit = (chosen: number): number => Math.max(0, spanned - chosen) / (groups - draw);
    byChosen = [...before, 0].map(
      (chance, chosen) => chance * (1 - hit(chosen)) + (before[chosen - 1] ?? 0) * hit(chosen - 1),
    );
  }
  const each = (share * count) / Math.max(1, spanned);
  return 1 - byChosen.reduce((sum, chance, chosen) => sum + chance * missChance(open, chosen * each, perToken), 0);
}

export interface Exchange {
  readonly experts: Experts;
  /** As `expertSharesOf` gives them. */
  readonly shares: readonly number[];
  /** What one rank's tokens come to, once each. */
  readonly bytes: number;
  /** Results come back along the ways that tokens went. */
  readonly isReturn: boolean;
  /** A token crosses to a domain once, whatever it needs there, and is passed on inside. Otherwise a copy goes to each expert. */
  readonly isDeduplicated: boolean;
  readonly wishes?: Wishes;
}

/** Each sender gives the n-th rank `bytes[n]`; or gets as much back. */
function requestOf(bytes: readonly number[], isReturn: boolean, wishes: Wishes | undefined): CollectiveRequest {
  const ranks = bytes.length;
  const request = requestFor(
    'alltoall',
    ranks,
    bytes.reduce((sum, part) => sum + part),
    wishes,
  );
  if (bytes.every((part) => Math.abs(part - bytes[0]) < 1)) return request;
  const row = bytes.map((part) => Math.ceil(part / request.collective.elementBytes));
  const counts = row.map((own) => (isReturn ? row.map(() => own) : row));
  return { ...request, collective: { ...request.collective, op: 'alltoallv', counts } };
}

/**
 * The two legs, which run at once, of sending tokens to their experts. `domainsOf` gives the places in a group of the
 * ranks in each scale-up domain. A group that has unlike parts in its domains is not relayed.
 */
export function exchangeLegsOf(
  { experts, shares, bytes, isReturn, isDeduplicated, wishes }: Exchange,
  groups: readonly (readonly number[])[],
  domainsOf: (ranks: readonly number[]) => number[][],
): [across: CallGroup[], inside: CallGroup[]] {
  const requests = new Map<string, CollectiveRequest>();
  const legs: [CallGroup[], CallGroup[]] = [[], []];
  const add = (leg: number, ranks: readonly number[], parts: number[], own = wishes): void => {
    const request = (): CollectiveRequest =>
      requestOf(
        parts.map((part) => part * bytes),
        isReturn,
        own,
      );
    if (ranks.length > 1)
      legs[leg].push({ ranks, request: remembered(requests, `${own?.algorithm} ${parts}`, request) });
  };
  const needs = shares.map((share) => (isDeduplicated ? needChance(experts, share) : experts.perToken * share));
  for (const ranks of groups) {
    const domains = domainsOf(ranks);
    if (!isDeduplicated || domains.some((places) => places.length !== domains[0].length)) {
      add(0, ranks, needs);
      continue;
    }
    const domainNeeds = domains.map((places) =>
      needChance(
        experts,
        places.reduce((sum, place) => sum + shares[place], 0),
      ),
    );
    for (const seat of domains[0].keys())
      add(
        0,
        domains.map((places) => ranks[places[seat]]),
        domainNeeds,
        { algorithm: 'direct' },
      );
    for (const places of domains)
      add(
        1,
        places.map((place) => ranks[place]),
        places.map((place) => domains.length * needs[place]),
        { algorithm: 'direct' },
      );
  }
  return legs;
}
