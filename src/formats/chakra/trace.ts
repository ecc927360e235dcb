import { Column } from '../../core/column.js';
import { InputError } from '../../core/errors.js';
import { counted } from '../../core/format.js';
import { LONGEST_TIME_PS, PS_PER_US } from '../../core/units.js';
import { MAX_ENDPOINTS } from '../../scenario/schema.js';
import {
  edgesBySource,
  type TraceCollective,
  type TraceGraph,
  TraceGraphBuilder,
  TraceKind,
  type TraceOperation,
} from '../../workload/trace/graph.js';
import { type InputFile, wholeText } from '../input.js';
import { MAX_JSON_BYTES } from '../json.js';
import { MAX_MESSAGE_BYTES } from '../numbers.js';
import { quoted } from '../words.js';
import { GROUP_BY, type GroupDefinitions, parseGroupFile, parseInitNode } from './groups.js';
import { missingFilesMessage } from './names.js';
import { type ChakraNode, decodeInputValues, forEachNode, oldLayoutError } from './records.js';

export interface ChakraFiles {
  readonly prefix: string;
  /** In order of rank. */
  readonly ranks: readonly { readonly rank: number; readonly file: InputFile }[];
  readonly groupFile: InputFile | undefined;
}

/** Over all rank files, so a collective counts once for each member. */
export class ChakraCounts {
  rankFiles = 0;
  hasHeader = true;
  headerVersion: string | null = null;
  headerSchema: string | null = null;
  nodes = 0;
  nodesPerRank: number[] = [];
  nodesByType: Record<string, number> = {};
  cpuNodes = 0;
  collectives: Record<string, { nodes: number; commSizeSum: number }> = {};
  collectiveNodesWithoutSize = 0;
  sendBytes = 0;
  recvBytes = 0;
  dataDepEntries = 0;
  ctrlDepEntries = 0;
  danglingCtrlDeps = 0;
  durationMicrosSum = 0;
  numOpsSum = 0;
  longestDataDepPathMicrosPerRank: number[] = [];
  pgNames: string[] = [];
  groupsInJson?: number;
}

export interface ChakraTrace {
  readonly graph: TraceGraph;
  readonly definitions: GroupDefinitions;
  readonly counts: ChakraCounts;
  readonly warnings: string[];
  /** Set if some rank is known to have no file. */
  readonly missing: string | undefined;
  /** Set if the files are whole, and yet do not say enough to be replayed. */
  readonly obstacle: string | undefined;
}

const NODE_TYPES = ['INVALID', 'METADATA', 'MEM_LOAD', 'MEM_STORE', 'COMP', 'COMM_SEND', 'COMM_RECV', 'COMM_COLL'];

const COLLECTIVES: readonly (readonly [name: string, op: TraceCollective])[] = [
  ['ALL_REDUCE', 'all_reduce'],
  ['REDUCE', 'reduce'],
  ['ALL_GATHER', 'all_gather'],
  ['GATHER', 'gather'],
  ['SCATTER', 'scatter'],
  ['BROADCAST', 'broadcast'],
  ['ALL_TO_ALL', 'alltoall'],
  ['REDUCE_SCATTER', 'reduce_scatter'],
  ['REDUCE_SCATTER_BLOCK', 'reduce_scatter'],
  ['BARRIER', 'barrier'],
];

const MOST_NAME_LENGTH = 60;

type Work = Omit<TraceOperation, 'rank' | 'place' | 'name'>;

/** Dependencies as a file states them: the row that waits, and the id that it names. */
class StatedDependencies {
  readonly rows = new Column(Int32Array);
  readonly ids = new Column(Float64Array);

  add(row: number, ids: readonly number[]): void {
    for (const id of ids) {
      this.rows.push(row);
      this.ids.push(id);
    }
  }
}

