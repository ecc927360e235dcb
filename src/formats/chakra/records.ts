import { BinaryReader, WireType } from '@bufbuild/protobuf/wire';
import { joined } from '../../core/bytes.js';
import { errorMessage, InputError } from '../../core/errors.js';
import { formatBytes, formatCount } from '../../core/format.js';
import type { InputFile } from '../input.js';

const MAX_RECORD_BYTES = 64e6;
const MOST_DEPENDENCIES_OF_NODE = 4_000_000;
const MOST_DIMENSIONS = 64;
const LONGEST_PREFIX_BYTES = 5;

export type AttributeValue = number | string | boolean[];

interface ChakraHeader {
  readonly version: string | null;
  readonly schema: string | null;
}

/** One record. It lives only while it is visited. */
export interface ChakraNode {
  id: number;
  name: string;
  type: number;
  readonly controlDependencies: number[];
  readonly dataDependencies: number[];
  durationUs: number;
  inputs: Uint8Array | undefined;
  readonly attributes: Map<string, AttributeValue>;
}

/** Fields of a node. */
enum Field {
  Id = 1,
  Name,
  Type,
  ControlDependencies,
  DataDependencies,
  StartUs,
  DurationUs,
  Inputs,
  Outputs,
  Attribute,
  /** Only the layouts before 0.0.4 have it. */
  OldAttribute,
}

const ATTRIBUTES_IN_USE = new Set([
  ...['comm_type', 'comm_size', 'comm_src', 'comm_dst', 'comm_tag', 'pg_name', 'comm_group', 'involved_dim'],
  ...['is_cpu_op', 'num_ops', 'tensor_size', 'stream', 'schema'],
]);

function decodeFlags(reader: BinaryReader): boolean[] {
  const list = new BinaryReader(reader.bytes());
  const flags: boolean[] = [];
  while (list.pos < list.len) {
    const end = list.tag()[1] === WireType.Varint ? list.pos + 1 : list.uint32() + list.pos;
    while (list.pos < Math.min(end, list.len) && flags.length <= MOST_DIMENSIONS) flags.push(list.bool());
    if (flags.length > MOST_DIMENSIONS) throw new RangeError(`a list has over ${MOST_DIMENSIONS} flags`);
  }
  return flags;
}

/** By an attribute's field. Writers disagree on the types of numbers, so all are taken alike. */
const VALUE_READERS: Record<number, ((reader: BinaryReader) => AttributeValue) | undefined> = {
  3: (reader) => reader.double(),
  5: (reader) => reader.float(),
  7: (reader) => reader.int32(),
  9: (reader) => Number(reader.int64()),
  11: (reader) => reader.uint32(),
  13: (reader) => Number(reader.uint64()),
  15: (reader) => reader.sint32(),
  17: (reader) => Number(reader.sint64()),
  19: (reader) => reader.fixed32(),
  21: (reader) => Number(reader.fixed64()),
  23: (reader) => reader.sfixed32(),
  25: (reader) => Number(reader.sfixed64()),
  27: (reader) => Number(reader.bool()),
  28: decodeFlags,
  29: (reader) => reader.string(),
};

class OldLayout extends Error {}

function readAttribute(reader: BinaryReader, attributes: ChakraNode['attributes']): void {
  const end = reader.uint32() + reader.pos;
  let name: string | undefined;
  let value: AttributeValue | undefined;
  while (reader.pos < end) {
    const [field, wireType] = reader.tag();
    if (field === 2 && wireType === WireType.Varint) throw new OldLayout('an attribute has a type code');
    const readValue = VALUE_READERS[field];
    if (field === 1) name = reader.string();
    else if (readValue) value = readValue(reader);
    else reader.skip(wireType, field);
    if (name !== undefined && !ATTRIBUTES_IN_USE.has(name))
      [reader.pos, value] = [Math.max(end, reader.pos), undefined];
  }
  if (reader.pos > Math.min(end, reader.len)) throw new RangeError('an attribute overruns its length');
  if (name !== undefined && value !== undefined) attributes.set(name, value);
}

function readId(reader: BinaryReader): number {
  const id = Number(reader.uint64());
  if (!Number.isSafeInteger(id)) throw new RangeError('an id is over 2^53');
  return id;
}

function readIds(reader: BinaryReader, wireType: WireType, ids: number[]): void {
  const end = wireType === WireType.Varint ? reader.pos + 1 : reader.uint32() + reader.pos;
  while (reader.pos < end)
    if (ids.push(readId(reader)) > MOST_DEPENDENCIES_OF_NODE)
      throw new RangeError(`it has over ${formatCount(MOST_DEPENDENCIES_OF_NODE)} dependencies`);
}

function decodeNode(record: Uint8Array): ChakraNode {
  const reader = new BinaryReader(record);
  const node: ChakraNode = {
    id: 0,
    name: '',
    type: 0,
    controlDependencies: [],
    dataDependencies: [],
    durationUs: 0,
    inputs: undefined,
    attributes: new Map(),
  };
  while (reader.pos < reader.len) {
    const [field, wireType] = reader.tag();
    const isNumber =
      field === Field.Id || field === Field.Type || field === Field.StartUs || field === Field.DurationUs;
    if (field === Field.OldAttribute) throw new OldLayout('its attributes are in field 11');
    if (field === Field.ControlDependencies) readIds(reader, wireType, node.controlDependencies);
    else if (field === Field.DataDependencies) readIds(reader, wireType, node.dataDependencies);
    else if (field < Field.OldAttribute && wireType !== (isNumber ? WireType.Varint : WireType.LengthDelimited))
      throw new RangeError(`field ${field} has the wrong type, as it may in the layouts before 0.0.4`);
    else if (field === Field.Id) node.id = readId(reader);
    else if (field === Field.Name) node.name = reader.string();
    else if (field === Field.Type) node.type = reader.int32();
    else if (field === Field.DurationUs) node.durationUs = Number(reader.uint64());
    else if (field === Field.Inputs) node.inputs = reader.bytes();
    else if (field === Field.Attribute) readAttribute(reader, node.attributes);
    else reader.skip(wireType, field);
  }
  return node;
}

