import { createReadStream } from 'node:fs';
import { pipeline, Readable } from 'node:stream';
import { getHeapStatistics } from 'node:v8';
import { errorMessage, InputError } from '../core/errors.js';
import { type Chunks, heapAdvice, limited, MAX_WHOLE_BYTES, oversizeError } from '../formats/input.js';
import { heapBytes } from './heap.js';

/** The bytes of a file or a pipe, as they are stored. */
interface Source {
  readonly name: string;
  readonly storedBytes: number;
  open(): Readable;
}

const CHUNK_BYTES = 2 ** 18;
/** Deflate can expand a thousand times, so a small file could keep a reader busy for minutes. */
const EXPANSION = { most: 200, freeBytes: 20e6 };
/** Garbage counts as used, so a file is blamed only if the heap also grew by so much while it was read. */
const FULL_HEAP = { usedShare: 0.75, grownShare: 0.25 };

export function sourceOfFile(fullPath: string, name: string, storedBytes: number): Source {
  return { name, storedBytes, open: () => createReadStream(fullPath, { highWaterMark: CHUNK_BYTES }) };
}

/** A pipe gives its bytes only once, so they are kept. */
export async function sourceOfPipe(fullPath: string, name: string, mostBytes: number): Promise<Source> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of limited(createReadStream(fullPath), Math.min(mostBytes, MAX_WHOLE_BYTES), name))
    chunks.push(chunk);
  return { name, storedBytes: chunks.reduce((sum, { length }) => sum + length, 0), open: () => Readable.from(chunks) };
}

async function isGzipped(stream: Readable): Promise<boolean> {
  const head: number[] = [];
  for await (const chunk of stream) if (head.push(...chunk.subarray(0, 2)) >= 2) break;
  return head[0] === 0x1f && head[1] === 0x8b;
}

async function* decompressed({ name, open }: Source): Chunks {
  const { createGunzip } = await import('node:zlib');
  // An error of either stream also ends the loop over the last, so the callback has nothing to do.
  const gunzip = pipeline(open(), createGunzip({ chunkSize: CHUNK_BYTES }), () => undefined);
  let bytes = 0;
  try {
    for await (const chunk of gunzip) {
      bytes += chunk.length;
      if (bytes > Math.max(EXPANSION.freeBytes, EXPANSION.most * gunzip.bytesWritten))
        throw new InputError(
          `${name}: a gzipped file may expand ${EXPANSION.most} times. If this one is sound, decompress it first.`,
        );
      yield chunk;
    }
  } catch (error) {
    const { code = '' } = error as NodeJS.ErrnoException;
    if (code === 'Z_BUF_ERROR') throw new InputError(`${name}: the gzip stream ends early: the file is truncated.`);
    throw code.startsWith('Z_')
      ? new InputError(`${name}: the gzip stream is damaged: ${errorMessage(error)}.`)
      : error;
  }
}

/** Decompressed, if it is gzipped. */
export async function* readContent(source: Source, mostBytes: number): Chunks {
  const { name, storedBytes, open } = source;
  if (storedBytes > mostBytes) throw oversizeError(name, mostBytes);
  yield* limited((await isGzipped(open())) ? decompressed(source) : open(), mostBytes, name);
}

/** Stops a reader that is filling the heap, before Node would abort. */
export async function* withinHeap(chunks: Chunks, name: string): Chunks {
  const [beforeBytes, mostBytes] = [getHeapStatistics().used_heap_size, heapBytes()];
  const fullBytes = Math.max(FULL_HEAP.usedShare * mostBytes, beforeBytes + FULL_HEAP.grownShare * mostBytes);
  for await (const chunk of chunks) {
    if (getHeapStatistics().used_heap_size > fullBytes)
      throw new InputError(`${name}: its content does not fit in memory.${heapAdvice(mostBytes)}`);
    yield chunk;
  }
}
