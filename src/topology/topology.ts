/** What all links of one kind have in common. Both directions are alike. */
export interface LinkKind {
  /** 0 for host links, 1 for leaf to spine, and so on. */
  readonly tier: number;
  readonly rateGbps: number;
  readonly latencyPs: number;
}

/** A run of consecutive nodes of one role. */
export interface NodeLayer {
  readonly name: string;
  readonly firstNode: number;
  readonly count: number;
  /** From arrival to the egress queue. */
  readonly latencyPs: number;
}

/** One step of a path: a link, and the node at its far end. */
export interface Hop {
  readonly link: LinkKind;
  readonly nodeLatencyPs: number;
  /** The fastest port of the node at the far end; Infinity for a host, which needs the whole packet anyway. */
  readonly onwardRateGbps: number;
}

/** Equal runs of consecutive endpoints (single hosts, racks, pods), and what joins each to the rest. */
export interface Grouping {
  readonly name: string;
  readonly endpointsPerGroup: number;
  readonly uplinkGbps: number;
  /** Between endpoints of different groups that share the next larger group. */
  readonly path: readonly Hop[];
}

/**
 * A network as plain data. Nodes 0 to `endpointCount` - 1 are the hosts, and host `n` has the one port `n`.
 * A port is one direction of a link, named by its sending end; a node's ports are consecutive.
 */
export interface Topology {
  readonly endpointCount: number;
  readonly nodeCount: number;
  readonly layers: readonly NodeLayer[];
  readonly linkKinds: readonly LinkKind[];
  /** One entry more than there are nodes. */
  readonly firstPort: Int32Array;
  readonly nodeOfPort: Int32Array;
  readonly peerOfPort: Int32Array;
  readonly kindOfPort: Uint8Array;
  /** A row for each switch; see `routing.ts`. */
  readonly routes: Int32Array;
  /** Each node's place along the cluster, in [0, 1). Nodes with close places talk mostly to each other. */
  readonly places: Float64Array;
  /** Smallest groups first. */
  readonly groupings: readonly Grouping[];
}

export function layerOf(topology: Topology, node: number): NodeLayer {
  return topology.layers.findLast((layer) => layer.firstNode <= node) ?? topology.layers[0];
}

export function linkOf(topology: Topology, port: number): LinkKind {
  return topology.linkKinds[topology.kindOfPort[port]];
}

export function farNodeOf(topology: Topology, port: number): number {
  return topology.nodeOfPort[topology.peerOfPort[port]];
}

/** The index of the largest grouping that parts two different endpoints. */
export function partingLevel({ groupings }: Topology, source: number, destination: number): number {
  let level = groupings.length - 1;
  for (; level > 0; level--) {
    const { endpointsPerGroup } = groupings[level];
    if (Math.floor(source / endpointsPerGroup) !== Math.floor(destination / endpointsPerGroup)) break;
  }
  return level;
}

export function pathBetween(topology: Topology, source: number, destination: number): readonly Hop[] {
  return topology.groupings[partingLevel(topology, source, destination)].path;
}

export function longestPath({ groupings }: Topology): readonly Hop[] {
  return groupings[groupings.length - 1].path;
}

/** The worst ratio of a group's host bandwidth to the bandwidth out of it. */
export function oversubscriptionOf({ groupings }: Topology): number {
  const hostGbps = groupings[0].uplinkGbps;
  return Math.max(...groupings.map((group) => (group.endpointsPerGroup * hostGbps) / group.uplinkGbps));
}
