import { InputError } from '../core/errors.js';
import { expectedOneOf } from '../core/suggest.js';
import type { CollectiveOp } from '../protocol/collective/collective.js';
import { busFactorOf, COLLECTIVE_OPS } from '../protocol/collective/collective.js';

/** One test of a log. */
export interface NcclTable {
  /** Unset if the log neither names it nor shows it by its columns. */
  readonly op: CollectiveOp | undefined;
  readonly ranks: number;
  readonly nodes: number;
  readonly acceleratorsPerThread: number;
  /** As the driver names it. */
  readonly device: string | undefined;
  readonly usesEfa: boolean;
  readonly type: string;
  readonly rows: { sizeBytes: number; timeUs: number }[];
}

interface Row {
  readonly sizeBytes: number;
  readonly type: string;
  /** `redop` and `root`, where there are any. */
  readonly labels: string[];
  readonly timeUs: number;
  readonly busFactor: number;
}

interface Draft {
  name?: string;
  acceleratorsPerThread: number;
  devices: Map<number, { node: string; device: string }>;
  rows: Row[];
}

/** What launchers put before each line: Open MPI's tag, or a rank or task and a colon. */
const PREFIX = /^\s*(\[[\d,]+\]<\w+>:|\d+:(?=\s))/;
const DEVICE = /Rank\s+(\d+)\s.*?\bon\s+(\S+)\s+device\s+\d+\s+\[[^\]]*\]\s*(.*)/;
/** Time, algorithm bandwidth, bus bandwidth and errors: out of place, then in place. */
const FIGURES = 8;

function rowOf(line: string): Row | undefined {
  const cells = line.trim().split(/\s+/);
  const [size, count, type] = cells;
  const isRow =
    /^\d+$/.test(size) && /^\d+$/.test(count ?? '') && /^[a-z]\w*$/.test(type ?? '') && cells.length >= 3 + FIGURES;
  const first =
    3 +
    cells
      .slice(3, 5)
      .filter((cell, index) => /^[a-z]+$/.test(cell) || (/^-?\d+$/.test(cell) && cells.length > 3 + index + FIGURES))
      .length;
  const [timeUs, algorithmGBps, busGBps] = cells.slice(first).map(Number);
  if (!isRow || !(timeUs > 0) || !(busGBps >= 0)) return undefined;
  return { sizeBytes: Number(size), type, labels: cells.slice(3, first), timeUs, busFactor: busGBps / algorithmGBps };
}

/** Older logs do not name their test, but its columns and its bus factor mostly tell. */
function guessOp({ labels, busFactor }: Row, ranks: number): CollectiveOp | undefined {
  const reduces = labels.some((label) => /^[a-z]+$/.test(label) && label !== 'none');
  const hasRoot = labels.some((label) => /^\d+$/.test(label));
  const fits = (op: CollectiveOp): boolean => Math.abs(busFactor / busFactorOf(op, ranks) - 1) < 0.02;
  if (hasRoot) return reduces ? 'reduce' : 'broadcast';
  // sendrecv prints a reduction too; all_gather and alltoall look alike.
  return reduces ? (['all_reduce', 'reduce_scatter', 'sendrecv'] as const).find(fits) : undefined;
}

function tableOf({ name, acceleratorsPerThread, devices, rows }: Draft, usesEfa: boolean, file: string): NcclTable {
  if (devices.size === 0)
    throw new InputError(
      `${file}: a table has no lines such as "Rank 0 ... on node device 0", from which its ranks are counted.`,
    );
  if (name !== undefined && !Object.hasOwn(COLLECTIVE_OPS, name))
    throw new InputError(`${file}: ${expectedOneOf(name, Object.keys(COLLECTIVE_OPS))}`);
  const ranks = Math.max(...devices.keys()) + 1;
  if (devices.size < ranks)
    throw new InputError(`${file}: only ${devices.size} of the lines for ranks 0 to ${ranks - 1} are there.`);
  return {
    ...{ ranks, acceleratorsPerThread, usesEfa, type: rows[0].type },
    op: (name as CollectiveOp | undefined) ?? guessOp(rows[rows.length - 1], ranks),
    nodes: new Set([...devices.values()].map(({ node }) => node)).size,
    device: devices.get(0)?.device || undefined,
    rows: rows.map(({ sizeBytes, timeUs }) => ({ sizeBytes, timeUs })),
  };
}

/** Reads the output of nccl-tests or rccl-tests: its out-of-place times. Lines that are no part of a table are passed over. */
export function parseNcclTests(text: string, file: string): NcclTable[] {
  const drafts: Draft[] = [];
  const begin = (): Draft => drafts[drafts.push({ acceleratorsPerThread: 1, devices: new Map(), rows: [] }) - 1];
  let draft = begin();
  for (const raw of text.split(/\r\n|\r|\n/)) {
    const line = raw.replace(PREFIX, '');
    const [name, threads, device] = [/Collective test starting:\s*(\w+?)_perf/, /\bnGpus\s+(\d+)/, DEVICE].map(
      (pattern) => pattern.exec(line),
    );
    const row = rowOf(line);
    if ((name || threads || device) && draft.rows.length > 0) draft = begin();
    if (name) draft.name = name[1];
    else if (threads) draft.acceleratorsPerThread = Number(threads[1]);
    else if (device) draft.devices.set(Number(device[1]), { node: device[2], device: device[3].trim() });
    else if (row !== undefined && row.sizeBytes > 0) draft.rows.push(row);
  }
  const tables = drafts
    .filter(({ rows }) => rows.length > 0)
    .map((full) => tableOf(full, /Provider is efa/i.test(text), file));
  if (tables.length === 0)
    throw new InputError(`${file}: expected the output of nccl-tests; found no row of size, count, type and times.`);
  return tables;
}
