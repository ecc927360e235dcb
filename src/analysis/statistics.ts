import jStat from 'jstat';

export interface Spread {
  mean: number;
  /** Half the width of the mean's 95% confidence interval. Left out for a single value. */
  ci95?: number;
  min: number;
  max: number;
}

export function measureSpread(values: readonly number[]): Spread {
  const count = values.length;
  const [min, max] = [Math.min(...values), Math.max(...values)];
  const mean = min === max ? min : values.reduce((sum, value) => sum + value, 0) / count;
  if (count < 2) return { mean, min, max };
  // Rounded, since its last bits differ between Node and browsers.
  const quantile = Number(jStat.studentt.inv(0.975, count - 1).toFixed(6));
  const variance = values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / (count - 1);
  return { mean, ci95: quantile * Math.sqrt(variance / count), min, max };
}

export function findMedian(values: readonly number[]): number {
  const sorted = values.toSorted((left, right) => left - right);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}
