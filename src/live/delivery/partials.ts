import type { Budget } from './budget.js';

/** A short message of several packets, while it is put together. */
interface PartialMessage {
  readonly data: Uint8Array;
  arrivedBytes: number;
}

/** One context's partial messages, by id. */
export class Partials {
  private readonly byId = new Map<number, PartialMessage>();

  constructor(private readonly budget: Budget) {}

  /** Nothing, if it is new and there is no room. */
  open(messageId: number, bytes: number): PartialMessage | undefined {
    if (!this.byId.has(messageId) && this.budget.hasRoomFor(bytes)) {
      this.budget.take(bytes);
      this.byId.set(messageId, { data: new Uint8Array(bytes), arrivedBytes: 0 });
    }
    return this.byId.get(messageId);
  }

  remove(messageId: number): void {
    const partial = this.byId.get(messageId);
    if (partial !== undefined) this.budget.giveBack(partial.data.length);
    this.byId.delete(messageId);
  }

  clear(): void {
    for (const messageId of this.byId.keys()) this.remove(messageId);
  }
}
