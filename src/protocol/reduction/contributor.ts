import { Fifo } from '../../core/fifo.js';
import { SILENCE_SHARE } from '../backoff.js';
import type { TreePacket } from './aggregator.js';

const PEAK_WAITS = 2;
const PEAK_DECAY = 1 / 64;

interface Outstanding {
  readonly segment: number;
  readonly frames: number;
  readonly sentPs: number;
  /** Counts of all sends so far, at its first and its latest. */
  readonly firstSend: number;
  lastSend: number;
  answered: boolean;
}

/**
 * A host's end of one aggregation tree. It sends numbered segments in order, and has at most the tree's slots in
 * flight. Results come back in order, so one that overtakes another shows a loss.
 */
export class Contributor {
  /** Segments below this may be sent. */
  offered = 0;
  private readonly window = new Fifo<Outstanding>();
  private readonly toResend = new Set<Outstanding>();
  private nextSegment = 0;
  private framesInFlight = 0;
  private sends = 0;
  private progressPs = 0;
  private timedOutPs = 0;
  /** The longest of the recent waits for a result that no resend brought. */
  private peakWaitPs = 0;
  private probe: Outstanding | undefined = undefined;

  constructor(
    private readonly slots: number,
    private readonly timeoutPs: number,
    /** A segment takes a slot for each of its frames, and at most all of them. */
    private readonly framesOf: (segment: number) => number,
    /** A wait may hold another rank's timeout. Where those are common, the ranks would double each other's for ever. */
    private readonly mostPeakWaitPs = Infinity,
  ) {}

  get canSend(): boolean {
    if (this.toResend.size > 0) return true;
    return this.nextSegment < this.offered && this.framesInFlight + this.framesOf(this.nextSegment) <= this.slots;
  }

  /** Silence may only mean that another rank is late, so the waits grow with it. */
  get deadlinePs(): number {
    if (this.window.size === 0) return Infinity;
    const sincePs = Math.max(this.progressPs, this.timedOutPs);
    return (
      sincePs +
      Math.ceil(Math.max(this.timeoutPs, PEAK_WAITS * this.peakWaitPs, SILENCE_SHARE * (sincePs - this.progressPs)))
    );
  }

  /** The segment to send now. */
  take(nowPs: number): { segment: number; slot: number; round: number; resent: boolean } {
    const [lost] = this.toResend;
    const segment = lost?.segment ?? this.nextSegment++;
    const send = ++this.sends;
    if (lost === undefined) {
      const frames = this.framesOf(segment);
      if (this.window.size === 0) this.progressPs = nowPs;
      this.window.push({ segment, frames, sentPs: nowPs, firstSend: send, lastSend: send, answered: false });
      this.framesInFlight += frames;
    } else {
      this.toResend.delete(lost);
      lost.lastSend = send;
    }
    return { segment, slot: segment % this.slots, round: this.roundOf(segment), resent: lost !== undefined };
  }

  /** The segment that is answered; or -1, if that is no news. */
  onResult(nowPs: number, { slot, round, resent }: Omit<TreePacket<unknown>, 'operand'>): number {
    const { window, slots } = this;
    const place = (slot + slots - ((this.nextSegment - window.size) % slots)) % slots;
    const entry = place < window.size ? window.peek(place) : undefined;
    if (entry === undefined || entry.answered || round !== this.roundOf(entry.segment)) return -1;
    entry.answered = true;
    this.toResend.delete(entry);
    this.progressPs = nowPs;
    const waitPs = Math.min(nowPs - entry.sentPs, this.mostPeakWaitPs);
    if (!resent) this.peakWaitPs = Math.max(waitPs, this.peakWaitPs * (1 - PEAK_DECAY));
    // If only a probe could bring this result, all that went before the probe is lost too.
    const suspects = resent && entry === this.probe ? window.size : place;
    for (let index = 0; index < suspects; index++) {
      const other = window.peek(index);
      if (!other.answered && other.lastSend < (resent ? entry.lastSend : entry.firstSend)) this.toResend.add(other);
    }
    while (window.size > 0 && window.peek().answered) this.framesInFlight -= window.shift().frames;
    return entry.segment;
  }

  /** At `deadlinePs`: the oldest segment goes again. */
  onTimeout(nowPs: number): void {
    this.timedOutPs = nowPs;
    this.probe = this.window.peek();
    this.toResend.add(this.probe);
  }

  private roundOf(segment: number): number {
    return Math.floor(segment / this.slots) | 0;
  }
}
