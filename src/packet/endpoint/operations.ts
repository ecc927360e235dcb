import { carriedBytesOf, type Framing } from '../../protocol/settings.js';
import {
  emptyTally,
  type FlowColumns,
  type FlowTally,
  type OperationColumns,
  Phase,
  tallyFlow,
} from '../../result/measurement.js';
import type { Paths } from '../../topology/paths.js';
import { Dependencies } from '../../workload/dependencies.js';
import { journeyOf } from '../../workload/ideal.js';
import { loneFlowPs } from '../../workload/lone-flow.js';
import { Milestone, OperationKind, type Program } from '../../workload/program.js';
import type { PacketJob } from '../job.js';
import { TimerKind, type Timers } from './timers.js';

/** How far one thread's ranks have got through the Program. */
export class Operations {
  readonly program: Program;
  readonly columns: OperationColumns;
  readonly flowColumns: FlowColumns | undefined;
  readonly tally: FlowTally;
  /** The timers of each rank that this thread runs. */
  readonly timersOfRank: (Timers | undefined)[];
  finishedWork = 0;
  finishedFlows = 0;
  deliveredBytes = 0;
  /** The latest moment of progress, or of progress that is certain to come, such as a timed start. */
  activeUntilPs = 0;
  private readonly dependencies: Dependencies;

  constructor(
    private readonly job: PacketJob,
    private readonly paths: readonly Paths[],
  ) {
    const { program } = job;
    const rows = program.kind.length;
    this.program = program;
    this.columns = {
      phase: new Uint8Array(rows),
      startPs: new Float64Array(rows),
      deliveredBytes: new Float64Array(rows),
    };
    this.flowColumns = job.recordFlows
      ? {
          finishPs: new Float64Array(rows),
          retransmitted: new Int32Array(rows),
          requestsToSend: new Int32Array(program.connections.source.length),
        }
      : undefined;
    this.tally = emptyTally(program.jobNames.length);
    this.timersOfRank = new Array(job.networks[0].topology.endpointCount).fill(undefined);
    this.dependencies = new Dependencies(program, (operation, atPs) => this.schedule(operation, TimerKind.Start, atPs));
  }

  begin(): void {
    this.dependencies.start((rank) => this.timersOfRank[rank] !== undefined);
  }

  schedule(operation: number, kind: TimerKind, atPs: number, rank = this.program.rank[operation]): void {
    this.timersOfRank[rank]?.set(atPs, kind, operation);
    this.activeUntilPs = Math.max(this.activeUntilPs, atPs);
  }

  start(operation: number, nowPs: number): void {
    const { program } = this;
    this.columns.phase[operation] = Phase.Started;
    this.columns.startPs[operation] = nowPs;
    if (program.kind[operation] === OperationKind.Compute) {
      this.schedule(operation, TimerKind.Complete, nowPs + program.amount[operation]);
    } else {
      const { fabric } = this.job.networks[program.connections.network[program.connection[operation]]];
      this.schedule(operation, TimerKind.Submit, nowPs + fabric.sendDelayPs);
    }
  }

  /** Books payload that a receiver has accepted. True if it completes the message. */
  accept(message: number, payloadBytes: number, framing: Framing, nowPs: number): boolean {
    const { deliveredBytes } = this.columns;
    deliveredBytes[message] += payloadBytes;
    this.deliveredBytes += payloadBytes;
    if (nowPs > this.activeUntilPs) this.activeUntilPs = nowPs;
    const amount = this.program.amount[message];
    return deliveredBytes[message] >= amount && deliveredBytes[message] === carriedBytesOf(framing, amount);
  }

  pass(operation: number, milestone: Milestone, nowPs: number): void {
    this.dependencies.pass(operation, milestone, nowPs);
  }

  complete(operation: number, nowPs: number): void {
    const { program } = this;
    const job = program.job[operation];
    this.columns.phase[operation] = Phase.Finished;
    this.finishedWork++;
    this.tally.jobs[job].finishPs = Math.max(this.tally.jobs[job].finishPs, nowPs);
    if (this.flowColumns !== undefined) this.flowColumns.finishPs[operation] = nowPs;
    if (program.kind[operation] === OperationKind.Send) {
      const network = program.connections.network[program.connection[operation]];
      const bytes = program.amount[operation];
      const alonePs = loneFlowPs(
        journeyOf(program, operation, this.paths[network], this.job.networks[network].fabric),
        bytes,
      );
      this.finishedFlows++;
      tallyFlow(this.tally, job, bytes, nowPs - this.columns.startPs[operation], alonePs);
    }
    this.pass(operation, Milestone.Completed, nowPs);
  }
}
