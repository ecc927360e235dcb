import { expect, test } from 'vitest';
import { Dcqcn } from '../../src/protocol/congestion/dcqcn.js';

const SETTINGS = {
  ...{ gain: 0.25, alphaPeriodPs: 100, increasePeriodPs: 100, increaseBytes: 1e6, fastRecoverySteps: 2 },
  ...{ additiveGbps: 4, hyperGbps: 40, leastGbps: 1, clampTarget: true },
};

test('cuts by alpha, climbs halfway back each period, and then raises its target', () => {
  const dcqcn = new Dcqcn(SETTINGS, { lineRateGbps: 160 });
  const rateAt = (nowPs) => {
    dcqcn.onSend(nowPs, 1);
    return dcqcn.rateGbps;
  };
  dcqcn.onNotice(0);
  dcqcn.onNotice(0);
  expect([99, 100, 200, 300].map(rateAt)).toEqual([40, 60, 70, (70 + 84) / 2]);
  dcqcn.onNotice(300);
  expect(dcqcn.rateGbps).toBe(77 * (1 - 0.75 ** 3 / 2));
});
