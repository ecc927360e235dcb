import { expect, test } from 'vitest';
import { carryBuildUp, measureBuildUp } from '../../../src/engine/sampled/build-up.js';

/** A flow comes at each of 10,000 instants, and takes 10 as flows. */
function sampleWith(delayOf) {
  const pieces = Array.from({ length: 10_001 }, (_, startPs) => ({ startPs }));
  return measureBuildUp(
    pieces,
    pieces.map(({ startPs }) => ({ flowPs: 10, packetPs: [10 + delayOf(startPs)] })),
  );
}

test('a backlog that has settled grows no further', () => {
  expect(
    carryBuildUp(
      sampleWith(() => 50),
      1e6,
      'high',
    ),
  ).toBe(0);
});

test('a delay that grows in step with the time goes on doing so, though it may stop', () => {
  const buildUp = sampleWith((startPs) => startPs / 100);
  expect(buildUp.power).toBeCloseTo(1, 2);
  // The mean delay in the sample is 50, and three times that in one that is three times as long.
  expect(carryBuildUp(buildUp, 30_000, 'usual')).toBeCloseTo(100, 0);
  expect(carryBuildUp(buildUp, 30_000, 'low')).toBe(0);
});
