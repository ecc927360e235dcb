import { nextState, randomFraction } from '../../../../core/random.js';
import { PortColumn } from '../../../../result/measurement.js';
import { Chunk, type Pool } from '../../pool.js';
import type { PortSetup } from '../../port.js';
import { Word } from '../../record.js';

/** All of a port, in one cache line. */
export enum Cell {
  /** A double. */
  BusyUntil,
  /** The meta word of the packet last sent. */
  Serving = 2,
  /** These two are moved to the ledger before they can overflow. */
  SentBytes,
  SentPackets,
  PeerPort,
  PeerMember,
  ControlWins,
  /** Each is a `Chain`. */
  Control,
  Data = Control + 3,
  PeakBytes = Data + 3,
  RandomState,
  Count,
}

/** A lane's queue, as chunks of the pool. */
export enum Chain {
  Head,
  Tail,
  Bytes,
}

/** The ports of a thread's flat switches. A port's row starts at its number times `Cell.Count`. */
export class PortTable {
  readonly cells: Int32Array;
  readonly doubles: Float64Array;

  constructor(
    private readonly pool: Pool,
    private readonly ledger: Float64Array,
  ) {
    this.cells = new Int32Array((ledger.length / PortColumn.Count) * Cell.Count);
    this.doubles = new Float64Array(this.cells.buffer);
  }

  open({ number, peerPort, peerMember, randomKey }: PortSetup): void {
    const row = number * Cell.Count;
    this.cells[row | Cell.PeerPort] = peerPort;
    this.cells[row | Cell.PeerMember] = peerMember;
    this.cells[row | Cell.RandomState] = randomKey;
  }

  /** From the port's own stream. */
  draw(row: number): number {
    const state = nextState(this.cells[row | Cell.RandomState]);
    this.cells[row | Cell.RandomState] = state;
    return randomFraction(state);
  }

  count(row: number, column: PortColumn, amount: number): void {
    this.ledger[((row / Cell.Count) | 0) * PortColumn.Count + column] += amount;
  }

  /** Moves what the port has sent to the ledger. */
  book(row: number): void {
    const { cells } = this;
    this.count(row, PortColumn.SentBytes, cells[row | Cell.SentBytes]);
    this.count(row, PortColumn.SentPackets, cells[row | Cell.SentPackets]);
    cells[row | Cell.SentBytes] = 0;
    cells[row | Cell.SentPackets] = 0;
  }

  /** Copies a packet to the end of a chain. The caller keeps `Chain.Bytes`. */
  append(chain: number, record: number): void {
    const { cells, pool } = this;
    let copy = cells[chain + Chain.Tail];
    if ((copy & Chunk.Mask) === 0) {
      copy = pool.extend(copy);
      if (cells[chain] === 0) cells[chain] = copy;
    }
    cells[chain + Chain.Tail] = copy + Word.Count;
    pool.copyPacket(record, copy);
  }

  /** Removes the oldest packet of a chain. */
  shift(chain: number): void {
    const { cells, pool } = this;
    const head = cells[chain];
    const next = head + Word.Count;
    cells[chain] = next;
    if (next === cells[chain + Chain.Tail]) {
      cells[chain] = 0;
      cells[chain + Chain.Tail] = 0;
    } else if ((next & Chunk.Mask) === 0) {
      cells[chain] = pool.successorOf(head);
    } else {
      return;
    }
    pool.release(head, head);
  }
}
