import { formatCount, formatTimeUs } from '../../../core/format.js';
import type { ActivityTimeline } from '../../../result/recording.js';
import { buildFigure, type Figure, type TimelinePanel } from './chart.js';
import { collectFaults } from './over-time.js';
import type { Subject } from './subject.js';
import { findExtent } from './values.js';

/** Over all fabrics. */
const MOST_TRACKS = 18;

/** Any work at all shows. */
function encodeTenths(shares: readonly number[]): string {
  return shares
    .map((share) => (share > 0 ? Math.max(1, Math.min(10, Math.round(10 * share))) : 0).toString(11))
    .join('');
}

function buildPanel({ name, style }: Subject, { sliceUs, tracks }: ActivityTimeline, most: number): TimelinePanel {
  const count = Math.min(most, tracks.length);
  const spread = Array.from(
    { length: count },
    (_, place) => tracks[Math.round((place * (tracks.length - 1)) / Math.max(1, count - 1))],
  );
  const hasJobs = new Set(tracks.map(({ job }) => job)).size > 1;
  return {
    name,
    style,
    sliceUs,
    tracks: spread.map((track) => ({
      name: hasJobs ? `${track.job}, ${track.name}` : track.name,
      lanes: track.kinds.map(({ kind, busyShares }) => ({ kind, busyTenths: encodeTenths(busyShares) })),
    })),
  };
}

export function timelineFigure(subjects: readonly Subject[]): Figure | undefined {
  const drawn = subjects.flatMap((subject) => {
    const { timeline, endUs = 0 } = subject.recording ?? {};
    return timeline && timeline.tracks.length > 0 ? [{ subject, timeline, endUs }] : [];
  });
  if (drawn.length === 0) return undefined;
  const most = Math.max(1, Math.floor(MOST_TRACKS / drawn.length));
  const panels = drawn.map(({ subject, timeline }) => buildPanel(subject, timeline, most));
  const found = new Set(panels.flatMap(({ tracks }) => tracks.flatMap(({ lanes }) => lanes.map(({ kind }) => kind))));
  const kinds = [...found].sort((left, right) => Number(right === 'compute') - Number(left === 'compute'));
  const [shown, all] = [panels[0].tracks.length, drawn[0].timeline.allTracks];
  const cut =
    shown < all ? `It has ${shown} of ${formatCount(all)} rows, spread evenly; run --perfetto exports more.` : '';
  const { faults, note } = collectFaults(subjects);
  const [, endUs] = findExtent(drawn.map((entry) => entry.endUs));
  const ends = drawn.map((entry) => `${entry.subject.name} ends at ${formatTimeUs(entry.endUs)}.`);
  return buildFigure(
    'What the ranks do',
    `A row has a lane for each kind of work, which is paler where that fills only part of the time. ${cut} ${note}`,
    [
      {
        choices: [],
        summary: `A timeline of ${kinds.join(', ')}. ${ends.join(' ')}`,
        chart: { kind: 'timeline', endUs, kinds, panels, faults },
      },
    ],
  );
}
