/** To a tenth of a point, where `formatPercent` would round a difference away. */
export function formatFinePercent(share: number): string {
  return `${(100 * share).toFixed(1)}%`;
}

export function formatGBps(rateGBps: number): string {
  return `${Number(rateGBps.toPrecision(4))} GB/s`;
}
