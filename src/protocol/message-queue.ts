import { Fifo } from '../core/fifo.js';
import { ahead } from './header.js';
import { carriedBytesOf, type Framing, packetsOf, wireBytesOf } from './settings.js';

export interface QueuedMessage {
  readonly id: number;
  /** The number after that of its last packet. */
  readonly endPsn: number;
  unsentPayloadBytes: number;
}

/** A connection's messages in the order of submission, from the oldest that is not yet acknowledged. */
export class MessageQueue {
  unsentWireBytes = 0;
  /** The message that the next new packet belongs to. */
  current: QueuedMessage | undefined = undefined;
  private readonly messages = new Fifo<QueuedMessage>();
  private fullySent = 0;
  private endPsn: number;

  constructor(
    private readonly framing: Framing,
    firstPsn: number,
  ) {
    this.endPsn = firstPsn;
  }

  get isEmpty(): boolean {
    return this.messages.size === 0;
  }

  push(id: number, bytes: number): void {
    this.endPsn = (this.endPsn + packetsOf(this.framing, bytes)) | 0;
    const message = { id, endPsn: this.endPsn, unsentPayloadBytes: carriedBytesOf(this.framing, bytes) };
    this.messages.push(message);
    this.current ??= message;
    this.unsentWireBytes += wireBytesOf(this.framing, bytes);
  }

  /** The size of the next new packet, or 0 if there is none. */
  nextWireBytes(): number {
    if (this.current === undefined) return 0;
    return (Math.min(this.current.unsentPayloadBytes, this.framing.payloadBytes) + this.framing.headerBytes) | 0;
  }

  /** Takes a packet off the current message. True if it was that message's last. */
  take(message: QueuedMessage, wireBytes: number): boolean {
    this.unsentWireBytes -= wireBytes;
    message.unsentPayloadBytes -= wireBytes - this.framing.headerBytes;
    if (message.unsentPayloadBytes > 0) return false;
    this.current = ++this.fullySent < this.messages.size ? this.messages.peek(this.fullySent) : undefined;
    return true;
  }

  /** The message of a packet that was sent and is not yet cumulatively acknowledged. */
  messageOf(psn: number): number {
    let low = 0;
    let high = this.fullySent;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (ahead(psn, this.messages.peek(middle).endPsn) < 0) high = middle;
      else low = middle + 1;
    }
    return this.messages.peek(low).id;
  }

  /** Removes the oldest message if the cumulative ACK covers it. Gives its id, or -1. */
  shiftAcknowledged(cumulativePsn: number): number {
    if (this.fullySent === 0 || ahead(cumulativePsn, this.messages.peek().endPsn) < 0) return -1;
    this.fullySent--;
    return this.messages.shift().id;
  }
}
