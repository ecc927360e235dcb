import { Column } from '../../core/column.js';
import { InputError } from '../../core/errors.js';
import { formatCount } from '../../core/format.js';
import { farNodeOf, type Grouping, type LinkKind, linkOf, type NodeLayer, type Topology } from '../topology.js';

const MAX_PORTS = 2 ** 24;
const MAX_SWITCH_PORTS = 4096;
const MAX_LINK_KINDS = 256;

export function checkPortCount(portCount: number): void {
  if (portCount <= MAX_PORTS) return;
  throw new InputError(`this shape has ${formatCount(portCount)} ports; the limit is ${formatCount(MAX_PORTS)}.`, [
    'topology',
  ]);
}

export function numbersBelow(count: number): Int32Array {
  return new Int32Array(count).map((_, index) => index);
}

/** A way to part the network. Each group has a run of endpoints, and the switches that `groupOf` gives it. */
interface Cut {
  readonly name: string;
  readonly endpointsPerGroup: number;
  groupOf(switchNode: number): number;
}

/** Makes a topology from a list of links. A node's ports lie in the order in which its links were added. */
export class Cabling {
  private readonly layers: NodeLayer[] = [];
  private readonly kinds: LinkKind[] = [];
  private readonly portCounts: number[] = [];
  private readonly ends = new Column(Int32Array);
  private readonly kindOfLink = new Column(Uint8Array);

  constructor(private readonly endpointCount: number) {
    this.addLayer({ name: 'host', count: endpointCount, latencyPs: 0 });
  }

  /** Gives the layer's first node. */
  addLayer(layer: Omit<NodeLayer, 'firstNode'>): number {
    const firstNode = this.portCounts.length;
    checkPortCount(layer.count);
    if (layer.count > 0) this.layers.push({ ...layer, firstNode });
    for (let index = 0; index < layer.count; index++) this.portCounts.push(0);
    return firstNode;
  }

  /** Gives the places of the two new ports among their nodes' own. */
  join(near: number, far: number, kind: LinkKind): [near: number, far: number] {
    const { kinds, portCounts } = this;
    const isAlike = (known: LinkKind): boolean =>
      known.tier === kind.tier &&
      known.rateGbps === kind.rateGbps &&
      known.latencyPs === kind.latencyPs &&
      known.hazard?.perFrame === kind.hazard?.perFrame;
    if (!kinds.some(isAlike) && kinds.push(kind) > MAX_LINK_KINDS) {
      throw new InputError(`expected at most ${MAX_LINK_KINDS} different pairs of rate and latency.`, ['topology']);
    }
    this.ends.push(near);
    this.ends.push(far);
    checkPortCount(this.ends.length);
    if (Math.max(portCounts[near], portCounts[far]) >= MAX_SWITCH_PORTS) {
      throw new InputError(`a switch would have more than ${formatCount(MAX_SWITCH_PORTS)} ports.`, ['topology']);
    }
    this.kindOfLink.push(kinds.findIndex(isAlike));
    return [portCounts[near]++, portCounts[far]++];
  }

  /** Every host must have one link. */
  build(plan: Topology['plan'], cuts: readonly Cut[]): Topology {
    const { endpointCount, portCounts } = this;
    const ends = this.ends.values;
    const firstPort = new Int32Array(portCounts.length + 1);
    for (const [node, count] of portCounts.entries()) firstPort[node + 1] = firstPort[node] + count;
    const nextPort = firstPort.slice();
    const addresses = numbersBelow(endpointCount);
    const groupings: Grouping[] = [];
    const topology: Topology = {
      endpointCount,
      nodeCount: portCounts.length,
      layers: this.layers,
      linkKinds: this.kinds,
      firstPort,
      nodeOfPort: new Int32Array(ends.length),
      peerOfPort: new Int32Array(ends.length),
      kindOfPort: new Uint8Array(ends.length),
      addressOfHost: addresses,
      hostOfAddress: addresses,
      plan,
      groupings,
      places: new Float64Array(portCounts.length),
    };
    for (const [link, kind] of this.kindOfLink.values.entries()) {
      const ports = [nextPort[ends[2 * link]]++, nextPort[ends[2 * link + 1]]++];
      for (const [end, port] of ports.entries()) {
        topology.nodeOfPort[port] = ends[2 * link + end];
        topology.peerOfPort[port] = ports[1 - end];
        topology.kindOfPort[port] = kind;
      }
    }
    for (const { firstNode, count } of this.layers.slice(1)) {
      for (let index = 0; index < count; index++) topology.places[firstNode + index] = index / count;
    }
    for (const host of addresses) topology.places[host] = topology.places[farNodeOf(topology, host)];
    groupings.push(
      { name: 'host', endpointsPerGroup: 1, uplinkGbps: linkOf(topology, 0).rateGbps },
      ...cuts.filter((cut) => cut.endpointsPerGroup < endpointCount).map((cut) => measureGrouping(topology, cut)),
    );
    return topology;
  }
}

/** Where groups differ, the best joined stands for all, so that the ideal time stays a bound. */
function measureGrouping(topology: Topology, { name, endpointsPerGroup, groupOf }: Cut): Grouping {
  const ratesGbps: number[] = [];
  for (const [port, node] of topology.nodeOfPort.entries()) {
    const far = farNodeOf(topology, port);
    if (Math.min(node, far) < topology.endpointCount || groupOf(node) === groupOf(far)) continue;
    ratesGbps[groupOf(node)] = (ratesGbps[groupOf(node)] ?? 0) + linkOf(topology, port).rateGbps;
  }
  return { name, endpointsPerGroup, uplinkGbps: ratesGbps.reduce((best, rateGbps) => Math.max(best, rateGbps), 0) };
}
