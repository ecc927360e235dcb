/** A packet is these eight words, copied by value from hop to hop. */
export enum Word {
  /** Picoseconds from the start of the window of arrival. */
  Time,
  /** The port at which it arrives. */
  Port,
  /** Wire bytes in the low half, entropy in the high. */
  SizeAndEntropy,
  /** The kind, the protocol's flags, and the bits below. */
  Flags,
  Destination,
  Connection,
  /** The sequence number; a grant's quanta; a pause frame's mask of paused classes. */
  Sequence,
  /** One more field, by kind; or, with `Bit.Extended`, the slot that holds several. */
  Extra,
  Count,
}

export enum Bit {
  KindMask = 0xf,
  ProtocolFlagsMask = 0xff0,
  Extended = 1 << 12,
  ClassShift = 13,
  ClassMask = 7 << 13,
  SizeMask = 0xffff,
}

/** Kinds beyond the protocol's. These travel one link, in a lane that is never queued or paused. */
export enum LinkLocalKind {
  Pause = 15,
}

/** A port serves the lowest class that has a packet and is not paused. */
export enum TrafficClass {
  Control,
  Data,
  Count,
}

export function kindOf(words: Int32Array, record: number): number {
  return words[record + Word.Flags] & Bit.KindMask;
}

export function classOf(words: Int32Array, record: number): number {
  return (words[record + Word.Flags] & Bit.ClassMask) >> Bit.ClassShift;
}

export function sizeOf(words: Int32Array, record: number): number {
  return words[record + Word.SizeAndEntropy] & Bit.SizeMask;
}

/** Copies all but the time and the port, which belong to the hop. */
export function copyPacket(words: Int32Array, from: number, to: number): void {
  words[to + Word.SizeAndEntropy] = words[from + Word.SizeAndEntropy];
  words[to + Word.Flags] = words[from + Word.Flags];
  words[to + Word.Destination] = words[from + Word.Destination];
  words[to + Word.Connection] = words[from + Word.Connection];
  words[to + Word.Sequence] = words[from + Word.Sequence];
  words[to + Word.Extra] = words[from + Word.Extra];
}

export function copyRecord(words: Int32Array, from: number, to: number): void {
  words[to + Word.Port] = words[from + Word.Port];
  copyPacket(words, from, to);
}
