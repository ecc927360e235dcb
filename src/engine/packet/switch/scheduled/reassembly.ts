import type { Pool } from '../../pool.js';

/** Puts the packets from one virtual queue together again, and back in order. Each is held as a slot of the pool. */
export class Reassembly {
  /** When the oldest gap is given up; Infinity while there is none. */
  giveUpAtPs = Infinity;
  heldPackets = 0;
  private gaveUp = false;
  private nextSequence = 0;
  private arrivedTrains: Map<number, number> | undefined = undefined;
  /** A ring by sequence number, of the packets after a gap; 0 where there is none. */
  private slots: number[] = [0];

  constructor(
    private readonly pool: Pool,
    private timeoutPs: number,
    private readonly deliver: (slot: number, nowPs: number) => void,
  ) {}

  /** Every train of a packet carries a copy of it. True if this one completed it. */
  onTrain(sequence: number, trains: number, slot: number, nowPs: number): boolean {
    if (trains > 1 && !this.isLastTrain(sequence, trains)) {
      this.pool.releaseSlot(slot);
      return false;
    }
    const lead = (sequence - this.nextSequence) | 0;
    if (lead > 0) {
      if (lead >= this.slots.length) this.grow(lead);
      this.slots[sequence & (this.slots.length - 1)] = slot;
      this.heldPackets++;
      if (this.giveUpAtPs === Infinity) this.giveUpAtPs = nowPs + this.timeoutPs;
      return true;
    }
    // One that was given up is passed on late rather than lost, and shows that the wait was too short.
    if (lead < 0 && this.gaveUp) this.timeoutPs *= 4;
    if (lead < 0) this.gaveUp = false;
    this.deliver(slot, nowPs);
    if (lead === 0) this.skip(nowPs);
    return true;
  }

  /** Passes on all that has waited for lost packets. */
  giveUp(nowPs: number): void {
    this.gaveUp = true;
    while (this.heldPackets > 0) this.skip(nowPs);
  }

  /** Moves past the packet that was awaited, and passes on those that follow it without a gap. */
  private skip(nowPs: number): void {
    const { slots } = this;
    for (;;) {
      this.nextSequence = (this.nextSequence + 1) | 0;
      const place = this.nextSequence & (slots.length - 1);
      const slot = slots[place];
      if (slot === 0) break;
      slots[place] = 0;
      this.heldPackets--;
      this.deliver(slot, nowPs);
    }
    this.giveUpAtPs = this.heldPackets > 0 ? nowPs + this.timeoutPs : Infinity;
  }

  private isLastTrain(sequence: number, trains: number): boolean {
    this.arrivedTrains ??= new Map();
    const arrived = (this.arrivedTrains.get(sequence) ?? 0) + 1;
    if (arrived < trains) this.arrivedTrains.set(sequence, arrived);
    else this.arrivedTrains.delete(sequence);
    return arrived === trains;
  }

  private grow(lead: number): void {
    const old = this.slots;
    this.slots = new Array(2 << (31 - Math.clz32(lead))).fill(0);
    for (let sequence = this.nextSequence; sequence < this.nextSequence + old.length; sequence++)
      this.slots[sequence & (this.slots.length - 1)] = old[sequence & (old.length - 1)];
  }
}
