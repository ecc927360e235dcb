const ETHERNET_BYTES = { header: 14, checksum: 4, preambleAndGap: 20, leastFrame: 64 };
const IPV4_BYTES = 20;
const UDP_BYTES = 8;

export const UET_BYTES = {
  request: 12,
  idempotentRequest: 8,
  datagram: 4,
  standardSemantics: 44,
  ackWithCongestionState: 32,
  nack: 16,
  crc: 4,
};
export const ROCE_BYTES = { transport: 12, ack: 4, noticePadding: 16, crc: 4 };

function frameBytes(udpPayloadBytes: number): number {
  return ETHERNET_BYTES.header + IPV4_BYTES + UDP_BYTES + udpPayloadBytes + ETHERNET_BYTES.checksum;
}

/** The link time that a data packet with these transport headers takes on Ethernet, beyond its payload. */
export function overheadOnEthernet(headerBytes: number): string {
  return `${frameBytes(headerBytes) + ETHERNET_BYTES.preambleAndGap}B`;
}

/** The link time of a packet that has only these transport headers, and so may need padding. */
export function onEthernet(headerBytes: number): string {
  return `${Math.max(ETHERNET_BYTES.leastFrame, frameBytes(headerBytes)) + ETHERNET_BYTES.preambleAndGap}B`;
}
