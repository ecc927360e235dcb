import type { Endpoint } from '../endpoint.js';

export enum PerfTag {
  /** Answered by the key of the server's memory. */
  Hello = 1,
  /** Answered by as many bytes. */
  Ping,
  OrderedPing,
  /** Not answered. */
  Stream,
}

export const MOST_PERF_BYTES = 2 ** 26;
const STREAM_RECEIVES = 16;

/** Keeps nothing for a client, so any number may come and go. Ends by the signal's error, or the endpoint's. */
export async function servePerf(endpoint: Endpoint, signal?: AbortSignal): Promise<void> {
  // Nobody reads what it holds, so all tests share it.
  const memory = new Uint8Array(MOST_PERF_BYTES);
  const { key } = endpoint.register(memory, { access: ['read', 'write'], idempotent: true });
  const keyNote = Buffer.from(String(key));
  const serve = async (tag: PerfTag): Promise<void> => {
    const delivery = tag === PerfTag.OrderedPing ? 'rod' : 'rud';
    for (;;) {
      if (tag !== PerfTag.Stream) await endpoint.ready(signal);
      const message = await endpoint.receive(memory, { tag, signal, skipLonger: true });
      if (tag !== PerfTag.Stream)
        endpoint
          .send(message.source, tag === PerfTag.Hello ? keyNote : message.data, { tag, delivery })
          .catch(() => undefined);
    }
  };
  const streams = Array.from({ length: STREAM_RECEIVES }, () => PerfTag.Stream);
  await Promise.all([PerfTag.Hello, PerfTag.Ping, PerfTag.OrderedPing, ...streams].map(serve));
}
