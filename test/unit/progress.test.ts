import { expect, test } from 'vitest';
import { progressAsActivity, TimeLeft } from '../../src/report/progress.js';

test('the time left follows the pace since the first share, as of a resumed sweep', () => {
  const timeLeft = new TimeLeft();
  expect(timeLeft.describe('a', 0.5, 1000)).toBe('a');
  expect(timeLeft.describe('a', 0.51, 1500)).toBe('a');
  expect(timeLeft.describe('a', 0.75, 21_000)).toBe('about 20 s left; a');
  expect(timeLeft.describe('a', 0.8, 181_000)).toBe('about 2 min left; a');
  expect(timeLeft.describe('a', 1, 200_000)).toBe('a');
});

test("a run's progress never goes back", () => {
  const shares = [];
  const onProgress = progressAsActivity((_, share) => shares.push(share));
  for (const deliveredShare of [0.2, 0.6, 0, 0.7]) onProgress({ simulatedUs: 1, finishedFlows: 0, deliveredShare });
  expect(shares).toEqual([0.2, 0.6, 0.6, 0.7]);
});
