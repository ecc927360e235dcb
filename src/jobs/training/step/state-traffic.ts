import type { Script } from '../../../workload/script/script.js';
import { joinParts, type LayerGroup } from './passes.js';
import { listStageChunks } from './pipeline.js';
import { type BucketTraffic, buildBucketTraffic } from './replicas.js';
import type { TrainingSettings } from './settings.js';

type After = readonly number[];

/** Chunks whose replicas keep their weights in step together: a stage's; or, with DualPipe, one that two stages hold. */
interface Holding {
  readonly stages: readonly number[];
  readonly chunks: readonly number[];
  readonly traffic: BucketTraffic;
  /** The last of its gathers, and of its sums; each kind goes in turn. */
  gathered: After;
  reduced: After;
  /** What the pass before the latest waited for: the next weights are fetched from then on. */
  prefetch: After;
  /** For sums that wait until the passes have ended. */
  finished: After;
}

interface PassOfChunk {
  readonly chunk: number;
  readonly isBackward: boolean;
  /** It completes the chunk's gradients. */
  readonly isLast: boolean;
}

/** Weaves the traffic of data parallelism, weights in and gradients out, into a step. A step begins after an update. */
export class StateTraffic {
  /** By chunk. */
  private readonly holdings: Holding[] = [];
  private readonly chunks: LayerGroup[];
  /** By chunk, until its first pass: for each bucket, the gathering of its new weights. */
  private readonly awaited = new Map<number, After[]>();
  /** Whether buckets travel while passes run. */
  private readonly isWoven: boolean;

  constructor(
    private readonly settings: TrainingSettings,
    private readonly script: Script,
    stageRanks: readonly (readonly number[])[],
    /** By chunk. */
    private readonly buckets: readonly (readonly LayerGroup[])[],
  ) {
    const { schedule, overlap, zero } = settings;
    const isMirrored = schedule === 'dualpipe';
    this.isWoven = overlap.includes('data') && !isMirrored;
    this.chunks = buckets.map(joinParts);
    for (const stage of stageRanks.keys()) {
      const [stages, chunks] = isMirrored
        ? [listStageChunks(settings, stage), [stage]]
        : [[stage], listStageChunks(settings, stage)];
      const ranks = stages.toSorted((left, right) => left - right).flatMap((holder) => stageRanks[holder]);
      const traffic = buildBucketTraffic(
        settings,
        ranks,
        chunks.flatMap((chunk) => buckets[chunk]),
      );
      const holding: Holding = { stages, chunks, traffic, gathered: [], reduced: [], prefetch: [], finished: [] };
      for (const chunk of chunks) {
        this.holdings[chunk] = holding;
        if (zero === 3) continue;
        const gathers = buckets[chunk].map(() => this.gather(holding, []));
        if (this.isWoven) this.awaited.set(chunk, gathers);
      }
    }
  }

  /** What a stage waits for before its first pass. */
  opening(stage: number): After {
    return this.isWoven ? [] : this.listHoldings(stage).flatMap(({ gathered }) => gathered);
  }

  /** Adds a pass through a chunk, bucket by bucket if they have traffic. */
  around(
    { chunk, isBackward, isLast }: PassOfChunk,
    pass: (part: LayerGroup, after: After) => After,
    after: After,
  ): After {
    const { zero } = this.settings;
    const [holding, awaited] = [this.holdings[chunk], this.awaited.get(chunk)];
    const sums = isBackward && (zero >= 2 || (isLast && this.isWoven));
    this.awaited.delete(chunk);
    if (zero < 3 && !sums && awaited === undefined) {
      const last = pass(this.chunks[chunk], after);
      if (isLast) this.finish(chunk, last);
      return last;
    }
    const order = [...this.buckets[chunk].keys()];
    return (isBackward ? order.reverse() : order).reduce((before, bucket) => {
      const weights =
        zero === 3 ? this.gather(holding, this.isWoven ? holding.prefetch : before) : (awaited?.[bucket] ?? []);
      holding.prefetch = before;
      const last = pass(this.buckets[chunk][bucket], before.concat(weights));
      if (sums) this.reduce(holding, isLast, last);
      return sums && !this.isWoven ? [...last, ...holding.reduced] : last;
    }, after);
  }

  /** A stage has the last of a chunk's gradients, and their sums are still to come. */
  finish(chunk: number, after: After): void {
    this.holdings[chunk].finished = [...this.holdings[chunk].finished, ...after];
  }

  /** From the end of each stage's passes, what its update waits for. */
  closing(ends: readonly After[]): After[] {
    for (const holding of new Set(this.holdings)) {
      if (holding.finished.length === 0) continue;
      const after = this.settings.overlap.includes('data')
        ? holding.finished
        : holding.stages.flatMap((stage) => ends[stage]);
      for (const _ of holding.chunks.flatMap((chunk) => this.buckets[chunk])) this.reduce(holding, true, after);
    }
    return ends.map((end, stage) => [...end, ...this.listHoldings(stage).flatMap(({ reduced }) => reduced)]);
  }

  private listHoldings(stage: number): Holding[] {
    return [...new Set(listStageChunks(this.settings, stage).map((chunk) => this.holdings[chunk]))];
  }

  private gather(holding: Holding, after: After): After {
    if (holding.traffic.gather.some(({ call }) => call.groups.length > 0))
      holding.gathered = this.script.calls(holding.traffic.gather, [...holding.gathered, ...after]);
    return holding.gathered;
  }

  private reduce(holding: Holding, isLast: boolean, after: After): void {
    const calls = [...holding.traffic.scatter, ...(isLast ? holding.traffic.sum : [])];
    if (calls.some(({ call }) => call.groups.length > 0))
      holding.reduced = this.script.calls(calls, [...holding.reduced, ...after]);
  }
}
