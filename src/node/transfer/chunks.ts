export const CHUNK_BYTES = 2 ** 20;
const CHUNKS_UNDER_WAY = 8;

/** Has `begin` start each chunk in a buffer, a few ahead of `finish`. Both go in order. */
export async function pipelined(
  bytes: number,
  begin: (buffer: Uint8Array, chunk: number) => Promise<{ done: Promise<unknown> }>,
  finish: (buffer: Uint8Array, doneBytes: number) => Promise<void> | void,
): Promise<void> {
  const chunks = Math.ceil(bytes / CHUNK_BYTES);
  const buffers = Array.from({ length: Math.min(chunks, CHUNKS_UNDER_WAY) }, () => new Uint8Array(CHUNK_BYTES));
  const bufferOf = (chunk: number): Uint8Array =>
    buffers[chunk % CHUNKS_UNDER_WAY].subarray(0, Math.min(CHUNK_BYTES, bytes - chunk * CHUNK_BYTES));
  const underWay: Promise<unknown>[] = [];
  for (let chunk = 0; chunk < chunks; chunk++) {
    while (underWay.length < Math.min(CHUNKS_UNDER_WAY, chunks - chunk)) {
      const { done } = await begin(bufferOf(chunk + underWay.length), chunk + underWay.length);
      done.catch(() => undefined);
      underWay.push(done);
    }
    await underWay.shift();
    await finish(bufferOf(chunk), Math.min(bytes, (chunk + 1) * CHUNK_BYTES));
  }
}
