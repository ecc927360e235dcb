import { Route } from '../routing/clos-router.js';
import {
  type ClosPlan,
  type Hop,
  INTERNAL_TIER,
  type LinkKind,
  type NodeLayer,
  ON_CHIP_PS,
  type Topology,
} from '../topology.js';
import { checkPortCount, numbersBelow } from './cabling.js';
import { atTier, type ClosShape } from './clos-shape.js';

const SWITCH_LAYER_NAMES = ['leaf', 'spine', 'core', 'supercore'];
const GROUP_NAMES = ['leaf', 'pod', 'block'];

/** A value for each tier; the last also serves the tiers above it. */
export interface Timing {
  readonly links: readonly Omit<LinkKind, 'tier'>[];
  readonly switchLatenciesPs: readonly number[];
}

export function linkAt({ links }: Timing, tier: number): LinkKind {
  return { ...atTier(links, tier), tier };
}

interface ClosOptions {
  /** Copies of the whole tree. Each host has a link to every one. */
  readonly planes: number;
  /** Hosts come in servers of this many, and those with the same place in their servers share leaves. */
  readonly rails: number;
}

/** The nodes of one layer come in blocks (a host, a rack, a pod), each of which serves a run of endpoints. */
interface Level extends NodeLayer {
  readonly blocks: number;
  readonly nodesPerBlock: number;
  readonly endpointsPerBlock: number;
  readonly children: number;
  readonly linksPerChild: number;
  readonly upPorts: number;
  /** The ways up from a host to this level. */
  readonly choicesBelow: number;
}

function buildLevels(shape: ClosShape, timing: Timing, planes: number): { levels: Level[]; links: LinkKind[] } {
  const tiers = shape.tiers.map((tier, index) => ({
    ...tier,
    name: SWITCH_LAYER_NAMES[index],
    tier: index,
    radix: shape.radix,
    latencyPs: atTier(timing.switchLatenciesPs, index),
  }));
  const links = tiers.map(({ tier }) => linkAt(timing, tier));
  if (planes > 1) {
    // The link inside the NIC takes its delay out of the cable's, so that planes add none.
    const latencyPs = Math.min(ON_CHIP_PS, Math.ceil(links[0].latencyPs / 2));
    const cable = { ...links[0], latencyPs: Math.max(1, links[0].latencyPs - latencyPs) };
    links.splice(0, 1, { tier: INTERNAL_TIER, rateGbps: planes * cable.rateGbps, latencyPs }, cable);
    tiers.unshift({
      name: 'nic',
      tier: INTERNAL_TIER,
      radix: 0,
      latencyPs: 0,
      children: 1,
      linksPerChild: 1,
      upPorts: planes,
    });
  }
  const hosts = { name: 'host', firstNode: 0, count: shape.endpoints, latencyPs: 0, blocks: shape.endpoints };
  const levels: Level[] = [
    { ...hosts, nodesPerBlock: 1, endpointsPerBlock: 1, children: 0, linksPerChild: 0, upPorts: 1, choicesBelow: 1 },
  ];
  for (const [index, tier] of tiers.entries()) {
    const below = levels[index];
    const blocks = Math.ceil(below.blocks / tier.children);
    const nodesPerBlock = (below.nodesPerBlock * below.upPorts) / tier.linksPerChild;
    levels.push({
      ...tier,
      firstNode: below.firstNode + below.count,
      count: blocks * nodesPerBlock,
      blocks,
      nodesPerBlock,
      endpointsPerBlock: below.endpointsPerBlock * tier.children,
      choicesBelow: Math.min(2 ** 30, below.choicesBelow * below.upPorts),
    });
  }
  return { levels, links };
}

/** From a block of level `top` - 1 up to a node of level `top`, and down again. */
function pathOver(levels: readonly Level[], links: readonly LinkKind[], top: number): Hop[] {
  const hopInto = (level: number, link: LinkKind): Hop => ({
    link,
    nodeLatencyPs: levels[level].latencyPs,
    onwardRateGbps: level === 0 ? Infinity : Math.max(links[level - 1].rateGbps, links[level]?.rateGbps ?? 0),
  });
  const climbed = links.slice(0, top);
  return [
    ...climbed.map((up, level) => hopInto(level + 1, up)),
    ...climbed.map((down, level) => hopInto(level, down)).reverse(),
  ];
}

