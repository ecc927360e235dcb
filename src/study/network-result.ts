import { bytesIn, PS_PER_US } from '../core/units.js';
import { depthBytes, type PortDepth } from '../fabric/depth.js';
import { headroomBytesOf } from '../fabric/fabric.js';
import type { NetworkResult } from '../result/result.js';
import { oversubscriptionOf } from '../topology/topology.js';
import type { Resolved } from './resolve.js';

export function networkResult({ network: { topology, fabric }, shape }: Resolved): NetworkResult {
  const { lineRateGbps, networkRttPs, timeoutPs } = fabric.transport;
  const onHostLink = (depth: PortDepth | undefined): number | undefined => depth && depthBytes(depth, lineRateGbps);
  const sizes = {
    queueBytes: fabric.switch.shared ? undefined : onHostLink(fabric.switch.queue),
    sharedBufferBytes: onHostLink(fabric.switch.shared?.size),
    ecnMinBytes: onHostLink(fabric.ecn?.min),
    ecnMaxBytes: onHostLink(fabric.ecn?.max),
    headroomBytes:
      fabric.pfc &&
      headroomBytesOf(fabric, lineRateGbps, topology.linkKinds[0].latencyPs, topology.layers[1].latencyPs),
  };
  return {
    endpoints: topology.endpointCount,
    radix: shape.radix,
    tiers: shape.tiers.map((tier, index) => ({
      name: topology.layers[index + 1].name,
      switches: topology.layers[index + 1].count,
      downPorts: tier.children * tier.linksPerChild,
      upPorts: tier.upPorts,
      parallelLinks: tier.linksPerChild,
      downGbps: topology.linkKinds[index].rateGbps,
    })),
    links: topology.peerOfPort.length / 2,
    oversubscription: oversubscriptionOf(topology),
    rttUs: networkRttPs / PS_PER_US,
    bdpBytes: Math.round(bytesIn(networkRttPs, lineRateGbps)),
    timeoutUs: timeoutPs / PS_PER_US,
    ...Object.fromEntries(Object.entries(sizes).filter(([, bytes]) => Number.isFinite(bytes))),
  };
}
