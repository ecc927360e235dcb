import { counted } from '../../core/format.js';
import { remembered } from '../../core/remembered.js';
import { PS_PER_US, psPerByte } from '../../core/units.js';
import { busBandwidthFactor } from '../../protocol/collective/collective.js';
import { carrierBetween, sharesDomain } from '../../workload/builder.js';
import { hostGbpsOf } from '../../workload/cluster.js';
import type { CollectiveRequest } from '../../workload/collectives/bundle.js';
import { Milestone } from '../../workload/program.js';
import { DryRun, type Estimates, type TraceReplay } from '../../workload/trace/dry-run.js';
import { describeOperation, NO_STREAM, type TraceGraph, TraceKind } from '../../workload/trace/graph.js';
import type { CollectiveContext, JobSite } from '../context.js';
import { requestsOf } from './requests.js';

/** What a job's time is set against. */
export interface TraceWork {
  readonly ranks: number;
  /** Of the busiest stream of any rank. */
  readonly computePs: number;
  /** How long the job would take if communication took no time. */
  readonly freePs: number;
  /** Calls that move data. */
  readonly collectives: number;
  readonly messages: number;
}

const ROUGH_LATENCY_PS = 5 * PS_PER_US;
/** Tells a sender that its receive has been posted. */
const GO_AHEAD_BYTES = 1;

/** Messages that no receive takes, or that their receive is too small for. */
export function messageWarnings({ file, graph }: TraceReplay, { partner }: DryRun): string[] {
  const doubts: [what: string, applies: (send: number) => boolean][] = [
    ['never received', (send) => partner[send] < 0],
    ['longer than the receive', (send) => partner[send] >= 0 && graph.bytes[send] > graph.bytes[partner[send]]],
  ];
  return doubts.flatMap(([what, applies]) => {
    const isDoubtful = (kind: number, operation: number): boolean => kind === TraceKind.Send && applies(operation);
    const { length } = graph.kind.filter(isDoubtful);
    if (length === 0) return [];
    const example = describeOperation(graph, graph.kind.findIndex(isDoubtful));
    return `${file}: ${counted(length, 'message is', 'messages are')} sent in full but ${what}, such as ${example}.`;
  });
}

function busiestStreamPs({ kind, rank, stream, streamCount }: TraceGraph, computePs: Estimates['computePs']): number {
  const sumsPs = new Map<number, number>();
  let busiestPs = 0;
  for (let operation = 0; operation < kind.length; operation++) {
    if (kind[operation] !== TraceKind.Compute || stream[operation] === NO_STREAM) continue;
    const key = rank[operation] * streamCount + stream[operation];
    const sumPs = (sumsPs.get(key) ?? 0) + computePs(operation);
    sumsPs.set(key, sumPs);
    busiestPs = Math.max(busiestPs, sumPs);
  }
  return busiestPs;
}

function roughPs({ setting, networks, endpoints }: JobSite, ranks: readonly number[], bytes: number): number {
  const first = endpoints[ranks[0]];
  const farthest = ranks.find((rank) => !sharesDomain(setting, first, endpoints[rank])) ?? ranks[0];
  const rateGbps = hostGbpsOf(networks, carrierBetween(setting, first, endpoints[farthest]));
  return ROUGH_LATENCY_PS + Math.round(bytes * psPerByte(rateGbps));
}

/** What the dry run has settled, without what it needed to do so. */
interface MatchedTrace extends Pick<DryRun, 'previous' | 'partner' | 'calls'> {
  readonly computePs: Estimates['computePs'];
  readonly requestOf: (parts: readonly number[]) => CollectiveRequest | undefined;
}

class TraceLowering {
  collectives = 0;
  messages = 0;
  /** By operation of the trace: the Program's that its prerequisites hold back, and the one that ends it. */
  private readonly entries: Int32Array;
  private readonly exits: Int32Array;
  private readonly exitMilestones: Uint8Array;
  private readonly needsGate: Uint8Array;
  private readonly hasPrerequisites: Uint8Array;
  private readonly connections = new Map<number, number>();
  /** By stream that takes turns. Those with an operation whose start is waited for do not, as no signal marks a turn's start. */
  private readonly processors = new Map<number, number>();
  private readonly fixedStreams = new Set<number>();

  constructor(
    private readonly context: CollectiveContext,
    private readonly replay: TraceReplay,
    private readonly matched: MatchedTrace,
  ) {
    const { graph } = replay;
    const { length } = graph.kind;
    this.entries = new Int32Array(length);
    this.exits = new Int32Array(length);
    this.exitMilestones = new Uint8Array(length);
    this.needsGate = new Uint8Array(length);
    this.hasPrerequisites = Uint8Array.from(this.matched.previous, (previous) => Number(previous >= 0));
    for (let edge = 0; edge < graph.edgeSource.length; edge++) {
      this.needsGate[graph.edgeSource[edge]] |= graph.edgeOnStart[edge];
      this.hasPrerequisites[graph.edgeTarget[edge]] = 1;
      if (graph.edgeOnStart[edge] && graph.kind[graph.edgeSource[edge]] === TraceKind.Compute)
        this.fixedStreams.add(this.streamKey(graph.edgeSource[edge]));
    }
  }

  lower(): void {
    const { kind, edgeSource, edgeTarget, edgeOnStart } = this.replay.graph;
    const { previous, partner, calls } = this.matched;
    for (let operation = 0; operation < kind.length; operation++) {
      const isWaitedFor = kind[operation] === TraceKind.Receive && this.waitsForReceive(partner[operation]);
      if (kind[operation] !== TraceKind.Collective) this.addOperation(operation, isWaitedFor);
    }
    for (const parts of calls) this.addCall(parts);
    for (let edge = 0; edge < edgeSource.length; edge++)
      this.order(edgeSource[edge], edgeTarget[edge], edgeOnStart[edge] === 1);
    for (let operation = 0; operation < kind.length; operation++) {
      if (previous[operation] >= 0 && !this.takesTurns(operation)) this.order(previous[operation], operation, false);
      if (kind[operation] === TraceKind.Receive) this.joinMessage(partner[operation], operation);
    }
  }

