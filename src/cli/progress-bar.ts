import { createRequire } from 'node:module';
import type { SingleBar } from 'cli-progress';
import { printable } from '../core/format.js';
import { TimeLeft } from '../report/progress.js';

const QUIET_MS = 1000;
/** Where there is no terminal to redraw, a line this often. */
const LOG_INTERVAL_MS = 10_000;

function startBar(): SingleBar {
  const { SingleBar: Bar }: typeof import('cli-progress') = createRequire(import.meta.url)('cli-progress');
  const format = '[{bar}] {percentage}%  {activity}';
  return new Bar({ format, clearOnComplete: true, linewrap: true, noTTYOutput: true, notTTYSchedule: LOG_INTERVAL_MS });
}

/** On standard error. Quick work shows none. */
export class ProgressBar {
  private readonly showFromMs = performance.now() + (process.stderr.isTTY ? QUIET_MS : LOG_INTERVAL_MS);
  private readonly timeLeft = new TimeLeft();
  private bar: SingleBar | undefined = undefined;

  show(activity: string, doneShare: number): void {
    const nowMs = performance.now();
    const words = this.timeLeft.describe(activity, doneShare, nowMs);
    if (nowMs < this.showFromMs) return;
    const payload = { activity: printable(words) };
    if (this.bar === undefined) {
      this.bar = startBar();
      this.bar.start(1, doneShare, payload);
    }
    this.bar.update(doneShare, payload);
  }

  stop(): void {
    this.bar?.stop();
  }
}
