import type { Balancer } from '../balancer.js';

/** One entropy value for the life of the connection, like a queue pair's UDP source port. */
export class SinglePath implements Balancer {
  private readonly entropy: number;

  constructor(bits: number) {
    this.entropy = bits & 0xffff;
  }

  nextEntropy(): number {
    return this.entropy;
  }
}
