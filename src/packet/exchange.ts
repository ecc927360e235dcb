import type { Pool } from './pool.js';
import { Meta, Word } from './record.js';
import type { PostOffice } from './scheduler.js';

/** What a thread says between windows; and, summed up, what all have said. */
export class Standing {
  nextStartPs = 0;
  finishedWork = 0;
  wantsBreak = false;
}

/** Memory that the threads of a run share. */
export interface ExchangeMemory {
  readonly threads: number;
  /** How long to spin at the barrier before sleeping. Spinning is a waste when threads outnumber cores. */
  readonly spins: number;
  readonly buffer: SharedArrayBuffer;
}

enum Barrier {
  Arrived = 0,
  Generation = 16,
  Words = 32,
}

/** A thread's notice for one meeting, as doubles: a cache line each. */
enum Notice {
  NextStartPs,
  FinishedWork,
  WantsBreak,
  HasMore,
  Count = 8,
}

/** A tray starts with its length. Each packet in it is its port, its record with the time for a stamp, and any extra words. */
const HEAD_WORDS = 2;
const PORT_WORDS = 2;
const LONGEST_ENTRY_WORDS = PORT_WORDS + 2 * Word.Count;

const ALL_TRAYS_WORDS = 2 ** 23;

function trayWordsFor(threads: number): number {
  return 2 * Math.floor(ALL_TRAYS_WORDS / (4 * threads * threads));
}

function firstTrayWordFor(threads: number): number {
  return Barrier.Words + 2 * 2 * threads * Notice.Count;
}

export function createExchangeMemory(threads: number, cores: number): ExchangeMemory {
  const buffer = new SharedArrayBuffer(4 * (firstTrayWordFor(threads) + ALL_TRAYS_WORDS));
  return { threads, spins: threads <= cores ? 50_000 : 0, buffer };
}

/**
 * Carries packets between threads, which meet once a window. Notices and trays come in two sets, used in turn, so
 * that one barrier is enough: a set is written again only after everyone has passed the next.
 */
export class Exchange implements PostOffice {
  /** The first arrival among the packets that wait for the next meeting. */
  earliestPs = Infinity;
  private readonly words: Int32Array;
  private readonly doubles: Float64Array;
  private readonly trayWords: number;
  private readonly firstTrayWord: number;
  private readonly trayEnds: Int32Array;
  /** Packets for other threads, in slots of the pool, each with its time for a stamp. */
  private readonly slots: number[] = [];
  private readonly ports: number[] = [];
  private count = 0;
  private set = 0;

  constructor(
    private readonly memory: ExchangeMemory,
    private readonly thread: number,
    private readonly threadOfPort: Uint8Array,
    private readonly pool: Pool,
  ) {
    this.words = new Int32Array(memory.buffer);
    this.doubles = new Float64Array(memory.buffer);
    this.trayWords = trayWordsFor(memory.threads);
    this.firstTrayWord = firstTrayWordFor(memory.threads);
    this.trayEnds = new Int32Array(memory.threads);
  }

  reserveAt(port: number, timePs: number): number {
    const slot = this.pool.takeSlot();
    this.pool.doubles[slot >> 1] = timePs;
    this.slots[this.count] = slot;
    this.ports[this.count++] = port;
    if (timePs < this.earliestPs) this.earliestPs = timePs;
    return slot;
  }

