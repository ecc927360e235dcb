import { ahead } from './header.js';

export enum SendState {
  Acknowledged,
  InFlight,
  ToResend,
}

/** One record a packet. The time is split in two words, since a second view of the array would cost a cache miss. */
enum Field {
  TimeHigh,
  TimeLow,
  StateAndSends,
  BytesAndEntropy,
  Count,
}

enum Packing {
  StateMask = 3,
  SendsShift = 2,
  TimeUnitPs = 0x40000000,
}

/** The sender's record of every packet from the cumulative ACK onward, in a ring that grows with the window. */
export class SendLog {
  /** Everything before this is acknowledged. */
  basePsn: number;
  nextPsn: number;
  resendCount = 0;
  inFlightCount = 0;
  resendBytes = 0;
  private mask: number;
  private words: Int32Array;
  /** No packet before this waits to be resent. */
  private resendFromPsn: number;
  /** The selective bitmap applied last. Most of the next one will repeat it. */
  private seenBasePsn = 0;
  private seenLow = 0;
  private seenHigh = 0;

  constructor(firstPsn: number, expectedPackets: number) {
    this.basePsn = firstPsn;
    this.nextPsn = firstPsn;
    this.resendFromPsn = firstPsn;
    this.mask = (1 << (32 - Math.clz32(Math.min(63, expectedPackets - 1)))) - 1;
    this.words = new Int32Array((this.mask + 1) * Field.Count);
  }

  stateOf(psn: number): SendState {
    if (!this.holds(psn)) return SendState.Acknowledged;
    return this.words[this.recordOf(psn) | Field.StateAndSends] & Packing.StateMask;
  }

  sendsOf(psn: number): number {
    return this.words[this.recordOf(psn) | Field.StateAndSends] >> Packing.SendsShift;
  }

  bytesOf(psn: number): number {
    return this.words[this.recordOf(psn) | Field.BytesAndEntropy] & 0xffff;
  }

  entropyOf(psn: number): number {
    return this.words[this.recordOf(psn) | Field.BytesAndEntropy] >>> 16;
  }

  sentAtPs(psn: number): number {
    const record = this.recordOf(psn);
    return this.words[record | Field.TimeHigh] * Packing.TimeUnitPs + this.words[record | Field.TimeLow];
  }

  /** Records a new packet and gives its number. */
  append(nowPs: number, wireBytes: number, entropy: number): number {
    const psn = this.nextPsn;
    if (((psn - this.basePsn) | 0) > this.mask) this.grow();
    this.nextPsn = (psn + 1) | 0;
    this.write(psn, nowPs, 1, wireBytes | (entropy << 16));
    return psn;
  }

  /** The packet must be in flight. */
  markToResend(psn: number): void {
    this.words[this.recordOf(psn) | Field.StateAndSends] += SendState.ToResend - SendState.InFlight;
    this.inFlightCount--;
    if (this.resendCount++ === 0 || ahead(psn, this.resendFromPsn) < 0) this.resendFromPsn = psn;
    this.resendBytes += this.bytesOf(psn);
  }

  /** The lowest number that waits to be resent. There must be one. */
  nextToResend(): number {
    while (this.stateOf(this.resendFromPsn) !== SendState.ToResend) this.resendFromPsn = (this.resendFromPsn + 1) | 0;
    return this.resendFromPsn;
  }

  markResent(psn: number, nowPs: number, entropy: number): void {
    const wireBytes = this.bytesOf(psn);
    this.resendCount--;
    this.resendBytes -= wireBytes;
    this.write(psn, nowPs, this.sendsOf(psn) + 1, wireBytes | (entropy << 16));
  }

  acknowledgeBefore(cumulativePsn: number): void {
    if (ahead(cumulativePsn, this.basePsn) <= 0 || ahead(cumulativePsn, this.nextPsn) > 0) return;
    for (let psn = this.basePsn; psn !== cumulativePsn; psn = (psn + 1) | 0) this.acknowledgeKnown(psn);
    this.basePsn = cumulativePsn;
  }

  /** For a packet that is in the log. Gives the first that is not acknowledged. */
  acknowledgeOne(psn: number): number {
    this.acknowledgeKnown(psn);
    return this.firstOpenPsn();
  }

