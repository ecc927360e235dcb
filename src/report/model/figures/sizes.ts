import type { CollectiveSweep } from '../../../analysis/collective-sweep.js';

/** Each method, from the size at which it takes over. */
export function methodsText({ rows }: CollectiveSweep): string {
  const names = rows.map(
    ({ algorithm, protocol, fallback }) => `${algorithm}/${protocol}${fallback ? ` then ${fallback.algorithm}` : ''}`,
  );
  const changes = rows.flatMap(({ sizeBytes }, index) =>
    names[index] === names[index - 1] ? [] : `${names[index]} from ${sizeBytes}`,
  );
  return changes.length === 0 ? '' : `Algorithm: ${changes.join(', ')}`;
}

export function meanBusbwGBps({ rows }: CollectiveSweep): number {
  return rows.reduce((sum, { busbwGBps = 0 }) => sum + busbwGBps, 0) / Math.max(1, rows.length);
}

export function skippedText({ skippedBytes }: CollectiveSweep): string {
  return skippedBytes.length > 0 ? `Left out, as too small for the ranks: ${skippedBytes.join(', ')}` : '';
}

export function countWrongValues({ rows }: CollectiveSweep): number {
  return rows.reduce((sum, { check }) => sum + (check?.wrong ?? 0), 0);
}
