import { InputError } from '../core/errors.js';
import { counted, formatCount } from '../core/format.js';
import { groupBy } from '../core/remembered.js';
import { splitQuantity } from '../core/units.js';
import { busBandwidthFactor, COLLECTIVE_OPS, type CollectiveOp } from '../protocol/collective/collective.js';
import { splitTextLines } from './lines.js';

/** One test of a log. */
export interface NcclTable {
  /** Its file, and its place there if there are several. */
  readonly name: string;
  /** Unset if the log does not name it. */
  readonly op: CollectiveOp | undefined;
  /** Those that its columns and its bus factor allow. */
  readonly possibleOps: CollectiveOp[];
  readonly ranks: number;
  readonly nodes: number;
  readonly acceleratorsPerThread: number;
  /** As the driver names it. */
  readonly device: string | undefined;
  /** These two are known only from debug lines. */
  readonly fabric: 'efa' | 'roce' | 'infiniband' | undefined;
  readonly environment: Record<string, string>;
  readonly type: string;
  readonly rows: { sizeBytes: number; timeUs: number }[];
}

interface NcclLog {
  readonly tables: NcclTable[];
  /** What was left out, and why. */
  readonly warnings: string[];
}

interface Row {
  readonly sizeBytes: number;
  readonly count: number;
  readonly type: string;
  readonly reduces: boolean;
  readonly hasRoot: boolean;
  readonly timeUs: number;
  readonly busGBps: number;
}

interface Draft {
  name?: string;
  acceleratorsPerThread?: number;
  fabric?: NcclTable['fabric'];
  environment: Record<string, string>;
  devices: Map<number, { node: string; device: string }>;
  rows: Row[];
  unreadLines: number[];
  failure?: string;
  hasWrongValues?: boolean;
  isSplit?: boolean;
  hasEnded?: boolean;
}

