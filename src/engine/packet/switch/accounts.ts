import type { LinkLayer } from '../link-layer.js';
import { LinkLocalKind } from '../record.js';

/** Where the packets that come in by one port and lane are booked until their last bit has left. */
export interface Account {
  /**
   * Books a packet that has plenty of room, so that it is no matter if some that have left are still booked. The queue
   * that it is to join holds `heldBytes`, and may hold `limitBytes` if it has memory of its own.
   */
  admit(bytes: number, heldBytes: number, limitBytes: number, nowPs: number): boolean;
  /** For one that `admit` refuses though the books are up to date. */
  admitBeyond?(bytes: number, nowPs: number): boolean;
  /** Whether `admit` would take so many bytes in any order, while the whole switch takes `allBytes`. */
  surelyAdmits(bytes: number, allBytes: number): boolean;
  release(bytes: number, atPs: number): void;
  /** If so, it is told ahead of time when a packet will have left. */
  readonly plansReleases: boolean;
}

/** Each egress queue has memory of its own. */
export class OwnQueues implements Account {
  readonly plansReleases = true;

  admit(bytes: number, heldBytes: number, limitBytes: number): boolean {
    return heldBytes + bytes <= limitBytes;
  }

  surelyAdmits(): boolean {
    return false;
  }

  release(): void {}
}

/** A switch's common memory, with dynamic thresholds: a user may hold a fraction of what is still free. */
export class SharedBuffer implements Account {
  readonly plansReleases = false;
  usedBytes = 0;
  /** How many of its users are paused. */
  pausedCount = 0;

  constructor(
    private readonly sizeBytes: number,
    private readonly fraction: number,
  ) {}

  /** When it holds so much more. */
  thresholdBytes(moreBytes: number): number {
    return this.fraction * (this.sizeBytes - this.usedBytes - moreBytes);
  }

  fits(bytes: number): boolean {
    return this.usedBytes + bytes <= this.sizeBytes;
  }

  admit(bytes: number, heldBytes: number): boolean {
    const fits = this.fits(bytes) && (heldBytes === 0 || heldBytes + bytes <= this.thresholdBytes(0));
    if (fits) this.usedBytes += bytes;
    return fits;
  }

  surelyAdmits(_bytes: number, allBytes: number): boolean {
    return this.usedBytes + allBytes <= this.thresholdBytes(allBytes);
  }

  release(bytes: number): void {
    this.usedBytes -= bytes;
  }
}

/** The port and lane by which an account's packets come. */
export interface Ingress {
  readonly linkLayer: LinkLayer;
  readonly port: number;
  readonly lane: number;
}

export interface PauseLimits {
  /** Unset: a fraction of the buffer that is free. */
  readonly xoffBytes: number | undefined;
  readonly resumeGapBytes: number;
  readonly headroomBytes: number;
}

/** PFC. A packet past the threshold pauses its port's lane and goes to headroom. */
export class PauseAccount implements Account {
  readonly plansReleases = false;
  private sharedBytes = 0;
  private headroomBytes = 0;
  private paused = false;

  constructor(
    private readonly buffer: SharedBuffer,
    private readonly limits: PauseLimits,
    private readonly ingress: Ingress,
  ) {}

  admit(bytes: number): boolean {
    const { buffer } = this;
    if (this.paused || this.sharedBytes + bytes > this.xoffBytes(0) || !buffer.fits(bytes)) return false;
    this.sharedBytes += bytes;
    buffer.usedBytes += bytes;
    return true;
  }

  admitBeyond(bytes: number, nowPs: number): boolean {
    const fits = this.headroomBytes + bytes <= this.limits.headroomBytes;
    if (fits) this.headroomBytes += bytes;
    // With nothing held there is no departure to come that could end the pause.
    this.announce(this.sharedBytes + this.headroomBytes > 0, nowPs);
    return fits;
  }

  surelyAdmits(bytes: number, allBytes: number): boolean {
    return this.sharedBytes + bytes <= this.xoffBytes(allBytes) && this.buffer.fits(allBytes);
  }

  /** Headroom is freed first, and the port resumes only with all of it, ready for the next pause. */
  release(bytes: number, nowPs: number): void {
    const fromHeadroom = Math.min(bytes, this.headroomBytes);
    this.headroomBytes -= fromHeadroom;
    this.sharedBytes -= bytes - fromHeadroom;
    this.buffer.release(bytes - fromHeadroom);
    if (!this.paused || this.headroomBytes > 0) return;
    this.announce(this.sharedBytes > 0 && this.sharedBytes >= this.xoffBytes(0) - this.limits.resumeGapBytes, nowPs);
  }

  private xoffBytes(moreBytes: number): number {
    return this.limits.xoffBytes ?? this.buffer.thresholdBytes(moreBytes);
  }

  private announce(paused: boolean, nowPs: number): void {
    if (paused === this.paused) return;
    const { linkLayer, port, lane } = this.ingress;
    linkLayer.sendFrame(port, LinkLocalKind.Pause, lane, Number(paused), nowPs);
    this.buffer.pausedCount += paused ? 1 : -1;
    this.paused = paused;
  }
}

export interface CreditLimits {
  readonly blockBytes: number;
  /** With no more than this withheld, the sender still has credit for a whole round trip. */
  readonly spareBlocks: number;
}

/**
 * The sender had credit for the packet, so there is room. It gets the credit back when the packet has left; or, while it
 * cannot run short, later and in a batch.
 */
export class LinkCreditAccount implements Account {
  readonly plansReleases = true;
  /** Of the packets that have come; and of those among them that have begun to leave. */
  private withheldBlocks = 0;
  private owedBlocks = 0;

  constructor(
    private readonly limits: CreditLimits,
    private readonly ingress: Ingress,
  ) {}

  admit(bytes: number, _heldBytes: number, _limitBytes: number, nowPs: number): boolean {
    this.withheldBlocks += Math.ceil(bytes / this.limits.blockBytes);
    if (this.withheldBlocks > this.limits.spareBlocks && this.owedBlocks > 0) this.pay(nowPs);
    return true;
  }

  surelyAdmits(): boolean {
    return false;
  }

  release(bytes: number, atPs: number): void {
    this.owedBlocks += Math.ceil(bytes / this.limits.blockBytes);
    if (this.withheldBlocks > this.limits.spareBlocks) this.pay(atPs);
  }

  private pay(atPs: number): void {
    const { linkLayer, port, lane } = this.ingress;
    linkLayer.sendFrame(port, LinkLocalKind.Credit, lane, this.owedBlocks, atPs);
    this.withheldBlocks -= this.owedBlocks;
    this.owedBlocks = 0;
  }
}
