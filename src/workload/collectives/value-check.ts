import { scramble } from '../../core/random.js';
import { COLLECTIVE_OPS, type Collective } from '../../protocol/collective/collective.js';
import { EVERYONE } from '../../protocol/collective/mover.js';
import { prefixSums } from '../../protocol/collective/piece.js';
import { mergeInto, type Operator } from '../../protocol/reduction/operator.js';

/** For each rank, the addresses of its input and its result. */
export interface Buffers {
  readonly inputs: readonly number[];
  readonly outputs: readonly number[];
}

interface ValueVerdict {
  values: number;
  wrong: number;
  /** A hash of every result's bits. */
  digest: number;
}

/** Elements that a rank gets: from one sender's input, or reduced from everyone's. */
type Origin = readonly [sender: number, offset: number, count: number];

/** Few enough to be exact in a float. */
const BITS = 24;
const BITS_PER_ELEMENT = 8;

export function countInputs({ op, ranks, count, counts }: Collective, rank: number): number {
  return counts ? prefixSums(counts[rank])[ranks] : op === 'all_gather' ? count / ranks : count;
}

/** What the collective means, apart from any schedule. */
function listOrigins({ op, ranks, count, root, counts }: Collective, rank: number): Origin[] {
  const [block, senders] = [count / ranks, [...new Array(ranks).keys()]];
  if (counts) return senders.map((sender) => [sender, prefixSums(counts[sender])[rank], counts[sender][rank]]);
  if (op === 'all_gather' || op === 'alltoall')
    return senders.map((sender) => [sender, op === 'alltoall' ? rank * block : 0, block]);
  if (op === 'reduce_scatter') return [[EVERYONE, rank * block, block]];
  if ((op === 'reduce' && rank !== root) || (op === 'send' && rank !== 1)) return [];
  if (op === 'send' || op === 'sendrecv') return [[(rank + ranks - 1) % ranks, 0, count]];
  return [[op === 'broadcast' ? root : EVERYONE, 0, count]];
}

export function countOutputs(collective: Collective, rank: number): number {
  return listOrigins(collective, rank).reduce((sum, [, , count]) => sum + count, 0);
}

/** The same for every seed. Floats lie in [1, 2), so that one too few or too many in a sum is far beyond rounding. */
function generateInput(operator: Operator, ranks: number, rank: number, index: number): number {
  const bits = scramble(scramble(rank + 1) + index) >>> 0;
  if (operator !== 'and' && operator !== 'or') return 1 + (bits >>> 9) / 2 ** 23;
  // Few ranks touch each element, or every result would be the same.
  const bit = (bits >>> 8) % ranks < BITS_PER_ELEMENT ? 1 << (bits % BITS) : 0;
  return operator === 'or' ? bit : 2 ** BITS - 1 - bit;
}

export function fillInputs(
  memory: Float32Array,
  collective: Collective,
  operator: Operator,
  { inputs }: Buffers,
): void {
  for (const [rank, address] of inputs.entries()) {
    const count = countInputs(collective, rank);
    for (let index = 0; index < count; index++)
      memory[address + index] = generateInput(operator, collective.ranks, rank, index);
  }
}

/** Adds one collective's results to the verdict. A sum may be off by what its additions can round away. */
export function judgeOutputs(
  memory: Float32Array,
  collective: Collective,
  operator: Operator,
  { inputs, outputs }: Buffers,
  verdict: ValueVerdict,
): void {
  const { op, ranks, count } = collective;
  const bits = new Int32Array(memory.buffer, memory.byteOffset, memory.length);
  const reducedCount = COLLECTIVE_OPS[op].reduces || op === 'barrier' ? count : 0;
  const reduced = Float64Array.from(memory.subarray(inputs[0], inputs[0] + reducedCount));
  for (const address of inputs.slice(1)) mergeInto(operator, reduced, memory.subarray(address, address + reducedCount));
  for (let rank = 0; rank < ranks; rank++) {
    let address = outputs[rank];
    for (const [sender, offset, length] of listOrigins(collective, rank)) {
      const rounding = sender === EVERYONE && operator === 'sum' ? Math.min(0.5, (2 * ranks ** 2) / 2 ** BITS) : 0;
      for (let index = offset; index < offset + length; index++, address++) {
        const expected = sender === EVERYONE ? reduced[index] : memory[inputs[sender] + index];
        if (!(Math.abs(memory[address] - expected) <= rounding)) verdict.wrong++;
        verdict.digest = scramble(verdict.digest ^ bits[address]);
        verdict.values++;
      }
    }
  }
}
