import { type FlatPacket, SesFlag } from '../../protocol/wire/flat-packet.js';
import { NextHeader } from '../../protocol/wire/pds.js';
import { Opcode } from '../../protocol/wire/ses.js';
import type { Settler } from '../abort.js';
import { MOST_PAYLOAD_BYTES } from '../link/frame.js';
import { NO_PAYLOAD } from '../link/framer.js';
import { EAGER_BYTES } from '../options.js';

/** The two halves of a 64-bit field. */
export type Halves = readonly [high: number, low: number];

export interface Request {
  readonly opcode: Opcode;
  /** What is sent. */
  readonly data?: Uint8Array;
  /** Where the responses' data goes. */
  readonly into?: Uint8Array;
  /** If not that of `data`. */
  readonly messageBytes?: number;
  readonly place?: Halves;
  readonly match?: Halves;
  readonly atomicOperation?: number;
  readonly atomicDatatype?: number;
}

const HALF = 2 ** 32;
const NOTHING: Halves = [0, 0];
const ZEROS = new Uint8Array(MOST_PAYLOAD_BYTES);

export function splitIntoHalves(value: number): Halves {
  return [Math.floor(value / HALF), value % HALF];
}

/** One SES message at its initiator, cut into packets. */
export class Operation {
  readonly packets: number;
  /** How many the sender has been given. */
  queuedPackets = 0;
  messageId = 0;
  isSettled = false;
  /** Nothing once a long operation has failed: its memory is the user's again. */
  private data: Uint8Array | undefined;
  private answeredBytes = 0;
  private readonly bytes: number;

  constructor(
    private readonly request: Request,
    private readonly payloadBytes: number,
    private readonly settler: Settler<void>,
  ) {
    this.data = request.data ?? NO_PAYLOAD;
    this.bytes = (this.isRead ? request.into : request.data)?.length ?? 0;
    this.packets = Math.max(1, Math.ceil(this.bytes / payloadBytes));
  }

  /** A failed one stops between slices. An eager message is one slice, so its target is never left with a part. */
  get isWorthQueueing(): boolean {
    return this.queuedPackets < this.packets && !this.isSettled;
  }

  /** Of the payload; or, for a read, of the data that the packet asks for. */
  packetBytes(index: number): number {
    return Math.min(this.payloadBytes, this.bytes - index * this.payloadBytes);
  }

  /** Fills in the SES header of a packet, but for the job and the initiator. Gives its payload. */
  describe(packet: FlatPacket, index: number): Uint8Array {
    const { request, data, isRead } = this;
    const [offset, bytes] = [index * this.payloadBytes, this.packetBytes(index)];
    const place = request.place ?? NOTHING;
    const match = request.match ?? NOTHING;
    // Each packet of a read stands alone, so the target keeps nothing and needs no agreed packet size.
    const low = place[1] + (isRead ? offset : 0);
    const starts = isRead || index === 0 ? SesFlag.Starts : 0;
    const ends = isRead || index === this.packets - 1 ? SesFlag.Ends : 0;
    packet.next = NextHeader.StandardRequest;
    packet.opcode = request.opcode;
    packet.sesFlags = starts | ends | (data === undefined ? SesFlag.InitiatorError : 0);
    packet.messageId = this.messageId;
    packet.placeHigh = place[0] + Math.floor(low / HALF);
    packet.placeLow = low % HALF;
    packet.matchHigh = match[0];
    packet.matchLow = match[1];
    packet.messageOffset = offset;
    packet.messageBytes = isRead ? bytes : (request.messageBytes ?? this.bytes);
    packet.atomicOperation = request.atomicOperation ?? 0;
    packet.atomicDatatype = request.atomicDatatype ?? 0;
    if (isRead) return NO_PAYLOAD;
    if (data === undefined) return ZEROS.subarray(0, bytes);
    return this.packets === 1 ? data : data.subarray(offset, offset + bytes);
  }

  /** Once for each packet at most. */
  onData(index: number, payload: Uint8Array): void {
    const { into } = this.request;
    if (
      this.isSettled ||
      into === undefined ||
      payload.length !== (this.isRead ? this.packetBytes(index) : into.length)
    )
      return;
    into.set(payload, index * this.payloadBytes);
    this.answeredBytes += payload.length;
  }

  /** Every packet is acknowledged. False if data that was asked for has not come. */
  complete(): boolean {
    if (this.isSettled) return true;
    if (this.answeredBytes !== (this.request.into?.length ?? 0)) return false;
    this.isSettled = true;
    this.settler.resolve();
    return true;
  }

  /** Packets that have their numbers must still go. */
  fail(error: unknown): void {
    if (this.isSettled) return;
    this.isSettled = true;
    this.data = this.data !== undefined && this.bytes <= EAGER_BYTES ? new Uint8Array(this.data) : undefined;
    this.settler.reject(error);
  }

  private get isRead(): boolean {
    return this.request.opcode === Opcode.Read;
  }
}
