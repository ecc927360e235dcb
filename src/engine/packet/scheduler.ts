import { EventHeap } from '../../core/event-heap.js';
import { Arena, releaseMailbox } from './arena.js';
import type { Arrivals } from './arrivals.js';
import { FarMail } from './far-mail.js';
import type { Pool } from './pool.js';
import { Word } from './record.js';

export interface SimulationNode {
  /**
   * Takes the arrivals of the window that began at `startPs`, and does all its own work that is due before
   * `limitPs`. Gives the time of its next work, or Infinity. A needless call must change nothing.
   */
  run(arrivals: Arrivals, startPs: number, limitPs: number): number;
  /** Reads the state that the mail from `head` up to `tail` will need, to bring it into the cache. What it gives means nothing. */
  prefetch(head: number, tail: number): number;
}

export interface PostOffice {
  /** Makes room for a packet that arrives at `port`, and gives its position for the caller to fill in. */
  reserveAt(port: number, timePs: number): number;
}

export interface SchedulerSetup {
  readonly pool: Pool;
  readonly arrivals: Arrivals;
  readonly memberCount: number;
  /** For a port of one of our members, that member's index. */
  readonly memberOfPort: Int32Array;
  /** No packet between members may take less than this. */
  readonly windowPs: number;
  readonly firstStartPs: number;
  /** How far ahead most packets are posted. */
  readonly reachPs: number;
  readonly reorder: ((members: Int32Array) => void) | undefined;
}

/** A mailbox is one stretch of the pool, which the processor can read ahead: 14% quicker than a chain of chunks. */
export enum Box {
  Head,
  Tail,
  End,
  /** The words that its member was sent lately, by which its size is chosen. */
  Usual,
  Words,
  /** In place of a head. */
  DueWithoutMail = -1,
}

enum BoxSize {
  Shift = 2,
}

enum Batch {
  Members = 16,
  LeastWords = 32,
}

const MOST_SLOTS = 128;
const MOST_ARENA_WORDS = 2 ** 16;
const DENSE_SHARE = 16;

