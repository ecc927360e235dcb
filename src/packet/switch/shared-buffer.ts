export interface IngressLimits {
  /** Unset: a fraction of the buffer that is free. */
  readonly xoffBytes: number | undefined;
  readonly headroomBytes: number;
}

/** What one ingress port has in the buffer, for PFC. */
export class IngressAccount {
  sharedBytes = 0;
  headroomBytes = 0;
  paused = false;

  constructor(readonly limits: IngressLimits) {}
}

/** A switch's common memory, with dynamic thresholds: a user may hold a fraction of what is still free. */
export class SharedBuffer {
  private usedBytes = 0;

  constructor(
    private readonly sizeBytes: number,
    private readonly fraction: number,
    private readonly resumeGapBytes: number,
  ) {}

  /** For a lossy class, whose egress queue now holds `heldBytes`. False if there is no room. */
  admit(heldBytes: number, bytes: number): boolean {
    const fits =
      (heldBytes === 0 || heldBytes + bytes <= this.thresholdBytes()) && this.usedBytes + bytes <= this.sizeBytes;
    if (fits) this.usedBytes += bytes;
    return fits;
  }

  release(bytes: number): void {
    this.usedBytes -= bytes;
  }

  /** For a lossless class. A packet past the threshold pauses its port and goes to headroom. False if that is full. */
  charge(account: IngressAccount, bytes: number): boolean {
    const withinShare = account.sharedBytes + bytes <= (account.limits.xoffBytes ?? this.thresholdBytes());
    if (!account.paused && withinShare && this.usedBytes + bytes <= this.sizeBytes) {
      account.sharedBytes += bytes;
      this.usedBytes += bytes;
      return true;
    }
    const fits = account.headroomBytes + bytes <= account.limits.headroomBytes;
    if (fits) account.headroomBytes += bytes;
    // With nothing held there is no departure to come that could end the pause.
    account.paused = account.sharedBytes + account.headroomBytes > 0;
    return fits;
  }

  /** Headroom is freed first, and the port resumes only with all of it, ready for the next pause. */
  discharge(account: IngressAccount, bytes: number): void {
    const fromHeadroom = Math.min(bytes, account.headroomBytes);
    account.headroomBytes -= fromHeadroom;
    account.sharedBytes -= bytes - fromHeadroom;
    this.usedBytes -= bytes - fromHeadroom;
    if (!account.paused || account.headroomBytes > 0) return;
    const xonBytes = (account.limits.xoffBytes ?? this.thresholdBytes()) - this.resumeGapBytes;
    account.paused = account.sharedBytes > 0 && account.sharedBytes >= xonBytes;
  }

  private thresholdBytes(): number {
    return this.fraction * (this.sizeBytes - this.usedBytes);
  }
}
