import { EventHeap } from '../core/event-heap.js';
import type { Arrivals } from './arrivals.js';
import { FarMail } from './far-mail.js';
import { Chunk, type Pool } from './pool.js';
import { copyPacket, Word } from './record.js';

export interface SimulationNode {
  /**
   * Takes the arrivals of the window that began at `startPs`, and does all its own work that is due before
   * `limitPs`. Gives the time of its next work, or Infinity. A needless call must change nothing.
   */
  run(arrivals: Arrivals, startPs: number, limitPs: number): number;
}

export interface PostOffice {
  /** Makes room for a packet that arrives at `port`, and gives its position for the caller to fill in. */
  reserveAt(port: number, timePs: number): number;
}

export interface SchedulerSetup {
  readonly pool: Pool;
  readonly arrivals: Arrivals;
  readonly memberCount: number;
  /** For a port of one of our members, that member's index; otherwise -1. */
  readonly memberOfPort: Int32Array;
  /** No packet between members may take less than this. */
  readonly windowPs: number;
  /** How far ahead most packets are posted. */
  readonly reachPs: number;
  readonly outside: PostOffice;
  readonly reorder: ((members: Int32Array) => void) | undefined;
}

/** A mailbox is two words: its chain's head and tail. */
const BOX_WORDS = 2;
/** In place of a head: the member is due, but has no mail. */
const DUE_WITHOUT_MAIL = -1;
const MOST_SLOTS = 128;

/** Advances its members a window at a time. It visits only those with something due, and skips empty windows. */
export class Scheduler implements PostOffice {
  readonly members: SimulationNode[] = [];
  readonly outside: PostOffice;
  /** All work before this has been done. */
  donePs = 0;
  private readonly pool: Pool;
  private readonly arrivals: Arrivals;
  private readonly memberCount: number;
  private readonly memberOfPort: Int32Array;
  private readonly windowPs: number;
  private readonly reorder: SchedulerSetup['reorder'];
  /** The coming windows share a ring of slots. Each slot has a mailbox for every member, and a list of those due. */
  private readonly slotMask: number;
  private readonly ringPs: number;
  private readonly boxes: Int32Array;
  private readonly due: Int32Array;
  private readonly dueCounts: Int32Array;
  private readonly running: Int32Array;
  private slot = 0;
  private startPs = 0;
  private readonly farMail: FarMail;
  private readonly farWakes = new EventHeap();
  /** Each member's earliest entry in `farWakes`, so that a distant timer is not entered again at every visit. */
  private readonly farWakePs: Float64Array;

  constructor(setup: SchedulerSetup) {
    const { memberCount, windowPs } = setup;
    const slots = Math.min(MOST_SLOTS, 2 ** Math.ceil(Math.log2(setup.reachPs / windowPs + 2)));
    this.pool = setup.pool;
    this.arrivals = setup.arrivals;
    this.memberCount = memberCount;
    this.memberOfPort = setup.memberOfPort;
    this.windowPs = windowPs | 0;
    this.outside = setup.outside;
    this.reorder = setup.reorder;
    this.slotMask = (slots - 1) | 0;
    this.ringPs = (slots * windowPs) | 0;
    this.boxes = new Int32Array(slots * memberCount * BOX_WORDS);
    this.due = new Int32Array(slots * memberCount);
    this.dueCounts = new Int32Array(slots);
    this.running = new Int32Array(memberCount);
    this.farMail = new FarMail(setup.pool, windowPs);
    this.farWakePs = new Float64Array(memberCount).fill(Infinity);
  }

  /** A time at or before the next work, and in its window; Infinity if there is none. */
  get nextDuePs(): number {
    for (let ahead = 0; ahead <= this.slotMask; ahead++) {
      if (this.dueCounts[(this.slot + ahead) & this.slotMask] > 0) {
        return Math.max(this.donePs, this.startPs + ahead * this.windowPs);
      }
    }
    return Math.min(this.farMail.earliestPs, this.farWakes.earliestPs);
  }

  reserveAt(port: number, timePs: number): number {
    const member = this.memberOfPort[port];
    return member < 0 ? this.outside.reserveAt(port, timePs) : this.reserve(member, port, timePs);
  }

  /** `reserveAt`, for a caller that knows the member. */
  reserve(member: number, port: number, timePs: number): number {
    if (timePs - this.startPs >= this.ringPs) return this.farMail.reserve(port, timePs);
    const { boxes, windowPs } = this;
    const aheadPs = (timePs - this.startPs) | 0;
    const windows = (aheadPs / windowPs) | 0;
    const slot = (this.slot + windows) & this.slotMask;
    const box = (slot * this.memberCount + member) * BOX_WORDS;
    let record = boxes[box + 1];
    if ((record & Chunk.Mask) === 0) record = this.addChunk(slot, member, box);
    boxes[box + 1] = record + Word.Count;
    const { words } = this.pool;
    words[record + Word.Time] = aheadPs - windows * windowPs;
    words[record + Word.Port] = port;
    return record;
  }

