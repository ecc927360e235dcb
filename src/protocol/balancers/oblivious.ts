import type { Random } from '../../core/random.js';
import type { Balancer } from '../balancer.js';
import type { ConnectionContext } from '../congestion.js';

/** Uses every entropy value once, then starts over in another order. */
export class Oblivious implements Balancer {
  protected readonly mask: number;
  private readonly random: Random;
  private readonly upperBits: number;
  private counter = 0;
  private key: number;

  constructor({ entropyValues, random }: ConnectionContext) {
    this.mask = entropyValues - 1;
    this.random = random;
    this.upperBits = random.bits() & 0xffff & ~this.mask;
    this.key = random.bits() & this.mask;
  }

  nextEntropy(): number {
    const entropy = this.upperBits | (this.counter ^ this.key);
    this.counter = (this.counter + 1) & this.mask;
    if (this.counter === 0) this.key = this.random.bits() & this.mask;
    return entropy;
  }
}
