import { Fifo } from '../core/fifo.js';
import { countPacketBytes, type Framing } from './framing.js';
import { ahead } from './header.js';

interface Message {
  id: number;
  readonly packets: number;
  readonly fullWireBytes: number;
  lastWireBytes: number;
  /** The number after that of its last packet. */
  readonly endPsn: number;
}

function wireBytesIn({ packets, fullWireBytes, lastWireBytes }: Message): number {
  return (packets - 1) * fullWireBytes + lastWireBytes;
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
  private currentFullBytes = 0;
  private currentTailBytes = 0;
  private oldestId = 0;
  private oldestEndPsn = 0;
  private fullySent = 0;
  /** Of the messages after the current one. */
  private laterWireBytes = 0;
  /** The number after that of the newest packet. */
  endPsn: number;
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
    if (this.currentPacketsLeft === 0) return 0;
    return (this.currentPacketsLeft - 1) * this.currentFullBytes + this.currentTailBytes + this.laterWireBytes;
  }

  /** `payloadBytes` is that of each packet but the last. */
  push(id: number, bytes: number, payloadBytes: number): void {
    const { framing } = this;
    const packets = Math.ceil(bytes / payloadBytes);
    const lastBytes = framing.padLastPacket ? payloadBytes : bytes - (packets - 1) * payloadBytes;
    this.pushPackets(
      id,
      packets,
      countPacketBytes(framing, payloadBytes) | 0,
      countPacketBytes(framing, lastBytes) | 0,
    );
  }

  pushPackets(id: number, packets: number, fullWireBytes: number, lastWireBytes: number): void {
    this.endPsn = (this.endPsn + packets) | 0;
    const message = { id, packets, fullWireBytes, lastWireBytes, endPsn: this.endPsn };
    this.messages.push(message);
    this.laterWireBytes += wireBytesIn(message);
    if (this.messages.size === 1) this.noteOldest();
    if (this.currentPacketsLeft === 0) this.beginNext();
  }

  /** Changes the newest message, which must be one packet that has not been sent. */
  repackNewest(id: number, wireBytes: number): void {
    const { messages } = this;
    const newest = messages.peek(messages.size - 1);
    const isCurrent = this.fullySent === messages.size - 1;
    this.laterWireBytes += wireBytes - (isCurrent ? 0 : newest.lastWireBytes);
    newest.id = id;
    newest.lastWireBytes = wireBytes;
    this.noteOldest();
    if (isCurrent) this.beginNext();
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
  findMessageId(psn: number): number {
    return ahead(psn, this.oldestEndPsn) < 0 ? this.oldestId : this.findHolder(psn).id;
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

  private findHolder(psn: number): Message {
    let low = 0;
    let high = this.fullySent;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (ahead(psn, this.messages.peek(middle).endPsn) < 0) high = middle;
      else low = middle + 1;
    }
    return this.messages.peek(low);
  }

  private beginNext(): void {
    const message = this.messages.peek(this.fullySent);
    this.currentId = message.id;
    this.currentPacketsLeft = message.packets;
    this.currentFullBytes = message.fullWireBytes;
    this.currentTailBytes = message.lastWireBytes;
    this.laterWireBytes -= wireBytesIn(message);
    this.nextWireBytes = message.packets === 1 ? message.lastWireBytes : message.fullWireBytes;
  }
}