/** What terminals and launchers add: colours; a time; Open MPI's tag, or a rank and a colon. */
const COLOUR = /\p{Cc}\[[\d;]*m/gu;
const PREFIX = /^\s*(\[?\d{4}-\d\d-\d\d[T ][\d:.,]+(Z|[+-][\d:]+)?\]?)?\s*(\[[\d,]+\](<\w+>:)?|\d+:(?=[\s#]))?/;
const DEBUG = /:\d+:\d+ \[\d+\] (?:\S+ )?NCCL (?:INFO|WARN)/i;
/** A row is printed in parts, so the host name of a debug line can follow one of these cells with no space. */
const LAST_CELL = /^(N\/A|-1|0|sum|prod|max|min|avg|none|\d+)/i;
const DEVICE = /Rank\s+(\d+)\s+(?:Group\s+(\d+)\s+)?Pid\s+\d+\s+on\s+(\S+)\s+device\s+\d+\s+\[[^\]]*\]\s*(.*)/i;
const ROW_START = /^\s*\d[\d.,e+]*\s+\d[\d.,e+]*\s+[a-z]\w*(\s|$)/i;
const FAILURE = /Test (?:NCCL|CUDA|HIP) failure.*/i;
/** Two decimals of a lower bandwidth do not show the bus factor. */
const LEAST_TELLING_GBPS = 1;
const WIDEST_ELEMENT_BYTES = 8;
/** The rest of a longer line is passed over: no row is so long, and the patterns are not of linear time. */
const LONGEST_LINE = 1000;
const MOST_TESTS = 10_000;
/** Rows and ranks' lines, of all tests together. */
const MOST_ENTRIES = 1_000_000;

function parseNumber(cell = ''): number {
  const parts = splitQuantity(cell);
  return parts?.unit === '' ? parts.amount : NaN;
}

function parseRow(line: string): Row | undefined {
  const [size, count, type, ...rest] = line.trim().toLowerCase().split(/\s+/);
  const reduction = /^[a-z]+$/.test(rest[0] ?? '') ? rest.shift() : undefined;
  const [sizeBytes, figures] = [parseNumber(size), rest.slice(0, 4).map(parseNumber)];
  // A root and a long time are both whole numbers. The time is the cell that agrees with the bandwidth after it.
  const first = [0, 1].find((place) => {
    const [timeUs, algorithmGBps, busGBps] = figures.slice(place);
    const agrees = Math.abs(sizeBytes / timeUs / 1000 - algorithmGBps) <= 0.011 + 0.02 * algorithmGBps;
    return timeUs > 0 && agrees && rest.length > place + 3 && busGBps >= 0;
  });
  if (first === undefined || !Number.isSafeInteger(sizeBytes)) return undefined;
  return {
    sizeBytes,
    count: parseNumber(count),
    type,
    reduces: reduction !== undefined && reduction !== 'none',
    hasRoot: first === 1 && rest[0] !== '-1',
    timeUs: figures[first],
    busGBps: figures[first + 2],
  };
}

/** Older logs do not name their test. all_gather and alltoall look alike, and sendrecv prints a reduction too. */
function inferPossibleOps(rows: readonly Row[], ranks: number): CollectiveOp[] {
  const { sizeBytes, count, reduces, hasRoot, timeUs, busGBps } = rows.reduce((best, row) =>
    row.busGBps > best.busGBps ? row : best,
  );
  if (hasRoot) return [reduces ? 'reduce' : 'broadcast'];
  const factor = (1000 * busGBps * timeUs) / sizeBytes;
  const ops: CollectiveOp[] = reduces
    ? ['all_reduce', 'reduce_scatter', 'sendrecv']
    : ['all_gather', 'alltoall', 'sendrecv'];
  return ops.filter(
    (op) =>
      (COLLECTIVE_OPS[op].inBlocks ? sizeBytes >= count * ranks : sizeBytes <= count * WIDEST_ELEMENT_BYTES) &&
      (busGBps < LEAST_TELLING_GBPS || Math.abs(factor / busBandwidthFactor(op, ranks) - 1) < 0.02),
  );
}

function noteDebug(draft: Draft, line: string): void {
  const [, key, value] = /\b(NCCL_\w+) set by environment to (\S+?)\.?\s*$/i.exec(line) ?? [];
  if (key !== undefined) draft.environment[key.toUpperCase()] = value;
  const link = /NET\/IB : Using \S+\/(RoCE|IB)\b/i.exec(line)?.[1].toUpperCase();
  if (/Provider is efa/i.test(line)) draft.fabric = 'efa';
  else if (link !== undefined) draft.fabric ??= link === 'IB' ? 'infiniband' : 'roce';
}

function noteLine(draft: Draft, line: string, number: number): void {
  const device = DEVICE.exec(line);
  if (device) draft.devices.set(Number(device[1]), { node: device[3], device: device[4].trim() });
  draft.isSplit ||= Number(device?.[2]) > 0;
  draft.failure ??= FAILURE.exec(line)?.[0].trim();
  draft.hasWrongValues ||= /Out of bounds values\s*:.*FAILED/i.test(line);
  draft.hasEnded ||= /Avg bus bandwidth/i.test(line);
  if (!ROW_START.test(line)) return;
  const row = parseRow(line);
  if (row === undefined) draft.unreadLines.push(number);
  else if (row.sizeBytes > 0) draft.rows.push(row);
}

function parseDrafts(text: string, file: string): Draft[] {
  const drafts: Draft[] = [];
  const begin = (): Draft => {
    if (drafts.length === MOST_TESTS)
      throw new InputError(`${file}: a log may have at most ${counted(MOST_TESTS, 'test')}.`);
    return drafts[drafts.push({ environment: {}, devices: new Map(), rows: [], unreadLines: [] }) - 1];
  };
  let entries = 0;
  let draft = begin();
  let broken: { text: string; number: number } | undefined;
  for (const [raw, number] of splitTextLines(text, file)) {
    let line = raw.slice(0, LONGEST_LINE).replace(COLOUR, '').replace(PREFIX, '').replace(/\s+/g, ' ');
    if ((ROW_START.test(line) || DEVICE.test(line)) && ++entries > MOST_ENTRIES)
      throw new InputError(`${file}:${number}: a log may have at most ${formatCount(MOST_ENTRIES)} rows and ranks.`);
    const debugAt = line.search(DEBUG);
    if (debugAt >= 0) {
      noteDebug(draft, line);
      const cells = line.slice(0, debugAt).trim().split(/\s+/);
      const last = LAST_CELL.exec(cells.pop() ?? '')?.[0] ?? '';
      if (cells.length < 3) continue;
      line = `${cells.join(' ')} ${last}`;
    }
    if (line.trim() === '') continue;
    const goesOn =
      broken !== undefined && broken.text.length < LONGEST_LINE && /^\s*[\d.]+(e\+\d+)?\s+\d+\.\d+\s/.test(line);
    if (broken !== undefined && !goesOn) noteLine(draft, broken.text, broken.number);
    const whole = broken && goesOn ? { ...broken, text: `${broken.text} ${line}` } : { text: line, number };
    broken = ROW_START.test(whole.text) && parseRow(whole.text) === undefined ? whole : undefined;
    if (broken !== undefined) continue;
    const name = /Collective test starting:\s*(\w+?)(?:_perf\w*)?\s*$/i.exec(line)?.[1].toLowerCase();
    const perThread = /\bnGpus\s+(\d+)/i.exec(line)?.[1];
    const isBegun = draft.rows.length > 0 || draft.devices.size > 0 || (name && draft.name);
    if (name || perThread ? isBegun : draft.rows.length > 0 && DEVICE.test(line)) draft = begin();
    draft.name ??= name;
    if (perThread) draft.acceleratorsPerThread = Number(perThread);
    noteLine(draft, whole.text, whole.number);
  }
  if (broken !== undefined) noteLine(draft, broken.text, broken.number);
  return drafts;
}

/** Why a test is of no use, if it is not. */
function findDefect({ name, devices, rows, unreadLines, failure, hasWrongValues, isSplit }: Draft): string | undefined {
  const byNode = groupBy(devices.values(), ({ node }) => node);
  const ranks = [...devices.keys()].reduce((most, rank) => Math.max(most, rank + 1), 0);
  if (rows.length === 0 && failure !== undefined) return `it failed before its first row, with "${failure}".`;
  if (rows.length === 0 && unreadLines.length > 0)
    return `line ${unreadLines[0]} is no whole row, or its time and its algbw do not agree.`;
  if (rows.length === 0) return 'expected the output of nccl-tests; found no row of size, count, type and times.';
  if (hasWrongValues) return 'its check of the values FAILED, so its times are not those of a healthy machine.';
  if (name !== undefined && !Object.hasOwn(COLLECTIVE_OPS, name))
    return `${name} is not a collective that is modelled.`;
  if (ranks === 0) return 'it has no lines such as "Rank 0 ... on node device 0", from which its ranks are counted.';
  if (devices.size < ranks) return `only ${devices.size} of the lines for ranks 0 to ${ranks - 1} are there.`;
  if (ranks < 2) return 'it has one rank, which sends nothing.';
  if (isSplit) return 'it ran several groups side by side (NCCL_TESTS_SPLIT), which cannot be fitted.';
  if (new Set([...byNode.values()].map(({ length }) => length)).size > 1)
    return 'its nodes have different numbers of ranks.';
  return undefined;
}

function buildTable(draft: Draft, name: string): NcclTable {
  const { acceleratorsPerThread = 1, fabric, environment, devices, rows } = draft;
  return {
    name,
    acceleratorsPerThread,
    fabric,
    environment,
    ranks: devices.size,
    type: rows[0].type,
    op: draft.name as CollectiveOp | undefined,
    possibleOps: inferPossibleOps(rows, devices.size),
    nodes: new Set([...devices.values()].map(({ node }) => node)).size,
    device: devices.get(0)?.device || undefined,
    rows: rows.map(({ sizeBytes, timeUs }) => ({ sizeBytes, timeUs })),
  };
}

function listWarnings({ rows, unreadLines, failure, hasEnded }: Draft): string[] {
  const after = `after ${counted(rows.length, 'row')}`;
  return [
    unreadLines.length > 0
      ? `left out ${counted(unreadLines.length, 'row')}, the first on line ${unreadLines[0]}: cut short, or time and algbw do not agree.`
      : [],
    failure !== undefined ? `it failed ${after}, with "${failure}".` : hasEnded ? [] : `it breaks off ${after}.`,
  ].flat();
}

/** Reads the output of nccl-tests or rccl-tests: its out-of-place times. Lines that are no part of a table are passed over. */
export function parseNcclTests(text: string, file: string): NcclLog {
  const drafts = parseDrafts(text, file);
  const [tables, faults, doubts]: [NcclTable[], string[], string[]] = [[], [], []];
  for (const [index, draft] of drafts.entries()) {
    const [name, fault] = [drafts.length > 1 ? `${file}, test ${index + 1}` : file, findDefect(draft)];
    if (fault !== undefined) faults.push(`${name}: ${fault}`);
    else {
      tables.push(buildTable(draft, name));
      doubts.push(...listWarnings(draft).map((doubt) => `${name}: ${doubt}`));
    }
  }
  if (tables.length === 0) throw new InputError(faults.join('\n'));
  return { tables, warnings: [...faults.map((fault) => `left out ${fault}`), ...doubts] };
}
