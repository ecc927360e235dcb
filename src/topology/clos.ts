import { InputError } from '../core/errors.js';
import { formatCount } from '../core/format.js';
import { atTier, type ClosShape } from './clos-shape.js';
import { Route } from './routing.js';
import type { Grouping, Hop, LinkKind, NodeLayer, Topology } from './topology.js';

export const SWITCH_LAYER_NAMES = ['leaf', 'spine', 'core', 'supercore'];
const GROUP_NAMES = ['host', 'leaf', 'pod', 'block'];
const MAX_PORTS = 2 ** 24;

/** A value for each tier; the last also serves the tiers above it. */
export interface ClosTiming {
  readonly ratesGbps: readonly number[];
  readonly linkLatenciesPs: readonly number[];
  readonly switchLatenciesPs: readonly number[];
}

/** The nodes of one layer come in blocks (a host, a rack, a pod), each of which serves a run of endpoints. */
interface Level extends NodeLayer {
  readonly blocks: number;
  readonly nodesPerBlock: number;
  readonly endpointsPerBlock: number;
  readonly children: number;
  readonly linksPerChild: number;
  readonly upPorts: number;
}

function levelsOf(shape: ClosShape, timing: ClosTiming): Level[] {
  const hosts = { name: 'host', firstNode: 0, count: shape.endpoints, latencyPs: 0, blocks: shape.endpoints };
  const levels: Level[] = [
    { ...hosts, nodesPerBlock: 1, endpointsPerBlock: 1, children: 0, linksPerChild: 0, upPorts: 1 },
  ];
  for (const [index, tier] of shape.tiers.entries()) {
    const below = levels[index];
    const blocks = Math.ceil(below.blocks / tier.children);
    const nodesPerBlock = (below.nodesPerBlock * below.upPorts) / tier.linksPerChild;
    levels.push({
      ...tier,
      name: SWITCH_LAYER_NAMES[index],
      firstNode: below.firstNode + below.count,
      count: blocks * nodesPerBlock,
      latencyPs: atTier(timing.switchLatenciesPs, index),
      blocks,
      nodesPerBlock,
      endpointsPerBlock: below.endpointsPerBlock * tier.children,
    });
  }
  return levels;
}

function groupingsOf(levels: readonly Level[], links: readonly LinkKind[]): Grouping[] {
  const hopInto = (level: number, link: LinkKind): Hop => ({
    link,
    nodeLatencyPs: levels[level].latencyPs,
    onwardRateGbps: level === 0 ? Infinity : Math.max(links[level - 1].rateGbps, links[level]?.rateGbps ?? 0),
  });
  return links
    .map((link, level) => {
      const climbed = links.slice(0, level + 1);
      const { endpointsPerBlock, nodesPerBlock, upPorts } = levels[level];
      return {
        name: GROUP_NAMES[level],
        endpointsPerGroup: endpointsPerBlock,
        uplinkGbps: nodesPerBlock * upPorts * link.rateGbps,
        path: [
          ...climbed.map((up) => hopInto(up.tier + 1, up)),
          ...climbed.toReversed().map((down) => hopInto(down.tier, down)),
        ],
      };
    })
    .filter((_, level) => levels[level].blocks > 1);
}

/**
 * Cables a Clos as htsim does: the switch at position `p` of a block reaches positions `p`, `p + n`, `p + 2n`... of
 * the block above, where `n` is its own block's size. The last block of each layer may be partly filled.
 */
export function buildClos(shape: ClosShape, timing: ClosTiming): Topology {
  const { endpoints } = shape;
  const levels = levelsOf(shape, timing);
  const portCount = 2 * levels.reduce((sum, level) => sum + level.count * level.upPorts, 0);
  if (portCount > MAX_PORTS) {
    throw new InputError(`this shape has ${formatCount(portCount)} ports; the limit is ${formatCount(MAX_PORTS)}.`, [
      'topology',
    ]);
  }
  const nodeCount = levels.reduce((sum, level) => sum + level.count, 0);
  const linkKinds = shape.tiers.map((_, tier) => ({
    tier,
    rateGbps: atTier(timing.ratesGbps, tier),
    latencyPs: atTier(timing.linkLatenciesPs, tier),
  }));
  const topology: Topology = {
    endpointCount: endpoints,
    nodeCount,
    layers: levels.map(({ name, firstNode, count, latencyPs }) => ({ name, firstNode, count, latencyPs })),
    linkKinds,
    firstPort: new Int32Array(nodeCount + 1),
    nodeOfPort: new Int32Array(portCount),
    peerOfPort: new Int32Array(portCount),
    kindOfPort: new Uint8Array(portCount),
    routes: new Int32Array((nodeCount - endpoints) * Route.Words),
    places: new Float64Array(nodeCount),
    groupings: groupingsOf(levels, linkKinds),
  };
  for (let host = 0; host < endpoints; host++) {
    topology.firstPort[host + 1] = host + 1;
    topology.nodeOfPort[host] = host;
    // A rack stays together, unless it is all there is.
    topology.places[host] = (levels.length > 2 ? host - (host % levels[1].endpointsPerBlock) : host) / endpoints;
  }
  for (let tier = 0; tier < shape.tiers.length; tier++) {
    for (let index = 0; index < levels[tier + 1].count; index++) {
      addSwitch(topology, tier, levels[tier], levels[tier + 1], index);
    }
  }
  return topology;
}

function addSwitch(topology: Topology, tier: number, below: Level, level: Level, index: number): void {
  const { firstPort, peerOfPort, kindOfPort, endpointCount } = topology;
  const node = level.firstNode + index;
  const block = Math.floor(index / level.nodesPerBlock);
  const position = index % level.nodesPerBlock;
  const children = Math.min(level.children, below.blocks - block * level.children);
  const downPorts = children * level.linksPerChild;
  const firstEndpoint = block * level.endpointsPerBlock;
  const endpointsBelow = Math.min(level.endpointsPerBlock, endpointCount - firstEndpoint);

  firstPort[node + 1] = firstPort[node] + downPorts + level.upPorts;
  topology.nodeOfPort.fill(node, firstPort[node], firstPort[node + 1]);
  topology.places[node] = (firstEndpoint + (endpointsBelow * position) / level.nodesPerBlock) / endpointCount;
  topology.routes.set(
    [firstEndpoint, endpointsBelow, below.endpointsPerBlock, level.linksPerChild, downPorts],
    (node - endpointCount) * Route.Words,
  );

  const firstUplink = Math.floor(position / below.nodesPerBlock) * level.linksPerChild;
  for (let child = 0; child < children; child++) {
    const childBlock = block * level.children + child;
    const childNode = below.firstNode + childBlock * below.nodesPerBlock + (position % below.nodesPerBlock);
    for (let link = 0; link < level.linksPerChild; link++) {
      const down = firstPort[node] + child * level.linksPerChild + link;
      const up = firstPort[childNode + 1] - below.upPorts + firstUplink + link;
      peerOfPort[down] = up;
      peerOfPort[up] = down;
      kindOfPort[down] = tier;
      kindOfPort[up] = tier;
    }
  }
}
