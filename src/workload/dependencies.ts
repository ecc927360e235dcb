import { isWork, Milestone, OperationKind, type Program } from './program.js';

/** Follows a Program's edges as its operations pass their milestones, and says which can start. */
export class Dependencies {
  /** Signals received so far. */
  private readonly signals: Int32Array;
  /** By processor: when the computation that it has been given ends. */
  private readonly freePs = new Map<number, number>();

  constructor(
    private readonly program: Program,
    /** Hears of each send or computation once, with the earliest time at which it may start. */
    private readonly onReady: (operation: number, atPs: number) => void,
    /** For a bound on any run: no computation waits for another's processor. */
    private readonly isUnhindered = false,
  ) {
    this.signals = new Int32Array(program.kind.length);
  }

  /** Announces the work that needs nothing first, on the ranks that `isMine` accepts. */
  start(isMine: (rank: number) => boolean): void {
    const { kind, prerequisites, rank, notBeforePs } = this.program;
    for (let operation = 0; operation < kind.length; operation++) {
      if (prerequisites[operation] === 0 && isWork(kind[operation]) && isMine(rank[operation])) {
        this.release(operation, notBeforePs[operation]);
      }
    }
  }

  pass(operation: number, milestone: Milestone, nowPs: number): void {
    const { firstEdge, edgeMilestone, edgeTarget } = this.program;
    for (let edge = firstEdge[operation]; edge < firstEdge[operation + 1]; edge++) {
      if (edgeMilestone[edge] === milestone) this.signal(edgeTarget[edge], nowPs);
    }
  }

  private release(operation: number, readyPs: number): void {
    const { kind, connection, amount } = this.program;
    if (kind[operation] !== OperationKind.Compute || connection[operation] < 0 || this.isUnhindered) {
      this.onReady(operation, readyPs);
      return;
    }
    const startPs = Math.max(readyPs, this.freePs.get(connection[operation]) ?? 0);
    this.freePs.set(connection[operation], startPs + amount[operation]);
    this.onReady(operation, startPs);
  }

  private signal(operation: number, nowPs: number): void {
    const { kind, firstEdge, edgeTarget, prerequisites, notBeforePs } = this.program;
    const signals = ++this.signals[operation];
    if (kind[operation] === OperationKind.Dispense) {
      const edge = firstEdge[operation] + signals - 1;
      if (edge < firstEdge[operation + 1]) this.signal(edgeTarget[edge], nowPs);
    } else if (signals === prerequisites[operation]) {
      if (kind[operation] === OperationKind.Wait) this.pass(operation, Milestone.Completed, nowPs);
      else this.release(operation, Math.max(nowPs, notBeforePs[operation]));
    }
  }
}
