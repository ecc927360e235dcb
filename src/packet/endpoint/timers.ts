import { EventHeap } from '../../core/event-heap.js';

export enum TimerKind {
  // Of an operation.
  Start,
  /** A message has crossed the bus to its NIC. */
  Submit,
  Deliver,
  Complete,
  // Of a connection.
  Pace,
  Deadline,
  // Of a NIC.
  Grant,
}

export enum TimerCode {
  KindBits = 3,
  KindMask = 7,
}

/** The pending work of one endpoint node. */
export class Timers {
  readonly events = new EventHeap();
  /** NICs that will be free to send. This fires for every packet, so it is kept clear of the many slow timers. */
  readonly transmitters = new EventHeap();

  set(timePs: number, kind: TimerKind, index: number): void {
    this.events.push(timePs, (index << TimerCode.KindBits) | kind);
  }
}