  /** Posts a copy of a packet that is already on its way to one of our members. */
  repost(record: number, timePs: number): void {
    const copy = this.reserveAt(this.pool.words[record + Word.Port], timePs);
    copyPacket(this.pool.words, record, copy);
  }

  wake(member: number, timePs: number): void {
    if (timePs - this.startPs < this.ringPs) {
      const slot = (this.slot + ((((timePs - this.startPs) | 0) / this.windowPs) | 0)) & this.slotMask;
      const box = (slot * this.memberCount + member) * BOX_WORDS;
      if (this.boxes[box] !== 0) return;
      this.boxes[box] = DUE_WITHOUT_MAIL;
      this.due[slot * this.memberCount + this.dueCounts[slot]++] = member;
    } else if (timePs < this.farWakePs[member]) {
      this.farWakePs[member] = timePs;
      this.farWakes.push(timePs, member);
    }
  }

  /** Turns the ring to the window that holds `timePs`. Nothing may be due in the windows before it. */
  moveTo(timePs: number): void {
    const windows = Math.floor((timePs - this.startPs) / this.windowPs);
    if (windows <= 0) return;
    this.startPs += windows * this.windowPs;
    this.slot = (this.slot + (windows | 0)) & this.slotMask;
    const { farMail, farWakes } = this;
    const ringEndPs = this.startPs + this.ringPs;
    while (farMail.earliestPs < ringEndPs) farMail.takeEarliest((record, atPs) => this.repost(record, atPs));
    while (farWakes.earliestPs < ringEndPs) {
      const wakePs = farWakes.earliestPs;
      const member = farWakes.pop();
      if (this.farWakePs[member] !== wakePs) continue;
      this.farWakePs[member] = Infinity;
      this.wake(member, wakePs);
    }
  }

  /** Runs the window that holds `timePs`, to its end or to `untilPs`. */
  runWindow(timePs: number, untilPs: number): void {
    this.moveTo(timePs);
    const { boxes, due, running, arrivals, startPs, windowPs, slot } = this;
    const limitPs = Math.min(untilPs, startPs + windowPs);
    const firstBox = slot * this.memberCount;
    const count = this.dueCounts[slot];
    // A window that is cut short makes its members due in this same slot again.
    for (let index = 0; index < count; index++) running[index] = due[firstBox + index];
    this.dueCounts[slot] = 0;
    this.reorder?.(running.subarray(0, count));
    for (let index = 0; index < count; index++) {
      const member = running[index];
      const box = (firstBox + member) * BOX_WORDS;
      const head = boxes[box];
      const tail = boxes[box + 1];
      boxes[box] = 0;
      boxes[box + 1] = 0;
      arrivals.count = 0;
      if (tail !== 0) arrivals.load(head, tail, windowPs);
      if (limitPs < startPs + windowPs) this.holdBack(limitPs);
      const wakePs = this.members[member].run(arrivals, startPs, limitPs);
      if (tail !== 0) this.pool.release(head, tail - 1);
      this.wake(member, wakePs);
    }
    this.donePs = limitPs;
  }

  forEachPacket(visit: (record: number) => void): void {
    for (let box = 0; box < this.boxes.length; box += BOX_WORDS) {
      if (this.boxes[box + 1] !== 0) this.pool.forEach(this.boxes[box], this.boxes[box + 1], visit);
    }
    this.farMail.forEach(visit);
  }

  private addChunk(slot: number, member: number, box: number): number {
    const { boxes } = this;
    if (boxes[box + 1] !== 0) return this.pool.extend(boxes[box + 1]);
    if (boxes[box] === 0) this.due[slot * this.memberCount + this.dueCounts[slot]++] = member;
    boxes[box] = this.pool.takeChunk();
    return boxes[box];
  }

  /** Puts the loaded arrivals from `limitPs` onward back in their mailbox. */
  private holdBack(limitPs: number): void {
    const { arrivals, startPs } = this;
    const { words } = this.pool;
    const loaded = arrivals.count;
    while (arrivals.count > 0 && startPs + words[arrivals.records[arrivals.count - 1] + Word.Time] >= limitPs) {
      arrivals.count--;
    }
    for (let index = arrivals.count; index < loaded; index++) {
      this.repost(arrivals.records[index], startPs + words[arrivals.records[index] + Word.Time]);
    }
  }
}
