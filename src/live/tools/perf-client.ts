import type { Mode } from '../delivery/tuning.js';
import type { Endpoint } from '../endpoint.js';
import { TransportError } from '../errors.js';
import { PerfTag } from './perf-server.js';

export const PERF_TESTS = ['latency', 'ping-pong', 'send', 'write', 'read'] as const;

export type PerfTest = (typeof PERF_TESTS)[number];

export interface PerfTask {
  readonly tests: readonly PerfTest[];
  readonly delivery: Mode;
  /** Of a message, but for the test of latency. */
  readonly bytes: number;
  readonly durationMs: number;
}

export interface PerfRow {
  readonly test: PerfTest;
  readonly bytes: number;
  readonly messages: number;
  /** Payload, in one direction at a time. */
  readonly goodputGbps: number;
  /** Half a round trip, of tests that wait for each answer. */
  readonly oneWayUs?: { readonly mean: number; readonly p50: number; readonly p99: number };
}

const LATENCY_BYTES = 64;
/** A stream keeps so much under way. */
const STREAM = { bytes: 2 ** 23, leastMessages: 2, mostMessages: 128 };
const HELLO_MS = 5000;

/** Repeats `step` on `lanes` at once. Gives the time of each, and of all. */
async function repeated(step: () => Promise<unknown>, lanes: number, durationMs: number): Promise<[number[], number]> {
  const [stepsMs, startMs]: [number[], number] = [[], performance.now()];
  const lane = async (): Promise<void> => {
    let beforeMs = performance.now();
    do {
      await step();
      const nowMs = performance.now();
      stepsMs.push(nowMs - beforeMs);
      beforeMs = nowMs;
    } while (beforeMs < startMs + durationMs);
  };
  await Promise.all(Array.from({ length: lanes }, lane));
  return [stepsMs, performance.now() - startMs];
}

async function timed(
  test: PerfTest,
  bytes: number,
  step: () => Promise<unknown>,
  durationMs: number,
): Promise<PerfRow> {
  const isEcho = test === 'latency' || test === 'ping-pong';
  const depth = Math.min(STREAM.mostMessages, Math.max(STREAM.leastMessages, Math.floor(STREAM.bytes / bytes)));
  await repeated(step, isEcho ? 1 : depth, durationMs / 2);
  const [stepsMs, wallMs] = await repeated(step, isEcho ? 1 : depth, durationMs);
  const messages = (isEcho ? 2 : 1) * stepsMs.length;
  const row = { test, bytes, messages, goodputGbps: (8 * bytes * messages) / wallMs / 1e6 };
  const sortedUs = Float64Array.from(stepsMs, (stepMs) => (1000 * stepMs) / 2).sort();
  const [p50, p99] = [0.5, 0.99].map((share) => sortedUs[Math.ceil(share * sortedUs.length) - 1]);
  return isEcho ? { ...row, oneWayUs: { mean: (1000 * wallMs) / messages, p50, p99 } } : row;
}

async function requestKey(endpoint: Endpoint, from: string, signal: AbortSignal): Promise<number> {
  const tag = PerfTag.Hello;
  await endpoint.send(from, new Uint8Array(0), { tag, signal });
  const patience = new AbortController();
  const timer = setTimeout(
    () => patience.abort(new TransportError('unsupported', `${from} is no "perf --serve".`)),
    HELLO_MS,
  );
  const answer = endpoint.receive(new Uint8Array(LATENCY_BYTES), { tag, from, signal: patience.signal });
  return Number(new TextDecoder().decode((await answer.finally(() => clearTimeout(timer))).data));
}

export async function measurePerf(
  endpoint: Endpoint,
  server: string,
  { tests, delivery, bytes, durationMs }: PerfTask,
  signal: AbortSignal,
): Promise<PerfRow[]> {
  const memory = { address: server, key: await requestKey(endpoint, server, signal) };
  const messageDelivery = delivery === 'rod' ? 'rod' : 'rud';
  const tag = delivery === 'rod' ? PerfTag.OrderedPing : PerfTag.Ping;
  const rows: PerfRow[] = [];
  for (const test of tests) {
    const [data, answer] = [0, 1].map(() => new Uint8Array(test === 'latency' ? LATENCY_BYTES : bytes).fill(1));
    const echo = (): Promise<unknown> =>
      Promise.all([
        endpoint.send(server, data, { tag, delivery: messageDelivery, signal }),
        endpoint.receive(answer, { tag, from: server, signal }),
      ]);
    const steps = {
      latency: echo,
      'ping-pong': echo,
      send: () => endpoint.send(server, data, { tag: PerfTag.Stream, delivery: messageDelivery, signal }),
      write: () => endpoint.write(memory, 0, data, { delivery, signal }),
      read: () => endpoint.read(memory, 0, answer, { delivery, signal }),
    };
    rows.push(await timed(test, data.length, steps[test], durationMs));
  }
  return rows;
}
