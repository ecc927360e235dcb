import { joined } from '../core/bytes.js';
import { InputError } from '../core/errors.js';
import { formatBytes } from '../core/format.js';
import { type Line, lineOf } from './lines.js';

/** Both count the bytes after decompression. */
export const MAX_WHOLE_BYTES = 500e6;
export const MAX_STREAMED_BYTES = 8e9;
const MAX_LINE_BYTES = 16e6;

/** Content that can be read in pieces, any number of times. */
export interface InputFile {
  /** For messages. */
  readonly name: string;
  chunks(): AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
}

export type Chunks = AsyncIterable<Uint8Array>;

export async function* limited(chunks: Chunks, mostBytes: number, name: string): Chunks {
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    if (bytes > mostBytes) throw new InputError(`${name}: its content is over the limit of ${formatBytes(mostBytes)}.`);
    yield chunk;
  }
}

export function fileOfText(name: string, text: string): InputFile {
  return { name, chunks: () => [new TextEncoder().encode(text)] };
}

/** At least so many bytes from the start, if the file has them. */
export async function headOf(file: InputFile, leastBytes: number): Promise<Uint8Array> {
  const parts: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of file.chunks()) {
    parts.push(chunk);
    bytes += chunk.length;
    if (bytes >= leastBytes) break;
  }
  return joined(parts);
}

async function* textsOf(file: InputFile): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  for await (const chunk of file.chunks()) {
    if (chunk.includes(0)) throw new InputError(`${file.name}: expected UTF-8 text; this is binary, or UTF-16.`);
    yield decoder.decode(chunk, { stream: true });
  }
  yield decoder.decode();
}

export async function wholeText(file: InputFile): Promise<string> {
  let whole = '';
  for await (const text of textsOf(file)) {
    if (whole.length + text.length > MAX_WHOLE_BYTES)
      throw new InputError(`${file.name}: its content is over the limit of ${formatBytes(MAX_WHOLE_BYTES)}.`);
    whole += text;
  }
  return whole;
}

/** Lines count from 1, and may end in LF, CRLF or CR. */
export async function forEachText(file: InputFile, visit: (text: string, number: number) => void): Promise<void> {
  let [rest, number, endedInReturn] = ['', 0, false];
  for await (const text of textsOf(file)) {
    const lines = text.slice(Number(endedInReturn && text[0] === '\n')).split(/\r\n?|\n/);
    endedInReturn = text.endsWith('\r');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    for (const line of lines) visit(line, ++number);
    if (rest.length > MAX_LINE_BYTES)
      throw new InputError(`${file.name}:${number + 1}: a line may have at most ${formatBytes(MAX_LINE_BYTES)}.`);
  }
  if (rest !== '') visit(rest, number + 1);
}

/** The lines that hold more than white space and a `#` comment. */
export function forEachLine(file: InputFile, visit: (line: Line) => void): Promise<void> {
  return forEachText(file, (text, number) => {
    const line = lineOf(text, file.name, number);
    if (line !== undefined) visit(line);
  });
}

const MOST_QUOTED = 60;

/** A user's text, short enough for a message. */
export function quoted(text: string): string {
  return `"${text.length > MOST_QUOTED ? `${text.slice(0, MOST_QUOTED)}...` : text}"`;
}

/** Counts by name. A Map, as the names are the file's. */
export function countsOf(names: Iterable<string>): Record<string, number> {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return Object.fromEntries(counts);
}
