import { UET_PORT } from '../../protocol/wire/packet.js';

/**
 * A frame is an IPv4 header, a UDP header and a UET packet. Between endpoints the kernel writes the first two. To a
 * switch the whole frame travels as a datagram's payload, as Node can neither set nor read DSCP and ECN.
 */
export enum At {
  Service = 1,
  IpLength = 2,
  /** The identification, which nothing needs where nothing is fragmented. It holds the sending endpoint's own port. */
  EndpointPort = 4,
  Checksum = 10,
  Source = 12,
  Destination = 16,
  SourcePort = 20,
  DestinationPort = 22,
  UdpLength = 24,
  Body = 28,
}

/** The numbers are the operator's to choose. These are those of simulated captures too. */
export enum Dscp {
  Trimmable = 0,
  /** Data in a response, which has no header from which it could be asked for again. */
  NotTrimmable = 8,
  Trimmed = 10,
  Control = 46,
}

export enum Ecn {
  Capable = 2,
  Marked = 3,
}

/** No UET packet begins with it: it would be an ACK with an unknown next header. */
export const FRAME_START = 0x45;
/** Through a switch the source port is this plus the entropy. */
export const FIRST_ENTROPY_PORT = 0xc000;
export const MOST_PAYLOAD_BYTES = 8192;
export const MOST_FRAME_BYTES = MOST_PAYLOAD_BYTES + 256;

const UDP_AT = At.SourcePort;
const DO_NOT_FRAGMENT = 0x4000;
const TTL_AND_UDP = (64 << 8) | 17;

/** What a frame's two headers say. */
export class Envelope {
  service = 0;
  source = 0;
  destination = 0;
  sourcePort = 0;
  destinationPort = UET_PORT;
  endpointPort = 0;

  write(view: DataView, frameBytes: number): void {
    view.setUint16(0, (FRAME_START << 8) | this.service);
    view.setUint16(At.IpLength, frameBytes);
    view.setUint16(At.EndpointPort, this.endpointPort);
    view.setUint32(6, (DO_NOT_FRAGMENT << 16) | TTL_AND_UDP);
    view.setInt32(At.Source, this.source);
    view.setInt32(At.Destination, this.destination);
    view.setUint16(At.SourcePort, this.sourcePort);
    view.setUint16(At.DestinationPort, this.destinationPort);
    view.setUint32(At.UdpLength, (frameBytes - UDP_AT) << 16);
    sumHeader(view);
  }

  /** False if the bytes are no frame. */
  read(view: DataView): boolean {
    if (view.byteLength <= At.Body || view.byteLength > MOST_FRAME_BYTES) return false;
    if (
      view.getUint8(0) !== FRAME_START ||
      view.getUint16(At.IpLength) !== view.byteLength ||
      computeChecksum(view) !== 0xffff
    )
      return false;
    this.service = view.getUint8(At.Service);
    this.endpointPort = view.getUint16(At.EndpointPort);
    this.source = view.getInt32(At.Source);
    this.destination = view.getInt32(At.Destination);
    this.sourcePort = view.getUint16(At.SourcePort);
    this.destinationPort = view.getUint16(At.DestinationPort);
    return this.endpointPort !== 0 && this.destinationPort !== 0;
  }
}

function computeChecksum(view: DataView): number {
  let sum = 0;
  for (let offset = 0; offset < UDP_AT; offset += 2) sum += view.getUint16(offset);
  return sum % 0xffff || 0xffff;
}

/** After any change to the IP header. */
export function sumHeader(view: DataView): void {
  view.setUint16(At.Checksum, 0);
  view.setUint16(At.Checksum, ~computeChecksum(view));
}
