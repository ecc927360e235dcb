import fc from 'fast-check';
import { expect, test } from 'vitest';
import { measureSpread } from '../../src/analysis/statistics.js';
import { addSample, emptyDistribution, jainIndex, summarise } from '../../src/core/distribution.js';
import { EventHeap } from '../../src/core/event-heap.js';
import { parseBytes, parseRateGbps, parseTimePs } from '../../src/core/units.js';
import { searching } from '../support/searching.js';

function distributionOf(values) {
  const distribution = emptyDistribution();
  for (const value of values) addSample(distribution, value);
  return distribution;
}

test('units', () => {
  expect(['2MB', '2MiB', '2e6', '1,024', '1.5 kB'].map(parseBytes)).toEqual([2e6, 2 ** 21, 2e6, 1024, 1500]);
  expect(['400Gbps', '400G', '400 Gb/s', '50GB/s', '0.4Tbps'].map(parseRateGbps)).toEqual([400, 400, 400, 400, 400]);
  expect(['1us', '1µs', '2.5ms', '0'].map(parseTimePs)).toEqual([1e6, 1e6, 2.5e9, 0]);
  for (const size of ['2Mb', '1,5MB', '-1', '0.5']) expect(() => parseBytes(size)).toThrow(size);
  for (const rate of ['400', '400GB']) expect(() => parseRateGbps(rate)).toThrow(rate);
});

test('the heap gives events by time, then by code', () => {
  const property = fc.property(fc.array(fc.tuple(fc.nat(9), fc.nat(9)), { size: 'large' }), (events) => {
    const heap = new EventHeap();
    for (const [timePs, code] of events) heap.push(timePs, code);
    expect(events.map(() => [heap.earliestPs, heap.pop()])).toEqual(events.toSorted());
    expect(heap.earliestPs).toBe(Infinity);
  });
  fc.assert(property, searching(50));
});

test.each([
  [200, 0],
  [200_000, 0.0007],
])('percentiles of the numbers 1 to %i are nearest-rank', (count, tolerance) => {
  const summary = summarise(distributionOf(Array.from({ length: count }, (_, index) => count - index)), 1);
  expect(summary).toMatchObject({ min: 1, mean: (count + 1) / 2, max: count });
  expect(Math.abs(summary.p50 - count / 2)).toBeLessThanOrEqual(tolerance * count);
  expect(Math.abs(summary.p99 - 0.99 * count)).toBeLessThanOrEqual(tolerance * count);
});

test('fairness', () => {
  expect(
    [
      [5, 5],
      [8, 0, 0, 0],
      [1, 3],
    ].map((values) => jainIndex(distributionOf(values))),
  ).toEqual([1, 0.25, 0.8]);
});

test("confidence follows Student's t", () => {
  expect(measureSpread([1, 2, 3, 4, 5]).ci95).toBeCloseTo(2.776 * Math.sqrt(2.5 / 5));
});
