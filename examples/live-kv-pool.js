// A server exports memory, and clients keep KV-cache blocks in it. The server runs no code for any access.
// Run: node examples/live-kv-pool.js
import { fork } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { openEndpoint } from 'fabriclab/uet';

const BLOCK = { tokens: 16, bytes: 2 ** 18 };
const SLOTS = 256;
/** The pool begins with a table. A slot's entry has the id of its block, and then whether the block is whole. */
const ENTRY_BYTES = 16;
const TABLE_BYTES = SLOTS * ENTRY_BYTES;

/** A block depends on all tokens up to its end, so it is named by them. 0 marks a free slot. */
function idOf(prefix) {
  return createHash('sha256').update(prefix.join()).digest().readBigUInt64BE() | 1n;
}

/** Stands for the model's prefill. */
function compute(id) {
  return Buffer.alloc(BLOCK.bytes, id.toString(16));
}

/** Claims the block's slot, unless a client has done so. An atomic makes sure that only one does. */
async function findSlot(endpoint, pool, id) {
  for (let probe = 0; probe < SLOTS; probe++) {
    const slot = (Number(id >> 32n) + probe) % SLOTS;
    const owner = await endpoint.compareSwap(pool, slot * ENTRY_BYTES, 'uint64', 0n, id);
    if (owner === 0n || owner === id) return { slot, isOurs: owner === 0n };
  }
  throw new Error('The pool is full.');
}

async function blockOf(endpoint, pool, id) {
  const { slot, isOurs } = await findSlot(endpoint, pool, id);
  const [flagOffset, dataOffset] = [slot * ENTRY_BYTES + 8, TABLE_BYTES + slot * BLOCK.bytes];
  if (!isOurs && (await endpoint.fetchAtomic(pool, flagOffset, 'read', 'uint64', 0n)) === 1n) {
    const data = Buffer.alloc(BLOCK.bytes);
    await endpoint.read(pool, dataOffset, data);
    return { data, wasPooled: true };
  }
  const data = compute(id);
  if (isOurs) {
    // Packets arrive in any order, so the flag waits for the write's completion.
    await endpoint.write(pool, dataOffset, data);
    await endpoint.atomic(pool, flagOffset, 'write', 'uint64', [1n]);
  }
  return { data, wasPooled: false };
}

async function client({ name, pool, tokens }) {
  const endpoint = await openEndpoint();
  const blocks = Math.floor(tokens.length / BLOCK.tokens);
  let pooled = 0;
  for (let block = 1; block <= blocks; block++) {
    const id = idOf(tokens.slice(0, block * BLOCK.tokens));
    const { data, wasPooled } = await blockOf(endpoint, pool, id);
    if (!data.equals(compute(id))) throw new Error(`Block ${block} came back changed.`);
    pooled += Number(wasPooled);
  }
  console.log(`${name}: read ${pooled} of ${blocks} blocks from the pool, and computed the rest.`);
  await endpoint.close();
}

async function server() {
  const endpoint = await openEndpoint();
  const memory = new Uint8Array(TABLE_BYTES + SLOTS * BLOCK.bytes);
  const pool = endpoint.register(memory, { access: ['read', 'write', 'atomic'] });
  const sharedPrompt = Array.from({ length: 48 * BLOCK.tokens }, (_, token) => token);
  for (const name of ['first client', 'second client']) {
    const tokens = [...sharedPrompt, ...Array(16 * BLOCK.tokens).fill(name)];
    const [status] = await once(fork(fileURLToPath(import.meta.url), [JSON.stringify({ name, pool, tokens })]), 'exit');
    process.exitCode ||= status;
  }
  await endpoint.close();
}

await (process.argv[2] ? client(JSON.parse(process.argv[2])) : server());