  firstOpenPsn(): number {
    let psn = this.basePsn;
    while (psn !== this.nextPsn && this.stateOf(psn) === SendState.Acknowledged) psn = (psn + 1) | 0;
    return psn;
  }

  /** Bit `i` of the 64 stands for `firstPsn + i`. */
  acknowledgeBits(firstPsn: number, low: number, high: number): void {
    if ((low | high) === 0) return;
    const shift = ahead(firstPsn, this.seenBasePsn);
    this.acknowledgeWord(firstPsn, low & ~this.seenBits(shift));
    this.acknowledgeWord((firstPsn + 32) | 0, high & ~this.seenBits(shift + 32));
    this.seenBasePsn = firstPsn;
    this.seenLow = low;
    this.seenHigh = high;
  }

  /** When the packet that has been in flight longest was sent; Infinity if none is. */
  oldestSentPs(): number {
    let oldestPs = Infinity;
    for (let psn = this.basePsn, left = this.inFlightCount; left > 0; psn = (psn + 1) | 0) {
      if (!this.isInFlight(psn)) continue;
      left--;
      oldestPs = Math.min(oldestPs, this.sentAtPs(psn));
      // New packets leave in order, so none after this one can be older.
      if (this.sendsOf(psn) === 1) break;
    }
    return oldestPs;
  }

  /** The first packet from `fromPsn` on that is in flight and was sent by `latestPs`, or else `nextPsn`. */
  findSentBy(latestPs: number, fromPsn: number): number {
    for (let psn = fromPsn; psn !== this.nextPsn && this.inFlightCount > 0; psn = (psn + 1) | 0) {
      if (this.isInFlight(psn) && this.sentAtPs(psn) <= latestPs) return psn;
    }
    return this.nextPsn;
  }

  private isInFlight(psn: number): boolean {
    return (this.words[this.recordOf(psn) | Field.StateAndSends] & Packing.StateMask) === SendState.InFlight;
  }

  /** The 32 bits of the last bitmap from bit `from`, which may lie outside it. */
  private seenBits(from: number): number {
    if (from <= -32 || from >= 64) return 0;
    if (from <= 0) return this.seenLow << (0 - from);
    return from < 32 ? (this.seenLow >>> from) | (this.seenHigh << (32 - from)) : (this.seenHigh >>> (from - 32)) | 0;
  }

  private acknowledgeWord(firstPsn: number, bits: number): void {
    for (let left = bits; left !== 0; ) {
      const bit = 31 - Math.clz32(left);
      left ^= 1 << bit;
      const psn = (firstPsn + bit) | 0;
      if (this.holds(psn)) this.acknowledgeKnown(psn);
    }
  }

  /** The packet must be in the log. */
  private acknowledgeKnown(psn: number): void {
    const word = this.recordOf(psn) | Field.StateAndSends;
    const state = this.words[word] & Packing.StateMask;
    if (state === SendState.InFlight) {
      this.inFlightCount--;
    } else if (state === SendState.ToResend) {
      this.resendCount--;
      this.resendBytes -= this.bytesOf(psn);
    }
    this.words[word] -= state;
  }

  private holds(psn: number): boolean {
    return ((psn - this.basePsn) | 0) >= 0 && ((psn - this.nextPsn) | 0) < 0;
  }

  private recordOf(psn: number): number {
    return Math.imul(psn & this.mask, Field.Count);
  }

  private write(psn: number, nowPs: number, sends: number, bytesAndEntropy: number): void {
    const { words } = this;
    const record = this.recordOf(psn);
    const high = Math.floor(nowPs / Packing.TimeUnitPs);
    this.inFlightCount++;
    words[record | Field.TimeHigh] = high;
    words[record | Field.TimeLow] = nowPs - high * Packing.TimeUnitPs;
    words[record | Field.StateAndSends] = (sends << Packing.SendsShift) | SendState.InFlight;
    words[record | Field.BytesAndEntropy] = bytesAndEntropy;
  }

  /** With the old ring laid down twice, every number finds its record under the wider mask. */
  private grow(): void {
    const grown = new Int32Array(2 * this.words.length);
    grown.set(this.words);
    grown.set(this.words, this.words.length);
    this.words = grown;
    this.mask = 2 * this.mask + 1;
  }
}
