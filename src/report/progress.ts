import { counted, formatTimeUs } from '../core/format.js';

interface RunProgress {
  readonly simulatedUs: number;
  readonly finishedFlows: number;
  readonly deliveredShare: number;
}

/** Tells a run's progress as an activity. What follows the run itself, such as probes of reliability, cannot set it back. */
export function progressAsActivity(
  onActivity: (activity: string, doneShare: number) => void,
): (progress: RunProgress) => void {
  let doneShare = 0;
  return ({ simulatedUs, finishedFlows, deliveredShare }) => {
    doneShare = Math.max(doneShare, deliveredShare);
    onActivity(`${formatTimeUs(simulatedUs)} simulated, ${counted(finishedFlows, 'flow')} finished`, doneShare);
  };
}

/** A pace taken from less says little. */
const LEAST = { ms: 2000, share: 0.005 };

function durationText(seconds: number): string {
  if (seconds <= 55) return `${5 * Math.ceil(seconds / 5)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** Goes by the pace since the first share that it heard, since a resumed sweep does not start from nothing. */
export class TimeLeft {
  private start = { share: 0, ms: 0 };
  private lastShare = Infinity;

  /** The activity, after the time left once that can be told. */
  describe(activity: string, doneShare: number, nowMs: number): string {
    // A share that falls is that of a new stage, as in `validate`.
    if (doneShare < this.lastShare) this.start = { share: doneShare, ms: nowMs };
    this.lastShare = doneShare;
    const [gained, elapsedMs] = [doneShare - this.start.share, nowMs - this.start.ms];
    if (elapsedMs < LEAST.ms || gained < LEAST.share || doneShare >= 1) return activity;
    return `about ${durationText((elapsedMs * (1 - doneShare)) / gained / 1000)} left; ${activity}`;
  }
}