/** Advances its members a window at a time. It visits only those with something due, and skips empty windows. */
export class Scheduler implements PostOffice {
  readonly members: SimulationNode[] = [];
  /** All work before this has been done. */
  donePs = 0;
  /** Kept only so that the compiler cannot drop the reads. */
  prefetched = 0;
  visits = 0;
  /** The mailbox that `reserve` used last; or, for far mail, one that is always full. */
  lastBox = 0;
  /** The time that it wrote. Read back from the record, that would wait for the cache. */
  lastTimePs = 0;
  readonly boxes: Int32Array;
  readonly windowPs: number;
  private readonly pool: Pool;
  private readonly arrivals: Arrivals;
  private readonly memberCount: number;
  private readonly memberOfPort: Int32Array;
  private readonly windowsPerPs: number;
  private readonly reorder: SchedulerSetup['reorder'];
  /** The coming windows share a ring of slots. Each slot has a mailbox for every member, and a list of those due. */
  private readonly slotBits: number;
  private readonly slotMask: number;
  private readonly ringPs: number;
  private readonly due: Int32Array;
  private readonly dueCounts: Int32Array;
  private readonly running: Int32Array;
  private readonly arenas: Arena[];
  private slot = 0;
  private startPs: number;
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
    this.windowsPerPs = 1 / windowPs;
    this.startPs = setup.firstStartPs;
    this.reorder = setup.reorder;
    this.slotBits = Math.log2(slots) | 0;
    this.slotMask = (slots - 1) | 0;
    this.ringPs = (slots * windowPs) | 0;
    this.boxes = new Int32Array((slots * memberCount + 1) * Box.Words);
    this.due = new Int32Array(slots * memberCount);
    this.dueCounts = new Int32Array(slots);
    this.running = new Int32Array(memberCount);
    const arenaWords = Math.min(MOST_ARENA_WORDS, memberCount * Batch.LeastWords);
    this.arenas = Array.from({ length: slots }, () => new Arena(setup.pool, arenaWords));
    this.farMail = new FarMail(setup.pool, windowPs, setup.firstStartPs);
    this.farWakePs = new Float64Array(memberCount).fill(Infinity);
  }

  /** The start of the first window that has work left; Infinity if none has. */
  get nextStartPs(): number {
    const { startPs, windowPs } = this;
    for (let ahead = 0; ahead <= this.slotMask; ahead++) {
      if (this.dueCounts[(this.slot + ahead) & this.slotMask] > 0) return startPs + ahead * windowPs;
    }
    const farPs = Math.min(this.farMail.earliestPs, this.farWakes.earliestPs);
    return startPs + Math.floor((farPs - startPs) / windowPs) * windowPs;
  }

  reserveAt(port: number, timePs: number): number {
    return this.reserve(this.memberOfPort[port], port, timePs);
  }

  /** `reserveAt`, for a caller that knows the member. */
  reserve(member: number, port: number, timePs: number): number {
    const aheadPs = timePs - this.startPs;
    if (aheadPs >= this.ringPs) return this.reserveFar(port, timePs);
    const { boxes } = this;
    const windows = this.windowsIn(aheadPs);
    const box = this.boxOffset(member, windows);
    let record = boxes[box | Box.Tail];
    if (record === boxes[box | Box.End]) record = this.makeRoom(member, box, windows);
    boxes[box | Box.Tail] = record + Word.Count;
    this.lastBox = box;
    const { words } = this.pool;
    words[record | Word.Port] = port;
    this.lastTimePs = (aheadPs | 0) - Math.imul(windows, this.windowPs);
    words[record | Word.Time] = this.lastTimePs;
    return record;
  }

  /** See `SimulationNode`. */
  prefetchBoxes(member: number): number {
    return this.boxes[this.boxOffset(member, 1)];
  }

  /** Posts a copy of a packet whose time counts from `windowStartPs`. */
  repost(record: number, windowStartPs: number): void {
    const { words } = this.pool;
    this.pool.copyPacket(record, this.reserveAt(words[record | Word.Port], windowStartPs + words[record | Word.Time]));
  }

  wake(member: number, timePs: number): void {
    if (timePs - this.startPs < this.ringPs) {
      const box = this.boxOffset(member, this.windowsIn(timePs - this.startPs));
      if (this.boxes[box] !== 0) return;
      this.boxes[box] = Box.DueWithoutMail;
      this.listDue(member, box);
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
    while (farMail.earliestPs < ringEndPs) farMail.takeEarliest((record, startPs) => this.repost(record, startPs));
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
    const { running, startPs, slot } = this;
    const limitPs = Math.min(untilPs, startPs + this.windowPs);
    const count = this.dueCounts[slot];
    // A window that is cut short makes its members due in this same slot again.
    this.listRunning(count);
    this.dueCounts[slot] = 0;
    this.visits += count;
    this.reorder?.(running.subarray(0, count));
    for (let index = 0; index < count; index++) {
      if (index % Batch.Members === 0) this.prefetch(index, Math.min(count, index + Batch.Members));
      this.visit(running[index], startPs, limitPs);
    }
    this.donePs = limitPs;
  }

  forEachPacket(visit: (record: number) => void): void {
    const { boxes } = this;
    for (let box = 0; box < boxes.length; box += Box.Words) {
      const tail = boxes[box | Box.Tail];
      for (let record = boxes[box]; tail !== 0 && record < tail; record += Word.Count) visit(record);
    }
    this.farMail.forEach(visit);
  }

  /** Where many are due they run in the order in which they were made, and so lie in memory. */
  private listRunning(count: number): void {
    const { running, boxes, due, memberCount } = this;
    if (count * DENSE_SHARE < memberCount) {
      for (let index = 0; index < count; index++) running[index] = due[this.slot * memberCount + index];
      return;
    }
    for (let member = 0, index = 0; index < count; member++) {
      running[index] = member;
      index += Number(boxes[this.boxOffset(member, 0)] !== 0);
    }
  }

  /** The cache misses of a batch overlap, where those of a visit wait for each other. Gains 6% on a large incast. */
  private prefetch(first: number, end: number): void {
    const { boxes, running, members } = this;
    let read = 0;
    for (let index = first; index < end; index++) {
      const box = this.boxOffset(running[index], 0);
      read ^= members[running[index]].prefetch(Math.max(0, boxes[box]), boxes[box | Box.Tail]);
    }
    this.prefetched = read;
  }

  private visit(member: number, startPs: number, limitPs: number): void {
    const { boxes, arrivals } = this;
    const box = this.boxOffset(member, 0);
    const head = boxes[box];
    const tail = boxes[box | Box.Tail];
    boxes[box] = 0;
    boxes[box | Box.Tail] = 0;
    boxes[box | Box.End] = 0;
    arrivals.count = 0;
    if (tail !== 0) {
      boxes[this.boxOffset(member, 1) | Box.Usual] = tail - head;
      boxes[this.boxOffset(member, 2) | Box.Usual] = tail - head;
      arrivals.load(head, tail, this.windowPs);
    }
    if (limitPs < startPs + this.windowPs) this.holdBack(limitPs);
    const wakePs = this.members[member].run(arrivals, startPs, limitPs);
    if (tail !== 0) releaseMailbox(this.pool, head);
    this.wake(member, wakePs);
  }

  /** The half keeps a whole multiple of the window from being rounded down into the one before. */
  private windowsIn(durationPs: number): number {
    return ((durationPs + 0.5) * this.windowsPerPs) | 0;
  }

  private boxOffset(member: number, windowsAhead: number): number {
    return ((member << this.slotBits) | ((this.slot + windowsAhead) & this.slotMask)) << BoxSize.Shift;
  }

  private listDue(member: number, box: number): void {
    const slot = (box >> BoxSize.Shift) & this.slotMask;
    this.due[slot * this.memberCount + this.dueCounts[slot]++] = member;
  }

  private reserveFar(port: number, timePs: number): number {
    this.lastBox = this.boxes.length - Box.Words;
    return this.farMail.reserve(port, timePs);
  }

  /** Opens a mailbox, or moves a full one to more room. Gives its tail. */
  private makeRoom(member: number, box: number, windowsAhead: number): number {
    const { boxes, pool } = this;
    const head = boxes[box];
    const held = head > 0 ? boxes[box | Box.End] - head : 0;
    // A window after the next has only a few early packets for now.
    const usual = boxes[box | Box.Usual] >> (windowsAhead > 1 ? 3 : 0);
    const size = (Math.max(held + (held >> 1), usual + (usual >> 2)) | (Batch.LeastWords - 1)) + 1;
    const block = this.arenas[(box >> BoxSize.Shift) & this.slotMask].take(size);
    if (head === 0) this.listDue(member, box);
    if (held > 0) {
      pool.words.copyWithin(block, head, head + held);
      releaseMailbox(pool, head);
    }
    boxes[box] = block;
    boxes[box | Box.End] = block + size;
    return block + held;
  }

  /** Puts the loaded arrivals from `limitPs` onward back in their mailbox. */
  private holdBack(limitPs: number): void {
    const { arrivals, startPs, pool } = this;
    const loaded = arrivals.count;
    while (arrivals.count > 0 && pool.words[arrivals.records[arrivals.count - 1] | Word.Time] >= limitPs - startPs)
      arrivals.count--;
    for (let index = arrivals.count; index < loaded; index++) this.repost(arrivals.records[index], startPs);
  }
}
