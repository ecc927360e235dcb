import { InputError } from '../../core/errors.js';
import { formatCount } from '../../core/format.js';

export const MAX_TIERS = 4;
export const MAX_RADIX = 4096;
const USUAL_RADIX = 64;

/** Lists hold a value for each tier from the leaves up; the last value also serves the tiers above it. */
interface ClosRequest {
  readonly endpoints: number;
  readonly tiers?: number;
  readonly radix?: number;
  /** Of each tier's downward links. */
  readonly ratesGbps: readonly number[];
  /** Downward over upward bandwidth. Tiers beyond the list have 1. */
  readonly oversubscription: readonly number[];
  /** Links between a switch and each of its children, from the spines up. */
  readonly parallelLinks?: readonly number[];
  /** Downward ports of each tier below the top. */
  readonly downPorts?: readonly number[];
}

interface ClosTier {
  /** Hosts for a leaf; above that, the racks or pods that a switch reaches. */
  readonly children: number;
  readonly linksPerChild: number;
  readonly upPorts: number;
}

export interface ClosShape {
  readonly endpoints: number;
  readonly radix: number;
  readonly tiers: readonly ClosTier[];
}

export function atTier<T>(values: readonly T[], tier: number): T {
  return values[Math.min(tier, values.length - 1)];
}

/** The upward ports that give `downPorts` their share of bandwidth, or 0 if that is no whole number. */
function upPortsFor(request: ClosRequest, tier: number, downPorts: number): number {
  const { ratesGbps, oversubscription } = request;
  const ports = (downPorts * atTier(ratesGbps, tier)) / atTier(ratesGbps, tier + 1) / (oversubscription[tier] ?? 1);
  // A ratio such as 8:3 can only be typed to a few digits.
  return Math.abs(ports - Math.round(ports)) <= 1e-4 * ports ? Math.round(ports) : 0;
}

/** Ways to bundle the child tier's up ports, widest first: wider bundles need fewer switches. */
function bundles(request: ClosRequest, tier: number, childUpPorts: number): number[] {
  const wanted = tier === 0 ? 1 : request.parallelLinks && atTier(request.parallelLinks, tier - 1);
  const divisors: number[] = [];
  for (let links = childUpPorts; links >= 1; links--) if (childUpPorts % links === 0) divisors.push(links);
  return wanted === undefined ? divisors : divisors.filter((links) => links === wanted);
}

/** The best tier below the top for `below` children in all: as few groups as fit, but two or more, evenly filled. */
function lowerTier(
  request: ClosRequest,
  radix: number,
  tier: number,
  below: number,
  childUpPorts: number,
): ClosTier | undefined {
  const fixedPorts = request.downPorts?.[tier];
  const parentLinks = atTier(request.parallelLinks ?? [1], tier);
  const options: ClosTier[] = [];
  for (const linksPerChild of bundles(request, tier, childUpPorts)) {
    for (let children = 1; children * linksPerChild < radix; children++) {
      const downPorts = children * linksPerChild;
      const upPorts = upPortsFor(request, tier, downPorts);
      const fits = upPorts > 0 && downPorts + upPorts <= radix && downPorts === (fixedPorts ?? downPorts);
      if (fits && upPorts % parentLinks === 0) options.push({ children, linksPerChild, upPorts });
    }
  }
  const groups = (option: ClosTier): number => Math.ceil(below / option.children);
  // A single group is worse than two, and better than three.
  const rank = (option: ClosTier): number => (groups(option) === 1 && below > 1 ? 2.5 : groups(option));
  // Fixed ports are taken at their word: one link to each child, unless more are asked for.
  const width = (option: ClosTier): number => (fixedPorts === undefined ? 0 : option.linksPerChild);
  options.sort(
    (left, right) => width(left) - width(right) || rank(left) - rank(right) || left.children - right.children,
  );
  return options.at(0);
}

function tryShape(request: ClosRequest, tierCount: number, radix: number): ClosShape | undefined {
  const tiers: ClosTier[] = [];
  let below = request.endpoints;
  let childUpPorts = 1;
  for (let tier = 0; tier < tierCount - 1; tier++) {
    const chosen = lowerTier(request, radix, tier, below, childUpPorts);
    if (chosen === undefined) return undefined;
    tiers.push(chosen);
    below = Math.ceil(below / chosen.children);
    childUpPorts = chosen.upPorts;
  }
  const linksPerChild = bundles(request, tierCount - 1, childUpPorts).find((links) => links * below <= radix);
  if (linksPerChild === undefined) return undefined;
  return { endpoints: request.endpoints, radix, tiers: [...tiers, { children: below, linksPerChild, upPorts: 0 }] };
}

