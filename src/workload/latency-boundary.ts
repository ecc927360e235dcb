import { Fifo } from '../core/fifo.js';
import { AccessWindow } from '../protocol/memory/access-window.js';
import type { PlannedMemory } from './memory.js';
import { LOCAL, targetOf } from './memory.js';

/** The search ends when it has the boundary to this share. */
const PRECISION = 1e-3;

/** The pace is timed over at least so many accesses, and whole windows of them, after two windows to settle. */
const TIMED_ACCESSES = 2 ** 15;

/** The time of a long stretch of the workload, on a network that answers after one round trip, and at most once in `gapPs`. */
function durationPsAt({ accessor, gapPs }: PlannedMemory, roundTripPs: number): number {
  const depth = accessor.op === 'store' ? accessor.outstanding : Math.min(accessor.outstanding, accessor.prefetch + 1);
  const reach = depth * Math.ceil((accessor.prefetch + 1) / depth);
  const [first, last] = [2 * reach, (2 + Math.ceil(TIMED_ACCESSES / reach)) * reach];
  const window = new AccessWindow({ ...accessor, accesses: last + 1 }, 0);
  const answers = new Fifo<{ access: number; atPs: number }>();
  let [nowPs, firstPs, lastAnswerPs] = [0, 0, 0];
  while (window.issued <= last) {
    const isRemote = targetOf(accessor, window.issued) !== LOCAL;
    const issuePs = window.nextIssuePs(isRemote);
    if (issuePs === Infinity) {
      const { access, atPs } = answers.shift();
      nowPs = Math.max(nowPs, atPs);
      window.onAnswer(access, atPs, true);
      continue;
    }
    nowPs = Math.max(nowPs, issuePs);
    const access = window.issue(nowPs, isRemote);
    if (access === first) firstPs = nowPs;
    if (isRemote) lastAnswerPs = Math.max(nowPs + roundTripPs, lastAnswerPs + gapPs);
    if (isRemote) answers.push({ access, atPs: lastAnswerPs });
    else window.onAnswer(access, nowPs + accessor.memoryPs, false);
  }
  return nowPs - firstPs;
}

/** The longest round trip at which the workload, once under way, takes at most `tolerance` longer than with none; Infinity if any will do. */
export function latencyBoundaryPs(memory: PlannedMemory, tolerance: number): number {
  const limitPs = (1 + tolerance) * durationPsAt(memory, 0);
  let [within, beyond] = [0, 2 * limitPs];
  if (durationPsAt(memory, beyond) <= limitPs) return Infinity;
  while (beyond - within > Math.max(1, PRECISION * within)) {
    const middle = (within + beyond) / 2;
    if (durationPsAt(memory, middle) <= limitPs) within = middle;
    else beyond = middle;
  }
  return Math.round(within);
}