  /** Swaps packets with the other threads, and turns this thread's standing into that of them all. */
  meet(standing: Standing, inbox: PostOffice): void {
    const { doubles } = this;
    const { threads } = this.memory;
    const { nextStartPs, finishedWork, wantsBreak } = standing;
    let sent = 0;
    // More than one round is needed only when a tray overflows.
    for (let anyHasMore = true; anyHasMore; this.set ^= 1) {
      sent = this.fillTrays(sent);
      const own = this.noticeOf(this.thread);
      doubles[own + Notice.NextStartPs] = nextStartPs;
      doubles[own + Notice.FinishedWork] = finishedWork;
      doubles[own + Notice.WantsBreak] = Number(wantsBreak);
      doubles[own + Notice.HasMore] = Number(sent < this.count);
      this.awaitOthers();
      anyHasMore = false;
      standing.finishedWork = 0;
      for (let thread = 0; thread < threads; thread++) {
        const notice = this.noticeOf(thread);
        standing.nextStartPs = Math.min(standing.nextStartPs, doubles[notice + Notice.NextStartPs]);
        standing.finishedWork += doubles[notice + Notice.FinishedWork];
        standing.wantsBreak ||= doubles[notice + Notice.WantsBreak] !== 0;
        anyHasMore ||= doubles[notice + Notice.HasMore] !== 0;
        if (thread !== this.thread) this.emptyTray(this.trayOf(thread, this.thread), inbox);
      }
    }
    this.count = 0;
    this.earliestPs = Infinity;
  }

  private noticeOf(thread: number): number {
    return Barrier.Words / 2 + (this.set * this.memory.threads + thread) * Notice.Count;
  }

  private trayOf(from: number, to: number): number {
    const { threads } = this.memory;
    return this.firstTrayWord + ((this.set * threads + from) * threads + to) * this.trayWords;
  }

  /** Copies out packets from number `first` until a tray is full. Gives the number of the next. */
  private fillTrays(first: number): number {
    const { words: shared, pool, trayEnds } = this;
    const { words } = pool;
    trayEnds.fill(HEAD_WORDS);
    let index = first;
    for (; index < this.count; index++) {
      const slot = this.slots[index];
      const thread = this.threadOfPort[this.ports[index]];
      if (trayEnds[thread] + LONGEST_ENTRY_WORDS > this.trayWords) break;
      const entry = this.trayOf(this.thread, thread) + trayEnds[thread];
      const record = entry + PORT_WORDS;
      shared[entry] = this.ports[index];
      for (let pair = 0; pair < Word.Count / 2; pair++)
        this.doubles[(record >> 1) + pair] = pool.doubles[(slot >> 1) + pair];
      trayEnds[thread] += PORT_WORDS + Word.Count;
      if (words[slot + Word.Meta] & Meta.Extended) {
        const extension = words[slot + Word.Extra];
        for (let word = 0; word < Word.Count; word++) shared[record + Word.Count + word] = words[extension + word];
        trayEnds[thread] += Word.Count;
        pool.releaseSlot(extension);
      }
      pool.releaseSlot(slot);
    }
    for (let thread = 0; thread < trayEnds.length; thread++)
      shared[this.trayOf(this.thread, thread)] = trayEnds[thread];
    return index;
  }

  private emptyTray(tray: number, inbox: PostOffice): void {
    const { words: shared, pool } = this;
    const end = tray + shared[tray];
    for (let entry = tray + HEAD_WORDS; entry < end; entry += PORT_WORDS + Word.Count) {
      const from = entry + PORT_WORDS;
      const extension = shared[from + Word.Meta] & Meta.Extended ? pool.takeSlot() : 0;
      const record = inbox.reserveAt(shared[entry], this.doubles[from >> 1]);
      const { words, doubles } = pool;
      for (let pair = 1; pair < Word.Count / 2; pair++)
        doubles[(record >> 1) + pair] = this.doubles[(from >> 1) + pair];
      if (extension === 0) continue;
      words[record + Word.Extra] = extension;
      for (let word = 0; word < Word.Count; word++) words[extension + word] = shared[from + Word.Count + word];
      entry += Word.Count;
    }
  }

  private awaitOthers(): void {
    const { words } = this;
    const generation = Atomics.load(words, Barrier.Generation);
    if (Atomics.add(words, Barrier.Arrived, 1) === this.memory.threads - 1) {
      Atomics.store(words, Barrier.Arrived, 0);
      Atomics.add(words, Barrier.Generation, 1);
      Atomics.notify(words, Barrier.Generation);
      return;
    }
    for (let spins = this.memory.spins; Atomics.load(words, Barrier.Generation) === generation; spins--) {
      if (spins <= 0) Atomics.wait(words, Barrier.Generation, generation);
    }
  }
}
