/** Packets that had no effect, by cause. */
export class Drops {
  /** Not a packet that we can read, or one whose fields contradict each other. */
  malformed = 0;
  /** A wrong CRC. */
  corrupt = 0;
  /** A wrong key, no key, or changed on the way. */
  unauthenticated = 0;
  replayed = 0;
  unknownContext = 0;
  /** A sequence number far from those in use. */
  outOfWindow = 0;
  wrongJob = 0;
  badKey = 0;
  notPermitted = 0;
  outOfBounds = 0;
  /** Refused for now, as a limit on memory or contexts was reached. */
  noRoom = 0;
}

export type Drop = keyof Drops;

/** Of packets, since the endpoint was opened. */
export class Counters {
  sent = 0;
  received = 0;
  retransmitted = 0;
  /** Arrived again, and were answered but not delivered. */
  duplicates = 0;
  /** Arrived with an ECN mark. */
  marked = 0;
  /** Arrived cut to their headers. */
  trimmed = 0;
  readonly dropped = new Drops();
}
