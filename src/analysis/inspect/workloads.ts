import { type OpenedChakra, readOpenedChakra } from '../../build/load/open.js';
import { GROUP_BY } from '../../formats/chakra/groups.js';
import { buildReplay, isLoneRank } from '../../formats/chakra/replay.js';
import { readGoal } from '../../formats/goal.js';
import { parseMatrix } from '../../formats/htsim/matrix.js';
import { type InputFile, wholeText } from '../../formats/input.js';
import { readFlowList } from '../../formats/ns3/flows.js';
import { readSizeCurve } from '../../formats/ns3/sizes.js';
import { deriveLayout, findObstacle } from '../../formats/simai/layout.js';
import { PASSES, type Pass, readSimaiWorkload } from '../../formats/simai/workload.js';
import { messageWarnings } from '../../jobs/trace/lowering.js';
import { sizeAt, tabulatedSizes } from '../../workload/flow-sizes.js';
import { DryRun, type TraceReplay } from '../../workload/trace/dry-run.js';
import { TraceKind } from '../../workload/trace/graph.js';
import { catchRefusals, type FileSummary } from './inspection.js';

/** For a file that does not say how large its job is. */
const USUAL_RANKS = 8;

function traceScenario(ranks: number, path: string, more: object = {}): object {
  return { cluster: { accelerators: Math.max(2, ranks) }, workload: { kind: 'trace', path, ...more } };
}

/** With no network to time it on, all communication takes a moment. That is enough to find a deadlock. */
function runDry(given: Omit<TraceReplay, 'eagerBytes' | 'keepsOrder'>, warnings: string[]): DryRun {
  const replay = { ...given, eagerBytes: Infinity, keepsOrder: true };
  const computePs = (operation: number): number => replay.graph.durationPs[operation];
  const dryRun = new DryRun(replay, { computePs, messagePs: () => 1, callPs: () => 1 });
  warnings.push(...messageWarnings(replay, dryRun));
  return dryRun;
}

export async function inspectChakra(files: OpenedChakra, path: string): Promise<FileSummary> {
  const trace = await readOpenedChakra(files);
  const { counts, graph, obstacle, missing, warnings } = trace;
  const file = files.prefix;
  if (isLoneRank(trace)) {
    const advice = `${file}: this is one rank of a larger job. To run it, add the other ranks' files, or let replicate have every rank do the same.`;
    const scenario = traceScenario(USUAL_RANKS, path, { replicate: true });
    return { counts, scenario, warnings: [...warnings, obstacle ?? advice] };
  }
  if (missing !== undefined) return { counts, warnings, errors: [missing] };
  if (obstacle !== undefined) return { counts, warnings: [...warnings, obstacle] };
  const scenario = traceScenario(graph.ranks, path);
  if (graph.groups.some((group) => group[0] === GROUP_BY.dimensions && group.includes('0'))) {
    const advice = `${file}: some collectives run along only some dimensions of the network. Give their sizes as dimensions.`;
    return { counts, scenario, warnings: [...warnings, advice] };
  }
  const warn = (message: string): number => warnings.push(message);
  return {
    counts,
    scenario,
    warnings,
    errors: catchRefusals(() => runDry(buildReplay(trace, { file, warn }), warnings)),
  };
}

export async function inspectGoal(file: InputFile, path: string): Promise<FileSummary> {
  const { graph, counts, warnings } = await readGoal(file);
  let everySendMatched = false;
  const errors = catchRefusals(() => {
    const { partner } = runDry({ file: file.name, graph, membersOf: () => [] }, warnings);
    everySendMatched = graph.kind.every((kind, operation) => kind !== TraceKind.Send || partner[operation] >= 0);
  });
  return { counts: { ...counts, everySendMatched }, warnings, errors, scenario: traceScenario(graph.ranks, path) };
}

function passCounts(passes: readonly Pass[]): object {
  const collectives: Record<string, { rows: number; bytes: number }> = {};
  for (const { collective, bytes } of passes) {
    if (collective === 'NONE') continue;
    collectives[collective] ??= { rows: 0, bytes: 0 };
    collectives[collective].rows++;
    collectives[collective].bytes += bytes;
  }
  return { computeNsSum: passes.reduce((sum, { computeNs }) => sum + computeNs, 0), collectives };
}

export async function inspectSimaiWorkload(file: InputFile, path: string): Promise<FileSummary> {
  const workload = await readSimaiWorkload(file);
  const { policy, header, declaredRows, rows, columnCount, miscount } = workload;
  const {
    model_parallel_NPU_group: tensor = 1,
    pp = 1,
    ep = 1,
    all_gpus: ranks = USUAL_RANKS * tensor * pp * ep,
  } = header;
  const obstacle = findObstacle(workload);
  const unsized = `${file.name} does not say how many GPUs it is for, so the job's size decides its data parallelism.`;
  return {
    counts: {
      policy,
      header,
      declaredRows,
      rowsPresent: rows.length,
      columnCounts: [columnCount],
      ...Object.fromEntries(PASSES.map((pass) => [pass, passCounts(rows.map((row) => row[pass]))])),
    },
    warnings: obstacle ? [obstacle] : header.all_gpus === undefined ? [unsized] : [],
    errors: miscount ? [miscount] : catchRefusals(() => deriveLayout(workload, ranks)),
    scenario: obstacle
      ? undefined
      : { ...traceScenario(ranks, path), cluster: { accelerators: ranks, preset: 'h100' } },
  };
}

export async function inspectFlowList(file: InputFile, path: string): Promise<FileSummary> {
  const { bytes, linesPresent, firstStartSeconds, highestNode, warnings } = await readFlowList(file);
  const total = bytes.reduce((sum, size) => sum + size, 0);
  return {
    counts: { flows: bytes.length, flowLinesPresent: linesPresent, bytes: total, firstStartSeconds, highestNode },
    warnings,
    scenario: traceScenario(highestNode + 1, path),
  };
}

export async function inspectMatrix(file: InputFile, path: string): Promise<FileSummary> {
  const { nodes, flows, triggers, failures } = parseMatrix(await wholeText(file), file.name);
  const bytes = flows.reduce((sum, flow) => sum + flow.bytes, 0);
  return {
    counts: { nodes, flows: flows.length, bytes, triggers: triggers.size, failures: failures.length },
    // Failures name the switches of htsim's own tree.
    ...(failures.length > 0 ? { command: `fabriclab htsim -tm ${path}` } : { scenario: traceScenario(nodes, path) }),
  };
}

export async function inspectSizeCurve(file: InputFile, path: string): Promise<FileSummary> {
  const { points, warnings } = await readSizeCurve(file);
  const [first, last] = [points[0], points[points.length - 1]];
  const rounded = (value: number): number => Number(value.toFixed(3));
  return {
    counts: {
      points: points.length,
      firstPoint: [first.bytes, rounded(100 * first.cumulative)],
      maxBytes: last.bytes,
      lastPercent: 100 * last.cumulative,
      meanBytes: rounded(tabulatedSizes(points).meanBytes),
      medianBytes: rounded(sizeAt(points, 0.5)),
    },
    warnings,
    scenario: { cluster: { accelerators: 64 }, workload: { kind: 'poisson', load: 0.3, sizes: path } },
  };
}
