import type { Balancer, PathOutcome } from '../balancer.js';
import type { ConnectionContext } from '../congestion.js';

/** A path that loses a packet is charged this many, and so sits out as many rounds. */
const LOSS_PENALTY_PACKETS = 16;

/** Evens out the bytes sent on each path: a round passes over those that are ahead of it. */
export class LeastBytes implements Balancer {
  private readonly packetBytes: number;
  private readonly upperBits: number;
  private readonly sentBytes: number[];
  private turn: number;
  private roundBytes: number;

  constructor({ entropyValues, packetBytes, random }: ConnectionContext) {
    this.packetBytes = packetBytes;
    this.upperBits = random.bits() & 0xffff & -entropyValues;
    this.sentBytes = new Array(entropyValues).fill(0);
    this.turn = random.below(entropyValues);
    this.roundBytes = packetBytes;
  }

  nextEntropy(_nowPs: number, wireBytes: number): number {
    const { sentBytes } = this;
    while (sentBytes[this.turn] >= this.roundBytes) {
      this.turn = (this.turn + 1) % sentBytes.length;
      if (this.turn === 0) this.roundBytes += this.packetBytes;
    }
    // A request is charged in full, so that one that is lost is repeated on another path.
    sentBytes[this.turn] =
      Math.max(sentBytes[this.turn], this.roundBytes - this.packetBytes) + (wireBytes || this.packetBytes);
    return this.upperBits | this.turn;
  }

  onOutcome(entropy: number, outcome: PathOutcome): void {
    if (outcome === 'good' || outcome === 'marked') return;
    this.sentBytes[entropy & (this.sentBytes.length - 1)] = this.roundBytes + LOSS_PENALTY_PACKETS * this.packetBytes;
  }
}