function withSmallestRadix(request: ClosRequest, tiers: number, from = 2): ClosShape | undefined {
  for (let radix = from; radix <= MAX_RADIX; radix += radix < 512 ? 1 : 64) {
    const shape = tryShape(request, tiers, radix);
    if (shape !== undefined) return shape;
  }
  return undefined;
}

function withFewestTiers(request: ClosRequest, radix: number): ClosShape | undefined {
  const { ratesGbps, oversubscription, parallelLinks = [], downPorts = [] } = request;
  const oversubscribedTiers = oversubscription.findLastIndex((ratio) => ratio !== 1) + 1;
  const described = Math.max(ratesGbps.length - 1, oversubscribedTiers, parallelLinks.length, downPorts.length);
  for (let tiers = described + 1; tiers <= MAX_TIERS; tiers++) {
    const shape = tryShape(request, tiers, radix);
    if (shape !== undefined) return shape;
  }
  return undefined;
}

function findShape(request: ClosRequest): ClosShape | undefined {
  const { tiers, radix } = request;
  if (tiers === undefined) return withFewestTiers(request, radix ?? USUAL_RADIX);
  return radix === undefined ? withSmallestRadix(request, tiers) : tryShape(request, tiers, radix);
}

function mostEndpoints(request: ClosRequest): number {
  let works = 1;
  let fails = request.endpoints;
  while (fails - works > 1) {
    const endpoints = Math.floor((works + fails) / 2);
    if (findShape({ ...request, endpoints })) works = endpoints;
    else fails = endpoints;
  }
  return works;
}

function nearestRatios(request: ClosRequest): readonly number[] | undefined {
  for (const steps of [4, 2, 1]) {
    for (const round of [Math.round, Math.ceil]) {
      const oversubscription = request.oversubscription.map((ratio) => Math.max(1, round(ratio * steps) / steps));
      if (findShape({ ...request, oversubscription })) return oversubscription;
    }
  }
  return undefined;
}

/** Single changes to an impossible request that would make it buildable. */
function remedies(request: ClosRequest): string[] {
  const radix = request.radix ?? USUAL_RADIX;
  const found: string[] = [];
  const larger = withSmallestRadix(request, request.tiers ?? MAX_TIERS, request.radix);
  if (larger) found.push(`radix ${larger.radix}`);
  const deeper = request.tiers !== undefined && withFewestTiers(request, radix);
  if (deeper) found.push(`${deeper.tiers.length} tiers`);
  const ratios = nearestRatios(request);
  if (ratios) found.push(`oversubscription ${ratios.join(', ')}`);
  if (request.parallelLinks && findShape({ ...request, parallelLinks: undefined })) found.push('no parallelLinks');
  if (request.downPorts && findShape({ ...request, downPorts: undefined })) found.push('no downPorts');
  const endpoints = mostEndpoints(request);
  if (endpoints > 1) found.push(`${formatCount(endpoints)} endpoints`);
  return found;
}

/**
 * Works out a Clos that can be cabled. With `tiers` but no `radix` it uses the smallest switch that serves, which
 * gives the classic fat tree; without `tiers`, as few as 64-port (or `radix`-port) switches allow.
 */
export function deriveClosShape(request: ClosRequest): ClosShape {
  const shape = findShape(request);
  if (shape !== undefined) return shape;
  const { endpoints, tiers, radix, oversubscription } = request;
  const size = radix ?? (tiers === undefined ? USUAL_RADIX : `up to ${MAX_RADIX}`);
  const nearest = remedies(request);
  throw new InputError(
    `${formatCount(endpoints)} endpoints cannot be cabled in ${tiers ?? `up to ${MAX_TIERS}`} tiers of switches with ` +
      `${size} ports at oversubscription ${oversubscription.join(', ')}: the ports must suffice, and divide into whole ` +
      `numbers of down and up links. ${nearest.length > 0 ? `Nearest that work: ${nearest.join('; or ')}.` : 'Try equal rates and oversubscription 1.'}`,
    ['topology'],
  );
}