/** Operations on a cycle are left out. */
function longestPathUs(durationsUs: Float64Array, sources: Int32Array, targets: Int32Array): number {
  const { first, edges } = edgesBySource(durationsUs.length, sources);
  const waits = new Int32Array(durationsUs.length);
  const startsUs = new Float64Array(durationsUs.length);
  for (const target of targets) waits[target]++;
  const ready = [...waits.keys()].filter((row) => waits[row] === 0);
  let longestUs = 0;
  for (const row of ready) {
    const endUs = startsUs[row] + durationsUs[row];
    longestUs = Math.max(longestUs, endUs);
    for (let place = first[row]; place < first[row + 1]; place++) {
      const target = targets[edges[place]];
      startsUs[target] = Math.max(startsUs[target], endUs);
      if (--waits[target] === 0) ready.push(target);
    }
  }
  return longestUs;
}

class ChakraReader {
  readonly counts = new ChakraCounts();
  readonly builder: TraceGraphBuilder;
  readonly definitions = new Map<string, readonly number[]>();
  readonly groupNames = new Set<string>();
  readonly warnings: string[] = [];
  /** Ranks that messages name, each with the first node that does. */
  readonly peers = new Map<number, string>();
  obstacle: string | undefined;
  unsizedOnDevice = 0;
  /** Every rank's file repeats the definitions, which are long in a large job. */
  private lastInitValues = '';
  private file = '';

  constructor(prefix: string) {
    this.builder = new TraceGraphBuilder(prefix);
  }

  async readRank(rank: number, file: InputFile): Promise<void> {
    const { counts, builder } = this;
    if (/\.eg(\.gz)?$/i.test(file.name)) throw oldLayoutError(file.name, 'its name ends in .eg');
    const firstOperation = builder.count;
    const rowOfId = new Map<number, number>();
    const [data, control, durationsUs] = [new StatedDependencies(), new StatedDependencies(), new Column(Float64Array)];
    this.file = file.name;
    const header = await forEachNode(file, (node) => {
      if (rowOfId.has(node.id)) this.refuse(node, 'an earlier node has the same id.');
      data.add(rowOfId.size, node.dataDependencies);
      control.add(rowOfId.size, node.controlDependencies);
      builder.expect(0, Math.max(data.ids.length, control.ids.length));
      durationsUs.push(node.durationUs);
      rowOfId.set(node.id, rowOfId.size);
      const work = this.readWork(node, rank);
      builder.add({ rank, place: node.id, name: node.name.slice(0, MOST_NAME_LENGTH) || undefined, ...work });
    });
    const [dataSources, controlSources] = [data, control].map(({ ids }) =>
      Int32Array.from(ids.values, (id) => rowOfId.get(id) ?? -1),
    );
    const absent = dataSources.indexOf(-1);
    if (absent >= 0) {
      throw new InputError(
        `${file.name}: node ${[...rowOfId.keys()][data.rows.values[absent]]} depends on node ${data.ids.values[absent]}, which the file does not have: it is truncated or damaged.`,
      );
    }
    // In PyTorch's traces a control dependency is the caller, and no order.
    const [sources, targets] =
      data.ids.length > 0 ? [dataSources, data.rows.values] : [controlSources, control.rows.values];
    for (let edge = 0; edge < sources.length; edge++)
      if (sources[edge] >= 0) builder.order(firstOperation + sources[edge], firstOperation + targets[edge]);
    if (data.ids.length === 0 && sources.includes(-1))
      this.warnings.push(`${file.name}: some control dependencies name nodes that it lacks, and are left out.`);
    if (rowOfId.size === 0) this.warnings.push(`${file.name} has a header and no nodes. Is it truncated?`);
    counts.rankFiles++;
    counts.hasHeader &&= header !== undefined;
    counts.headerVersion ??= header?.version ?? null;
    counts.headerSchema ??= header?.schema ?? null;
    counts.nodes += rowOfId.size;
    counts.nodesPerRank.push(rowOfId.size);
    counts.dataDepEntries += data.ids.length;
    counts.ctrlDepEntries += control.ids.length;
    counts.danglingCtrlDeps += controlSources.filter((source) => source < 0).length;
    counts.longestDataDepPathMicrosPerRank.push(longestPathUs(durationsUs.values, dataSources, data.rows.values));
  }

