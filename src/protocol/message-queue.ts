import { Fifo } from '../core/fifo.js';
import { ahead } from './header.js';
import { carriedBytesOf, type Framing, packetsOf, wireBytesOf } from './settings.js';

interface Message {
  readonly id: number;
  readonly bytes: number;
  /** The number after that of its last packet. */
  readonly endPsn: number;
}

/**
 * A connection's messages in the order of submission, from the oldest that is not yet acknowledged. What each packet
 * needs to know of the oldest and the current one is copied into fields, to spare it three cache misses.
 */
export class MessageQueue {
  /** The size of the next new packet, or 0 if there is none; and the message that it belongs to. */
  nextWireBytes = 0;
  currentId = 0;
  private currentPacketsLeft = 0;
  private currentTailBytes = 0;
  private oldestId = 0;
  private oldestEndPsn = 0;
  private fullySent = 0;
  /** Of the messages after the current one. */
  private laterWireBytes = 0;
  private endPsn: number;
  private readonly messages = new Fifo<Message>();

  constructor(
    private readonly framing: Framing,
    firstPsn: number,
  ) {
    this.endPsn = firstPsn;
  }

  get isEmpty(): boolean {
    return this.messages.size === 0;
  }

  get unsentWireBytes(): number {
    const { payloadBytes, headerBytes } = this.framing;
    if (this.currentPacketsLeft === 0) return 0;
    return (this.currentPacketsLeft - 1) * (payloadBytes + headerBytes) + this.currentTailBytes + this.laterWireBytes;
  }

  push(id: number, bytes: number): void {
    this.endPsn = (this.endPsn + packetsOf(this.framing, bytes)) | 0;
    this.messages.push({ id, bytes, endPsn: this.endPsn });
    this.laterWireBytes += wireBytesOf(this.framing, bytes);
    if (this.messages.size === 1) this.noteOldest();
    if (this.currentPacketsLeft === 0) this.beginNext();
  }

  /** Takes the next new packet. True if it was its message's last. */
  take(): boolean {
    if (--this.currentPacketsLeft === 1) this.nextWireBytes = this.currentTailBytes;
    if (this.currentPacketsLeft > 0) return false;
    this.nextWireBytes = 0;
    if (++this.fullySent < this.messages.size) this.beginNext();
    return true;
  }

  /** The message of a packet that was sent and is not yet cumulatively acknowledged. */
  messageOf(psn: number): number {
    if (ahead(psn, this.oldestEndPsn) < 0) return this.oldestId;
    let low = 1;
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
    if (this.fullySent === 0 || ahead(cumulativePsn, this.oldestEndPsn) < 0) return -1;
    const { id } = this.messages.shift();
    this.fullySent--;
    if (this.messages.size > 0) this.noteOldest();
    return id;
  }

  private noteOldest(): void {
    this.oldestId = this.messages.peek().id;
    this.oldestEndPsn = this.messages.peek().endPsn;
  }

  private beginNext(): void {
    const { framing } = this;
    const { id, bytes } = this.messages.peek(this.fullySent);
    const packets = packetsOf(framing, bytes);
    this.currentId = id;
    this.currentPacketsLeft = packets;
    this.currentTailBytes =
      (carriedBytesOf(framing, bytes) - (packets - 1) * framing.payloadBytes + framing.headerBytes) | 0;
    this.laterWireBytes -= wireBytesOf(framing, bytes);
    this.nextWireBytes = packets === 1 ? this.currentTailBytes : (framing.payloadBytes + framing.headerBytes) | 0;
  }
}
