/**
 * A packet is eight 32-bit words, copied by value from hop to hop. The first two are one double: its stamp. The
 * others are copied as three doubles, which halves the array accesses; odd words stay below 2^30, so none is a NaN.
 */
export enum Word {
  /** What switches hash: the entropy value in the low half, and bits of the connection in the high. */
  Path = 2,
  Destination,
  /** The size in the low half; above it the bits below. */
  Meta,
  Connection,
  /** The sequence number; a grant's quanta; a pause frame's mask of paused classes. */
  Sequence,
  /** One more field, by kind; or, with `Meta.Extended`, the slot that holds several. */
  Extra,
  Count,
}

export enum Meta {
  SizeMask = 0xffff,
  /** The protocol's kind and flags lie this far up. */
  HeaderShift = 16,
  KindMask = 0xf << 16,
  FlagsMask = 0xff0 << 16,
  Extended = 1 << 28,
  ClassShift = 29,
  ClassMask = 7 << 29,
}

/** Kinds beyond the protocol's. These travel one link, in a lane that is never queued or paused. */
export enum LinkLocalKind {
  Pause = 15,
}

/** A port serves the lowest class that has a packet and is not paused. */
export enum TrafficClass {
  Control,
  Data,
}

/**
 * A stamp is the picoseconds from the start of the window of arrival, plus the port of arrival as a fraction. So
 * stamps sort by time and then by port.
 */
export enum Stamp {
  PortScale = 0x10000000,
}

export function portOfStamp(stamp: number): number {
  return ((stamp - Math.floor(stamp)) * Stamp.PortScale) | 0;
}

export function kindOf(meta: number): number {
  return (meta & Meta.KindMask) >> Meta.HeaderShift;
}
