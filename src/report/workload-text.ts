import { formatBytes, formatCount, formatPercent, formatTimePs, formatTimeUs } from '../core/format.js';
import { PS_PER_NS } from '../core/units.js';
import type { CollectiveResult, MemoryResult } from '../result/result.js';
import { table } from './layout.js';

const MOST_ROWS = 24;

function orDash<T>(value: T | undefined, format: (value: T) => string): string {
  return value === undefined ? '-' : format(value);
}

function formatGBps(rateGBps: number): string {
  return `${Number(rateGBps.toPrecision(4))} GB/s`;
}

function formatTimeNs(timeNs: number): string {
  return formatTimePs(timeNs * PS_PER_NS);
}

export function collectivesText(results: readonly CollectiveResult[], title = ''): string {
  const checks = results.some(({ check }) => check !== undefined);
  const rows = results
    .slice(0, MOST_ROWS)
    .map((result) => [
      ...[
        result.name,
        result.op,
        `${result.algorithm}/${result.protocol}${result.fallback ? `, then ${result.fallback.algorithm}` : ''}`,
      ],
      ...[formatCount(result.ranks), formatBytes(result.sizeBytes), orDash(result.timeUs, formatTimeUs)],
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
    results.length > MOST_ROWS ? `\nand ${formatCount(results.length - MOST_ROWS)} more, which --json lists` : '';
  return rows.length === 0 ? '' : table(head, rows, 3) + more;
}

export function memoriesText(results: readonly MemoryResult[], title = ''): string {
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
  return rows.length === 0 ? '' : table(head, rows, 2);
}
