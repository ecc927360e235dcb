const ETHERNET_BYTES = { header: 14, checksum: 4, preambleAndGap: 20, leastFrame: 64 };
const IPV4_BYTES = 20;
const UDP_BYTES = 8;

export const UET_BYTES = { request: 12, standardSemantics: 44, ackWithCongestionState: 32, nack: 16, crc: 4 };
export const ROCE_BYTES = { transport: 12, ack: 4, noticePadding: 16, crc: 4 };

/** The link time that a UDP payload of this size takes on Ethernet. */
export function onEthernet(udpPayloadBytes: number): string {
  const { header, checksum, preambleAndGap, leastFrame } = ETHERNET_BYTES;
  return `${Math.max(leastFrame, header + IPV4_BYTES + UDP_BYTES + udpPayloadBytes + checksum) + preambleAndGap}B`;
}
