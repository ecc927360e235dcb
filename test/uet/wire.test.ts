import { existsSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { crc32, crc32c } from '../../src/protocol/wire/crc.js';
import { decodePacket, encodePacket } from '../../src/protocol/wire/packet.js';
import { projectPath } from '../support/command.js';
import { decode, hex } from './support.js';

const SAMPLES = projectPath('../shared/reference/uet');

/** Our names for the fields of the samples' listings. A list has those that one of them may stand for. */
const NAMES = {
  ...{
    Type: 'type',
    'Next header': 'nextHeader',
    Retransmission: 'retransmission',
    'Ack requested': 'ackRequested',
    SYN: 'syn',
  },
  ...{
    'Clear PSN offset': 'clearPsnOffset',
    PSN: 'psn',
    SPDcid: 'spdcid',
    DPDcid: 'dpdcid',
    'ECN marked': 'marked',
    Probe: 'answersProbe',
  },
  ...{
    'Request type': 'request',
    'ACK PSN offset': 'ackPsnOffset',
    'CACK PSN': 'psn',
    'Control type': 'controlType',
    'Probe opaque': 'probeToken',
  },
  ...{
    Payload: 'payload',
    'Nack type': 'isRudi',
    'Nack code': 'code',
    'Vendor code': 'vendorCode',
    'Nack PSN': 'psn',
    'CCC ID': 'cccId',
  },
  ...{
    'CC type': 'ccType',
    'CC flags': 'ccFlags',
    MPR: 'mpr',
    'SACK PSN offset': 'sackPsnOffset',
    'SACK bitmap': 'sackBitmap',
  },
  ...{
    'Service time': 'serviceTime',
    'Restore cwnd': 'restoresWindow',
    'Recv cwnd pending': 'windowPenalty',
    'Received bytes': 'receivedBytes',
  },
  ...{
    'OOO count': 'outOfOrderCount',
    Credit: 'credit',
    'Packet ID': 'packetId',
    Version: 'version',
    Opcode: 'opcode',
  },
  ...{
    'Delivery complete': 'deliveryComplete',
    'Initiator error': 'initiatorError',
    'Relative addressing': 'isRelative',
  },
  ...{ 'Header data present': 'hasHeaderData', 'End of message': 'endsMessage', 'Start of message': 'startsMessage' },
  ...{
    'Message ID': ['messageId', 'requestLength'],
    'RI generation': 'generation',
    'Job ID': 'jobId',
    'PID on FEP': 'pidOnFep',
  },
  ...{
    'Resource index': 'resourceIndex',
    'Buffer offset': 'bufferOffset',
    Initiator: 'initiator',
    'Memory key/match bits': 'matchBits',
  },
  ...{
    'Match bits': 'matchBits',
    'Payload length': 'payloadLength',
    'Message offset': 'messageOffset',
    'Request length': 'requestLength',
  },
  ...{ 'Payload delivered to list': 'list', 'Return code': 'returnCode', 'Modified length': 'modifiedLength' },
  ...{ 'Initiator restart token': 'senderToken', 'Target restart token': 'peerToken' },
  ...{
    'Header data': ['headerData', 'bufferOffset'],
    'Read request message ID': 'requestMessageId',
    'Original request PSN': 'requestPsn',
  },
};
/** The frames that the samples' SOURCES.md marks. */
const ODD = { 'xdp2-pds': [2, 4, 6, 8, 12, 13, 14, 15, 16], 'xdp2-ses': [5, 6, 8, 9, 11, 12, 13, 16] };

function listed(text) {
  const number = /^(0x[\da-f]+|\d+)/.exec(text)?.[1] ?? /\((\d+)\)$/.exec(text)?.[1];
  return BigInt(number ?? text === 'yes');
}

/** The listings show offsets as unsigned, header data in two halves, and reserved fields by name. */
function ours(name, fields) {
  const isSplit = name === 'Header data' && fields.messageOffset !== undefined;
  const own = [isSplit ? [] : (NAMES[name] ?? [])]
    .flat()
    .map((key) => fields[key])
    .find((value) => value !== undefined);
  if (own !== undefined) return BigInt.asUintN(/PSN offset/.test(name) ? 16 : 64, BigInt(own));
  const data = BigInt(
    fields.headerData ??
      (BigInt(fields.reservedAt256 ?? 0) << 46n) |
        (BigInt(fields.payloadLength ?? 0) << 32n) |
        BigInt(fields.messageOffset ?? 0),
  );
  return {
    'Payload length': (data >> 32n) & 0x3fffn,
    'Message offset': data & 0xffffffffn,
    'Header data': data,
    Flags: 0n,
    'RI generation': 0n,
  }[name];
}

describe.skipIf(!existsSync(SAMPLES))('the sample captures, which need ../shared', () => {
  test.each(['ref-suet-short', 'ref-suet-close', 'xdp2-pds', 'xdp2-ses'])(
    '%s decodes to its listing, and encodes back',
    (name) => {
      const listing = JSON.parse(readFileSync(`${SAMPLES}/${name}.fields.json`, 'utf8'));
      const { packets } = decode(readFileSync(`${SAMPLES}/${name}.pcap`));
      expect(packets.map(({ frame }) => frame)).toEqual(listing.map(({ frame }) => frame));
      for (const { frame, headers, udp_payload: payload } of listing) {
        expect(Buffer.from(encodePacket(decodePacket(hex(payload)))).toString('hex')).toBe(payload);
        if (ODD[name]?.includes(frame)) continue;
        const { pds, ses, error } = packets[frame - 1];
        expect(error).toBeUndefined();
        for (const [place, { fields }] of headers.entries()) {
          for (const [field, text] of Object.entries(fields))
            expect(ours(field, [pds, ses][place]), `${frame}: ${field}`).toBe(listed(text));
        }
      }
    },
  );
});

test('the CRCs have their published check values', () => {
  expect([crc32c, crc32].map((crc) => crc(Buffer.from('1234'), Buffer.from('56789')))).toEqual([
    0xe3069283, 0xcbf43926,
  ]);
});

test.each([
  [
    '2b00 0000 00000007 02 01 0008 00 000005 00000009',
    { pds: { type: 5, packetId: 7 }, ses: { payloadLength: 8, jobId: 5, requestPsn: 9 } },
  ],
  [
    '1184 fffe 00000003 0001 0002',
    {
      pds: { type: 2, syn: true, clearPsnOffset: -2, psnOffset: 2 },
      error: 'the SES header needs 44 bytes, and 0 are left',
    },
  ],
  [
    '0d000007 00000009 0002 000000000003 aa',
    { tss: { hasSource: true, associationNumber: true, domain: 7, source: 9, epoch: 2, counter: 3 } },
  ],
  [
    `3080 0000 04 03 0020 ${'00'.repeat(16)} 0d 07 00 00 ${'00'.repeat(15)}01 ${'00'.repeat(15)}02`,
    { extension: { operation: 13, datatype: 7, compareValue: 1n, swapValue: 2n } },
  ],
  [
    `3080 0000 06 03 0000 ${'00'.repeat(16)} 00000400 01002003 0000000000000004 0000000000000005`,
    { extension: { eagerLength: 1024, generation: 1, pidOnFep: 2, resourceIndex: 3, readOffset: 4n, readKey: 5n } },
  ],
  ['7800 0000', { error: 'unknown PDS type 15' }],
])('%s decodes as its bits say', (bytes, expected) => {
  expect(decodePacket(hex(bytes))).toMatchObject(expected);
});

test('any bytes decode without an exception, and encode back', () => {
  const packets = fc.tuple(
    fc.integer({ min: 0, max: 0x7fff }),
    fc.integer({ min: 0, max: 15 }),
    fc.uint8Array({ maxLength: 120, size: 'max' }),
  );
  const property = fc.property(packets, ([prologue, opcode, bytes]) => {
    bytes.set([prologue >> 8, prologue & 0xff].slice(0, bytes.length));
    if (bytes.length > 12) bytes[12] = opcode;
    expect(encodePacket(decodePacket(bytes))).toEqual(bytes);
  });
  fc.assert(property, { seed: 7, numRuns: 5000 });
});

test('a value that does not fit its field is not cut short', () => {
  expect(() => encodePacket({ pds: { type: 7, spdcid: 65_536 }, payload: hex('') })).toThrow('spdcid has 16 bits');
});
