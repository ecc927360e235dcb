import type { Balancer, PathOutcome } from '../balancer.js';

/** One entropy value at a time, as ordered delivery needs. It takes the next when a packet with that one times out. */
export class OneLivePath implements Balancer {
  constructor(private entropy: number) {}

  nextEntropy(): number {
    return this.entropy & 0xffff;
  }

  onOutcome(entropy: number, outcome: PathOutcome): void {
    if (outcome === 'timeout' && entropy === this.nextEntropy()) this.entropy++;
  }
}
