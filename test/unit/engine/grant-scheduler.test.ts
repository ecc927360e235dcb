// One egress port of a scheduled fabric. At 8 Gb/s a byte takes a nanosecond, and a full grant 100 ns.
import { expect, test } from 'vitest';
import { Claim, GrantScheduler } from '../../../src/engine/packet/switch/scheduled/grant-scheduler.js';

const NS = 1000;
const RTT_NS = 200;
/** Two round trips and two grants. */
const WINDOW_BYTES = 2 * RTT_NS + 2 * 100;

function portWith(grantShare = 1) {
  const port = { queuedBytes: 0 };
  const ports = { dataBytes: () => port.queuedBytes, links: [{ psPerByte: NS, setup: { rateGbps: 8 } }] };
  const settings = { grantBytes: 100, grantShare, egressQueue: { bytes: 500, drainPs: 0 } };
  const scheduler = new GrantScheduler(settings, ports, 0, RTT_NS * NS);
  let nowPs = 0;

  /** A new virtual output queue asks for `bytes`. */
  function request(name, bytes, isLocal = false) {
    const claim = new Claim(name, isLocal);
    scheduler.onRequest(claim, bytes);
    return claim;
  }

  /** Takes every turn up to `untilNs`. Gives each grant with its queue's total so far. */
  function grantsUntil(untilNs) {
    const grants = [];
    while (scheduler.nextTurnPs <= untilNs * NS) {
      nowPs = Math.max(nowPs, scheduler.nextTurnPs);
      const { index, grantedBytes } = scheduler.takeTurn(nowPs);
      grants.push(`${index} ${grantedBytes} at ${nowPs / NS}`);
    }
    nowPs = untilNs * NS;
    return grants;
  }

  return { port, scheduler, request, grantsUntil };
}

test('queues are granted in turn at the rate of the port, and no more than they asked for', () => {
  const { scheduler, request, grantsUntil } = portWith();
  request('a', 300);
  request('b', 130);
  expect(grantsUntil(1000)).toEqual(['a 100 at 0', 'b 100 at 100', 'a 200 at 200', 'b 130 at 300', 'a 300 at 330']);
  expect(scheduler.nextTurnPs).toBe(Infinity);
});

test('the grant share scales the rate', () => {
  const { request, grantsUntil } = portWith(1.25);
  request('a', 300);
  expect(grantsUntil(1000)).toEqual(['a 100 at 0', 'a 200 at 80', 'a 300 at 160']);
});

test('a port that has been idle saves up no grants', () => {
  const { request, grantsUntil } = portWith();
  grantsUntil(5000);
  request('a', 200);
  expect(grantsUntil(6000)).toEqual(['a 100 at 5000', 'a 200 at 5100']);
});

test('asking more often wins no more turns', () => {
  const { scheduler, request, grantsUntil } = portWith();
  const eager = request('a', 100);
  for (const bytes of [200, 300, 400]) scheduler.onRequest(eager, bytes);
  request('b', 400);
  expect(grantsUntil(300)).toEqual(['a 100 at 0', 'b 100 at 100', 'a 200 at 200', 'b 200 at 300']);
});

test('grants stop while the egress queue is over its limit', () => {
  const { port, request, grantsUntil } = portWith();
  request('a', 100);
  port.queuedBytes = 501;
  expect(grantsUntil(700)).toEqual([]);
  port.queuedBytes = 500;
  expect(grantsUntil(1000)).toEqual(['a 100 at 700']);
});

test('a queue with a window on its way is granted only as much as arrives', () => {
  const { scheduler, request, grantsUntil } = portWith();
  const claim = request('a', 10_000);
  expect(grantsUntil(2000)).toHaveLength(WINDOW_BYTES / 100);
  scheduler.onArrival(claim, 200);
  expect(grantsUntil(4000)).toEqual(['a 700 at 2000', 'a 800 at 2100']);
});

test('a queue at the egress leaf itself has no window', () => {
  const { request, grantsUntil } = portWith();
  request('a', 2000, true);
  expect(grantsUntil(10_000)).toHaveLength(20);
});

test('a repeated request gets one grant past the window, in case all of it was lost', () => {
  const { scheduler, request, grantsUntil } = portWith();
  const claim = request('a', 10_000);
  grantsUntil(2000);
  expect(scheduler.onRequest(claim, 11_000)).toBe(true);
  expect(grantsUntil(3000)).toEqual([]);
  expect(scheduler.onRequest(claim, 11_000)).toBe(false);
  expect(grantsUntil(4000)).toEqual(['a 700 at 3000']);
});

test('counts of bytes wrap at 32 bits', () => {
  const { scheduler, grantsUntil } = portWith();
  const start = 2 ** 31 - 50;
  const claim = Object.assign(new Claim('a', false), {
    requestedBytes: start,
    grantedBytes: start,
    arrivedBytes: start,
  });
  scheduler.onRequest(claim, (start + 150) | 0);
  expect(grantsUntil(1000)).toEqual([`a ${50 - 2 ** 31} at 0`, `a ${100 - 2 ** 31} at 100`]);
});
