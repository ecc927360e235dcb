import { remembered } from '../core/remembered.js';
import { farNodeOf, INTERNAL_TIER, layerOf, linkOf, listPorts, type Topology } from './topology.js';

export interface TreeNode {
  /** Toward the root; -1 there. */
  readonly upPort: number;
  readonly childPorts: number[];
}

/** By node, hosts included. Every edge is one link. */
export type AggregationTree = ReadonlyMap<number, TreeNode>;

/** The delay of the links from its farthest host to its root. */
export function measureDepthPs(topology: Topology, tree: AggregationTree): number {
  let deepestPs = 0;
  for (const [node, { upPort }] of tree) {
    if (node >= topology.endpointCount) continue;
    let depthPs = 0;
    for (let port = upPort; port >= 0; port = tree.get(farNodeOf(topology, port))?.upPort ?? -1)
      depthPs += linkOf(topology, port).latencyPs;
    deepestPs = Math.max(deepestPs, depthPs);
  }
  return deepestPs;
}

/** The switches that hold slots. The others, and NICs, only pass packets on. */
export function listAggregators(tree: AggregationTree): [node: number, children: number][] {
  return [...tree].flatMap(([node, { upPort, childPorts }]): [number, number][] =>
    childPorts.length > 1 || upPort < 0 ? [[node, childPorts.length]] : [],
  );
}

/** Lays shortest trees over groups of hosts, each on the roots and links that earlier ones have used least. */
export class TreePlanter {
  private readonly portUses = new Map<number, number>();
  private readonly rootUses = new Map<number, number>();
  private readonly onwardPorts = new Map<number, number[]>();

  constructor(private readonly topology: Topology) {}

  /** A tree for each of the first host's links by which a switch reaches all the hosts. */
  plant(hosts: readonly number[], dead: ReadonlySet<number>): AggregationTree[] {
    const { topology } = this;
    const edges = hosts.map((host) => (this.isSwitch(farNodeOf(topology, host)) ? host : farNodeOf(topology, host)));
    const trees: AggregationTree[] = [];
    // Two trees on one link of a host would halve the rate of all.
    const closed = new Set(dead);
    for (const port of this.portsToSwitches(edges[0]).filter((way) => !dead.has(way))) {
      const firstHops = this.search(farNodeOf(topology, port), dead, (hops) => edges.every((edge) => hops.has(edge)));
      // No better root is farther from any host than this switch is, which keeps a small group's searches local.
      const reach = edges.reduce((most, edge) => Math.max(most, firstHops.get(edge) ?? Infinity), 0);
      const searches = new Map([[farNodeOf(topology, port), firstHops]]);
      const hopsFrom = (start: number): Map<number, number> =>
        remembered(searches, start, () => this.search(start, dead, (_hops, depth) => depth >= reach));
      const root = this.findCentre(edges, firstHops, hopsFrom);
      if (root === undefined || edges.some((edge) => this.waysUp(edge, hopsFrom(root), closed).length === 0)) continue;
      const tree = this.grow(root, hosts, hopsFrom(root), closed);
      for (const edge of edges) closed.add((tree.get(edge) as TreeNode).upPort);
      trees.push(tree);
    }
    return trees;
  }

  private waysUp(node: number, hops: Map<number, number>, closed: ReadonlySet<number>): number[] {
    const nearer = (hops.get(node) ?? 0) - 1;
    return this.portsToSwitches(node).filter(
      (port) => hops.get(farNodeOf(this.topology, port)) === nearer && !closed.has(port),
    );
  }

  private isSwitch(node: number): boolean {
    return node >= this.topology.endpointCount && layerOf(this.topology, node).tier !== INTERNAL_TIER;
  }

  private portsToSwitches(node: number): number[] {
    return remembered(this.onwardPorts, node, () =>
      listPorts(this.topology, node).filter((port) => this.isSwitch(farNodeOf(this.topology, port))),
    );
  }

  /** Hops to every node that can be reached through switches alone, until `isEnough` at some depth. */
  private search(
    start: number,
    dead: ReadonlySet<number>,
    isEnough: (hops: Map<number, number>, depth: number) => boolean,
  ): Map<number, number> {
    const hops = new Map([[start, 0]]);
    let depth = 0;
    for (const [node, distance] of hops) {
      if (distance > depth && isEnough(hops, distance)) break;
      depth = distance;
      for (const port of node === start || this.isSwitch(node) ? listPorts(this.topology, node) : []) {
        const far = farNodeOf(this.topology, port);
        if (!dead.has(port) && !hops.has(far)) hops.set(far, distance + 1);
      }
    }
    return hops;
  }

  /** The switch whose farthest host is nearest. Only hosts that have turned out to be the farthest are searched from. */
  private findCentre(
    edges: readonly number[],
    firstHops: Map<number, number>,
    hopsFrom: (start: number) => Map<number, number>,
  ): number | undefined {
    const usesOf = (node: number): number => this.rootUses.get(node) ?? 0;
    let candidates = [...firstHops].flatMap(([node, hops]) => (this.isSwitch(node) ? [{ node, reach: hops + 1 }] : []));
    for (;;) {
      const best = candidates.reduce((left, right) =>
        (right.reach - left.reach || usesOf(right.node) - usesOf(left.node)) < 0 ? right : left,
      );
      if (best.reach === Infinity) return undefined;
      const beyond = edges.find((edge) => (hopsFrom(best.node).get(edge) ?? Infinity) > best.reach);
      if (beyond === undefined) return best.node;
      candidates = candidates.map(({ node, reach }) => ({
        node,
        reach: Math.max(reach, hopsFrom(beyond).get(node) ?? Infinity),
      }));
    }
  }

  private grow(
    root: number,
    hosts: readonly number[],
    hops: Map<number, number>,
    closed: ReadonlySet<number>,
  ): AggregationTree {
    const { topology, portUses } = this;
    const upPorts = new Map([[root, -1]]);
    const costOf = (port: number): number =>
      (portUses.get(port) ?? 0) + (upPorts.has(farNodeOf(topology, port)) ? 0 : 0.5);
    this.rootUses.set(root, (this.rootUses.get(root) ?? 0) + 1);
    for (const host of hosts) {
      for (let node = host; !upPorts.has(node); ) {
        const ways = node === host ? [host] : this.waysUp(node, hops, closed);
        const port = ways.reduce((best, way) => (costOf(way) < costOf(best) ? way : best));
        upPorts.set(node, port);
        portUses.set(port, (portUses.get(port) ?? 0) + 1);
        node = farNodeOf(topology, port);
      }
    }
    const tree = new Map([...upPorts].map(([node, upPort]): [number, TreeNode] => [node, { upPort, childPorts: [] }]));
    const downPorts = [...upPorts.values()].flatMap((port) => (port < 0 ? [] : topology.peerOfPort[port]));
    for (const port of downPorts.sort((left, right) => left - right))
      tree.get(topology.nodeOfPort[port])?.childPorts.push(port);
    return tree;
  }
}
