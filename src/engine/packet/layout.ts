import { DisjointSets } from '../../core/disjoint-sets.js';
import { psPerByte } from '../../core/units.js';
import { farNodeOf, linkOf } from '../../topology/topology.js';
import { rankOfMilestone } from '../../workload/program.js';
import type { PacketJob } from './job.js';

/** Keeps times within a scheduler's ring in 31 bits. */
const LONGEST_WINDOW_PS = 2 ** 22;
/** Islands are worth their second level of scheduling only if they make the window this much longer. */
const LEAST_WINDOW_GAIN = 4;
/** An island runs on one thread, so no island may hold more than this share of the nodes. */
const LARGEST_ISLAND_SHARE = 1 / 4;

/**
 * How a job's nodes are grouped and shared out. Nodes are numbered endpoints first, then each network's switches.
 * Groups are named by their lowest node. Every thread works this out alike.
 */
export class NodeLayout {
  readonly endpointCount: number;
  readonly nodeCount: number;
  readonly portCount: number;
  /** What to add to a network's own numbers. */
  readonly portOffsets: number[] = [];
  readonly switchOffsets: number[] = [];
  readonly nodeOfPort: Int32Array;
  /** Endpoints that wait on each other with no delay run as one node. */
  readonly joined: DisjointSets;
  /** What the outer scheduler runs as one: an island, or a node alone. */
  readonly units: DisjointSets;
  /** For each unit, its side; all 0 if some link joins two units of one side. */
  readonly sideOfUnit: Uint8Array;
  readonly sideCount: number;
  /** The least delay between units, and inside islands. */
  readonly lookaheadPs: number;
  readonly stepPs: number;
  /** How far ahead a packet is posted at most, on links that are not long. */
  readonly reachPs: number;
  /** At least any window's length, however the engine is tuned. */
  readonly longestWindowPs: number;
  private readonly places: Float64Array;

  constructor(
    private readonly job: PacketJob,
    private readonly threads: number,
  ) {
    const { networks, program } = job;
    this.endpointCount = networks[0].topology.endpointCount;
    this.nodeCount = this.endpointCount;
    this.portCount = 0;
    for (const { topology } of networks) {
      this.portOffsets.push(this.portCount);
      this.switchOffsets.push(this.nodeCount - this.endpointCount);
      this.portCount += topology.peerOfPort.length;
      this.nodeCount += topology.nodeCount - this.endpointCount;
    }
    this.nodeOfPort = new Int32Array(this.portCount);
    this.places = new Float64Array(this.nodeCount);
    for (const [network, { topology }] of networks.entries()) {
      this.nodeOfPort.set(
        topology.nodeOfPort.map((node) => this.globalNode(network, node)),
        this.portOffsets[network],
      );
      for (let node = 0; node < topology.nodeCount; node++)
        this.places[this.globalNode(network, node)] = topology.places[node];
    }
    this.joined = new DisjointSets(this.endpointCount);
    for (let operation = 0; operation < program.kind.length; operation++) {
      for (let edge = program.firstEdge[operation]; edge < program.firstEdge[operation + 1]; edge++) {
        const rank = rankOfMilestone(program, operation, program.edgeMilestone[edge]);
        this.joined.join(rank, program.rank[program.edgeTarget[edge]]);
      }
    }

    const latenciesPs = networks.flatMap(({ topology }) => topology.linkKinds.map((link) => link.latencyPs));
    const shortestPs = Math.min(LONGEST_WINDOW_PS, ...latenciesPs);
    const { units, lookaheadPs } = this.findIslands(latenciesPs, shortestPs);
    const capPs = Math.min(LONGEST_WINDOW_PS, job.tuning.windowPs ?? Infinity);
    this.units = units;
    this.lookaheadPs = Math.min(capPs, lookaheadPs);
    const sides = job.tuning.oneSided ? undefined : this.findSides();
    this.sideOfUnit = sides ?? new Uint8Array(this.nodeCount);
    this.sideCount = sides ? 2 : 1;
    this.stepPs = Math.min(capPs, shortestPs);
    this.longestWindowPs = 2 * Math.min(LONGEST_WINDOW_PS, lookaheadPs);
    this.reachPs = this.usualReachPs();
  }

  globalNode(network: number, node: number): number {
    return node < this.endpointCount ? node : node + this.switchOffsets[network];
  }

  findThread(node: number): number {
    return Math.floor(this.places[this.units.find(node)] * this.threads);
  }

  /** The longest lookahead that leaves only small groups of nodes joined by shorter links. */
  private findIslands(latenciesPs: number[], shortestPs: number): { units: DisjointSets; lookaheadPs: number } {
    for (const lookaheadPs of new Set(latenciesPs.toSorted((left, right) => right - left))) {
      if (Math.min(lookaheadPs, LONGEST_WINDOW_PS) < LEAST_WINDOW_GAIN * shortestPs) break;
      const units = this.unitsFor(lookaheadPs);
      const sizes = new Int32Array(this.nodeCount);
      for (let node = 0; node < this.nodeCount; node++) sizes[units.find(node)]++;
      if (sizes.every((size) => size <= LARGEST_ISLAND_SHARE * this.nodeCount)) return { units, lookaheadPs };
    }
    return { units: this.unitsFor(0), lookaheadPs: shortestPs };
  }

  private unitsFor(lookaheadPs: number): DisjointSets {
    const units = new DisjointSets(this.nodeCount);
    for (let endpoint = 0; endpoint < this.endpointCount; endpoint++) units.join(endpoint, this.joined.find(endpoint));
    for (const [network, { topology }] of this.job.networks.entries()) {
      for (let port = 0; lookaheadPs > 0 && port < topology.peerOfPort.length; port++) {
        if (linkOf(topology, port).latencyPs >= lookaheadPs) continue;
        units.join(
          this.globalNode(network, topology.nodeOfPort[port]),
          this.globalNode(network, farNodeOf(topology, port)),
        );
      }
    }
    return units;
  }

  /** Two-colours the units, if that can be done: element `2n` says that unit `n` is on side 0, and `2n + 1` on side 1. */
  private findSides(): Uint8Array | undefined {
    const claims = new DisjointSets(2 * this.nodeCount);
    for (const [network, { topology }] of this.job.networks.entries()) {
      for (let port = 0; port < topology.peerOfPort.length; port++) {
        const near = this.units.find(this.globalNode(network, topology.nodeOfPort[port]));
        const far = this.units.find(this.globalNode(network, farNodeOf(topology, port)));
        if (near === far) continue;
        claims.join(2 * near, 2 * far + 1);
        if (claims.find(2 * near) === claims.find(2 * far)) return undefined;
      }
    }
    return new Uint8Array(this.nodeCount).map((_, unit) => claims.find(2 * unit) & 1);
  }

  private usualReachPs(): number {
    const reachesPs = this.job.networks.flatMap(({ topology, fabric }) => {
      const switchPs = Math.max(...topology.layers.map((layer) => layer.latencyPs));
      return topology.linkKinds.map(
        (link) =>
          Math.min(link.latencyPs, 4 * this.lookaheadPs) + switchPs + fabric.packetBytes * psPerByte(link.rateGbps),
      );
    });
    return Math.max(...reachesPs);
  }
}
