/**
 * A packet is eight 32-bit words, copied by value from hop to hop. They are copied as doubles, which halves the array
 * accesses; odd words stay below 2^30, so none is a NaN. The first double is the stamp, which sorts by time and then by port.
 */
export enum Word {
  /** Of arrival. */
  Port,
  /** Picoseconds from the start of the window of arrival. */
  Time,
  /** What switches hash: the entropy value in the low half, and bits of the connection in the high. */
  Path,
  /** The address; and above it, the phase of its route. */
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

/** From a count of records to their words. */
export enum RecordSize {
  Shift = 3,
}

export enum Meta {
  SizeMask = 0xffff,
  /** The protocol's kind and flags lie this far up. */
  HeaderShift = 16,
  KindMask = 0xf << 16,
  FlagsMask = 0xff0 << 16,
  Extended = 1 << 28,
  LaneShift = 29,
  LaneMask = 7 << 29,
}

export enum Destination {
  AddressMask = 0xffffff,
  PhaseShift = 24,
}

/** Kinds beyond the protocol's, between the leaves of a scheduled fabric. */
export enum FabricKind {
  Cells = 8,
  Request,
  Grant,
}

/** These go from one node of an aggregation tree to the next, and end there. */
export enum TreeKind {
  First = 11,
  Contribution = First,
  Result,
}

/** These travel one link, and are never queued, paused or lost. */
export enum LinkLocalKind {
  First = 13,
  LoadReport = First,
  Credit,
  Pause,
}

/** A port has a queue for each lane. The control lane goes first. Each traffic class has one or more of the others. */
export enum VirtualLane {
  Control,
  FirstData,
  Count = 8,
}

/** The extra words of a data packet that has any. */
export enum DataWord {
  Message,
  Quanta,
  Load,
}

/** The extra words of the protocol's packets end in a link to a chain of hop records, each in a slot; or in 0. */
export enum HopWord {
  Port,
  /** Of this record and those after it. */
  Count,
  /** These two are doubles. */
  TimePs = 2,
  BusyPs = 4,
  QueueNs = 6,
  Next,
}

export function kindOf(meta: number): number {
  return (meta & Meta.KindMask) >> Meta.HeaderShift;
}

/** Whether a packet's slots are linked by `HopWord.Next`. A cell's one slot holds a whole record instead. */
export function hasLinkedSlots(meta: number): boolean {
  return kindOf(meta) < FabricKind.Cells;
}

export function laneOf(meta: number): number {
  return meta >>> Meta.LaneShift;
}

export function packMeta(kind: number, lane: number, bytes: number): number {
  return bytes | (kind << Meta.HeaderShift) | (lane << Meta.LaneShift);
}
