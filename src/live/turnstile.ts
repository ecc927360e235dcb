import { abortable } from './abort.js';

/** Counts operations under way, and lets those who wait for room pass in order. */
export class Turnstile {
  private underWay = 0;
  /** Of callers who have passed but not begun. They lapse when the event loop turns. */
  private reservations = 0;
  private lapse: NodeJS.Immediate | undefined = undefined;
  private readonly waiters = new Set<() => void>();

  constructor(private readonly depth: number) {}

  pass(signal: AbortSignal | undefined): Promise<void> {
    return abortable<void>(signal, ({ resolve }) => {
      this.waiters.add(resolve);
      this.admit();
      return () => this.waiters.delete(resolve);
    });
  }

  begin(): void {
    this.underWay++;
    this.reservations = Math.max(0, this.reservations - 1);
  }

  end(): void {
    this.underWay--;
    if (this.waiters.size > 0) this.admit();
  }

  private admit(): void {
    for (const wake of this.waiters) {
      if (this.underWay + this.reservations >= this.depth) return;
      this.waiters.delete(wake);
      this.reservations++;
      this.lapse ??= setImmediate(() => {
        [this.lapse, this.reservations] = [undefined, 0];
        this.admit();
      });
      wake();
    }
  }
}
