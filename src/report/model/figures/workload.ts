import { formatBytes, formatCount, formatPercent, formatTimePs, formatTimeUs } from '../../../core/format.js';
import { PS_PER_NS } from '../../../core/units.js';
import type { CollectiveResult } from '../../../jobs/collective/result.js';
import type { MemoryResult } from '../../../jobs/memory/result.js';
import { type Block, paragraph, table } from './blocks.js';
import { formatGBps } from './numbers.js';
import { type Ranged, rangedText } from './ranges.js';

const MOST_ROWS = 24;

function orDash<T>(value: T | undefined, format: (value: T) => string): string {
  return value === undefined ? '-' : format(value);
}

function formatTimeNs(timeNs: number): string {
  return formatTimePs(timeNs * PS_PER_NS);
}

export function collectivesBlocks(
  results: readonly Ranged<CollectiveResult>[],
  title = '',
  mostRows = MOST_ROWS,
): Block[] {
  const checks = results.some(({ check }) => check !== undefined);
  const rows = results
    .slice(0, mostRows)
    .map((result) => [
      ...[
        result.name,
        result.op,
        `${result.algorithm}/${result.protocol}${result.fallback ? `, then ${result.fallback.algorithm}` : ''}`,
      ],
      ...[formatCount(result.ranks), formatBytes(result.sizeBytes)],
      rangedText(result.timeUs, result.ranges?.['collective.timeUs'], formatTimeUs),
      ...[result.algbwGBps, result.busbwGBps].map((rate) => orDash(rate, formatGBps)),
      ...(checks
        ? [
            orDash(result.check, ({ wrong, values }) => `${formatCount(wrong)} of ${formatCount(values)}`),
            result.check?.digest ?? '-',
          ]
        : []),
    ]);
  const head = [
    title,
    'op',
    'algorithm',
    'ranks',
    'size',
    'time',
    'algbw',
    'busbw',
    ...(checks ? ['wrong', 'digest'] : []),
  ];
  const more =
    results.length > mostRows ? `and ${formatCount(results.length - mostRows)} more, which --json lists` : '';
  return [...table(head, rows, 3), ...paragraph(more)];
}

export function memoriesBlocks(results: readonly MemoryResult[], title = ''): Block[] {
  const rows = results.map((result) => [
    ...[result.name, `${result.op} ${result.accessBytes} B`],
    ...[result.bandwidthGBps, result.remoteGBps].map((rate) => orDash(rate, formatGBps)),
    orDash(result.stallShare, formatPercent),
    ...[
      result.latencyNs?.p50,
      result.latencyNs?.p99,
      result.latencyNs?.max,
      result.latencyBoundaryNs,
      result.steadyBoundaryNs,
    ].map((time) => orDash(time, formatTimeNs)),
  ]);
  const head = [title, 'access', 'bandwidth', 'remote', 'stalled', 'latency p50', 'p99', 'max', 'boundary', 'if long'];
  return table(head, rows, 2);
}
