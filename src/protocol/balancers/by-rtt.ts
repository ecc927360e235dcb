import type { Random } from '../../core/random.js';
import type { Balancer, PathOutcome } from '../balancer.js';
import type { ConnectionContext } from '../congestion.js';

const MEAN_GAIN = 1 / 32;
/** A path is slow when its round trip is this many times the mean. */
const SLOW_RATIO = 1.25;

/** Takes a set of paths in turn, and swaps any that proves slow or loses a packet for a new one. */
export class ByRtt implements Balancer {
  private readonly random: Random;
  /** An entropy value's low bits are its place here. */
  private readonly paths: number[];
  private turn = 0;
  private meanRttPs: number;

  constructor({ entropyValues, random, baseRttPs }: ConnectionContext) {
    this.random = random;
    this.paths = new Array(entropyValues).fill(-1);
    this.meanRttPs = baseRttPs;
  }

  nextEntropy(): number {
    const { paths } = this;
    this.turn = (this.turn + 1) & (paths.length - 1);
    if (paths[this.turn] < 0) paths[this.turn] = (this.random.bits() & 0xffff & -paths.length) | this.turn;
    return paths[this.turn];
  }

  onOutcome(entropy: number, outcome: PathOutcome, _nowPs: number, rttPs: number): void {
    const place = entropy & (this.paths.length - 1);
    const isBad = (outcome !== 'good' && outcome !== 'marked') || rttPs > SLOW_RATIO * this.meanRttPs;
    if (isBad && this.paths[place] === entropy) this.paths[place] = -1;
    if (rttPs > 0) this.meanRttPs += MEAN_GAIN * (rttPs - this.meanRttPs);
  }
}
