import { joined } from '../../core/bytes.js';
import { countHeaderBytes, type Fields, type HeaderLayout, readFields, writeFields } from './layout.js';
import { buildTssLayout, choosePdsLayout, NextHeader, PdsType } from './pds.js';
import { chooseExtensionLayout, chooseSesLayout, isRequest } from './ses.js';

export const UET_PORT = 4793;

/** What follows the UDP or entropy header, without a CRC. */
export interface UetPacket {
  tss?: Fields;
  pds?: Fields;
  ses?: Fields;
  /** Of an atomic or a rendezvous. */
  extension?: Fields;
  /** All that is left: after a TSS header, ciphertext and tag. */
  payload: Uint8Array;
  /** Why the next header could not be read. */
  error?: string;
}

const HEADERS = ['tss', 'pds', 'ses', 'extension'] as const;

type HeaderName = (typeof HEADERS)[number];

function chooseLayout(name: HeaderName, packet: UetPacket, fields: Fields): HeaderLayout | undefined {
  if (name === 'tss') return buildTssLayout(fields);
  if (name === 'pds') return choosePdsLayout(fields);
  return name === 'ses'
    ? chooseSesLayout(packet.pds?.nextHeader, fields)
    : chooseExtensionLayout(packet.ses?.opcode, fields);
}

/** A type decides where the flags are, and those decide the rest. */
const READINGS = 3;

/** Moves a header out of the payload. False, with the error set, if it cannot. */
function readHeader(name: HeaderName, packet: UetPacket): boolean {
  const { payload } = packet;
  let [fields, length]: [Fields, number] = [{}, 0];
  for (let reading = 0; reading < READINGS; reading++) {
    const layout = chooseLayout(name, packet, fields);
    length = layout === undefined ? Infinity : countHeaderBytes(layout);
    if (layout === undefined)
      packet.error =
        name === 'pds' ? `unknown PDS type ${fields.type}` : `unknown next header ${packet.pds?.nextHeader}`;
    else if (length > payload.length)
      packet.error = `the ${name === 'extension' ? name : `${name.toUpperCase()} header`} needs ${length} bytes, and ${payload.length} are left`;
    else fields = readFields(layout, payload);
    if (packet.error !== undefined) return false;
  }
  packet[name] = fields;
  packet.payload = payload.subarray(length);
  return true;
}

/** Never throws: what it cannot read stays in `payload`, so that `encodePacket` gives any bytes back. */
export function decodePacket(bytes: Uint8Array): UetPacket {
  const packet: UetPacket = { payload: bytes };
  if (bytes[0] >> 3 === PdsType.Tss) readHeader('tss', packet);
  else if (
    readHeader('pds', packet) &&
    (packet.pds?.nextHeader ?? NextHeader.None) !== NextHeader.None &&
    readHeader('ses', packet)
  ) {
    if (isRequest(packet.pds?.nextHeader) && chooseLayout('extension', packet, {})) readHeader('extension', packet);
  }
  return packet;
}

export function encodePacket(packet: UetPacket): Uint8Array {
  const headers = HEADERS.flatMap((name) => {
    const fields = packet[name];
    const layout = fields && chooseLayout(name, packet, fields);
    if (fields !== undefined && layout === undefined)
      throw new RangeError(`the packet's other fields allow no such ${name} header`);
    return fields && layout ? [writeFields(layout, fields)] : [];
  });
  return joined([...headers, packet.payload]);
}
