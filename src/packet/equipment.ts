import { streamKey } from '../core/random.js';
import { depthBytes } from '../fabric/depth.js';
import { type Fabric, headroomBytesOf, leadBytesOf } from '../fabric/fabric.js';
import type { LinkFault } from '../topology/faults.js';
import { Router } from '../topology/routing.js';
import { farNodeOf, layerOf, linkOf } from '../topology/topology.js';
import type { Network } from './job.js';
import type { PortSetup } from './ports.js';
import type { QueueLimits } from './queues.js';
import { PerPortSwitch } from './switch/per-port-switch.js';
import { IngressAccount, SharedBuffer } from './switch/shared-buffer.js';
import { SharedBufferSwitch } from './switch/shared-buffer-switch.js';
import type { Switch, SwitchSetup } from './switch/switch.js';

function queueLimits({ switch: buffers, ecn }: Fabric, rateGbps: number, toHost: boolean): QueueLimits[] {
  const marks = ecn !== undefined && (ecn.lastHop || !toHost);
  return [
    { limitBytes: depthBytes(buffers.controlQueue, rateGbps), markFromBytes: Infinity, markAllBytes: Infinity },
    {
      limitBytes: depthBytes(buffers.queue, rateGbps),
      markFromBytes: marks ? depthBytes(ecn.min, rateGbps) : Infinity,
      markAllBytes: marks ? depthBytes(ecn.max, rateGbps) : Infinity,
    },
  ];
}

/** Makes one network's ports and switches from its topology and fabric. Arguments use the network's own numbering. */
export class Equipment {
  private readonly faultsOfPort = new Map<number, LinkFault[]>();
  private readonly fastestGbps: Float64Array;
  /** By kind of link, then by whether it leads to a host. */
  private readonly limits: QueueLimits[][][];
  private readonly portKey: number;

  constructor(
    private readonly network: Network,
    private readonly portOffset: number,
    private readonly seed: number,
  ) {
    const { topology, fabric, faults } = network;
    for (const fault of faults) {
      for (const port of fault.ports) this.faultsOfPort.set(port, [...(this.faultsOfPort.get(port) ?? []), fault]);
    }
    this.fastestGbps = new Float64Array(topology.nodeCount).fill(Infinity, 0, topology.endpointCount);
    for (let port = 0; port < topology.nodeOfPort.length; port++) {
      const node = topology.nodeOfPort[port];
      this.fastestGbps[node] = Math.max(this.fastestGbps[node], linkOf(topology, port).rateGbps);
    }
    this.limits = topology.linkKinds.map((link) =>
      [false, true].map((toHost) => queueLimits(fabric, link.rateGbps, toHost)),
    );
    this.portKey = streamKey(seed, 'ports');
  }

  portSetup(port: number, peerMember: number): PortSetup {
    const { topology, fabric } = this.network;
    const { rateGbps, latencyPs } = linkOf(topology, port);
    const farNode = farNodeOf(topology, port);
    return {
      peerPort: this.portOffset + topology.peerOfPort[port],
      peerMember,
      rateGbps,
      linkPs: latencyPs,
      peerLatencyPs: layerOf(topology, farNode).latencyPs,
      leadBytes: leadBytesOf(fabric, rateGbps, this.fastestGbps[farNode]),
      limits: this.limits[topology.kindOfPort[port]][Number(farNode < topology.endpointCount)],
      randomKey: streamKey(this.portKey, '', this.portOffset + port),
      faults: this.faultsOfPort.get(port),
    };
  }

  createSwitch(node: number, shared: Pick<SwitchSetup, 'pool' | 'ports' | 'counts' | 'scheduler'>): Switch {
    const { topology, fabric } = this.network;
    const first = topology.firstPort[node];
    const ports = Array.from({ length: topology.firstPort[node + 1] - first }, (_, index) => first + index);
    const setup: SwitchSetup = {
      ...shared,
      fabric,
      router: new Router(topology, node, this.portOffset, streamKey(this.seed, 'salt', this.portOffset + first)),
      firstPort: this.portOffset + first,
      portCount: ports.length,
      hostPorts: ports.filter((port) => farNodeOf(topology, port) < topology.endpointCount).length,
    };
    const { pfc } = fabric;
    const common = fabric.switch.shared;
    if (common === undefined) return new PerPortSwitch(setup);
    const buffer = new SharedBuffer(
      depthBytes(common.size, this.fastestGbps[node]),
      common.fraction,
      pfc?.resumeGapBytes ?? 0,
    );
    const accountFor = (port: number): IngressAccount => {
      const { rateGbps, latencyPs } = linkOf(topology, port);
      return new IngressAccount({
        xoffBytes: pfc?.xoff && depthBytes(pfc.xoff, rateGbps),
        headroomBytes: headroomBytesOf(fabric, rateGbps, latencyPs, layerOf(topology, node).latencyPs),
      });
    };
    return new SharedBufferSwitch(setup, buffer, pfc && ports.map(accountFor));
  }
}