  private order(first: number, then: number, onStart: boolean): void {
    const milestone = onStart ? Milestone.Completed : this.exitMilestones[first];
    this.context.builder.order((onStart ? this.entries : this.exits)[first], milestone, this.entries[then]);
  }

  private streamKey(operation: number): number {
    const { rank, stream, streamCount } = this.replay.graph;
    return rank[operation] * streamCount + stream[operation];
  }

  /** Whether the run itself, and not the dry run, orders its stream. */
  private takesTurns(operation: number): boolean {
    const { kind, stream } = this.replay.graph;
    const isOnStream = kind[operation] === TraceKind.Compute && stream[operation] !== NO_STREAM;
    return isOnStream && !this.replay.keepsOrder && !this.fixedStreams.has(this.streamKey(operation));
  }

  private waitsForReceive(send: number): boolean {
    return this.replay.graph.bytes[send] > this.replay.eagerBytes;
  }

  private isLocal(send: number): boolean {
    return this.replay.graph.rank[send] === this.replay.graph.peer[send];
  }

  private addOperation(operation: number, isWaitedFor: boolean): void {
    const { builder, endpoints } = this.context;
    const { kind, rank, peer, bytes, place, placeNoun } = this.replay.graph;
    const host = endpoints[rank[operation]];
    let work: number;
    if (kind[operation] === TraceKind.Send && !this.isLocal(operation)) {
      // An empty message still takes a packet.
      work = this.send(rank[operation], peer[operation], Math.max(1, bytes[operation]));
      builder.label(work, `rank ${rank[operation]} ${placeNoun} ${place[operation]}`);
      this.exitMilestones[operation] = this.waitsForReceive(operation) ? Milestone.Completed : Milestone.Sent;
      this.messages++;
    } else if (this.takesTurns(operation)) {
      const processor = remembered(this.processors, this.streamKey(operation), () => builder.operationCount);
      work = builder.computeOn(processor, host, this.matched.computePs(operation));
    } else work = builder.compute(host, kind[operation] === TraceKind.Compute ? this.matched.computePs(operation) : 0);
    this.exits[operation] = work;
    this.entries[operation] = this.needsGate[operation] || isWaitedFor ? builder.compute(host, 0) : work;
    if (this.entries[operation] !== work) builder.order(this.entries[operation], Milestone.Completed, work);
  }

  private joinMessage(send: number, receive: number): void {
    const { builder } = this.context;
    const { rank } = this.replay.graph;
    const arrival = this.isLocal(send) ? Milestone.Completed : Milestone.Delivered;
    builder.order(this.exits[send], arrival, this.exits[receive]);
    if (!this.waitsForReceive(send)) return;
    const goAhead = this.isLocal(send) ? this.entries[receive] : this.send(rank[receive], rank[send], GO_AHEAD_BYTES);
    if (!this.isLocal(send)) builder.order(this.entries[receive], Milestone.Completed, goAhead);
    builder.order(goAhead, arrival, this.exits[send]);
  }

  /** The messages of two ranks queue on one connection. */
  private send(from: number, to: number, bytes: number): number {
    const { builder, endpoints } = this.context;
    const key = from * endpoints.length + to;
    const connection = remembered(this.connections, key, () => builder.connect(endpoints[from], endpoints[to]));
    return builder.send(connection, bytes);
  }

  private addCall(parts: readonly number[]): void {
    const { builder, endpoints, planner } = this.context;
    const members = this.replay.membersOf(parts[0]);
    const request = this.matched.requestOf(parts);
    const isFirst = request !== undefined && parts.every((part) => !this.hasPrerequisites[part]);
    const gates = isFirst ? [] : members.map((member) => builder.compute(endpoints[member], 0));
    const call = request && planner.add(this.context, request, members, gates);
    if (call) this.collectives++;
    for (const [place, part] of parts.entries()) {
      this.entries[part] = gates[place] ?? call?.entries[place];
      this.exits[part] = call?.exits[place] ?? gates[place];
    }
  }
}

/** Matches the trace's messages and calls, and gives what writes them. */
export function prepareReplay(
  site: JobSite,
  replay: TraceReplay,
  computePs: Estimates['computePs'],
): (context: CollectiveContext) => TraceWork {
  const { graph } = replay;
  const requestOf = requestsOf(graph);
  const dryRun = new DryRun(replay, {
    computePs,
    messagePs: (send) => roughPs(site, [graph.rank[send], graph.peer[send]], graph.bytes[send]),
    callPs: (parts) => {
      const request = requestOf(parts);
      if (request === undefined) return 0;
      const { op, ranks, count, elementBytes } = request.collective;
      return roughPs(site, replay.membersOf(parts[0]), count * elementBytes * busBandwidthFactor(op, ranks));
    },
  });
  for (const warning of messageWarnings(replay, dryRun)) site.warn(warning);
  const { previous, partner, calls, freeEndPs } = dryRun;
  const work = { ranks: graph.ranks, computePs: busiestStreamPs(graph, computePs), freePs: freeEndPs };
  return (context) => {
    const lowering = new TraceLowering(context, replay, { previous, partner, calls, computePs, requestOf });
    lowering.lower();
    return { ...work, collectives: lowering.collectives, messages: lowering.messages };
  };
}
