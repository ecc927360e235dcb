import { type Framing, fullPayloadBytes } from '../../../protocol/framing.js';
import { ahead, type Header } from '../../../protocol/header.js';
import { applyMove, partOfMove } from '../../../workload/collectives/value-plan.js';
import type { Program } from '../../../workload/program.js';

/**
 * The real values in messages. A packet does not hold a copy: it stands for its part of what the sender set aside as
 * the message began, and that part is written to the receiver's memory as the packet arrives.
 */
export class Payloads {
  private readonly integers: Int32Array;

  constructor(
    private readonly program: Program,
    private readonly memory: Float32Array,
  ) {
    this.integers = new Int32Array(memory.buffer);
  }

  /** `originPsn` is what the message's first packet would be numbered on this queue pair. It stands for a header's offset. */
  onSubmit(message: number, queuePair: number, originPsn: number): void {
    const transfer = this.program.values?.transfers.get(message);
    if (transfer !== undefined) this.integers[transfer.origins + queuePair] = originPsn;
  }

  /** A reduction takes in a duplicate once more. */
  onArrival({ message, psn }: Header, queuePair: number, framing: Framing, isDuplicate: boolean): void {
    const transfer = this.program.values?.transfers.get(message);
    if (transfer === undefined) return;
    const bytes = this.program.amount[message];
    const payloadBytes = fullPayloadBytes(framing, bytes);
    const part = partOfMove(
      transfer,
      bytes,
      ahead(psn, this.integers[transfer.origins + queuePair]) * payloadBytes,
      payloadBytes,
    );
    applyMove(this.memory, isDuplicate ? part : { ...part, operator: undefined });
  }
}
