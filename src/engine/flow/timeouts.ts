import { scramble } from '../../core/random.js';
import { bytesIn } from '../../core/units.js';
import type { Service } from '../../fabric/fabric.js';
import { BUFFER_SLOTS } from '../../protocol/collective/collective.js';
import { stateAt } from '../../topology/faults.js';
import { frameLossOf } from '../../topology/physical.js';
import { linkOf } from '../../topology/topology.js';
import { bundleAt, classOf, networkOf, OperationKind, type Program } from '../../workload/program.js';
import type { Load, Transfer } from './loads.js';
import type { FlowNetwork } from './network.js';

/** Below this chance a further timeout of the same packet is left out. */
const NEGLIGIBLE_CHANCE = 1e-3;
const MOST_REPEATS = 64;

/** Calls `visit` for a port's own resource, and for its pool with the port's share in that. */
function forResourcesOf(
  { firstResource, pools, network }: FlowNetwork,
  port: number,
  visit: (resource: number, share: number) => void,
): void {
  const pool = pools.poolOfPort[port];
  visit(firstResource + port, 1);
  if (pool >= 0) visit(firstResource + network.topology.peerOfPort.length + pool, 1 / pools.portCounts[pool]);
}

/** The time that transfers spend waiting for retransmission timeouts, when links lose packets or fail under them. */
export class Timeouts {
  /** By resource: the chance that it loses a packet; and, as links go down, the packets on them. */
  private readonly lossRates = new Map<number, number>();
  private readonly stranded = new Map<number, number>();
  /** By operation: the packets that it has lost on links as they went down. */
  private readonly lostPackets = new Map<number, number>();

  constructor(
    private readonly program: Program,
    private readonly networks: readonly FlowNetwork[],
    private readonly seed: number,
  ) {}

  moveTo(nowPs: number): void {
    this.lossRates.clear();
    this.stranded.clear();
    const add = (to: Map<number, number>, on: FlowNetwork, port: number, amount: number): void =>
      forResourcesOf(on, port, (resource, share) => to.set(resource, (to.get(resource) ?? 0) + share * amount));
    for (const own of this.networks) {
      const { topology, fabric, faults } = own.network;
      const hasHazards = topology.linkKinds.some(({ hazard }) => hazard !== undefined);
      for (let port = 0; hasHazards && !fabric.linkRetry && port < topology.peerOfPort.length; port++) {
        const { hazard } = linkOf(topology, port);
        if (hazard) add(this.lossRates, own, port, frameLossOf(hazard, fabric.packetBytes));
      }
      for (const fault of faults.filter((one) => one.lossRate > 0 && stateAt(one, nowPs).active)) {
        const hasJustBegun = nowPs > 0 && !stateAt(fault, nowPs - 1).active;
        for (const port of fault.ports) {
          const { latencyPs, rateGbps } = linkOf(topology, port);
          if (fault.lossRate < 1 && !fabric.linkRetry) add(this.lossRates, own, port, fault.lossRate);
          else if (fault.lossRate === 1 && hasJustBegun)
            add(this.stranded, own, port, 1 + bytesIn(latencyPs, rateGbps) / fabric.packetBytes);
        }
      }
    }
  }

  /** For a transfer that is under way just after `moveTo`. */
  noteOutage(operation: number, { load, whole = load }: Transfer): void {
    const packets = this.stranded.size > 0 ? this.sumOver(operation, whole, this.stranded, () => 1) : 0;
    if (packets > 0) this.lostPackets.set(operation, (this.lostPackets.get(operation) ?? 0) + packets);
  }

  /** For all the calls of an operation whose data took `sendingPs` to leave. */
  delayPs(operation: number, { load, whole = load, connectionBytes }: Transfer, sendingPs: number): number {
    const outagePackets = this.lostPackets.get(operation) ?? 0;
    if (this.lossRates.size === 0 && outagePackets === 0) return 0;
    const { program } = this;
    const { transport, queuePairs, packetBytes } = this.serviceOf(operation);
    // These find a loss within a few round trips.
    if (transport.fastRecovery || transport.timesLosses || transport.unreliable) return 0;
    const bundle = bundleAt(program, operation);
    const calls = bundle ? program.amount[operation] : 1;
    // A connection goes on until its chunks in flight are used up, so the timeouts of one such burst overlap.
    const bursts = bundle?.request ? Math.max(1, connectionBytes / (BUFFER_SLOTS * bundle.method.chunkBytes)) : 1;
    const lost = calls * this.sumOver(operation, whole, this.lossRates, (bytes) => bytes / packetBytes);
    const worstRate = whole.resources.reduce((most, resource) => Math.max(most, this.lossRates.get(resource) ?? 0), 0);
    const pathRate = bundle ? worstRate : Math.min(1, (lost * packetBytes) / connectionBytes);
    const repeatChance = 1 - (1 - pathRate) ** 2;
    // In order, the next packet shows a gap, unless a burst loses its last packet or ACK, or a NACK or resend too
    // late for the NACK to be repeated.
    const burstPackets = connectionBytes / packetBytes / bursts / queuePairs;
    const lateShare = Math.min(1, (transport.nackRepeatPs * calls * bursts) / sendingPs);
    const unseenShare = transport.ordered ? Math.min(1, 2 / burstPackets + repeatChance * lateShare) : 1;
    const draw = (scramble(scramble(this.seed) ^ operation) >>> 0) / 2 ** 32;
    let timeouts = Number(draw < 1 - Math.exp(-outagePackets));
    let inBurst = (unseenShare * lost) / (calls * bursts);
    for (let repeat = 0; repeat < MOST_REPEATS && inBurst > 0; repeat++, inBurst *= repeatChance) {
      const expected = calls * bursts * (1 - Math.exp(-inBurst));
      timeouts += Math.ceil(expected - draw);
      if (expected < NEGLIGIBLE_CHANCE) break;
    }
    // Out of order, the other packets keep flowing meanwhile.
    return Math.max(0, timeouts * transport.timeoutPs - (transport.ordered ? 0 : sendingPs / 2));
  }

  private serviceOf(operation: number): Service {
    const { program } = this;
    const { network, trafficClass } =
      program.kind[operation] === OperationKind.Bundle
        ? program.bundles[program.connection[operation]].carriers.across
        : { network: networkOf(program, operation), trafficClass: classOf(program, operation) };
    return this.networks[network].network.fabric.services[trafficClass];
  }

  /** A hashed connection loads both a port and its pool, and a sprayed one only the pool. Each counts once. */
  private sumOver(
    operation: number,
    { resources, bytes }: Load,
    amounts: ReadonlyMap<number, number>,
    weightOf: (bytes: number) => number,
  ): number {
    const service = this.serviceOf(operation);
    let sum = 0;
    for (const [index, resource] of resources.entries()) {
      const amount = amounts.get(resource);
      if (amount !== undefined && !this.networks.some((own) => own.repeatsPorts(resource, service)))
        sum += amount * weightOf(bytes[index]);
    }
    return sum;
  }
}
