import { Fifo } from '../../core/fifo.js';
import { AccessWindow } from '../../protocol/memory/access-window.js';
import { type Accessor, chooseTarget, LOCAL } from '../../workload/accessor.js';
import type { PlannedMemory } from './traffic.js';

/** The search ends when it has the boundary to this share. */
const PRECISION = 1e-3;
/** The pace is timed over at least so many accesses, and whole windows of them, after two windows to settle. */
const TIMED_ACCESSES = 2 ** 15;

/** The accesses between which the steady pace is timed. */
function chooseSteadyRange({ op, outstanding, prefetch }: Accessor): [first: number, last: number] {
  const depth = op === 'store' ? outstanding : Math.min(outstanding, prefetch + 1);
  const reach = depth * Math.ceil((prefetch + 1) / depth);
  return [2 * reach, (2 + Math.ceil(TIMED_ACCESSES / reach)) * reach];
}

/** So many accesses, on a network that answers after one round trip and at most once in `gapPs`. */
function runDry(
  { accessor, gapPs }: PlannedMemory,
  accesses: number,
  roundTripPs: number,
): { finishPs: number; perAccessPs: number } {
  const [first, last] = chooseSteadyRange(accessor);
  const window = new AccessWindow({ ...accessor, accesses }, 0);
  const answers = new Fifo<{ access: number; atPs: number }>();
  let [nowPs, stretchPs, lastAnswerPs] = [0, 0, 0];
  while (window.issued < accesses || answers.size > 0) {
    const isRemote = chooseTarget(accessor, window.issued) !== LOCAL;
    const issuePs = window.nextIssuePs(isRemote);
    if (issuePs === Infinity) {
      const { access, atPs } = answers.shift();
      nowPs = Math.max(nowPs, atPs);
      window.onAnswer(access, atPs, true);
      continue;
    }
    nowPs = Math.max(nowPs, issuePs);
    const access = window.issue(nowPs, isRemote);
    if (access === first || access === last) stretchPs = nowPs - stretchPs;
    if (isRemote) {
      lastAnswerPs = Math.max(nowPs + roundTripPs, lastAnswerPs + gapPs);
      answers.push({ access, atPs: lastAnswerPs });
    } else {
      window.onAnswer(access, nowPs + accessor.memoryPs, false);
    }
  }
  return { finishPs: window.finishPs, perAccessPs: stretchPs / (last - first) };
}

/** `reachPs` is a round trip that is sure to be too long, if any is. */
function findBoundary(
  costAt: (roundTripPs: number) => number,
  tolerance: number,
  reachPs: (limit: number) => number,
): number {
  const limit = (1 + tolerance) * costAt(0);
  let [within, beyond] = [0, reachPs(limit)];
  if (costAt(beyond) <= limit) return Infinity;
  while (beyond - within > Math.max(1, PRECISION * within)) {
    const middle = (within + beyond) / 2;
    if (costAt(middle) <= limit) within = middle;
    else beyond = middle;
  }
  return Math.round(within);
}

/**
 * The longest round trips at which the workload takes at most `tolerance` longer than with none: as it is, and if it
 * went on for long. Infinity if any will do.
 */
export function latencyBoundariesPs(memory: PlannedMemory, tolerance: number): { wholePs: number; steadyPs: number } {
  const { accesses } = memory.accessor;
  const enough = chooseSteadyRange(memory.accessor)[1] + 1;
  const durationAt = (roundTripPs: number): number => {
    const { finishPs, perAccessPs } = runDry(memory, Math.min(accesses, enough), roundTripPs);
    return finishPs + Math.max(0, accesses - enough) * perAccessPs;
  };
  return {
    wholePs: findBoundary(durationAt, tolerance, (limitPs) => 2 * limitPs),
    steadyPs: findBoundary(
      (roundTripPs) => runDry(memory, enough, roundTripPs).perAccessPs,
      tolerance,
      (limitPs) => 2 * limitPs * enough,
    ),
  };
}
