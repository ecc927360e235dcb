import { Fifo } from '../core/fifo.js';
import { AccessWindow } from '../protocol/memory/access-window.js';
import type { PlannedMemory } from './memory.js';
import { LOCAL, targetOf } from './memory.js';

/** The search ends when it has the boundary to this share. */
const PRECISION = 1e-3;

/** The workload's time on a network that answers each access after one round trip, and at most one in `gapPs`. */
function durationPsAt({ accessor, gapPs }: PlannedMemory, roundTripPs: number): number {
  const window = new AccessWindow(accessor, 0);
  const answers = new Fifo<{ access: number; atPs: number }>();
  let [nowPs, lastAnswerPs] = [0, 0];
  while (window.issued < accessor.accesses || answers.size > 0) {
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
    if (isRemote) lastAnswerPs = Math.max(nowPs + roundTripPs, lastAnswerPs + gapPs);
    if (isRemote) answers.push({ access, atPs: lastAnswerPs });
    else window.onAnswer(access, nowPs + accessor.memoryPs, false);
  }
  return window.finishPs;
}

/** The longest round trip at which the workload takes at most `tolerance` longer than with none; Infinity if any will do. */
export function latencyBoundaryPs(memory: PlannedMemory, tolerance: number): number {
  const limitPs = (1 + tolerance) * durationPsAt(memory, 0);
  let [within, beyond] = [0, limitPs + 1];
  if (durationPsAt(memory, beyond) <= limitPs) return Infinity;
  while (beyond - within > Math.max(1, PRECISION * within)) {
    const middle = (within + beyond) / 2;
    if (durationPsAt(memory, middle) <= limitPs) within = middle;
    else beyond = middle;
  }
  return Math.round(within);
}
