import { parseBytes } from '../../core/units.js';
import { overheadOnEthernet, ROCE_BYTES, UET_BYTES } from '../../fabric/presets/headers.js';
import type { TransportSettings } from '../../protocol/settings.js';
import type { SimulatedPacket } from './simulated.js';
import { simulatedRoce } from './simulated-roce.js';
import { simulatedUet } from './simulated-uet.js';

type Encoder = (packet: SimulatedPacket) => Uint8Array | undefined;

/** A service is written in the format whose data packets are as long as its own, so that a frame's length is true. */
export function chooseEncoder({ framing, ordered }: TransportSettings): Encoder | undefined {
  const hasHeaders = (bytes: number): boolean =>
    framing.packing === undefined && framing.headerBytes === parseBytes(overheadOnEthernet(bytes));
  if (hasHeaders(UET_BYTES.request + UET_BYTES.standardSemantics + UET_BYTES.crc))
    return (packet) => simulatedUet(packet, ordered);
  return hasHeaders(ROCE_BYTES.transport + ROCE_BYTES.crc) ? simulatedRoce : undefined;
}
