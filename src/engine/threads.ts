import type { BuiltScenario } from '../build/build.js';
import { listFlows } from '../workload/program.js';
import { estimateRunSize } from './choice.js';
import type { RunOptions } from './engine.js';
import type { Platform } from './platform.js';

export const MAX_THREADS = 64;

/**
 * What a thread must have to do. It compiles the engine for itself, which takes about as long as so much work; and it
 * meets the others once a window.
 */
const LEAST_WORK = { inAll: 400_000, inWindow: 24 };
/** Threads own parts of the network, so they are of no use if one would have more than this share of the traffic. */
const MOST_UNEVEN_SHARE = 3 / 4;
/** Each has its own copy of the network and the Program. All copies together may take a share of the memory. */
const COPY = { portBytes: 150, operationBytes: 100, memoryShare: 1 / 4 };

/** Nothing, if some plug-in is an object, which other threads cannot load. */
export function listPluginUrls({ plugins = [] }: RunOptions): string[] | undefined {
  return plugins.every((plugin) => plugin instanceof URL) ? plugins.map((plugin) => plugin.href) : undefined;
}

function measureLargestShare({ program, networks }: BuiltScenario, threads: number): number {
  const { places } = networks[0].topology;
  const bytes = new Float64Array(threads);
  for (const flow of listFlows(program))
    bytes[Math.floor(places[program.rank[flow]] * threads)] += program.amount[flow];
  return Math.max(...bytes) / program.totalBytes;
}

/** For a run as packets: as many as were asked for, or else as many as will help. */
export async function chooseThreads(built: BuiltScenario, options: RunOptions, platform: Platform): Promise<number> {
  if (options.threads !== undefined) return options.threads;
  const { networks, program, ideal, timeLimitPs } = built;
  const { work, ports } = estimateRunSize(built);
  if (work < 2 * LEAST_WORK.inAll || !platform.startThreads || !listPluginUrls(options)) return 1;
  const windowPs = Math.min(
    ...networks[0].topology.linkKinds.filter(({ tier }) => tier >= 0).map(({ latencyPs }) => latencyPs),
  );
  const copyBytes = COPY.portBytes * ports + COPY.operationBytes * program.kind.length;
  const threads = Math.floor(
    Math.min(
      MAX_THREADS,
      options.cores ?? platform.cores,
      work / LEAST_WORK.inAll,
      (work * windowPs) / Math.min(ideal.finishPs, timeLimitPs) / LEAST_WORK.inWindow,
      (COPY.memoryShare * (await platform.memory()).totalBytes) / copyBytes,
    ),
  );
  return threads > 1 && measureLargestShare(built, threads) <= MOST_UNEVEN_SHARE ? threads : 1;
}
