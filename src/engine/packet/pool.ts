import { InputError } from '../../core/errors.js';
import { HopWord, hasLinkedSlots, Meta, Word } from './record.js';

export enum Chunk {
  Shift = 6,
  Words = 64,
  Mask = 63,
}

/** Small, so that the pool first grows before the code that reads it has been optimised. */
const FIRST_WORDS = 2 ** 8;
const MOST_WORDS = 2 ** 30;
const KEPT_WORDS = 2 ** 10;

export function blockSizeAbove(words: number): number {
  return 1 << (32 - Math.clz32(words | Chunk.Mask));
}

/**
 * All of a thread's packets, in one array. Mailboxes lie in blocks, and a queue is a chain of chunks. Both are named by
 * the positions of their first record and of the one after their last; 0 is no position. Slots hold a packet's extra words.
 */
export class Pool {
  /** Two views of one memory. Both are replaced when the pool grows, so read them again after taking a chunk or slot. */
  words = new Int32Array(FIRST_WORDS);
  doubles = new Float64Array(this.words.buffer);
  /** Where a packet is put together before it is copied onward. It lies in the unused chunk 0. */
  readonly scratch = Word.Count;
  /** The same for a link's own frames, which may be sent while a packet lies in `scratch`. */
  readonly frame = 2 * Word.Count;
  /** Ends every list of records that is linked through their own words. */
  readonly listEnd = 3 * Word.Count;
  private successors = new Int32Array(FIRST_WORDS / Chunk.Words);
  private usedWords = Chunk.Words;
  private freeChunk = 0;
  private freeSlot = 0;
  private keptNext = 0;
  private keptEnd = 0;
  private readonly freeBlocks = new Int32Array(32);

  /** Memory that is never touched costs nothing, so the first growth is to a generous guess. */
  constructor(private readonly likelyWords: number) {}

  /** Stores what was read only to bring it into the cache, so that the compiler cannot drop the reads. */
  keepRead(read: number): void {
    this.words[this.listEnd | Word.Extra] = read;
  }

  stampOf(record: number): number {
    return this.doubles[record >> 1];
  }

  /** Copies all but the stamp, which belongs to the hop. */
  copyPacket(from: number, to: number): void {
    const { doubles } = this;
    doubles[(to >> 1) | 1] = doubles[(from >> 1) | 1];
    doubles[(to >> 1) | 2] = doubles[(from >> 1) | 2];
    doubles[(to >> 1) | 3] = doubles[(from >> 1) | 3];
  }

  takeChunk(): number {
    const chunk = this.freeChunk;
    if (chunk === 0) return this.takeFresh(Chunk.Words);
    this.freeChunk = this.successors[chunk >> Chunk.Shift];
    return chunk;
  }

  /** Zeroed words that are never released. Small requests that follow each other lie together. */
  takeForGood(size: number): number {
    if (size > KEPT_WORDS) return this.takeFresh(((size - 1) | Chunk.Mask) + 1);
    if (this.keptNext + size > this.keptEnd) {
      this.keptNext = this.takeFresh(KEPT_WORDS);
      this.keptEnd = this.keptNext + KEPT_WORDS;
    }
    this.keptNext += size;
    return this.keptNext - size;
  }

  /** `size` comes from `blockSizeAbove`. */
  takeBlock(size: number): number {
    const order = Math.clz32(size);
    const block = this.freeBlocks[order];
    if (block === 0) return this.takeFresh(size);
    this.freeBlocks[order] = this.successors[block >> Chunk.Shift];
    return block;
  }

  releaseBlock(block: number, size: number): void {
    const order = Math.clz32(size);
    this.successors[block >> Chunk.Shift] = this.freeBlocks[order];
    this.freeBlocks[order] = block;
  }

  /** Adds a chunk to the chain whose last chunk is full up to `tail`, or starts a chain if that is 0. */
  extend(tail: number): number {
    const chunk = this.takeChunk();
    if (tail !== 0) this.successors[(tail - 1) >> Chunk.Shift] = chunk;
    return chunk;
  }

  /** The chunk after the one that holds `position`. */
  successorOf(position: number): number {
    return this.successors[position >> Chunk.Shift];
  }

  /** The record after this one in its chain, which must go on. */
  following(record: number): number {
    const next = record + Word.Count;
    return (next & Chunk.Mask) === 0 ? this.successorOf(record) : next;
  }

  /** Frees the chunks from the one that holds `first` to the one that holds `last`. */
  release(first: number, last: number): void {
    this.successors[last >> Chunk.Shift] = this.freeChunk;
    this.freeChunk = first & ~Chunk.Mask;
  }

  /** Visits a chain's records. Not for the per-packet path. */
  forEach(head: number, tail: number, visit: (record: number) => void): void {
    for (let record = head; tail !== 0; record = this.following(record)) {
      visit(record);
      if (record + Word.Count === tail) return;
    }
  }

  takeSlot(): number {
    if (this.freeSlot === 0) {
      const chunk = this.takeChunk();
      for (let slot = chunk; slot < chunk + Chunk.Words; slot += Word.Count) this.releaseSlot(slot);
    }
    const slot = this.freeSlot;
    this.freeSlot = this.words[slot];
    return slot;
  }

  releaseSlot(slot: number): void {
    this.words[slot] = this.freeSlot;
    this.freeSlot = slot;
  }

  /** A copy of a packet in a slot, with extra words of its own. */
  clone(record: number): number {
    const copy = this.takeSlot();
    this.copyPacket(record, copy);
    let link = copy + Word.Extra;
    for (let slot = this.firstSlotOf(record); slot !== 0; slot = this.slotAfter(record, slot)) {
      const twin = this.takeSlot();
      this.words.copyWithin(twin, slot, slot + Word.Count);
      this.words[link] = twin;
      link = twin + HopWord.Next;
    }
    return copy;
  }

  /** Of a packet's extra words; 0 if it has none. */
  firstSlotOf(record: number): number {
    return this.words[record + Word.Meta] & Meta.Extended ? this.words[record + Word.Extra] : 0;
  }

  /** Still right just after `slot` has been released. */
  slotAfter(record: number, slot: number): number {
    return hasLinkedSlots(this.words[record + Word.Meta]) ? this.words[slot + HopWord.Next] : 0;
  }

  /** To be called when a packet ends, so that its extra words end with it. */
  releaseExtension(record: number): void {
    for (let slot = this.firstSlotOf(record); slot !== 0; slot = this.slotAfter(record, slot)) this.releaseSlot(slot);
  }

  private takeFresh(size: number): number {
    while (this.usedWords + size > this.words.length) this.grow();
    this.usedWords += size;
    return this.usedWords - size;
  }

  private grow(): void {
    if (this.words.length >= MOST_WORDS) {
      throw new InputError('the packets in flight outgrew 4 GiB. Limit the buffers, or use more threads.');
    }
    const wanted = Math.max(2 * this.words.length, Math.min(this.likelyWords, MOST_WORDS / 2));
    const chunks = Math.ceil(Math.min(wanted, MOST_WORDS) / Chunk.Words);
    const words = new Int32Array(chunks * Chunk.Words);
    const successors = new Int32Array(chunks);
    words.set(this.words.subarray(0, this.usedWords));
    successors.set(this.successors);
    this.words = words;
    this.doubles = new Float64Array(words.buffer);
    this.successors = successors;
  }
}
