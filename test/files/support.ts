import { join } from 'node:path';
import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { expect } from 'vitest';
import { inspect, run } from '../../dist/index.js';
import { folderWith } from '../support/command.js';

export const ENGINES = ['packet', 'flow'];

/** What a byte of payload takes at 400 Gb/s, without headers. */
export const US_PER_BYTE = 8 / 400e3;

export function fileWith(content, name = 'input') {
  return join(folderWith({ [name]: content }), name);
}

export function lines(...texts) {
  return `${texts.join('\n')}\n`;
}

export function replay(path, accelerators, job = {}, more = {}) {
  return run({ cluster: { accelerators }, workload: { kind: 'trace', path, ...job }, fidelity: 'flow', ...more });
}

/** Headers and latencies add a little to a time that is worked out from bytes alone. */
export function expectJustOver(actual, least, share = 0.06) {
  expect(actual).toBeGreaterThanOrEqual(least);
  expect(actual).toBeLessThan(least * (1 + share));
}

export async function expectRefusal(work, message) {
  await expect(work).rejects.toMatchObject({ name: 'InputError', message: expect.stringMatching(message) });
}

/** As the command has it: damage that leaves the counts readable is an error too. */
export async function inspectStrictly(path) {
  const { errors, ...rest } = await inspect(path);
  if (errors.length > 0) throw Object.assign(new Error(errors.join('\n')), { name: 'InputError' });
  return rest;
}

function writeAttribute(writer, field, name, value) {
  writer.tag(field, WireType.LengthDelimited).fork().tag(1, WireType.LengthDelimited).string(name);
  if (typeof value === 'string') writer.tag(29, WireType.LengthDelimited).string(value);
  else if (Array.isArray(value)) {
    writer.tag(28, WireType.LengthDelimited).fork().tag(1, WireType.LengthDelimited);
    writer.bytes(Uint8Array.from(value, Number)).join();
  } else writer.tag(9, WireType.Varint).int64(value);
  writer.join();
}

/** One rank's Chakra file. A node's id is its place, from 1. */
export function chakraFile(nodes, version = '0.0.4') {
  const writer = new BinaryWriter();
  if (version) writer.fork().tag(1, WireType.LengthDelimited).string(version).join();
  for (const [index, node] of nodes.entries()) {
    const { name = `n${index + 1}`, type, after = [], control = [], us = 0, inputs, field = 10, ...attributes } = node;
    writer
      .fork()
      .tag(1, WireType.Varint)
      .uint64(index + 1);
    writer.tag(2, WireType.LengthDelimited).string(name).tag(3, WireType.Varint).int32(type);
    for (const id of control) writer.tag(4, WireType.Varint).uint64(id);
    for (const id of after) writer.tag(5, WireType.Varint).uint64(id);
    writer.tag(7, WireType.Varint).uint64(us);
    if (inputs) writer.tag(8, WireType.LengthDelimited).fork().tag(1, WireType.LengthDelimited).string(inputs).join();
    for (const [key, value] of Object.entries(attributes)) writeAttribute(writer, field, key, value);
    writer.join();
  }
  return writer.finish();
}

/** A folder with a file for each of `ranks`, which is a count or a list. */
export function chakraFolder(ranks, nodesOf, others = {}) {
  const list = Array.isArray(ranks) ? ranks : [...new Array(ranks).keys()];
  return folderWith({
    ...Object.fromEntries(list.map((rank) => [`job.${rank}.et`, chakraFile(nodesOf(rank))])),
    ...others,
  });
}

export function compute(us, more = {}) {
  return { type: 4, us, ...more };
}

export function collective(kind, bytes, more = {}) {
  const kinds = { allReduce: 0, allGather: 2, gather: 3, scatter: 4, allToAll: 6, reduceScatter: 7 };
  return { type: 7, comm_type: kinds[kind], comm_size: bytes, ...more };
}
