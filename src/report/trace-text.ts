import { formatCount, formatTimeUs } from '../core/format.js';
import type { TraceResult } from '../result/trace.js';
import { table } from './layout.js';

const HEAD = ['', 'format', 'ranks', 'collectives', 'messages', 'time', 'compute', 'waiting', 'exposed communication'];

export function tracesText(results: readonly TraceResult[]): string {
  const rows = results.map(({ name, format, ranks, collectives, messages, ...times }) => [
    ...[name, format, ...[ranks, collectives, messages].map(formatCount)],
    ...[times.timeUs, times.computeUs, times.waitingUs, times.exposedCommUs].map((timeUs) =>
      timeUs === undefined ? '-' : formatTimeUs(timeUs),
    ),
  ]);
  return rows.length === 0 ? '' : table(HEAD, rows, 2);
}
