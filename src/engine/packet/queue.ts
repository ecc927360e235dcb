import { Chunk, type Pool } from './pool.js';
import { Word } from './record.js';

/** A queue is a row in the pool, named by its position, that heads a chain of packets. A packet leaves it as its first bit is sent. */
export enum QueueWord {
  /** The oldest packet, or 0. */
  Head,
  Tail,
  /** A double. */
  Bytes,
  Count = 4,
}

export function createQueue(pool: Pool): number {
  return pool.takeForGood(QueueWord.Count);
}

export function queuedBytesOf(pool: Pool, queue: number): number {
  return pool.doubles[(queue + QueueWord.Bytes) >> 1];
}

export function addQueuedBytes(pool: Pool, queue: number, bytes: number): void {
  pool.doubles[(queue + QueueWord.Bytes) >> 1] += bytes;
}

/** The newest packet. There must be one. */
export function lastOf(pool: Pool, queue: number): number {
  return pool.words[queue | QueueWord.Tail] - Word.Count;
}

/** Makes room for a packet, and gives its position for the caller to fill in. The caller counts its bytes. */
export function append(pool: Pool, queue: number): number {
  let record = pool.words[queue | QueueWord.Tail];
  if ((record & Chunk.Mask) === 0) {
    record = pool.extend(record);
    if (pool.words[queue] === 0) pool.words[queue] = record;
  }
  pool.words[queue | QueueWord.Tail] = record + Word.Count;
  return record;
}

/** Removes the oldest packet. */
export function shift(pool: Pool, queue: number): void {
  const { words } = pool;
  const head = words[queue];
  const next = head + Word.Count;
  words[queue] = next;
  if (next === words[queue | QueueWord.Tail]) {
    words[queue] = 0;
    words[queue | QueueWord.Tail] = 0;
  } else if ((next & Chunk.Mask) === 0) {
    words[queue] = pool.successorOf(head);
  } else {
    return;
  }
  pool.release(head, head);
}

/** Not for the per-packet path. */
export function forEachQueued(pool: Pool, queue: number, visit: (record: number) => void): void {
  pool.forEach(pool.words[queue], pool.words[queue | QueueWord.Tail], visit);
}
