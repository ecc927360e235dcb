import { joined } from '../core/bytes.js';
import { InputError } from '../core/errors.js';
import { formatBytes } from '../core/format.js';

/** Both count the bytes after decompression. */
export const MAX_WHOLE_BYTES = 500e6;
export const MAX_STREAMED_BYTES = 8e9;

/** Parsed, a text takes up to about this many times its size. */
const HEAP_PER_WHOLE_BYTE = 12;

/** Content that can be read in pieces, any number of times. */
export interface InputFile {
  /** For messages. */
  readonly name: string;
  /** The room for JavaScript objects, where it is known. */
  readonly heapBytes?: number;
  chunks(): AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
}

export type Chunks = AsyncIterable<Uint8Array>;

export interface NamedText {
  readonly text: string;
  readonly file: string;
}

export function oversizeError(name: string, mostBytes: number, advice = ''): InputError {
  return new InputError(`${name}: its content is over the limit of ${formatBytes(mostBytes)}.${advice}`);
}

export function heapAdvice(heapBytes: number): string {
  return ` Node's heap is ${formatBytes(heapBytes)}; NODE_OPTIONS=--max-old-space-size=MB enlarges it.`;
}

export async function* limited(
  chunks: ReturnType<InputFile['chunks']>,
  mostBytes: number,
  name: string,
  advice?: string,
): Chunks {
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    if (bytes > mostBytes) throw oversizeError(name, mostBytes, advice);
    yield chunk;
  }
}

export function fileOfText(name: string, text: string): InputFile {
  return { name, chunks: () => [new TextEncoder().encode(text)] };
}

/** At least so many bytes from the start, if the file has them. */
export async function readHead(file: InputFile, leastBytes: number): Promise<Uint8Array> {
  const parts: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of file.chunks()) {
    parts.push(chunk);
    bytes += chunk.length;
    if (bytes >= leastBytes) break;
  }
  return joined(parts);
}

export function checkedText(bytes: Uint8Array, name: string): Uint8Array {
  if (bytes.includes(0)) throw new InputError(`${name}: expected UTF-8 text; this is binary, or UTF-16.`);
  return bytes;
}

export async function wholeText(file: InputFile, mostBytes = MAX_WHOLE_BYTES): Promise<string> {
  const { name, heapBytes = Infinity } = file;
  const roomBytes = heapBytes / HEAP_PER_WHOLE_BYTE;
  const advice = roomBytes < mostBytes ? heapAdvice(heapBytes) : '';
  // Bytes lie outside the heap, so a file that proves too long has cost none of it.
  const parts: Uint8Array[] = [];
  for await (const chunk of limited(file.chunks(), Math.min(mostBytes, roomBytes), name, advice))
    parts.push(checkedText(chunk, name));
  return new TextDecoder().decode(joined(parts));
}
