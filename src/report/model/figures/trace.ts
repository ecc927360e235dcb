import { formatCount, formatTimeUs } from '../../../core/format.js';
import type { TraceResult } from '../../../jobs/trace/result.js';
import { type Block, table } from './blocks.js';
import { type Ranged, rangedText } from './ranges.js';

const HEAD = ['', 'format', 'ranks', 'collectives', 'messages', 'time', 'compute', 'waiting', 'exposed communication'];

export function tracesBlocks(results: readonly Ranged<TraceResult>[]): Block[] {
  const rows = results.map(({ name, format, ranks, collectives, messages, ranges, ...times }) => [
    ...[name, format, ...[ranks, collectives, messages].map(formatCount)],
    rangedText(times.timeUs, ranges?.['trace.timeUs'], formatTimeUs),
    ...[times.computeUs, times.waitingUs, times.exposedCommUs].map((timeUs) =>
      timeUs === undefined ? '-' : formatTimeUs(timeUs),
    ),
  ]);
  return table(HEAD, rows, 2);
}
