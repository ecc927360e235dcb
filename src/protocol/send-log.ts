import { Fifo } from '../core/fifo.js';
import { ahead } from './header.js';

export enum SendState {
  Acknowledged,
  InFlight,
  ToResend,
}

// One record a packet. The time takes the first two words.
enum Field {
  StateAndSends = 2,
  BytesAndEntropy = 3,
  Words = 4,
}

enum Packing {
  StateMask = 3,
  OneSend = 4,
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
  private timesPs: Float64Array;
  /** A bit for each record: selectively acknowledged. */
  private acknowledged: number[];
  /** No packet before this waits to be resent. */
  private resendFromPsn: number;
  /** No packet before this is in flight on its first transmission. */
  private firstSendsFromPsn: number;
  /** Resent packets in order of time, as pairs of number and count of sends. Stale pairs are skipped on reading. */
  private resent: Fifo<number> | undefined = undefined;

  constructor(firstPsn: number, expectedPackets: number) {
    this.basePsn = firstPsn;
    this.nextPsn = firstPsn;
    this.resendFromPsn = firstPsn;
    this.firstSendsFromPsn = firstPsn;
    this.mask = expectedPackets <= 32 ? 31 : 63;
    this.words = new Int32Array((this.mask + 1) * Field.Words);
    this.timesPs = new Float64Array(this.words.buffer);
    this.acknowledged = this.mask < 32 ? [0] : [0, 0];
  }

  get hasInFlight(): boolean {
    return this.oldestInFlight() !== this.nextPsn;
  }

  stateOf(psn: number): SendState {
    if (ahead(psn, this.basePsn) < 0 || ahead(psn, this.nextPsn) >= 0) return SendState.Acknowledged;
    if (this.acknowledged[(psn & this.mask) >> 5] & (1 << psn)) return SendState.Acknowledged;
    return this.words[this.recordOf(psn) + Field.StateAndSends] & Packing.StateMask;
  }

  sendsOf(psn: number): number {
    return this.words[this.recordOf(psn) + Field.StateAndSends] >> 2;
  }

  bytesOf(psn: number): number {
    return this.words[this.recordOf(psn) + Field.BytesAndEntropy] & 0xffff;
  }

  entropyOf(psn: number): number {
    return this.words[this.recordOf(psn) + Field.BytesAndEntropy] >>> 16;
  }

  sentAtPs(psn: number): number {
    return this.timesPs[this.recordOf(psn) >> 1];
  }

  /** Records a new packet and gives its number. */
  append(nowPs: number, wireBytes: number, entropy: number): number {
    const psn = this.nextPsn;
    if ((psn & 31) === 0) {
      // Whole words of the bitmap are claimed at once, so that none is shared by two turns of the ring.
      if (ahead(psn, this.basePsn & ~31) > this.mask) this.grow();
      this.acknowledged[(psn & this.mask) >> 5] = 0;
    }
    this.nextPsn = (psn + 1) | 0;
    this.write(psn, nowPs, 1, wireBytes | (entropy << 16));
    return psn;
  }

  /** The packet must be in flight. */
  markToResend(psn: number): void {
    this.words[this.recordOf(psn) + Field.StateAndSends] += SendState.ToResend - SendState.InFlight;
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
    const sends = this.sendsOf(psn) + 1;
    this.resendCount--;
    this.resendBytes -= wireBytes;
    this.write(psn, nowPs, sends, wireBytes | (entropy << 16));
    this.resent ??= new Fifo();
    this.dropStaleResends(this.resent);
    this.resent.push(psn);
    this.resent.push(sends);
  }

  acknowledgeBefore(cumulativePsn: number): void {
    if (ahead(cumulativePsn, this.basePsn) <= 0 || ahead(cumulativePsn, this.nextPsn) > 0) return;
    for (let psn = this.basePsn; psn !== cumulativePsn && this.resendCount > 0; psn = (psn + 1) | 0) {
      this.cancelResend(psn);
    }
    this.basePsn = cumulativePsn;
  }

  /** Bit `i` stands for `firstPsn + i`. */
  acknowledgeBits(firstPsn: number, bits: number): void {
    if (bits === 0) return;
    const shift = firstPsn & 31;
    this.acknowledgeWord(firstPsn & ~31, bits << shift);
    if (shift !== 0) this.acknowledgeWord(((firstPsn & ~31) + 32) | 0, bits >>> (32 - shift));
  }

  /** The packet that has been in flight longest, or `nextPsn` if there is none. */
  oldestInFlight(): number {
    let psn = ahead(this.firstSendsFromPsn, this.basePsn) < 0 ? this.basePsn : this.firstSendsFromPsn;
    while (psn !== this.nextPsn && !this.isInFlightOnSend(psn, 1)) psn = (psn + 1) | 0;
    this.firstSendsFromPsn = psn;
    if (this.resent === undefined) return psn;
    this.dropStaleResends(this.resent);
    if (this.resent.size === 0) return psn;
    const resentPsn = this.resent.peek();
    return psn === this.nextPsn || this.sentAtPs(resentPsn) < this.sentAtPs(psn) ? resentPsn : psn;
  }

  /** A word at a time, since most of a bitmap repeats the one before it. `firstPsn` is a multiple of 32. */
  private acknowledgeWord(firstPsn: number, bits: number): void {
    if (ahead(firstPsn, this.basePsn) <= -32 || ahead(firstPsn, this.nextPsn) >= 0) return;
    const { acknowledged } = this;
    const word = (firstPsn & this.mask) >> 5;
    for (let left = bits & ~acknowledged[word]; left !== 0 && this.resendCount > 0; left &= (left - 1) | 0) {
      this.cancelResend((firstPsn + 31 - Math.clz32(left & (0 - left))) | 0);
    }
    acknowledged[word] |= bits;
  }

  private cancelResend(psn: number): void {
    if (this.stateOf(psn) !== SendState.ToResend) return;
    this.resendCount--;
    this.resendBytes -= this.bytesOf(psn);
  }

  private isInFlightOnSend(psn: number, sends: number): boolean {
    return this.stateOf(psn) === SendState.InFlight && this.sendsOf(psn) === sends;
  }

  private dropStaleResends(resent: Fifo<number>): void {
    while (resent.size > 0 && !this.isInFlightOnSend(resent.peek(), resent.peek(1))) {
      resent.shift();
      resent.shift();
    }
  }

  private recordOf(psn: number): number {
    return (psn & this.mask) * Field.Words;
  }

  private write(psn: number, nowPs: number, sends: number, bytesAndEntropy: number): void {
    const record = this.recordOf(psn);
    this.timesPs[record >> 1] = nowPs;
    this.words[record + Field.StateAndSends] = sends * Packing.OneSend + SendState.InFlight;
    this.words[record + Field.BytesAndEntropy] = bytesAndEntropy;
  }

  /** With the old ring laid down twice, every number finds its record under the wider mask. */
  private grow(): void {
    const grown = new Int32Array(2 * this.words.length);
    grown.set(this.words);
    grown.set(this.words, this.words.length);
    this.words = grown;
    this.timesPs = new Float64Array(grown.buffer);
    this.acknowledged = this.acknowledged.concat(this.acknowledged);
    this.mask = 2 * this.mask + 1;
  }
}
