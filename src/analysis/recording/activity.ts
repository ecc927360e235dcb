import { PS_PER_US } from '../../core/units.js';
import type { EngineRun } from '../../engine/engine.js';
import type { ActivityTimeline, Span } from '../../result/recording.js';
import { buildTracks } from './tracks.js';

const SLICES = 400;
const MOST_TRACKS = 16;

/** The spans come by their start. Time that two share counts once. */
function measureBusyShares(spans: readonly Span[], sliceUs: number): number[] {
  const shares = new Float64Array(SLICES);
  let covered = 0;
  for (const { startUs, endUs } of spans) {
    const [start, end] = [Math.max(covered, startUs / sliceUs), Math.min(SLICES, endUs / sliceUs)];
    for (let slice = Math.floor(start); slice < end && start < end; slice++)
      shares[slice] += Math.min(end, slice + 1) - Math.max(start, slice);
    covered = Math.max(covered, end);
  }
  return Array.from(shares, (share) => Math.round(1000 * share) / 1000);
}

export function buildActivityTimeline(run: EngineRun): ActivityTimeline | undefined {
  const sliceUs = run.outcome.endPs / PS_PER_US / SLICES;
  const { tracks, allTracks } = buildTracks(run, { most: MOST_TRACKS });
  if (sliceUs === 0 || tracks.every(({ spans }) => spans.every(({ kind }) => kind === 'send'))) return undefined;
  const activities = tracks.map(({ spans, ...names }) => ({
    ...names,
    kinds: [...new Set(spans.map(({ kind }) => kind))].map((kind) => ({
      kind,
      busyShares: measureBusyShares(
        spans.filter((span) => span.kind === kind),
        sliceUs,
      ),
    })),
  }));
  return { sliceUs, tracks: activities, allTracks };
}
