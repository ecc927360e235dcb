import { ahead } from '../../protocol/header.js';
import type { Budget } from './budget.js';
import type { Response } from './response.js';

/** A context's guaranteed responses. Each is kept, to answer duplicates, until the initiator says that it has it. */
export class HeldResponses {
  /** The earliest, unless there is none. */
  firstPsn = 0;
  private readonly byPsn = new Map<number, Response>();

  constructor(private readonly budget: Budget) {}

  get isEmpty(): boolean {
    return this.byPsn.size === 0;
  }

  get(psn: number): Response | undefined {
    return this.byPsn.get(psn);
  }

  hold(psn: number, response: Response): void {
    if (this.isEmpty || ahead(psn, this.firstPsn) < 0) this.firstPsn = psn;
    this.byPsn.set(psn, response);
    this.budget.take(response.data?.length ?? 0);
  }

  clearUpTo(clearPsn: number): void {
    while (!this.isEmpty && (ahead(this.firstPsn, clearPsn) <= 0 || !this.byPsn.has(this.firstPsn))) {
      this.release(this.firstPsn);
      this.firstPsn = (this.firstPsn + 1) | 0;
    }
  }

  clear(): void {
    for (const psn of this.byPsn.keys()) this.release(psn);
  }

  private release(psn: number): void {
    const response = this.byPsn.get(psn);
    if (response !== undefined) this.budget.giveBack(response.data?.length ?? 0);
    this.byPsn.delete(psn);
  }
}
