import type { Collective, Method } from '../../protocol/collective/collective.js';
import { EVERYONE, type ScheduleSink } from '../../protocol/collective/mover.js';
import { INPUT, type Piece, type Term } from '../../protocol/collective/piece.js';
import { schedule } from '../../protocol/collective/schedule.js';
import { NO_PAYLOAD } from '../link/framer.js';

/** What one rank does in one call. Transfers are numbered alike at all ranks. */
interface RankWork {
  readonly rank: number;
  readonly input: Uint8Array;
  readonly output: Uint8Array;
  /** Once it is aborted, the output is the user's again. */
  readonly signal: AbortSignal;
  send(to: number, transfer: number, data: Uint8Array): Promise<void>;
  receive(from: number, transfer: number, bytes: number): Promise<Uint8Array>;
  aggregate(data: Uint8Array, bytes: number): Promise<Uint8Array>;
  merge(into: Uint8Array, from: Uint8Array): void;
}

/** Runs one rank's share of a schedule. Each transfer starts when the buffers that it reads have arrived. */
class RankRunner implements ScheduleSink {
  readonly tasks: Promise<unknown>[] = [];
  private readonly buffers = new Map<number, Promise<Uint8Array>>();
  private transfers = 0;

  constructor(
    private readonly work: RankWork,
    private readonly elementBytes: number,
  ) {
    this.buffers.set(INPUT, Promise.resolve(work.input));
  }

  transfer(piece: Piece, to: number): number {
    const { work } = this;
    const transfer = this.transfers++;
    if (piece.rank === work.rank)
      this.tasks.push(this.gatherBytes(piece).then((data) => work.send(to, transfer, data)));
    if (to === work.rank) this.expect(transfer, work.receive(piece.rank, transfer, piece.count * this.elementBytes));
    return transfer;
  }

  /** With one level of switches a piece is a run of the input. So it is handed over at once, and in order. */
  aggregate(pieces: readonly Piece[], source: number): number[] {
    const { work, elementBytes } = this;
    const transfer = this.transfers++;
    const { count, runs } = pieces[source === EVERYONE ? work.rank : source];
    const start = runs[0].terms[0].offset * elementBytes;
    const data =
      source === EVERYONE || source === work.rank
        ? work.input.subarray(start, start + count * elementBytes)
        : NO_PAYLOAD;
    this.expect(transfer, work.aggregate(data, count * elementBytes));
    return pieces.map(() => transfer);
  }

  output(piece: Piece, offset: number): void {
    const { rank, output, signal } = this.work;
    if (piece.rank === rank)
      this.tasks.push(
        this.gatherBytes(piece).then((data) => signal.aborted || output.set(data, offset * this.elementBytes)),
      );
  }

  private expect(transfer: number, arrival: Promise<Uint8Array>): void {
    this.buffers.set(transfer, arrival);
    this.tasks.push(arrival);
  }

  private async gatherBytes({ count, runs }: Piece): Promise<Uint8Array> {
    const { elementBytes } = this;
    const read = async ({ buffer, offset }: Term, elements: number): Promise<Uint8Array> =>
      (await (this.buffers.get(buffer) as Promise<Uint8Array>)).subarray(
        offset * elementBytes,
        (offset + elements) * elementBytes,
      );
    if (runs.length === 1 && runs[0].terms.length === 1) return read(runs[0].terms[0], count);
    const operands = await Promise.all(
      runs.map(({ start, end, terms }) => Promise.all(terms.map((term) => read(term, end - start)))),
    );
    const whole = new Uint8Array(count * elementBytes);
    for (const [index, [first, ...others]] of operands.entries()) {
      const part = whole.subarray(runs[index].start * elementBytes, runs[index].end * elementBytes);
      part.set(first);
      for (const other of others) this.work.merge(part, other);
    }
    return whole;
  }
}

export async function runRank(collective: Collective, method: Method, work: RankWork): Promise<void> {
  const runner = new RankRunner(work, collective.elementBytes);
  try {
    schedule(collective, method, runner);
  } finally {
    await Promise.all(runner.tasks);
  }
}
