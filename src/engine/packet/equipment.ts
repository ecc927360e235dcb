import { streamKey } from '../../core/random.js';
import { depthBytes } from '../../fabric/depth.js';
import { cutThroughBytes, resolveLaneBufferBytes } from '../../fabric/fabric.js';
import type { Ledger, PacketCounts } from '../../result/measurement.js';
import { listAggregators } from '../../topology/aggregation-trees.js';
import type { LinkFault } from '../../topology/faults.js';
import { ClosRouter } from '../../topology/routing/clos-router.js';
import { deriveSalt } from '../../topology/routing/routing.js';
import { farNodeOf, INTERNAL_TIER, type LinkKind, layerOf, leadsToHost, linkOf } from '../../topology/topology.js';
import type { Network } from '../../workload/cluster.js';
import type { Stream } from '../../workload/collectives/streams.js';
import type { Connections } from './endpoint/connections.js';
import type { Exchange } from './exchange.js';
import type { PortGauge } from './gauge.js';
import type { PacketJob } from './job.js';
import { Lanes } from './lanes.js';
import { type CreditSetup, Link, type LinkSetup } from './link.js';
import type { Pool } from './pool.js';
import { Port, type PortSetup } from './port.js';
import type { Scheduler } from './scheduler.js';
import { buildSwitch, canBeFlat } from './switch/build-switch.js';
import { FlatSwitches } from './switch/flat/flat-switches.js';
import type { PortTable } from './switch/flat/port-table.js';
import type { SwitchNode } from './switch/switch.js';
import type { BranchSetup } from './switch/tree-branch.js';
import { type Tap, TappedPort } from './tap.js';

export interface EquipmentContext {
  readonly pool: Pool;
  readonly counts: PacketCounts;
  readonly ledger: Ledger;
  readonly connections: Connections;
  readonly portLedger: Float64Array;
  readonly portTable: PortTable;
  readonly busyUntilPs: Float64Array;
  readonly queuedPs: Float64Array;
  readonly otherThreads: Exchange | undefined;
  readonly tap: Tap | undefined;
}

/** Makes one network's ports and switches from its topology and fabric. Arguments use the network's own numbering. */
export class Equipment {
  readonly lanes: Lanes;
  private readonly faultsOfPort = new Map<number, LinkFault[]>();
  private readonly fastestGbps: Float64Array;
  /** Healthy links, by the scheduler that they post to, and then by all else that `linkSetup` reads. */
  private readonly links = new Map<Scheduler | undefined, Map<number, Link>>();
  private readonly flatSwitches: FlatSwitches;
  private readonly portKey: number;
  private readonly branchesOfNode = new Map<number, BranchSetup[]>();

  constructor(
    private readonly context: EquipmentContext,
    private readonly network: Network,
    private readonly portOffset: number,
    private readonly job: PacketJob,
  ) {
    const { topology, faults } = network;
    this.lanes = new Lanes(network);
    for (const fault of faults) {
      for (const port of fault.ports) this.faultsOfPort.set(port, [...(this.faultsOfPort.get(port) ?? []), fault]);
    }
    this.fastestGbps = new Float64Array(topology.nodeCount).fill(Infinity, 0, topology.endpointCount);
    for (let port = 0; port < topology.nodeOfPort.length; port++) {
      const node = topology.nodeOfPort[port];
      this.fastestGbps[node] = Math.max(this.fastestGbps[node], linkOf(topology, port).rateGbps);
    }
    const mostPorts = topology.firstPort.reduce(
      (most, first, node, all) => Math.max(most, first - (all[node - 1] ?? 0)),
      0,
    );
    this.flatSwitches = new FlatSwitches(context.pool, context.portTable, context.counts, network.fabric, mostPorts);
    this.portKey = streamKey(job.seed, 'ports');
    for (const stream of job.program.streams) if (job.networks[stream.network] === network) this.noteTrees(stream);
  }

  describePort(port: number, scheduler: Scheduler | undefined, peerMember: number): PortSetup {
    const { topology } = this.network;
    const { layers, kindOfPort, endpointCount } = topology;
    const farNode = farNodeOf(topology, port);
    const ends = 4 * layers.indexOf(layerOf(topology, farNode)) + 2 * Number(port < endpointCount);
    const likeness =
      256 * (ends + Number(this.fastestGbps[farNode] > linkOf(topology, port).rateGbps)) + kindOfPort[port];
    const links = this.links.get(scheduler) ?? new Map<number, Link>();
    const healthy = links.get(likeness) ?? new Link(this.linkSetup(port, scheduler), [], 0);
    this.links.set(scheduler, links.set(likeness, healthy));
    const faults = this.faultsOfPort.get(port);
    const link = faults ? new Link(healthy.setup, faults, 0) : healthy;
    const number = this.portOffset + port;
    const peerPort = this.portOffset + topology.peerOfPort[port];
    return { link, number, peerPort, peerMember, randomKey: streamKey(this.portKey, '', number) };
  }