  private describeNode({ id, name }: ChakraNode): string {
    return `${this.file}: node ${id}${name && ` ${quoted(name)}`}`;
  }

  private refuse(node: ChakraNode, message: string): never {
    throw new InputError(`${this.describeNode(node)}: ${message}`);
  }

  private readAmount(node: ChakraNode, attribute: string, most = MAX_MESSAGE_BYTES): number | undefined {
    const value = node.attributes.get(attribute);
    if (value === undefined || (typeof value === 'number' && value >= 0 && value <= most)) return value;
    return this.refuse(node, `${attribute}: expected a number from 0 to ${most}; got ${quoted(String(value))}.`);
  }

  private readWork(node: ChakraNode, rank: number): Work {
    const { counts } = this;
    const type = NODE_TYPES[node.type] ?? this.refuse(node, `expected a node type from 0 to 7; got ${node.type}.`);
    const isOnHost = Boolean(this.readAmount(node, 'is_cpu_op'));
    const flops = this.readAmount(node, 'num_ops', Number.MAX_VALUE) ?? 0;
    const recordedStream = node.attributes.get('stream');
    const stream = isOnHost ? 'host' : recordedStream === undefined ? undefined : `stream ${recordedStream}`;
    counts.nodesByType[type] = (counts.nodesByType[type] ?? 0) + 1;
    counts.cpuNodes += Number(isOnHost);
    counts.durationMicrosSum += node.durationUs;
    counts.numOpsSum += flops;
    if (node.name.includes('process_group:init')) this.readDefinitions(node);
    if (type === 'INVALID' || type === 'METADATA') return { kind: TraceKind.Compute };
    const communication =
      type === 'COMM_COLL'
        ? this.readCollective(node, isOnHost, stream)
        : type.startsWith('COMM')
          ? this.readMessage(node, rank, type === 'COMM_SEND')
          : undefined;
    if (communication) return communication;
    const durationPs = node.durationUs * PS_PER_US;
    if (durationPs > LONGEST_TIME_PS) this.refuse(node, `expected at most 3600 s; it lasts ${node.durationUs} us.`);
    const bytes = this.readAmount(node, 'tensor_size');
    return {
      kind: TraceKind.Compute,
      stream: stream ?? (type.startsWith('MEM') ? 'memory' : 'device'),
      durationPs,
      flops,
      bytes,
    };
  }

  private readDefinitions(node: ChakraNode): void {
    const values = decodeInputValues(node);
    if (values === '' || values === this.lastInitValues) return;
    this.lastInitValues = values;
    for (const [name, ranks] of parseInitNode(values, this.describeNode(node))) {
      if (String(this.definitions.get(name) ?? ranks) !== String(ranks))
        this.refuse(node, `group ${quoted(name)} has other ranks than in an earlier file.`);
      this.definitions.set(name, ranks);
    }
  }

  private readGroup({ attributes }: ChakraNode): string {
    const name = String(attributes.get('pg_name') ?? '') || String(attributes.get('comm_group') ?? '');
    const involved = attributes.get('involved_dim');
    if (name !== '') this.groupNames.add(name);
    if (name !== '') return GROUP_BY.name + name;
    return Array.isArray(involved) && involved.length > 0
      ? GROUP_BY.dimensions + involved.map(Number).join('')
      : GROUP_BY.nothing;
  }