/** Each run of `rails` leaves serves whole servers. A last run that has too few servers is packed rail after rail. */
function railAddresses(endpoints: number, rails: number, hostsPerLeaf: number): Int32Array {
  return new Int32Array(endpoints).map((_, host) => {
    const first = host - (host % (rails * hostsPerLeaf));
    const servers = Math.min(hostsPerLeaf, (endpoints - first) / rails);
    return first + (host % rails) * servers + Math.floor((host - first) / rails);
  });
}

/**
 * Cables a Clos as htsim does: the switch at position `p` of a block reaches positions `p`, `p + n`, `p + 2n`... of
 * the block above, where `n` is its own block's size. The last block of each layer may be partly filled.
 */
export function buildClos(shape: ClosShape, timing: Timing, { planes, rails }: ClosOptions): Topology {
  const { endpoints } = shape;
  const { levels, links } = buildLevels(shape, timing, planes);
  const portCount = 2 * levels.reduce((sum, level) => sum + level.count * level.upPorts, 0);
  checkPortCount(portCount);
  const nodeCount = levels.reduce((sum, level) => sum + level.count, 0);
  const hostsPerLeaf = shape.tiers[0].children;
  const parted = levels.filter((level) => level.blocks > 1);
  const plan: ClosPlan = {
    kind: 'clos',
    routes: new Int32Array((nodeCount - endpoints) * Route.Words),
    paths: parted.map((_, level) => pathOver(levels, links, level + 1)),
  };
  const topology: Topology = {
    endpointCount: endpoints,
    nodeCount,
    layers: levels.map(({ name, firstNode, count, latencyPs, tier, radix }) => ({
      name,
      firstNode,
      count,
      latencyPs,
      tier,
      radix,
    })),
    linkKinds: links,
    firstPort: new Int32Array(nodeCount + 1),
    nodeOfPort: new Int32Array(portCount),
    peerOfPort: new Int32Array(portCount),
    kindOfPort: new Uint8Array(portCount),
    addressOfHost: rails > 1 ? railAddresses(endpoints, rails, hostsPerLeaf) : numbersBelow(endpoints),
    hostOfAddress: new Int32Array(endpoints),
    plan,
    places: new Float64Array(nodeCount),
    groupings: parted.map(({ tier = INTERNAL_TIER, endpointsPerBlock, nodesPerBlock, upPorts }, level) => ({
      name: GROUP_NAMES[tier] ?? 'host',
      endpointsPerGroup: endpointsPerBlock,
      uplinkGbps: nodesPerBlock * upPorts * links[level].rateGbps,
    })),
  };
  for (const [host, address] of topology.addressOfHost.entries()) {
    topology.firstPort[host + 1] = host + 1;
    topology.nodeOfPort[host] = host;
    topology.hostOfAddress[address] = host;
    // A rack stays together, unless it is all there is.
    topology.places[host] = (shape.tiers.length > 1 ? address - (address % hostsPerLeaf) : address) / endpoints;
  }
  for (let kind = 0; kind < links.length; kind++) {
    for (let index = 0; index < levels[kind + 1].count; index++)
      addSwitch(topology, kind, levels[kind], levels[kind + 1], index);
  }
  return topology;
}

function addSwitch(topology: Topology, kind: number, below: Level, level: Level, index: number): void {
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
  (topology.plan as ClosPlan).routes.set(
    [
      firstEndpoint,
      endpointsBelow,
      below.endpointsPerBlock,
      level.linksPerChild,
      downPorts,
      level.choicesBelow,
      below.choicesBelow,
    ],
    (node - endpointCount) * Route.Words,
  );

  const firstUplink = Math.floor(position / below.nodesPerBlock) * level.linksPerChild;
  for (let child = 0; child < children; child++) {
    const childBlock = block * level.children + child;
    const childPlace = below.firstNode + childBlock * below.nodesPerBlock + (position % below.nodesPerBlock);
    const childNode = topology.hostOfAddress[childPlace] ?? childPlace;
    for (let link = 0; link < level.linksPerChild; link++) {
      const down = firstPort[node] + child * level.linksPerChild + link;
      const up = firstPort[childNode + 1] - below.upPorts + firstUplink + link;
      peerOfPort[down] = up;
      peerOfPort[up] = down;
      kindOfPort[down] = kind;
      kindOfPort[up] = kind;
    }
  }
}
