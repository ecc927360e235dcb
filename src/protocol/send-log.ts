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
const STATE_MASK = 3;
const ONE_SEND = 4;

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
    this.mask = 2 ** (32 - Math.clz32(Math.max(2, expectedPackets) - 1)) - 1;
    this.words = new Int32Array((this.mask + 1) * Field.Words);
    this.timesPs = new Float64Array(this.words.buffer);
  }

  get hasInFlight(): boolean {
    return this.oldestInFlight() !== this.nextPsn;
  }

  stateOf(psn: number): SendState {
    if (ahead(psn, this.basePsn) < 0 || ahead(psn, this.nextPsn) >= 0) return SendState.Acknowledged;
    return this.words[this.recordOf(psn) + Field.StateAndSends] & STATE_MASK;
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
    if (ahead(psn, this.basePsn) > this.mask) this.grow();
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
      this.acknowledge(psn);
    }
    this.basePsn = cumulativePsn;
  }

  /** Bit `i` stands for `firstPsn + i`. */
  acknowledgeBits(firstPsn: number, bits: number): void {
    for (let left = bits; left !== 0; left &= left - 1)
      this.acknowledge((firstPsn + 31 - Math.clz32(left & -left)) | 0);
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

  private acknowledge(psn: number): void {
    const state = this.stateOf(psn);
    if (state === SendState.Acknowledged) return;
    if (state === SendState.ToResend) {
      this.resendCount--;
      this.resendBytes -= this.bytesOf(psn);
    }
    this.words[this.recordOf(psn) + Field.StateAndSends] &= ~STATE_MASK;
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
    this.words[record + Field.StateAndSends] = sends * ONE_SEND + SendState.InFlight;
    this.words[record + Field.BytesAndEntropy] = bytesAndEntropy;
  }

  /** With the old ring laid down twice, every number finds its record under the wider mask. */
  private grow(): void {
    const grown = new Int32Array(2 * this.words.length);
    grown.set(this.words);
    grown.set(this.words, this.words.length);
    this.words = grown;
    this.timesPs = new Float64Array(grown.buffer);
    this.mask = 2 * this.mask + 1;
  }
}
