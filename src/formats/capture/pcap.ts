import { joined, toDataView } from '../../core/bytes.js';
import { InputError } from '../../core/errors.js';
import { counted } from '../../core/format.js';
import type { InputFile } from '../input.js';

export interface CapturedFrame {
  /** From 1. */
  readonly number: number;
  /** Since 1970; unset where the file has no time. */
  readonly timeNs: bigint | undefined;
  readonly linkType: number;
  readonly bytes: Uint8Array;
  /** On the wire, which is more if the capture cut it. */
  readonly length: number;
}

export const ETHERNET_LINK = 1;

const MAGIC = { microseconds: 0xa1b2c3d4, nanoseconds: 0xa1b23c4d, byteOrder: 0x1a2b3c4d };
const BYTES = { fileHeader: 24, recordHeader: 16, leastBlock: 12, mostRecord: 2 ** 24 };
const MOST_INTERFACES = 2 ** 16;
const NS_PER_S = 1_000_000_000n;

enum Block {
  Interface = 1,
  OldPacket = 2,
  SimplePacket = 3,
  EnhancedPacket = 6,
  Section = 0x0a0d0d0a,
}

enum InterfaceOption {
  End = 0,
  Resolution = 9,
  OffsetS = 14,
}

/** Hands a file out in pieces of the lengths that are asked for. */
class Pieces {
  frames = 0;
  private held: Uint8Array = new Uint8Array(0);
  private readonly chunks: AsyncGenerator<Uint8Array>;

  constructor(private readonly file: InputFile) {
    this.chunks = (async function* (): AsyncGenerator<Uint8Array> {
      yield* file.chunks();
    })();
  }

  /** The next bytes, which stay. Fewer, at the end. */
  async peek(length: number): Promise<Uint8Array> {
    const parts = [this.held];
    for (let bytes = this.held.length; bytes < length; bytes += parts[parts.length - 1].length) {
      const { done, value } = await this.chunks.next();
      if (done) break;
      parts.push(value);
    }
    if (parts.length > 1) this.held = joined(parts);
    return this.held.subarray(0, length);
  }

  async take(length: number): Promise<Uint8Array> {
    if (length > BYTES.mostRecord) this.refuse(`damaged: a record claims ${counted(length, 'byte')}`);
    const bytes = await this.peek(length);
    if (bytes.length < length) this.refuse('truncated');
    this.held = this.held.subarray(length);
    return bytes;
  }

  async isAtEnd(): Promise<boolean> {
    return (await this.peek(1)).length === 0;
  }

  refuse(fault: string): never {
    throw new InputError(`${this.file.name}: after ${counted(this.frames, 'frame')}, the capture is ${fault}.`);
  }

  async close(): Promise<void> {
    await this.chunks.return(undefined);
  }
}

async function* classicFrames(pieces: Pieces, isLittle: boolean): AsyncGenerator<CapturedFrame> {
  const header = toDataView(await pieces.take(BYTES.fileHeader));
  const tickNs = header.getUint32(0, isLittle) === MAGIC.nanoseconds ? 1n : 1000n;
  const linkType = header.getUint32(20, isLittle) & 0xffff;
  while (!(await pieces.isAtEnd())) {
    const record = toDataView(await pieces.take(BYTES.recordHeader));
    const [seconds, ticks, captured, length] = [0, 4, 8, 12].map((offset) => record.getUint32(offset, isLittle));
    const bytes = await pieces.take(captured);
    yield {
      number: ++pieces.frames,
      timeNs: BigInt(seconds) * NS_PER_S + BigInt(ticks) * tickNs,
      linkType,
      bytes,
      length,
    };
  }
}

interface Interface {
  readonly linkType: number;
  ticksPerS: bigint;
  offsetS: bigint;
}

function parseInterface(body: DataView, isLittle: boolean): Interface {
  const found = { linkType: body.getUint16(0, isLittle), ticksPerS: 1_000_000n, offsetS: 0n };
  for (
    let offset = 8;
    offset + 4 <= body.byteLength;
    offset += 4 + 4 * Math.ceil(body.getUint16(offset + 2, isLittle) / 4)
  ) {
    const code = body.getUint16(offset, isLittle);
    if (code === InterfaceOption.End) break;
    if (code === InterfaceOption.OffsetS) found.offsetS = body.getBigInt64(offset + 4, isLittle);
    if (code !== InterfaceOption.Resolution) continue;
    const resolution = body.getUint8(offset + 4);
    found.ticksPerS = (resolution & 0x80 ? 2n : 10n) ** BigInt(resolution & 0x7f);
  }
  return found;
}

