import { MAX_HOP_RECORDS } from '../../protocol/header.js';
import type { Pool } from './pool.js';
import { HopWord, hasLinkedSlots, Meta, Word } from './record.js';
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
const LONGEST_ENTRY_WORDS = PORT_WORDS + (2 + MAX_HOP_RECORDS) * Word.Count;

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
export class Exchange {
  /** The first arrival among the packets that wait for the next meeting. */
  earliestPs = Infinity;
  private readonly words: Int32Array;
  private readonly doubles: Float64Array;
  private readonly trayWords: number;
  private readonly firstTrayWord: number;
  private readonly trayEnds: Int32Array;
  /** Packets that found their tray full, in slots of the pool. */
  private overflow: { slot: number; port: number; timePs: number }[] = [];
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
    this.trayEnds = new Int32Array(memory.threads).fill(HEAD_WORDS);
  }

  /** Takes a copy of a packet for a port of another thread, and its extra words with it. */
  post(record: number, port: number, timePs: number): void {
    const { words: shared, doubles, pool, trayEnds } = this;
    const thread = this.threadOfPort[port];
    if (timePs < this.earliestPs) this.earliestPs = timePs;
    if (trayEnds[thread] + LONGEST_ENTRY_WORDS > this.trayWords) {
      const slot = pool.takeSlot();
      pool.copyPacket(record, slot);
      this.overflow.push({ slot, port, timePs });
      return;
    }
    const entry = this.trayOffset(this.thread, thread) + trayEnds[thread];
    const copy = (entry + PORT_WORDS) >> 1;
    shared[entry] = port;
    doubles[copy] = timePs;
    for (let pair = 1; pair < Word.Count / 2; pair++) doubles[copy + pair] = pool.doubles[(record >> 1) + pair];
    trayEnds[thread] += PORT_WORDS + Word.Count;
    for (let slot = pool.firstSlotOf(record); slot !== 0; slot = pool.slotAfter(record, slot)) {
      const end = this.trayOffset(this.thread, thread) + trayEnds[thread];
      for (let word = 0; word < Word.Count; word++) shared[end + word] = pool.words[slot + word];
      trayEnds[thread] += Word.Count;
      pool.releaseSlot(slot);
    }
  }

  /** Swaps packets with the other threads, and turns this thread's standing into that of them all. */
  meet(standing: Standing, inbox: PostOffice): void {
    const { doubles } = this;
    const { threads } = this.memory;
    const { nextStartPs, finishedWork, wantsBreak } = standing;
    // More than one round is needed only when a tray overflows.
    for (let anyHasMore = true; anyHasMore; this.changeTrays()) {
      for (let thread = 0; thread < threads; thread++)
        this.words[this.trayOffset(this.thread, thread)] = this.trayEnds[thread];
      const own = this.noticeOffset(this.thread);
      doubles[own + Notice.NextStartPs] = nextStartPs;
      doubles[own + Notice.FinishedWork] = finishedWork;
      doubles[own + Notice.WantsBreak] = Number(wantsBreak);
      doubles[own + Notice.HasMore] = this.overflow.length;
      this.awaitOthers();
      anyHasMore = false;
      standing.finishedWork = 0;
      for (let thread = 0; thread < threads; thread++) {
        const notice = this.noticeOffset(thread);
        standing.nextStartPs = Math.min(standing.nextStartPs, doubles[notice + Notice.NextStartPs]);
        standing.finishedWork += doubles[notice + Notice.FinishedWork];
        standing.wantsBreak ||= doubles[notice + Notice.WantsBreak] !== 0;
        anyHasMore ||= doubles[notice + Notice.HasMore] !== 0;
        if (thread !== this.thread) this.emptyTray(this.trayOffset(thread, this.thread), inbox);
      }
    }
    this.earliestPs = Infinity;
  }

  private noticeOffset(thread: number): number {
    return Barrier.Words / 2 + (this.set * this.memory.threads + thread) * Notice.Count;
  }

  private trayOffset(from: number, to: number): number {
    const { threads } = this.memory;
    return this.firstTrayWord + ((this.set * threads + from) * threads + to) * this.trayWords;
  }

  private changeTrays(): void {
    const { overflow } = this;
    this.set ^= 1;
    this.trayEnds.fill(HEAD_WORDS);
    if (overflow.length === 0) return;
    this.overflow = [];
    for (const { slot, port, timePs } of overflow) {
      this.post(slot, port, timePs);
      this.pool.releaseSlot(slot);
    }
  }

  private emptyTray(tray: number, inbox: PostOffice): void {
    const { words: shared, pool } = this;
    const end = tray + shared[tray];
    for (let entry = tray + HEAD_WORDS; entry < end; ) {
      const from = entry + PORT_WORDS;
      const meta = shared[from + Word.Meta];
      const record = inbox.reserveAt(shared[entry], this.doubles[from >> 1]);
      for (let pair = 1; pair < Word.Count / 2; pair++)
        pool.doubles[(record >> 1) + pair] = this.doubles[(from >> 1) + pair];
      entry = from + Word.Count;
      for (let link = meta & Meta.Extended ? record + Word.Extra : 0; link !== 0; entry += Word.Count) {
        const slot = pool.takeSlot();
        const { words } = pool;
        words[link] = slot;
        for (let word = 0; word < Word.Count; word++) words[slot + word] = shared[entry + word];
        link = hasLinkedSlots(meta) && words[slot + HopWord.Next] !== 0 ? slot + HopWord.Next : 0;
      }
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
