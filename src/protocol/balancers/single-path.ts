import type { Balancer } from '../balancer.js';
import type { ConnectionContext } from '../congestion.js';

/** One random entropy value for the life of the connection, like a queue pair's UDP source port. */
export class SinglePath implements Balancer {
  private readonly entropy: number;

  constructor({ random }: ConnectionContext) {
    this.entropy = random.bits() & 0xffff;
  }

  nextEntropy(): number {
    return this.entropy;
  }
}
