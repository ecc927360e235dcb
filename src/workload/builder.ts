import { InputError } from '../core/errors.js';
import { formatCount } from '../core/format.js';
import { type Milestone, OperationKind, type Program } from './program.js';

export const MAX_FLOWS = 8_000_000;

/** Collects the operations of one job after another into a Program. */
export class ProgramBuilder {
  private readonly kind: number[] = [];
  private readonly rank: number[] = [];
  private readonly amount: number[] = [];
  private readonly notBeforePs: number[] = [];
  private readonly prerequisites: number[] = [];
  private readonly connection: number[] = [];
  private readonly job: number[] = [];
  private readonly edges = { source: [] as number[], target: [] as number[], milestone: [] as number[] };
  private readonly connections = {
    source: [] as number[],
    destination: [] as number[],
    network: [] as number[],
    trafficClass: [] as number[],
  };
  private readonly labels = new Map<number, string>();
  private readonly jobNames: string[] = [];
  private jobStartPs = 0;
  private jobClass = 0;
  private flowCount = 0;
  private totalBytes = 0;

  /** Times given from here on count from `startPs`. */
  beginJob(name: string, startPs: number, trafficClass = 0): void {
    this.jobClass = trafficClass;
    this.jobNames.push(name);
    this.jobStartPs = startPs;
  }

  /** Lets a generator refuse before it has spent the memory. */
  expectFlows(count: number): void {
    const total = this.flowCount + count;
    if (total > MAX_FLOWS) {
      throw new InputError(`this makes about ${formatCount(total)} flows; the limit is ${formatCount(MAX_FLOWS)}.`);
    }
  }

  connect(source: number, destination: number, network = 0): number {
    this.connections.destination.push(destination);
    this.connections.network.push(network);
    this.connections.trafficClass.push(this.jobClass);
    return this.connections.source.push(source) - 1;
  }

  send(connection: number, bytes: number, atPs = 0): number {
    this.expectFlows(1);
    this.flowCount++;
    this.totalBytes += bytes;
    return this.add(OperationKind.Send, this.connections.source[connection], bytes, atPs, connection);
  }

  compute(rank: number, durationPs: number): number {
    return this.add(OperationKind.Compute, rank, durationPs);
  }

  /** Passes at the `signals`-th signal, however many prerequisites it is given. */
  wait(rank: number, signals: number): number {
    const operation = this.add(OperationKind.Wait, rank, 0);
    this.prerequisites[operation] = signals;
    return operation;
  }

  dispenser(rank: number): number {
    return this.add(OperationKind.Dispense, rank, 0);
  }

  order(first: number, milestone: Milestone, then: number): void {
    this.edges.source.push(first);
    this.edges.milestone.push(milestone);
    this.edges.target.push(then);
    if (this.kind[then] !== OperationKind.Wait) this.prerequisites[then]++;
  }

  label(operation: number, name: string): void {
    this.labels.set(operation, name);
  }

  build(): Program {
    const { edges, connections } = this;
    const firstEdge = new Int32Array(this.kind.length + 1);
    for (const source of edges.source) firstEdge[source + 1]++;
    for (let operation = 0; operation < this.kind.length; operation++) firstEdge[operation + 1] += firstEdge[operation];
    const nextEdge = firstEdge.slice();
    const edgeTarget = new Int32Array(edges.source.length);
    const edgeMilestone = new Uint8Array(edges.source.length);
    edges.source.forEach((source, edge) => {
      edgeTarget[nextEdge[source]] = edges.target[edge];
      edgeMilestone[nextEdge[source]++] = edges.milestone[edge];
    });
    const messages = new Int32Array(connections.source.length);
    for (const connection of this.connection) if (connection >= 0) messages[connection]++;
    return {
      kind: new Uint8Array(this.kind),
      rank: new Int32Array(this.rank),
      amount: new Float64Array(this.amount),
      notBeforePs: new Float64Array(this.notBeforePs),
      prerequisites: new Int32Array(this.prerequisites),
      connection: new Int32Array(this.connection),
      job: new Uint16Array(this.job),
      firstEdge,
      edgeTarget,
      edgeMilestone,
      connections: {
        source: new Int32Array(connections.source),
        destination: new Int32Array(connections.destination),
        network: new Uint8Array(connections.network),
        trafficClass: new Uint8Array(connections.trafficClass),
        messages,
      },
      labels: this.labels,
      jobNames: this.jobNames,
      flowCount: this.flowCount,
      totalBytes: this.totalBytes,
    };
  }

  private add(kind: OperationKind, rank: number, amount: number, atPs = 0, connection = -1): number {
    this.rank.push(rank);
    this.amount.push(amount);
    this.notBeforePs.push(this.jobStartPs + atPs);
    this.prerequisites.push(0);
    this.connection.push(connection);
    this.job.push(this.jobNames.length - 1);
    return this.kind.push(kind) - 1;
  }
}
