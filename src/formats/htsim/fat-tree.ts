import { InputError } from '../../core/errors.js';
import { PS_PER_NS, parseRateGbps, parseTimePs } from '../../core/units.js';
import { MAX_ENDPOINTS } from '../../scenario/schema.js';
import { MAX_RADIX } from '../../topology/shapes/clos-shape.js';
import { type Line, splitLines } from '../lines.js';
import { parseMeasure } from '../numbers.js';

export interface FatTreeTier {
  readonly rateGbps: number;
  readonly linkLatencyNs: number;
  readonly switchLatencyNs: number;
  readonly downPorts: number;
  /** 0 at the top. */
  readonly upPorts: number;
  readonly bundle: number;
}

/** htsim's network, from a `.topo` file or built in. */
export interface FatTree {
  readonly nodes: number;
  readonly tiers: readonly FatTreeTier[];
}

const HEADER_KEYS = ['Nodes', 'Tiers', 'Podsize'] as const;
const TIER_KEYS = [
  ...['Downlink_speed_Gbps', 'Downlink_Latency_ns', 'Switch_Latency_ns', 'Radix_Down', 'Radix_Up'],
  ...['Oversubscribed', 'Bundle', 'Queue_Down', 'Queue_Up'],
];

function readValue(line: Line, key: string): number {
  if (key.endsWith('_Gbps')) return line.parsed(key, (word) => parseMeasure(word, parseRateGbps));
  if (key.endsWith('_ns'))
    return line.parsed(key, (word) => parseMeasure(word, (time) => parseTimePs(time) / PS_PER_NS));
  if (key === 'Tiers') return line.wholeNumber(key, 2, 3);
  if (key === 'Nodes') return line.wholeNumber(key, 0, MAX_ENDPOINTS);
  return line.wholeNumber(key, 0, key.startsWith('Radix_') ? MAX_RADIX : undefined);
}

/** The header of a file, or the block of one tier. */
class Block {
  private readonly entries = new Map<string, { value: number; place: string }>();

  constructor(
    private readonly name: string,
    private readonly place: string,
  ) {}

  read(line: Line, key: string): void {
    if (this.entries.has(key)) line.refuse(`${key} is given twice in ${this.name}.`);
    this.entries.set(key, { value: readValue(line, key), place: line.place });
  }

  optional(key: string): number | undefined {
    return this.entries.get(key)?.value;
  }

  /** A value above zero. Without `usual` it must be given. */
  positive(key: string, usual?: number): number {
    const value = this.optional(key) ?? usual ?? this.refuse(key, `expected in ${this.name}, but missing.`);
    return value > 0 ? value : this.refuse(key, 'expected more than zero; got 0.');
  }

  refuse(key: string, message: string): never {
    throw new InputError(`${this.entries.get(key)?.place ?? this.place}: ${key}: ${message}`);
  }

  expect(key: string, given: number, wanted: number, reason: string): void {
    if (given !== wanted) this.refuse(key, `expected ${Number(wanted.toPrecision(6))} (${reason}); got ${given}.`);
  }
}

function checkWiring(header: Block, blocks: readonly Block[], { nodes, tiers }: FatTree): void {
  const podSize = header.positive('Podsize');
  const [tor, aggregation, core] = tiers;
  if (core === undefined) header.expect('Podsize', podSize, nodes, 'two tiers are one pod');
  if (nodes % podSize !== 0) header.refuse('Podsize', `expected a divisor of Nodes, ${nodes}; got ${podSize}.`);
  if (podSize % tor.downPorts !== 0)
    blocks[0].refuse('Radix_Down', `expected a divisor of Podsize, ${podSize}; got ${tor.downPorts}.`);
  blocks[0].expect('Bundle', tor.bundle, 1, 'a host has one link');
  blocks[1].expect(
    'Radix_Down',
    aggregation.downPorts,
    (podSize / tor.downPorts) * aggregation.bundle,
    'ToRs in a pod x Bundle',
  );
  if (core) blocks[2].expect('Radix_Down', core.downPorts, (nodes / podSize) * core.bundle, 'pods x Bundle');
  for (const [index, tier] of tiers.slice(0, -1).entries()) {
    const above = tiers[index + 1];
    const byBandwidth = (tier.downPorts * tier.rateGbps) / (tier.upPorts * above.rateGbps);
    blocks[index].expect(
      'Oversubscribed',
      blocks[index].positive('Oversubscribed', 1),
      byBandwidth,
      'downward over upward bandwidth',
    );
    if (tier.upPorts % above.bundle !== 0) {
      blocks[index + 1].refuse(
        'Bundle',
        `expected a divisor of the ${tier.upPorts} uplinks below; got ${above.bundle}.`,
      );
    }
  }
}

export function parseFatTree(text: string, file: string, warn: (message: string) => void): FatTree {
  const header = new Block('the header', `${file}:1`);
  const byTier = new Map<number, Block>();
  let current = header;
  for (const line of splitLines(text, file)) {
    const key = line.keyword([...(current === header ? HEADER_KEYS : TIER_KEYS), 'Tier']);
    if (key === 'Tier') {
      const tier = line.wholeNumber(key, 0);
      if (byTier.has(tier)) line.refuse(`Tier ${tier} is given twice.`);
      if (tier >= header.positive('Tiers'))
        line.refuse(`expected a tier below Tiers, ${header.positive('Tiers')}; got ${tier}.`);
      current = new Block(`tier ${tier}`, line.place);
      byTier.set(tier, current);
    } else {
      current.read(line, key);
    }
    if (key.startsWith('Queue_'))
      warn(`${line.place}: ${key} has no effect, here or in htsim_uec. Set the queue with -q.`);
    line.end();
  }
  const nodes = header.positive('Nodes');
  const count = header.positive('Tiers');
  const blocks = Array.from(
    { length: count },
    (_, tier) => byTier.get(tier) ?? header.refuse('Tiers', `there is no block for Tier ${tier}.`),
  );
  const tiers = blocks.map((block, tier) => ({
    rateGbps: block.positive('Downlink_speed_Gbps'),
    linkLatencyNs: block.positive('Downlink_Latency_ns'),
    switchLatencyNs: block.optional('Switch_Latency_ns') ?? 0,
    downPorts: block.positive('Radix_Down'),
    upPorts: tier < count - 1 ? block.positive('Radix_Up') : 0,
    bundle: block.positive('Bundle', 1),
  }));
  checkWiring(header, blocks, { nodes, tiers });
  return { nodes, tiers };
}

/** The tree that htsim builds without a file, which exists only for certain host counts. */
export function builtInFatTree(
  nodes: number,
  tierCount: number,
  links: Omit<FatTreeTier, 'downPorts' | 'upPorts' | 'bundle'>,
): FatTree {
  const hostsFor = (half: number): number => 2 * half ** tierCount;
  let half = 1;
  while (hostsFor(half) < nodes) half++;
  if (hostsFor(half) !== nodes) {
    throw new InputError(
      `htsim's built-in tree of ${tierCount} tiers cannot have ${nodes} hosts. The nearest that work are ${hostsFor(half - 1)} and ${hostsFor(half)}; or give a file with -topo.`,
    );
  }
  const tiers = Array.from({ length: tierCount }, (_, tier) =>
    tier < tierCount - 1
      ? { ...links, downPorts: half, upPorts: half, bundle: 1 }
      : { ...links, downPorts: 2 * half, upPorts: 0, bundle: 1 },
  );
  return { nodes, tiers };
}
