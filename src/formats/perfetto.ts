import { remembered } from '../core/remembered.js';
import type { Track, Tracks } from '../result/recording.js';

interface ThreadRow {
  readonly thread: number;
  freeUs: number;
}

/** The viewer reads whole nanoseconds. Rounding the ends, not the lengths, keeps neighbours from overlapping. */
function inNs(timeUs: number): number {
  return Math.round(timeUs * 1000);
}

/** A track is a process. Slices of one thread must nest, so each kind of work gets as many threads as overlap. */
function* generateEvents({ job, name, spans }: Track, pid: number, nextThread: () => number): Generator<object> {
  const lanesByKind = new Map<string, ThreadRow[]>();
  yield { ph: 'M', pid, name: 'process_name', args: { name: `${job}, ${name}` } };
  yield { ph: 'M', pid, name: 'process_sort_index', args: { sort_index: pid } };
  for (const { kind, name: work, startUs, endUs, bytes } of spans) {
    const lanes = remembered(lanesByKind, kind, () => []);
    const free = lanes.find(({ freeUs }) => freeUs <= startUs);
    const lane = free ?? lanes[lanes.push({ thread: nextThread(), freeUs: 0 }) - 1];
    const [startNs, endNs, tid] = [inNs(startUs), inNs(endUs), lane.thread];
    if (free === undefined) yield { ph: 'M', pid, tid, name: 'thread_name', args: { name: kind } };
    lane.freeUs = endUs;
    const args = bytes === undefined ? undefined : { bytes };
    yield { ph: 'X', pid, tid, name: work, cat: kind, ts: startNs / 1000, dur: (endNs - startNs) / 1000, args };
  }
}

/** The JSON trace format that Perfetto and chrome://tracing open, a line at a time. */
export function* writePerfetto({ tracks, allTracks }: Tracks): Generator<string> {
  let [lastThread, separator] = [tracks.length, ''];
  yield `{"displayTimeUnit":"ns","metadata":${JSON.stringify({ tracks: tracks.length, allTracks })},"traceEvents":[`;
  for (const [index, track] of tracks.entries()) {
    for (const event of generateEvents(track, index + 1, () => ++lastThread)) {
      yield `${separator}\n${JSON.stringify(event)}`;
      separator = ',';
    }
  }
  yield '\n]}\n';
}
