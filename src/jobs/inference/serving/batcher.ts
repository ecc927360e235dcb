import { EventHeap } from '../../../core/event-heap.js';
import { Fifo } from '../../../core/fifo.js';
import { contextAt, meanContextTokens, type Transformer } from '../../../workload/models/transformer.js';
import { Batch } from './shard.js';

/** A request's stay on one tensor group. The batcher fills in its times; Infinity stands for never. */
export class BatchVisit {
  admittedPs = Infinity;
  prefilledPs = Infinity;
  leftPs = Infinity;

  constructor(
    readonly readyPs: number,
    /** Of its prompt: those that are in the cache, and all. */
    public cachedTokens: number,
    readonly promptTokens: number,
    /** Iterations after its prefill. */
    readonly decodes: number,
  ) {}
}

export interface BatchLimits {
  readonly requests: number;
  /** Of prompts, in one iteration. */
  readonly chunkTokens: number;
  readonly cacheTokens: number;
}

function pairsUpTo(model: Transformer, tokens: number): number {
  return tokens && tokens * meanContextTokens(model, tokens);
}

/**
 * Continuous batching on one tensor group. Requests are admitted in order, each with room for all its tokens. An
 * iteration costs the same to plan however many requests decode in it.
 */
export class Batcher {
  readonly batch = new Batch();
  /** What kept a request that was ready out of the last iteration. */
  heldBy: 'batch' | 'cache' | undefined;
  peakRequests = 0;
  peakCacheTokens = 0;
  private admitted = 0;
  private active = 0;
  private reservedTokens = 0;
  private iteration = 0;
  private readonly prefilling = new Fifo<number>();
  private prefilled: number[] = [];
  /** By the iteration after which they leave. */
  private readonly decoding = new EventHeap();
  /** By the iteration at which they outgrow a sliding window. */
  private readonly outgrowing = new EventHeap();
  /** The tokens that all who decode attend to, and how that grows with each iteration. */
  private context = 0;
  private growth = 0;

  /** `visits` are in the order in which they are ready. */
  constructor(
    private readonly model: Transformer,
    private readonly limits: BatchLimits,
    private readonly visits: readonly BatchVisit[],
  ) {}

  /** When it next has work, from `nowPs` on. */
  nextWorkPs(nowPs: number): number {
    return this.active > 0 ? nowPs : Math.max(nowPs, this.visits[this.admitted]?.readyPs ?? Infinity);
  }

  /** Fills `batch` for an iteration that begins now. */
  begin(nowPs: number): void {
    const { batch, prefilling, limits } = this;
    batch.promptTokens = batch.promptPairs = batch.promptContext = 0;
    this.heldBy = undefined;
    while (batch.promptTokens < limits.chunkTokens && (prefilling.size > 0 || this.admit(nowPs)))
      if (prefilling.size > 0) this.prefill();
    batch.decodeTokens = this.decoding.size;
    batch.decodePairs = this.context;
    batch.sampledTokens = this.decoding.size + this.prefilled.length;
  }

  end(nowPs: number): void {
    const { decoding, outgrowing, visits, model } = this;
    this.iteration++;
    this.context += this.growth;
    for (; outgrowing.earliestPs <= this.iteration; outgrowing.pop()) this.growth -= model.window?.layerShare ?? 0;
    while (decoding.earliestPs <= this.iteration) {
      const visit = visits[decoding.pop()];
      const position = visit.promptTokens + visit.decodes + 1;
      this.context -= contextAt(model, position);
      this.growth -= this.growthAt(position);
      this.release(visit, nowPs);
    }
    if (this.prefilled.length === 0) return;
    for (const index of this.prefilled) this.startDecoding(index, nowPs);
    this.prefilled = [];
  }

  private admit(nowPs: number): boolean {
    const { limits } = this;
    const visit = this.visits[this.admitted];
    if (visit === undefined || visit.readyPs > nowPs) return false;
    const tokens = this.roomFor(visit);
    if (this.active >= limits.requests) this.heldBy = 'batch';
    else if (this.active > 0 && this.reservedTokens + tokens > limits.cacheTokens) this.heldBy = 'cache';
    if (this.heldBy !== undefined) return false;
    visit.admittedPs = nowPs;
    this.reservedTokens += tokens;
    this.peakRequests = Math.max(this.peakRequests, ++this.active);
    this.peakCacheTokens = Math.max(this.peakCacheTokens, this.reservedTokens);
    if (visit.cachedTokens < visit.promptTokens) this.prefilling.push(this.admitted++);
    else this.startDecoding(this.admitted++, nowPs);
    return true;
  }

  private prefill(): void {
    const { batch, model } = this;
    const visit = this.visits[this.prefilling.peek()];
    const from = visit.cachedTokens;
    const to = Math.min(visit.promptTokens, from + this.limits.chunkTokens - batch.promptTokens);
    batch.promptTokens += to - from;
    batch.promptPairs += pairsUpTo(model, to) - pairsUpTo(model, from);
    batch.promptContext += contextAt(model, from) + to - from;
    visit.cachedTokens = to;
    if (to === visit.promptTokens) this.prefilled.push(this.prefilling.shift());
  }

  private startDecoding(index: number, nowPs: number): void {
    const visit = this.visits[index];
    const position = visit.promptTokens + 1;
    visit.prefilledPs = nowPs;
    if (visit.decodes === 0) {
      this.release(visit, nowPs);
      return;
    }
    this.decoding.push(this.iteration + visit.decodes, index);
    this.context += contextAt(this.model, position);
    this.growth += this.growthAt(position);
    const untilWindow = (this.model.window?.tokens ?? 0) - position;
    if (untilWindow > 0 && untilWindow <= visit.decodes) this.outgrowing.push(this.iteration + untilWindow, index);
  }

  private growthAt(position: number): number {
    const { window } = this.model;
    return window && position >= window.tokens ? 1 - window.layerShare : 1;
  }

  private roomFor({ promptTokens, decodes }: BatchVisit): number {
    return contextAt(this.model, promptTokens + decodes);
  }

  private release(visit: BatchVisit, nowPs: number): void {
    visit.leftPs = nowPs;
    this.active--;
    this.reservedTokens -= this.roomFor(visit);
  }
}
