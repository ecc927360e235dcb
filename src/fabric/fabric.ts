import { bytesIn } from '../core/units.js';
import type { DcqcnSettings } from '../protocol/congestion/dcqcn.js';
import type { NsccSettings } from '../protocol/congestion/nscc.js';
import type { ConnectionContext } from '../protocol/congestion.js';
import type { TransportSettings } from '../protocol/settings.js';
import { depthBytes, type PortDepth } from './depth.js';

/** A fabric in numbers, fitted to one network. Plain data. */
export interface Fabric {
  readonly transport: TransportSettings;
  readonly packetBytes: number;
  readonly balancer: string;
  readonly entropyValues: number;
  readonly congestion: string;
  /** Unset: one and a half times the connection's bandwidth-delay product. */
  readonly initialWindowBytes: number | undefined;
  readonly baseRttFromOwnPath: boolean;
  readonly nscc: NsccSettings;
  readonly dcqcn: DcqcnSettings;
  readonly parameters: ConnectionContext['parameters'];
  readonly switch: SwitchSettings;
  readonly ecn: EcnSettings | undefined;
  readonly pfc: PfcSettings | undefined;
  readonly sendDelayPs: number;
  readonly receiveDelayPs: number;
}

export interface SwitchSettings {
  readonly cutThrough: boolean;
  /** Set for a shared buffer; otherwise each port has `queue`. */
  readonly shared: { readonly size: PortDepth; readonly fraction: number } | undefined;
  readonly queue: PortDepth;
  /** On overflow a coin picks between the newcomer and the packet queued last. */
  readonly eitherVictim: boolean;
  readonly controlPriority: boolean;
  readonly controlQueue: PortDepth;
  readonly trimming: boolean;
}

export interface EcnSettings {
  readonly min: PortDepth;
  readonly max: PortDepth;
  readonly maxProbability: number;
  readonly lastHop: boolean;
}

export interface PfcSettings {
  /** Unset: a fraction of the buffer that is free. */
  readonly xoff: PortDepth | undefined;
  readonly resumeGapBytes: number;
  /** Unset: the least that is lossless. */
  readonly headroom: PortDepth | undefined;
}

/** A cut-through switch starts work once this much of a packet is in. */
const CUT_THROUGH_BYTES = 64;
export const MAX_PACKET_BYTES = 0xffff;

/** How much of a packet must cross a link before the far end acts. Cutting through to a faster port would run dry. */
export function leadBytesOf(fabric: Fabric, linkGbps: number, onwardGbps: number): number {
  return fabric.switch.cutThrough && onwardGbps <= linkGbps ? CUT_THROUGH_BYTES : MAX_PACKET_BYTES;
}

/** What can still arrive once a pause is due: the round trip, the packet that set it off, and the one just begun. */
export function headroomBytesOf(fabric: Fabric, rateGbps: number, linkPs: number, reactionPs: number): number {
  const chosen = fabric.pfc?.headroom;
  if (chosen !== undefined) return depthBytes(chosen, rateGbps);
  return Math.ceil(bytesIn(2 * linkPs + reactionPs, rateGbps)) + 2 * fabric.packetBytes;
}
