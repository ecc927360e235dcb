import { counted, formatTimePs } from '../../core/format.js';
import { PS_PER_NS } from '../../core/units.js';
import type { EngineRun } from '../../engine/engine.js';
import type { PacketJob } from '../../engine/packet/job.js';
import { type CaptureRequest, resolveTap } from '../../engine/watch.js';
import { chooseEncoder } from '../../formats/capture/encoder.js';
import { EtherType, encodeEthernetFrame } from '../../formats/capture/frames.js';
import { writeCapture } from '../../formats/capture/pcap.js';
import { buildMacAddress, encodePauseFrame } from '../../formats/capture/simulated.js';
import type { Header } from '../../protocol/header.js';
import type { TappedFrame } from '../../result/tapped.js';
import { portName } from '../../topology/names.js';
import { farNodeOf } from '../../topology/topology.js';

export interface Capture {
  /** What it holds, in a sentence; known once `pcap` has been read to its end. */
  summary(): string;
  pcap(): Iterable<Uint8Array>;
}

export function buildCapture({ resolved, outcome }: EngineRun, request: CaptureRequest): Capture {
  const [{ topology, fabric }] = resolved.networks;
  const { ports, mostFrames } = resolveTap(resolved, request) as NonNullable<PacketJob['tapped']>;
  const tapped = (outcome.measurement.tapped as TappedFrame<Header>[]).toSorted(
    (left, right) => left.timePs - right.timePs || left.port - right.port,
  );
  const encoders = fabric.services.map(({ transport }) => chooseEncoder(transport));
  let leftOut = 0;
  const bytesOf = ({ port, lane, packet, pauses }: TappedFrame<Header>): Uint8Array | undefined => {
    const from = buildMacAddress(topology.nodeOfPort[port]);
    if (pauses !== undefined) return encodePauseFrame(from, lane, pauses);
    const ip = packet && encoders[packet.trafficClass]?.(packet);
    return ip && encodeEthernetFrame(buildMacAddress(farNodeOf(topology, port)), from, EtherType.Ipv4, ip);
  };
  function* frames(): Generator<{ timeNs: number; bytes: Uint8Array }> {
    leftOut = 0;
    for (const frame of tapped) {
      const bytes = bytesOf(frame);
      if (bytes === undefined) leftOut++;
      else yield { timeNs: Math.floor(frame.timePs / PS_PER_NS), bytes };
    }
  }
  const summary = (): string =>
    [
      `${counted(tapped.length - leftOut, 'frame')} of ${portName(topology, ports[0])}, both ways`,
      ...(tapped.length === mostFrames
        ? [`the limit was reached at about ${formatTimePs(tapped[mostFrames - 1].timePs)}`]
        : []),
      ...(leftOut > 0 ? [`${counted(leftOut, 'packet')} that the format lacks were left out`] : []),
    ].join('; ');
  return { summary, pcap: () => writeCapture(frames()) };
}
