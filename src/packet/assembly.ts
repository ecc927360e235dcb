import { Random, streamKey } from '../core/random.js';
import { Arrivals } from './arrivals.js';
import { Codec } from './endpoint/codec.js';
import { EndpointNode } from './endpoint/endpoint-node.js';
import { type EndpointContext, Nic } from './endpoint/nic.js';
import { Equipment, type EquipmentContext } from './equipment.js';
import { Island } from './island.js';
import type { EngineTuning, PacketJob } from './job.js';
import type { Layout } from './layout.js';
import type { Port } from './port.js';
import { type PostOffice, Scheduler, type SchedulerSetup } from './scheduler.js';

function reorderer({ nodeOrder }: EngineTuning): SchedulerSetup['reorder'] {
  const random = new Random(0);
  if (nodeOrder === 'shuffled') return (members) => random.shuffle(members);
  return nodeOrder && ((members) => (nodeOrder === 'forward' ? members.sort() : members.sort().reverse()));
}

/** Builds the nodes that one thread owns, and seats each in the scheduler that will run it. */
export class Assembly {
  readonly outer: Scheduler;
  /** The outer scheduler, and that of each island. */
  readonly schedulers: Scheduler[];
  /** By number; unset for those of other threads. */
  readonly ports: (Port | undefined)[];
  /** Both are indexed by node, and set for the lowest of those that run as one. */
  private readonly schedulerOf: (Scheduler | undefined)[];
  private readonly memberOf: Int32Array;
  private readonly outerMemberOfUnit: Int32Array;

  constructor(
    private readonly job: PacketJob,
    private readonly layout: Layout,
    private readonly context: EndpointContext & EquipmentContext,
    thread: number,
    otherThreads: PostOffice,
  ) {
    const { nodeCount, nodeOfPort, units } = layout;
    const { pool } = context;
    const unitSizes = new Int32Array(nodeCount);
    this.schedulerOf = new Array(nodeCount).fill(undefined);
    this.memberOf = new Int32Array(nodeCount).fill(-1);
    this.outerMemberOfUnit = new Int32Array(nodeCount).fill(-1);
    this.ports = new Array(layout.portCount).fill(undefined);
    let unitCount = 0;
    for (let node = 0; node < nodeCount; node++) {
      if (layout.threadOf(node) !== thread || this.leaderOf(node) !== node) continue;
      if (units.find(node) === node) this.outerMemberOfUnit[node] = unitCount++;
      this.memberOf[node] = unitSizes[units.find(node)]++;
    }

    const common = { pool, reorder: reorderer(job.tuning) };
    this.outer = new Scheduler({
      ...common,
      arrivals: new Arrivals(pool),
      memberCount: unitCount,
      memberOfPort: nodeOfPort.map((node) => this.outerMemberOfUnit[units.find(node)]),
      windowPs: layout.windowPs,
      reachPs: layout.reachPs,
      outside: otherThreads,
    });
    const inner = {
      ...common,
      arrivals: new Arrivals(pool),
      memberOfPort: nodeOfPort.map((node) => this.memberOf[this.leaderOf(node)]),
      windowPs: layout.stepPs,
      reachPs: layout.reachPs,
      outside: this.outer,
    };
    this.schedulers = [this.outer];
    for (let node = 0; node < nodeCount; node++) {
      if (this.memberOf[node] < 0) continue;
      const unit = units.find(node);
      if (unitSizes[unit] === 1) {
        this.schedulerOf[node] = this.outer;
        this.memberOf[node] = this.outerMemberOfUnit[unit];
      } else if (unit === node) {
        const scheduler = new Scheduler({ ...inner, memberCount: unitSizes[unit] });
        this.schedulerOf[node] = scheduler;
        this.schedulers.push(scheduler);
        this.outer.members[this.outerMemberOfUnit[unit]] = new Island(scheduler);
      } else {
        this.schedulerOf[node] = this.schedulerOf[unit];
      }
    }
    for (let network = 0; network < job.networks.length; network++) this.addNetwork(network);
    this.startEndpoints();
  }

  private leaderOf(node: number): number {
    return node < this.layout.endpointCount ? this.layout.joined.find(node) : node;
  }

  private addNetwork(network: number): void {
    const { job, layout, context } = this;
    const { topology, fabric } = job.networks[network];
    const portOffset = layout.portOffsets[network];
    const equipment = new Equipment(context, job.networks[network], portOffset, job.seed);
    const codec = new Codec(context.pool, fabric.transport.credit !== undefined);
    for (let node = 0; node < topology.nodeCount; node++) {
      const leader = this.leaderOf(layout.nodeOf(network, node));
      const scheduler = this.schedulerOf[leader];
      if (scheduler === undefined) continue;
      const ports: Port[] = [];
      for (let port = topology.firstPort[node]; port < topology.firstPort[node + 1]; port++) {
        const peer = layout.nodeOfPort[portOffset + topology.peerOfPort[port]];
        ports.push(equipment.createPort(port, scheduler, this.memberIn(scheduler, peer)));
        this.ports[portOffset + port] = ports.at(-1);
      }
      const member = this.memberOf[leader];
      if (node >= topology.endpointCount) {
        scheduler.members[member] = equipment.createSwitch(node, ports);
        continue;
      }
      scheduler.members[member] ??= new EndpointNode(context);
      const { timers } = scheduler.members[member] as EndpointNode;
      const [port] = ports;
      const random = new Random(streamKey(job.seed, 'nic', port.number));
      context.operations.timersOfRank[node] = timers;
      context.nicOfPort[port.number] = new Nic(context, { fabric, endpoint: node, port, codec, timers, random });
    }
  }

  /** Where a scheduler posts a node's packets: to the node, to its island, or (-1) outside. */
  private memberIn(scheduler: Scheduler, node: number): number {
    if (scheduler === this.outer) return this.outerMemberOfUnit[this.layout.units.find(node)];
    const leader = this.leaderOf(node);
    return this.schedulerOf[leader] === scheduler ? this.memberOf[leader] : -1;
  }

  private startEndpoints(): void {
    const { operations } = this.context;
    operations.begin();
    for (let endpoint = 0; endpoint < this.layout.endpointCount; endpoint++) {
      const firstPs = operations.timersOfRank[endpoint]?.events.earliestPs ?? Infinity;
      const scheduler = this.schedulerOf[endpoint];
      if (scheduler === undefined) continue;
      scheduler.wake(this.memberOf[endpoint], firstPs);
      this.outer.wake(this.memberIn(this.outer, endpoint), firstPs);
    }
  }
}