/** Throws a RangeError if the block is too short for what it claims. */
function parseFrame(
  type: Block,
  body: Uint8Array,
  isLittle: boolean,
  interfaces: readonly Interface[],
): Omit<CapturedFrame, 'number'> {
  const view = toDataView(body);
  const word = (index: number): number => view.getUint32(4 * index, isLittle);
  const source = interfaces.at(
    type === Block.SimplePacket ? 0 : type === Block.OldPacket ? view.getUint16(0, isLittle) : word(0),
  );
  if (source === undefined) throw new RangeError();
  const { linkType, ticksPerS, offsetS } = source;
  if (type === Block.SimplePacket)
    return { timeNs: undefined, linkType, bytes: body.subarray(4, 4 + word(0)), length: word(0) };
  if (20 + word(3) > body.length) throw new RangeError();
  const ticks = (BigInt(word(1)) << 32n) | BigInt(word(2));
  return {
    timeNs: offsetS * NS_PER_S + (ticks * NS_PER_S) / ticksPerS,
    linkType,
    bytes: body.subarray(20, 20 + word(3)),
    length: word(4),
  };
}

async function* blockFrames(pieces: Pieces): AsyncGenerator<CapturedFrame> {
  let [isLittle, interfaces]: [boolean, Interface[]] = [true, []];
  while (!(await pieces.isAtEnd())) {
    const head = toDataView(await pieces.peek(BYTES.leastBlock));
    if (head.byteLength < BYTES.leastBlock) pieces.refuse('truncated');
    if (head.getUint32(0) === Block.Section) [isLittle, interfaces] = [head.getUint32(8, true) === MAGIC.byteOrder, []];
    const [type, length] = [0, 4].map((offset) => head.getUint32(offset, isLittle));
    if (length < BYTES.leastBlock || length % 4 !== 0)
      pieces.refuse(`damaged: a block claims ${counted(length, 'byte')}`);
    const block = await pieces.take(length);
    if (toDataView(block).getUint32(length - 4, isLittle) !== length)
      pieces.refuse("damaged: a block's two lengths differ");
    let frame: ReturnType<typeof parseFrame> | undefined;
    try {
      if (type === Block.Interface) interfaces.push(parseInterface(toDataView(block.subarray(8, -4)), isLittle));
      if ([Block.OldPacket, Block.SimplePacket, Block.EnhancedPacket].includes(type))
        frame = parseFrame(type, block.subarray(8, -4), isLittle, interfaces);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      pieces.refuse('damaged: a block is too short, or names no interface');
    }
    if (interfaces.length > MOST_INTERFACES)
      pieces.refuse(`damaged: it has over ${counted(MOST_INTERFACES, 'interface')}`);
    if (frame !== undefined) yield { number: ++pieces.frames, ...frame };
  }
}

/** Reads pcap or pcapng, in either byte order. */
export async function* readCapture(file: InputFile): AsyncGenerator<CapturedFrame> {
  const pieces = new Pieces(file);
  try {
    const head = toDataView(joined([await pieces.peek(4), new Uint8Array(4)]));
    const isLittle = [true, false].find((order) =>
      [MAGIC.microseconds, MAGIC.nanoseconds].includes(head.getUint32(0, order)),
    );
    if (isLittle !== undefined) yield* classicFrames(pieces, isLittle);
    else if (head.getUint32(0) === Block.Section) yield* blockFrames(pieces);
    else throw new InputError(`${file.name}: expected a pcap or pcapng capture.`);
  } finally {
    await pieces.close();
  }
}

function encodeUint32s(...words: number[]): Uint8Array {
  const bytes = new Uint8Array(4 * words.length);
  for (const [index, word] of words.entries()) toDataView(bytes).setUint32(4 * index, word, true);
  return bytes;
}

interface TimedFrame {
  readonly timeNs: number;
  readonly bytes: Uint8Array;
}

/** Of a pcap of Ethernet frames with nanosecond times. */
export function captureHeader(): Uint8Array {
  const [version, snapBytes] = [2 | (4 << 16), 2 ** 18];
  return encodeUint32s(MAGIC.nanoseconds, version, 0, 0, snapBytes, ETHERNET_LINK);
}

export function captureRecord({ timeNs, bytes }: TimedFrame): Uint8Array {
  const restNs = timeNs % 1e9;
  return joined([encodeUint32s(Math.round((timeNs - restNs) / 1e9), restNs, bytes.length, bytes.length), bytes]);
}

export function* writeCapture(frames: Iterable<TimedFrame>): Generator<Uint8Array> {
  yield captureHeader();
  for (const frame of frames) yield captureRecord(frame);
}
