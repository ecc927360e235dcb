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
  resendBytes = 0;
  private mask: number;
  private words: Int32Array;
  /** No packet before this waits to be resent. */
  private resendFromPsn: number;
  /** The selective bitmap applied last. Most of the next one will repeat it. */
  private seenBasePsn = 0;
  private seenLow = 0;
  private seenHigh = 0;
  /** What was in flight when a timer last asked, newest first. Whatever was sent since is newer still. */
  private byAge: { psn: number; sends: number }[] | undefined = undefined;

  constructor(firstPsn: number, expectedPackets: number) {
    this.basePsn = firstPsn;
    this.nextPsn = firstPsn;
    this.resendFromPsn = firstPsn;
    this.mask = (1 << (32 - Math.clz32(Math.min(63, expectedPackets - 1)))) - 1;
    this.words = new Int32Array((this.mask + 1) * Field.Count);
  }

  stateOf(psn: number): SendState {
    if (((psn - this.basePsn) | 0) < 0 || ((psn - this.nextPsn) | 0) >= 0) return SendState.Acknowledged;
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
    for (let psn = this.basePsn; psn !== cumulativePsn && this.resendCount > 0; psn = (psn + 1) | 0)
      this.acknowledge(psn);
    this.basePsn = cumulativePsn;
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

  /** The packet that has been in flight longest, if any is. Sending keeps no order, as timers ask far less often. */
  oldestInFlight(): number | undefined {
    const isStale = ({ psn, sends }: { psn: number; sends: number }): boolean =>
      this.stateOf(psn) !== SendState.InFlight || this.sendsOf(psn) !== sends;
    const byAge = this.byAge ?? [];
    while (byAge.length > 0 && isStale(byAge[byAge.length - 1])) byAge.pop();
    if (byAge.length === 0) {
      for (let psn = this.nextPsn; psn !== this.basePsn; ) {
        psn = (psn - 1) | 0;
        if (this.stateOf(psn) === SendState.InFlight) byAge.push({ psn, sends: this.sendsOf(psn) });
      }
      byAge.sort((left, right) => this.sentAtPs(right.psn) - this.sentAtPs(left.psn));
    }
    this.byAge = byAge;
    return byAge.at(-1)?.psn;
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
      this.acknowledge((firstPsn + bit) | 0);
    }
  }

  private acknowledge(psn: number): void {
    const state = this.stateOf(psn);
    if (state === SendState.Acknowledged) return;
    if (state === SendState.ToResend) {
      this.resendCount--;
      this.resendBytes -= this.bytesOf(psn);
    }
    this.words[this.recordOf(psn) | Field.StateAndSends] -= state;
  }

  private recordOf(psn: number): number {
    return Math.imul(psn & this.mask, Field.Count);
  }

  private write(psn: number, nowPs: number, sends: number, bytesAndEntropy: number): void {
    const { words } = this;
    const record = this.recordOf(psn);
    const high = Math.floor(nowPs / Packing.TimeUnitPs);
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