/** Nothing, if the record is a node: only those have fields that are numbers. */
function decodeHeader(record: Uint8Array): ChakraHeader | undefined {
  const probe = new BinaryReader(record);
  while (probe.pos < probe.len) {
    const [field, wireType] = probe.tag();
    if (wireType !== WireType.LengthDelimited) return undefined;
    probe.skip(wireType, field);
  }
  const reader = new BinaryReader(record);
  const attributes: ChakraNode['attributes'] = new Map();
  let version: string | null = null;
  while (reader.pos < reader.len) {
    const [field, wireType] = reader.tag();
    if (field === 1) version = reader.string();
    else if (field === 2) readAttribute(reader, attributes);
    else reader.skip(wireType, field);
  }
  if (/^0\.0\.[0-3]$/.test(version ?? '')) throw new OldLayout(`its header says ${version}`);
  return { version, schema: attributes.get('schema')?.toString() ?? null };
}

/** The text of a node's input values. */
export function decodeInputValues({ inputs }: ChakraNode): string {
  const reader = new BinaryReader(inputs ?? new Uint8Array(0));
  while (reader.pos < reader.len) {
    const [field, wireType] = reader.tag();
    if (field === 1) return reader.string();
    reader.skip(wireType, field);
  }
  return '';
}

/** Where the record that begins at `offset` starts and ends; nothing if its length is not all there yet. */
function spanAt(bytes: Uint8Array, offset: number): [start: number, end: number] | undefined {
  const prefix = bytes.subarray(offset, offset + LONGEST_PREFIX_BYTES);
  if (prefix.length < LONGEST_PREFIX_BYTES && prefix.every((byte) => byte >= 0x80)) return undefined;
  const reader = new BinaryReader(prefix);
  const length = prefix.every((byte) => byte >= 0x80) ? Infinity : Number(reader.uint64());
  return [offset + reader.pos, offset + reader.pos + length];
}

/** The format has no magic number, so the first record must look like a header or a node. */
export function startsLikeChakra(head: Uint8Array): boolean {
  const [start, end] = spanAt(head, 0) ?? [0, 0];
  const record = head.subarray(start, end);
  if (end > head.length) return /^(\n.\d+\.\d|.{2,4}schema)/s.test(new TextDecoder().decode(record.subarray(0, 16)));
  try {
    const header = decodeHeader(record);
    return header ? /^\d/.test(header.version ?? '') || header.schema !== null : decodeNode(record).type > 0;
  } catch (error) {
    return error instanceof OldLayout;
  }
}

export function oldLayoutError(file: string, evidence: string): InputError {
  return new InputError(
    `${file}: this is a Chakra layout from before 0.0.4 of October 2023 (0.0.3, 0.0.2 or .eg): ${evidence}. Its fields have other meanings. Convert the source again with a present release of Chakra.`,
  );
}

/** Visits one rank's nodes in order, and gives its header if it has one. */
export async function forEachNode(
  file: InputFile,
  visit: (node: ChakraNode) => void,
): Promise<ChakraHeader | undefined> {
  let header: ChakraHeader | undefined;
  let pending: Uint8Array[] = [];
  let [pendingBytes, neededBytes, passedBytes, records] = [0, 1, 0, 0];
  const placeAt = (offset: number): string =>
    `${file.name}: record ${formatCount(records + 1)}, at byte ${formatCount(passedBytes + offset)}`;
  const take = (record: Uint8Array, offset: number): void => {
    try {
      if (record.length === 0 && records > 0) throw new RangeError('it is empty');
      if (records === 0) header = decodeHeader(record);
      if (records > 0 || header === undefined) visit(decodeNode(record));
    } catch (error) {
      if (error instanceof OldLayout) throw oldLayoutError(file.name, error.message);
      if (error instanceof InputError) throw error;
      throw new InputError(`${placeAt(offset)}, is not a Chakra record: ${errorMessage(error)}.`);
    }
    records++;
  };
  for await (const chunk of file.chunks()) {
    pending.push(chunk);
    pendingBytes += chunk.length;
    if (pendingBytes < neededBytes) continue;
    const bytes = joined(pending);
    let offset = 0;
    for (let span = spanAt(bytes, 0); ; span = spanAt(bytes, offset)) {
      neededBytes = span === undefined ? 1 : span[1] - offset;
      if (neededBytes > MAX_RECORD_BYTES)
        throw new InputError(`${placeAt(offset)}, claims over ${formatBytes(MAX_RECORD_BYTES)}: the file is damaged.`);
      if (span === undefined || span[1] > bytes.length) break;
      take(bytes.subarray(span[0], span[1]), offset);
      offset = span[1];
    }
    [pending, pendingBytes, passedBytes] = [[bytes.subarray(offset)], bytes.length - offset, passedBytes + offset];
  }
  if (pendingBytes > 0) throw new InputError(`${placeAt(0)}, ends early: the file is truncated.`);
  if (records === 0) throw new InputError(`${file.name}: the file is empty: it is truncated.`);
  return header;
}
