import type { ProgramBuilder } from '../../workload/builder.js';
import { OperationKind, type Program } from '../../workload/program.js';

/** What an excerpt's sends wait for among themselves, directly or through computation. */
export class SendOrder {
  /** By operation of the whole run that is kept: how many of its signals come from others that are. */
  private readonly signals = new Map<number, number>();
  private readonly steps: number[] = [];

  /** `sends` are the excerpt's, and `waiting` those of them that start inside it. */
  constructor(
    private readonly program: Program,
    private readonly sends: readonly number[],
    private readonly waiting: ReadonlySet<number>,
  ) {
    const reached = [...sends];
    for (const operation of reached) {
      for (const [target] of this.edgesFrom(operation)) {
        if (!this.signals.has(target) && !waiting.has(target)) reached.push(this.steps[this.steps.push(target) - 1]);
        this.signals.set(target, (this.signals.get(target) ?? 0) + 1);
      }
    }
  }

  /** Whether all that it waits for is in the excerpt. Otherwise it must not start before its flow-level time. */
  isDetermined(operation: number): boolean {
    return this.signals.get(operation) === this.program.prerequisites[operation];
  }

  /** Adds the steps between the sends, and the edges. `copies` has the sends, and `startPsOf` gives a step's earliest start. */
  addTo(
    builder: ProgramBuilder,
    copies: Map<number, number>,
    scale: number,
    startPsOf: (step: number) => number,
  ): void {
    const { kind, rank, amount, prerequisites } = this.program;
    for (const step of this.steps) {
      const signals = Math.min(prerequisites[step], this.signals.get(step) ?? 0);
      if (kind[step] === OperationKind.Wait) copies.set(step, builder.wait(rank[step], signals));
      else if (kind[step] === OperationKind.Dispense) copies.set(step, builder.dispenser(rank[step]));
      else copies.set(step, builder.compute(rank[step], scale * amount[step], startPsOf(step)));
    }
    for (const operation of [...this.sends, ...this.steps]) {
      for (const [target, milestone] of this.edgesFrom(operation))
        builder.order(copies.get(operation) as number, milestone, copies.get(target) as number);
    }
  }

  private *edgesFrom(operation: number): Generator<[target: number, milestone: number]> {
    const { firstEdge, edgeTarget, edgeMilestone, kind } = this.program;
    for (let edge = firstEdge[operation]; edge < firstEdge[operation + 1]; edge++) {
      const target = edgeTarget[edge];
      const isStep = kind[target] !== OperationKind.Send && kind[target] !== OperationKind.Bundle;
      if (isStep || this.waiting.has(target)) yield [target, edgeMilestone[edge]];
    }
  }
}
