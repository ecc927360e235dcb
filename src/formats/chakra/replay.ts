import { InputError } from '../../core/errors.js';
import { counted, formatCount } from '../../core/format.js';
import type { TraceReplay } from '../../workload/trace/dry-run.js';
import { replicated, TraceKind } from '../../workload/trace/graph.js';
import { GROUP_BY, resolveGroups } from './groups.js';
import { missingFilesMessage } from './names.js';
import type { ChakraTrace } from './trace.js';

interface ReplaySetting {
  readonly file: string;
  /** Set if so many ranks all do what the one file says. */
  readonly copies?: number;
  readonly dimensions?: readonly number[];
  readonly warn: (message: string) => void;
}

/** Whether it is one rank's record of a larger job. */
export function isLoneRank({ counts, graph }: ChakraTrace): boolean {
  return counts.rankFiles === 1 && graph.kind.includes(TraceKind.Collective);
}

function checkCopies({ counts, graph, definitions }: ChakraTrace, { file, copies = 0 }: ReplaySetting): void {
  const refuse = (reason: string): never => {
    throw new InputError(`${file} cannot be replicated: ${reason}.`, ['replicate']);
  };
  if (counts.rankFiles > 1) refuse(`it has the files of ${counted(counts.rankFiles, 'rank')}`);
  if (graph.kind.includes(TraceKind.Send) || graph.kind.includes(TraceKind.Receive))
    refuse('its sends and receives name their peers');
  for (const group of graph.groups) {
    const members = (group[0] === GROUP_BY.name && definitions.get(group.slice(1))) || [];
    if (members.length > 0 && (members.length !== copies || members.some((member) => member >= copies)))
      refuse(`its group ${group.slice(1)}, of ${members.length}, is not all of the job's ${counted(copies, 'rank')}`);
  }
}

/** Refuses a trace that lacks a rank, or what a replay needs. */
export function buildReplay(
  trace: ChakraTrace,
  setting: ReplaySetting,
): Omit<TraceReplay, 'eagerBytes' | 'keepsOrder'> {
  const { file, copies, dimensions } = setting;
  if (trace.obstacle !== undefined) throw new InputError(trace.obstacle);
  if (copies !== undefined) checkCopies(trace, setting);
  else if (isLoneRank(trace)) {
    const missing = trace.missing ?? missingFilesMessage(file, [1], 'there is one file, and it has collectives');
    throw new InputError(`${missing} Add the other files, or set replicate: true to have every rank do the same.`);
  } else if (trace.missing !== undefined) throw new InputError(trace.missing);
  const graph = copies === undefined ? trace.graph : replicated(trace.graph, copies, file);
  const room = dimensions?.reduce((product, size) => product * size, 1) ?? graph.ranks;
  if (room !== graph.ranks)
    throw new InputError(`expected sizes whose product is the ${formatCount(graph.ranks)} ranks; got ${room}.`, [
      'dimensions',
    ]);
  if (dimensions !== undefined && !graph.groups.some((group) => group[0] === GROUP_BY.dimensions))
    throw new InputError('no collective of this trace names its group by involved_dim.', ['dimensions']);
  return { file, graph, membersOf: resolveGroups(graph, { ...setting, definitions: trace.definitions }) };
}
