import { isWork, Milestone, OperationKind, type Program } from './program.js';

/** Follows a Program's edges as its operations pass their milestones, and says which can start. */
export class Dependencies {
  /** Signals received so far. */
  private readonly signals: Int32Array;

  constructor(
    private readonly program: Program,
    /** Hears of each send or computation once, with the earliest time at which it may start. */
    private readonly onReady: (operation: number, atPs: number) => void,
  ) {
    this.signals = new Int32Array(program.kind.length);
  }

  /** Announces the work that needs nothing first, on the ranks that `isMine` accepts. */
  start(isMine: (rank: number) => boolean): void {
    const { kind, prerequisites, rank, notBeforePs } = this.program;
    for (let operation = 0; operation < kind.length; operation++) {
      if (prerequisites[operation] === 0 && isWork(kind[operation]) && isMine(rank[operation])) {
        this.onReady(operation, notBeforePs[operation]);
      }
    }
  }

  pass(operation: number, milestone: Milestone, nowPs: number): void {
    const { firstEdge, edgeMilestone, edgeTarget } = this.program;
    for (let edge = firstEdge[operation]; edge < firstEdge[operation + 1]; edge++) {
      if (edgeMilestone[edge] === milestone) this.signal(edgeTarget[edge], nowPs);
    }
  }

  private signal(operation: number, nowPs: number): void {
    const { kind, firstEdge, edgeTarget, prerequisites, notBeforePs } = this.program;
    const signals = ++this.signals[operation];
    if (kind[operation] === OperationKind.Dispense) {
      const edge = firstEdge[operation] + signals - 1;
      if (edge < firstEdge[operation + 1]) this.signal(edgeTarget[edge], nowPs);
    } else if (signals === prerequisites[operation]) {
      if (kind[operation] === OperationKind.Wait) this.pass(operation, Milestone.Completed, nowPs);
      else this.onReady(operation, Math.max(nowPs, notBeforePs[operation]));
    }
  }
}
