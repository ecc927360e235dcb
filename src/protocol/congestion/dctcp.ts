import type { CongestionController, ConnectionContext, Feedback } from '../congestion.js';

const GAIN = 1 / 16;
const FIRST_WINDOW_PACKETS = 10;

/** TCP with slow start, which cuts its window by half the share of bytes that were marked (RFC 8257). */
export class Dctcp implements CongestionController {
  windowBytes: number;
  readonly rateGbps = Infinity;
  private readonly packetBytes: number;
  private thresholdBytes = Infinity;
  private alpha = 1;
  private roundBytes = 0;
  private markedBytes = 0;
  /** What is still to be acknowledged of the window that was cut last. */
  private recoveringBytes = 0;

  constructor({ packetBytes }: ConnectionContext) {
    this.packetBytes = packetBytes;
    this.windowBytes = FIRST_WINDOW_PACKETS * packetBytes;
  }

  onAck({ bytes, marked, inFlightBytes }: Feedback): void {
    this.roundBytes += bytes;
    this.recoveringBytes -= bytes;
    if (marked) this.markedBytes += bytes;
    if (this.roundBytes >= this.windowBytes) {
      this.alpha += GAIN * (this.markedBytes / this.roundBytes - this.alpha);
      this.roundBytes = 0;
      this.markedBytes = 0;
    }
    if (marked) this.cut(this.alpha / 2);
    // A window that the link does not let it fill must not grow.
    else if (2 * (inFlightBytes + bytes) < this.windowBytes) return;
    else
      this.windowBytes +=
        this.windowBytes < this.thresholdBytes ? bytes : (bytes * this.packetBytes) / this.windowBytes;
  }

  onNack(): void {
    this.cut(1 / 2);
  }

  onLoss(): void {
    this.cut(1 / 2);
  }

  onTimeout(): void {
    this.cut(1 / 2);
    this.windowBytes = this.packetBytes;
  }

  private cut(share: number): void {
    if (this.recoveringBytes > 0) return;
    this.recoveringBytes = this.windowBytes;
    this.windowBytes = Math.max(2 * this.packetBytes, this.windowBytes * (1 - share));
    this.thresholdBytes = this.windowBytes;
  }
}
