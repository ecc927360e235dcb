import { type BuiltScenario, loadAndBuild } from '../../build/build.js';
import { quietly, type RunOptions } from '../../engine/engine.js';
import { runAsPackets } from '../../engine/packet-engine.js';
import type { Platform } from '../../engine/platform.js';
import { type FlowColumns, FlowProgress, type Measurement } from '../../result/measurement.js';
import { ScenarioDocument } from '../../scenario/document.js';
import type { ScenarioInput } from '../../scenario/schema.js';
import { listFlows } from '../../workload/program.js';
import type { ProbeCluster } from './probe-cluster.js';

export type FaultInput = NonNullable<ScenarioInput['faults']>[number];

/** Steps of a collective: all hosts send, and none goes on until all have finished. */
interface Traffic {
  readonly hosts: readonly number[];
  /** What each sends in a round. */
  readonly hostBytes: number;
  /** Connections to each peer. */
  readonly channels: number;
  /** No round starts before its time, so the network is idle, and free to simulate, in between. */
  readonly duePs: readonly number[];
  readonly seed: number;
}

export interface Round {
  readonly startPs: number;
  readonly endPs: number;
}

/** The hosts opposite and next to that, so that all traffic crosses from one half to the other. */
function choosePeers(place: number, count: number): number[] {
  const half = Math.floor(count / 2);
  const opposite = (place + half) % count;
  const [first, size] = opposite < half ? [0, half] : [half, count - half];
  const next = first + ((opposite - first + 1) % size);
  return [opposite, next === place ? opposite : next];
}

export function resolveRounds(
  { scenario, trafficClass }: ProbeCluster,
  { hosts, hostBytes, channels, duePs, seed }: Traffic,
  more: Pick<ScenarioInput, 'faults' | 'fidelity' | 'samplePackets'>,
  platform: Platform,
): Promise<BuiltScenario> {
  const peerings = hosts.flatMap((from, place) =>
    choosePeers(place, hosts.length).map((peer) => ({ from, to: hosts[peer] })),
  );
  const pairs = Array.from({ length: channels }, () => peerings).flat();
  const size = Math.ceil((hostBytes * hosts.length) / pairs.length);
  const flows = duePs.flatMap((atPs, round) =>
    pairs.map((pair, connection) => ({
      ...pair,
      connection,
      id: `${round}.${connection}`,
      size,
      at: `${atPs}ps`,
      after: round === 0 ? undefined : pairs.map((_, earlier) => `${round - 1}.${earlier}`),
    })),
  );
  const workload = { kind: 'flows', flows, class: trafficClass };
  const document = new ScenarioDocument({ ...scenario, workload, ...more, seed });
  return loadAndBuild(document, platform);
}

/** Gives no rounds if the traffic never finishes. */
export async function runRounds(
  resolved: BuiltScenario,
  { duePs }: Traffic,
  options: RunOptions,
  platform: Platform,
): Promise<{ rounds?: Round[]; measurement: Measurement }> {
  const { measurement } = (await runAsPackets(resolved, { flows: [], links: [] }, quietly(options), platform)).outcome;
  const flows = [...listFlows(resolved.program)];
  if (flows.some((flow) => measurement.operations.phase[flow] !== FlowProgress.Finished)) return { measurement };
  const { finishPs } = measurement.flows as FlowColumns;
  const perRound = flows.length / duePs.length;
  const endsPs = duePs.map((_, round) =>
    Math.max(...flows.slice(round * perRound, (round + 1) * perRound).map((flow) => finishPs[flow])),
  );
  const rounds = endsPs.map((endPs, round) => ({ startPs: Math.max(duePs[round], endsPs[round - 1] ?? 0), endPs }));
  return { rounds, measurement };
}
