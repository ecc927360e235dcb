import { streamKey } from '../core/random.js';
import { depthBytes } from '../fabric/depth.js';
import { headroomBytesOf, leadBytesOf } from '../fabric/fabric.js';
import type { PacketCounts } from '../result/measurement.js';
import type { LinkFault } from '../topology/faults.js';
import { Router } from '../topology/routing.js';
import { farNodeOf, layerOf, linkOf } from '../topology/topology.js';
import type { Exchange } from './exchange.js';
import type { Network } from './job.js';
import { Link, type LinkSetup } from './link.js';
import type { Pool } from './pool.js';
import { Port } from './port.js';
import type { Scheduler } from './scheduler.js';
import { PerPortSwitch } from './switch/per-port-switch.js';
import { IngressAccount, SharedBuffer } from './switch/shared-buffer.js';
import { SharedBufferSwitch } from './switch/shared-buffer-switch.js';
import type { Switch, SwitchSetup } from './switch/switch.js';

export interface EquipmentContext {
  readonly pool: Pool;
  readonly counts: PacketCounts;
  readonly portLedger: Float64Array;
  readonly busyUntilPs: Float64Array;
  readonly otherThreads: Exchange | undefined;
}

/** Makes one network's ports and switches from its topology and fabric. Arguments use the network's own numbering. */
export class Equipment {
  private readonly faultsOfPort = new Map<number, LinkFault[]>();
  private readonly fastestGbps: Float64Array;
  /** Healthy links, by the scheduler that they post to, and then by their kind and the kind of node that they lead to. */
  private readonly links = new Map<Scheduler | undefined, Link[]>();
  private readonly portKey: number;

  constructor(
    private readonly context: EquipmentContext,
    private readonly network: Network,
    private readonly portOffset: number,
    private readonly seed: number,
  ) {
    const { topology, faults } = network;
    for (const fault of faults) {
      for (const port of fault.ports) this.faultsOfPort.set(port, [...(this.faultsOfPort.get(port) ?? []), fault]);
    }
    this.fastestGbps = new Float64Array(topology.nodeCount).fill(Infinity, 0, topology.endpointCount);
    for (let port = 0; port < topology.nodeOfPort.length; port++) {
      const node = topology.nodeOfPort[port];
      this.fastestGbps[node] = Math.max(this.fastestGbps[node], linkOf(topology, port).rateGbps);
    }
    this.portKey = streamKey(seed, 'ports');
  }

  createPort(port: number, scheduler: Scheduler | undefined, peerMember: number): Port {
    const { topology } = this.network;
    const links = this.links.get(scheduler) ?? [];
    const likeness =
      topology.kindOfPort[port] * topology.layers.length +
      topology.layers.indexOf(layerOf(topology, farNodeOf(topology, port)));
    this.links.set(scheduler, links);
    links[likeness] ??= new Link(this.linkSetup(port, scheduler), [], 0);
    const faults = this.faultsOfPort.get(port);
    const link = faults ? new Link(links[likeness].setup, faults, 0) : links[likeness];
    const number = this.portOffset + port;
    const randomKey = streamKey(this.portKey, '', number);
    return new Port(link, this.portOffset + topology.peerOfPort[port], peerMember, number, randomKey);
  }

  createSwitch(node: number, ports: readonly Port[]): Switch {
    const { topology, fabric } = this.network;
    const numbers = ports.map((port) => port.number - this.portOffset);
    const setup: SwitchSetup = {
      pool: this.context.pool,
      counts: this.context.counts,
      fabric,
      router: new Router(topology, node, streamKey(this.seed, 'salt', ports[0].number)),
      ports,
      hostPorts: numbers.filter((port) => farNodeOf(topology, port) < topology.endpointCount).length,
    };
    const { pfc } = fabric;
    const { shared } = fabric.switch;
    if (shared === undefined) return new PerPortSwitch(setup);
    const buffer = new SharedBuffer(
      depthBytes(shared.size, this.fastestGbps[node]),
      shared.fraction,
      pfc?.resumeGapBytes ?? 0,
    );
    const accountFor = (port: number): IngressAccount => {
      const { rateGbps, latencyPs } = linkOf(topology, port);
      return new IngressAccount({
        xoffBytes: pfc?.xoff && depthBytes(pfc.xoff, rateGbps),
        headroomBytes: headroomBytesOf(fabric, rateGbps, latencyPs, layerOf(topology, node).latencyPs),
      });
    };
    return new SharedBufferSwitch(setup, buffer, pfc && numbers.map(accountFor));
  }

  private linkSetup(port: number, scheduler: Scheduler | undefined): LinkSetup {
    const { topology, fabric } = this.network;
    const { ecn } = fabric;
    const { rateGbps, latencyPs } = linkOf(topology, port);
    const farNode = farNodeOf(topology, port);
    const marks = ecn !== undefined && (ecn.lastHop || farNode >= topology.endpointCount);
    return {
      pool: this.context.pool,
      counts: this.context.counts,
      scheduler,
      otherThreads: this.context.otherThreads,
      portLedger: this.context.portLedger,
      busyUntilPs: this.context.busyUntilPs,
      rateGbps,
      cablePs: latencyPs,
      peerLatencyPs: layerOf(topology, farNode).latencyPs,
      leadBytes: leadBytesOf(fabric, rateGbps, this.fastestGbps[farNode]),
      controlLimitBytes: depthBytes(fabric.switch.controlQueue, rateGbps),
      dataLimitBytes: depthBytes(fabric.switch.queue, rateGbps),
      markFromBytes: marks ? depthBytes(ecn.min, rateGbps) : Infinity,
      markAllBytes: marks ? depthBytes(ecn.max, rateGbps) : Infinity,
    };
  }
}