  /** Nothing for a node without a size: older converters give this type to the host's wrappers of a call. */
  private readCollective(node: ChakraNode, isOnHost: boolean, stream: string | undefined): Work | undefined {
    const { counts } = this;
    const [code, bytes] = [this.readAmount(node, 'comm_type'), this.readAmount(node, 'comm_size')];
    const isBarrier = !isOnHost && code !== undefined && COLLECTIVES[code]?.[1] === 'barrier';
    if (bytes === undefined && !isBarrier) {
      counts.collectiveNodesWithoutSize++;
      this.unsizedOnDevice += Number(!isOnHost);
      return undefined;
    }
    const [name, collective] =
      COLLECTIVES[code ?? -1] ?? this.refuse(node, `comm_type: expected a kind from 0 to 9; got ${code ?? 'none'}.`);
    counts.collectives[name] ??= { nodes: 0, commSizeSum: 0 };
    counts.collectives[name].nodes++;
    counts.collectives[name].commSizeSum += bytes ?? 0;
    const group = this.readGroup(node);
    return { kind: TraceKind.Collective, collective, bytes, group, stream: stream ?? group };
  }

  private readMessage(node: ChakraNode, rank: number, isSend: boolean): Work {
    const [peerKey, ownKey] = isSend ? ['comm_dst', 'comm_src'] : ['comm_src', 'comm_dst'];
    const [peer, own] = [peerKey, ownKey].map((key) => this.readAmount(node, key, MAX_ENDPOINTS));
    const bytes = this.readAmount(node, 'comm_size');
    if ((own ?? rank) !== rank) this.refuse(node, `${ownKey} is ${own}, but the file's name says rank ${rank}.`);
    if (peer === undefined || bytes === undefined) {
      const lack = peer === undefined ? `${peerKey}. PyTorch's converter records no peers` : 'comm_size';
      this.obstacle ??= `${this.describeNode(node)}: this ${isSend ? 'send' : 'receive'} has no ${lack}, so the trace cannot be replayed.`;
    } else if (!this.peers.has(peer)) this.peers.set(peer, `node ${node.id} of ${this.file}`);
    this.counts[isSend ? 'sendBytes' : 'recvBytes'] += bytes ?? 0;
    return { kind: isSend ? TraceKind.Send : TraceKind.Receive, bytes, peer, tag: this.readAmount(node, 'comm_tag') };
  }
}

function describeMissingRanks(
  { prefix, ranks }: ChakraFiles,
  reader: ChakraReader,
  groups: GroupDefinitions,
): string | undefined {
  const present = new Set(ranks.map(({ rank }) => rank));
  const last = ranks[ranks.length - 1].rank;
  const claims: [evidence: string, ranks: readonly number[]][] = [
    [`there is one for rank ${last}`, [...new Array(last).keys()]],
    ...[...groups].map(([name, members]): (typeof claims)[0] => [`group ${quoted(name)} needs it`, members]),
    ...[...reader.peers].map(([peer, place]): (typeof claims)[0] => [`${place} names it`, [peer]]),
  ];
  for (const [evidence, claimed] of claims) {
    const absent = claimed.filter((rank) => !present.has(rank));
    if (absent.length > 0) return missingFilesMessage(prefix, absent, evidence);
  }
  return undefined;
}

/** Reads the layout of Chakra 0.0.4 and later. */
export async function readChakra(files: ChakraFiles): Promise<ChakraTrace> {
  const { prefix, ranks, groupFile } = files;
  const reader = new ChakraReader(prefix);
  for (const { rank, file } of ranks) await reader.readRank(rank, file);
  const { counts, warnings, obstacle, unsizedOnDevice } = reader;
  if (counts.nodes === 0) throw new InputError(`${prefix}: the trace has no nodes: it is truncated.`);
  const listed = groupFile && parseGroupFile(await wholeText(groupFile, MAX_JSON_BYTES), groupFile.name);
  const definitions = new Map([...reader.definitions, ...(listed ?? [])]);
  if (unsizedOnDevice > 0) {
    warnings.push(
      `${prefix}: ${counted(unsizedOnDevice, 'collective')} on the GPU without comm_size will take the recorded time, and send nothing.`,
    );
  }
  return {
    graph: reader.builder.build(ranks[ranks.length - 1].rank + 1, 'node'),
    counts: { ...counts, pgNames: [...reader.groupNames].sort(), ...(listed && { groupsInJson: listed.size }) },
    definitions,
    warnings,
    obstacle,
    missing: describeMissingRanks(files, reader, definitions),
  };
}
