import type { CongestionController, ConnectionContext, Feedback } from '../congestion.js';

/** A packet more each round trip, a third less for every marked byte: what htsim calls `dctcp`. */
export class EcnWindow implements CongestionController {
  windowBytes: number;
  readonly rateGbps = Infinity;
  private readonly packetBytes: number;

  constructor(context: ConnectionContext) {
    this.windowBytes = context.initialWindowBytes;
    this.packetBytes = context.packetBytes;
  }

  onAck({ marked, bytes }: Feedback): void {
    if (marked) this.shrink(bytes / 3);
    else this.windowBytes += (bytes * this.packetBytes) / this.windowBytes;
  }

  onNack({ bytes }: Feedback): void {
    this.shrink(bytes);
  }

  onTimeout({ bytes }: Feedback): void {
    this.shrink(bytes);
  }

  private shrink(bytes: number): void {
    this.windowBytes = Math.max(this.packetBytes, this.windowBytes - bytes);
  }
}