  createPort(setup: PortSetup): Port {
    const { tap } = this.context;
    return tap?.settings.ports.includes(setup.number) ? new TappedPort(tap, setup) : new Port(setup);
  }

  createSwitch(node: number, setups: readonly PortSetup[]): { node: SwitchNode; gauges: PortGauge[] } {
    const { pool, counts, ledger, connections, tap } = this.context;
    const { fabric, topology } = this.network;
    const { lanes, job } = this;
    const branches = this.branchesOfNode.get(node) ?? [];
    const isPlain = branches.length === 0 && tap === undefined && !job.tuning.generalSwitches;
    if (isPlain && canBeFlat(fabric, lanes, node, setups))
      return this.flatSwitches.create(new ClosRouter(topology, node, deriveSalt(job.seed, setups[0].number)), setups);
    const sourceOf = (connection: number): number => topology.addressOfHost[connections.table.source[connection]];
    const ports = setups.map((setup) => this.createPort(setup));
    const parts = { pool, counts, ledger, fabric, lanes, ports, sourceOf, branches };
    return { node: buildSwitch(parts, node, job.seed), gauges: ports };
  }

  private noteTrees(stream: Stream): void {
    const { job, branchesOfNode } = this;
    const { pool, counts } = this.context;
    const lane = this.lanes.firstOfClass[stream.trafficClass];
    for (const [index, tree] of stream.trees.entries()) {
      const ordinals = new Map(listAggregators(tree).map(([node], ordinal) => [node, ordinal]));
      for (const node of tree.keys()) {
        const branch = { job, pool, counts, stream, index, node, lane, ordinal: ordinals.get(node) ?? -1 };
        if (branchesOfNode.get(node)?.push(branch) === undefined) branchesOfNode.set(node, [branch]);
      }
    }
  }

  private linkSetup(port: number, scheduler: Scheduler | undefined): LinkSetup {
    const { topology, fabric } = this.network;
    const { pool, counts, ledger, otherThreads, portLedger, busyUntilPs, queuedPs } = this.context;
    const { services } = this.lanes;
    const kind = linkOf(topology, port);
    const { rateGbps, tier, hazard } = kind;
    const farNode = farNodeOf(topology, port);
    const peerLatencyPs = layerOf(topology, farNode).latencyPs;
    const toHost = leadsToHost(topology, port);
    const fromHost = port < topology.endpointCount;
    const switchGapPs = fromHost || tier === INTERNAL_TIER ? 0 : fabric.switch.packetGapPs;
    return {
      pool,
      counts,
      ledger,
      scheduler,
      otherThreads,
      portLedger,
      busyUntilPs,
      queuedPs,
      rateGbps,
      tier,
      toHost,
      hazard,
      peerLatencyPs,
      cablePs: kind.latencyPs,
      leadBytes: cutThroughBytes(fabric, rateGbps, this.fastestGbps[farNode]),
      controlLimitBytes: depthBytes(fabric.switch.controlQueue, rateGbps),
      dataLimitBytes: depthBytes(fabric.switch.queue, rateGbps),
      markings: services.map((service) => {
        const { ecn } = service ?? {};
        if (ecn === undefined || !(toHost ? ecn.lastHop : ecn.innerHops)) return undefined;
        const { maxProbability, victims } = ecn;
        return {
          fromBytes: depthBytes(ecn.min, rateGbps),
          allBytes: depthBytes(ecn.max, rateGbps),
          maxProbability,
          victims,
        };
      }),
      weights: this.lanes.weights,
      // What a NIC cannot take in waits in the switch.
      packetGapPs: Math.max(switchGapPs, fromHost || toHost ? fabric.nicPacketGapPs : 0),
      // A host takes in all that its link can bring, so it never runs out of credit.
      credits: toHost ? undefined : this.creditSetup(kind, peerLatencyPs),
      retry: fabric.linkRetry,
    };
  }

  private creditSetup({ rateGbps, latencyPs, tier }: LinkKind, reactionPs: number): CreditSetup | undefined {
    const { fabric, topology } = this.network;
    if (fabric.linkCredits === undefined) return undefined;
    const { blockBytes } = fabric.linkCredits;
    const packetBlocks = Math.ceil(fabric.packetBytes / blockBytes);
    // A host's own ports each hold the packet that they are sending and the next, or the host could not fill them.
    const portsBlocks =
      tier === INTERNAL_TIER ? 2 * packetBlocks * Math.ceil(rateGbps / topology.linkKinds[1].rateGbps) : 0;
    const bufferBlocks =
      Math.floor(resolveLaneBufferBytes(fabric, rateGbps, latencyPs, reactionPs) / blockBytes) + portsBlocks;
    return {
      lanes: this.lanes.losslessMask,
      blockBytes,
      packetBlocks,
      bufferBlocks: Math.max(packetBlocks, bufferBlocks),
    };
  }
}
