/** What a record is charged for itself. */
const RECORD_BYTES = 512;

/** A limit on memory that peers can make an endpoint hold. */
export class Budget {
  private usedBytes = 0;

  constructor(private readonly limitBytes: number) {}

  hasRoomFor(bytes: number): boolean {
    return this.usedBytes + bytes + RECORD_BYTES <= this.limitBytes;
  }

  take(bytes: number): void {
    this.usedBytes += bytes + RECORD_BYTES;
  }

  giveBack(bytes: number): void {
    this.usedBytes -= bytes + RECORD_BYTES;
  }
}
