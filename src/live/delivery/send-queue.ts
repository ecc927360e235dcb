import { Fifo } from '../../core/fifo.js';
import { ahead } from '../../protocol/header.js';
import type { Sender } from '../../protocol/sender.js';
import { EAGER_BYTES, LEAST_PAYLOAD_BYTES } from '../options.js';
import type { Operation } from './operation.js';
import { nominalPacketBytes } from './tuning.js';

/** Packets of one operation that the sender has as one message. */
interface Slice {
  readonly operation: Operation;
  /** That of the operation's first packet. */
  readonly firstPsn: number;
  readonly isLast: boolean;
}

/** An eager message is one slice. */
const SLICE_PACKETS = EAGER_BYTES / LEAST_PAYLOAD_BYTES;

/** A context's operations. They reach its sender a slice at a time, so that one that fails or is aborted stops soon. */
export class SendQueue {
  /** Those that have packets to queue still, in order. */
  private readonly backlog = new Fifo<Operation>();
  private readonly slices = new Fifo<Slice>();
  private oldestSlice = 0;
  private messages = 0;

  get isEmpty(): boolean {
    return this.backlog.size + this.slices.size === 0;
  }

  push(operation: Operation): void {
    this.backlog.push(operation);
  }

  /** Keeps `aheadBytes` waiting in the sender, within the receiver's range. Without `mayBegin` it only finishes what it began. */
  feed(sender: Sender, nowPs: number, aheadBytes: number, rangePackets: number, mayBegin: boolean): void {
    const { backlog } = this;
    const { messages } = sender;
    while (backlog.size > 0 && messages.unsentWireBytes < aheadBytes) {
      const operation = backlog.peek();
      if (!operation.isWorthQueueing) {
        backlog.shift();
        continue;
      }
      const first = operation.queuedPackets;
      const packets = Math.min(SLICE_PACKETS, operation.packets - first);
      if (ahead(messages.endPsn, sender.basePsn) + packets > rangePackets || (first === 0 && !mayBegin)) return;
      if (first === 0) operation.messageId = this.messages++ & 0xffff;
      operation.queuedPackets += packets;
      const [wasIdle, isLast] = [sender.isIdle, operation.queuedPackets === operation.packets];
      const id = this.oldestSlice + this.slices.size;
      this.slices.push({ operation, firstPsn: (messages.endPsn - first) | 0, isLast });
      if (isLast) backlog.shift();
      messages.pushPackets(
        id,
        packets,
        nominalPacketBytes(operation.packetBytes(first)),
        nominalPacketBytes(operation.packetBytes(first + packets - 1)),
      );
      sender.onQueued(nowPs, wasIdle);
    }
  }

  sliceOf(id: number): Slice {
    return this.slices.peek(id - this.oldestSlice);
  }

  shiftSlice(): Slice {
    this.oldestSlice++;
    return this.slices.shift();
  }

  /** Empties the queue. Gives its operations in order, each as if none of it had been sent. */
  drain(): Operation[] {
    const operations = new Set<Operation>();
    while (this.slices.size > 0) operations.add(this.shiftSlice().operation);
    while (this.backlog.size > 0) operations.add(this.backlog.shift());
    for (const operation of operations) operation.queuedPackets = 0;
    return [...operations];
  }
}
