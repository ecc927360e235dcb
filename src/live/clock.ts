import { PS_PER_MS } from '../core/units.js';

/** Picoseconds since it was made, as the protocol code wants them, and one alarm. */
export class Clock {
  private readonly originMs = performance.now();
  private alarmPs = Infinity;
  private timer: NodeJS.Timeout | undefined = undefined;
  private immediate: NodeJS.Immediate | undefined = undefined;

  constructor(private readonly onAlarm: () => void) {}

  get nowPs(): number {
    return Math.ceil((performance.now() - this.originMs) * PS_PER_MS);
  }

  /** Never moves the alarm to later, so it may ring early. Its owner sets it again each time. */
  wakeBy(timePs: number): void {
    if (timePs >= this.alarmPs || this.immediate !== undefined) return;
    clearTimeout(this.timer);
    this.alarmPs = timePs;
    const waitMs = (timePs - this.nowPs) / PS_PER_MS;
    if (waitMs <= 0) this.ringAfterSockets();
    else this.timer = setTimeout(this.ringAfterSockets, Math.ceil(waitMs));
  }

  stop(): void {
    clearTimeout(this.timer);
    clearImmediate(this.immediate);
    this.alarmPs = -Infinity;
  }

  /** Timers run before sockets are read. After a stall they would take answers that wait there for lost. */
  private readonly ringAfterSockets = (): void => {
    this.immediate = setImmediate(() => {
      this.immediate = undefined;
      this.alarmPs = Infinity;
      this.onAlarm();
    });
  };
}
