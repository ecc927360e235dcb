import { InputError } from '../../core/errors.js';
import { counted } from '../../core/format.js';
import { bytesIn } from '../../core/units.js';
import type { RunOptions } from '../../engine/engine.js';
import type { Platform } from '../../engine/platform.js';
import { networkPortOffset } from '../../result/links.js';
import { type Measurement, PortColumn, portValue } from '../../result/measurement.js';
import { countStripes, linkOf, pathDelayPs } from '../../topology/topology.js';
import type { Network } from '../../workload/cluster.js';
import type { ProbeCluster } from './probe-cluster.js';
import { type FaultInput, type Round, resolveRounds, runRounds } from './rounds.js';
import type { Victim } from './victims.js';

/** A host sends this many round trips' worth in a round, so that rate decides its time more than delay. */
const ROUND_TRIPS = 5;
const ROUND_PACKETS = { least: 64, most: 768 };
const MOST_CHANNELS = 8;

/** A small cluster with its traffic sized, ready to run with any fault. */
export interface Bench {
  readonly network: Network;
  readonly summary: string;
  readonly hostCount: number;
  /** What each host sends in a round. */
  readonly hostBytes: number;
  readonly roundTripPs: number;
  /** Gives nothing if some traffic never finishes. */
  runWith(fault: FaultInput, seed: number, duePs: readonly number[]): Promise<Round[] | undefined>;
  runHealthy(seed: number, duePs: readonly number[]): Promise<{ rounds: Round[]; carries(victim: Victim): boolean }>;
}

/** At most `mostHosts` of its hosts send, evenly spread. */
export async function buildBench(
  cluster: ProbeCluster,
  mostHosts: number,
  options: RunOptions,
  platform: Platform,
): Promise<Bench> {
  const { accelerators } = cluster.scenario.cluster;
  const hostCount = Math.min(accelerators, mostHosts);
  const hosts = Array.from({ length: hostCount }, (_, place) => Math.floor((place * accelerators) / hostCount));
  const { networks, paths, built } = await resolveRounds(
    cluster,
    { hosts, hostBytes: 1, channels: 1, duePs: [0], seed: 1 },
    [],
    platform,
  );
  const index = networks.length - 1;
  const { topology, fabric } = networks[index];
  const roundTripPs = 2 * pathDelayPs(paths[index].longest());
  const packets = (ROUND_TRIPS * bytesIn(roundTripPs, linkOf(topology, 0).rateGbps)) / fabric.packetBytes;
  const hostBytes = fabric.packetBytes * Math.max(ROUND_PACKETS.least, Math.min(ROUND_PACKETS.most, packets));
  // A connection may keep to one plane, so a host needs several to fill them all. Scale-up fabrics stripe by themselves.
  const channels = index === 0 ? Math.min(MOST_CHANNELS, countStripes(topology)) : 1;
  const firstPort = networkPortOffset(
    networks.map((network) => network.topology),
    index,
  );

  const run = async (
    faults: FaultInput[],
    seed: number,
    duePs: readonly number[],
  ): Promise<{ rounds?: Round[]; measurement: Measurement }> => {
    const traffic = { hosts, hostBytes, channels, duePs, seed };
    const ran = await runRounds(await resolveRounds(cluster, traffic, faults, platform), traffic, options, platform);
    // An interrupted run must not be read as a cut.
    options.signal?.throwIfAborted();
    return ran;
  };
  return {
    network: networks[index],
    hostCount,
    hostBytes,
    roundTripPs,
    summary: `${counted(hostCount, 'host')} on ${index === 0 ? built.summary : 'one scale-up domain'}`,
    runWith: async (fault, seed, duePs) => (await run([fault], seed, duePs)).rounds,
    runHealthy: async (seed, duePs) => {
      const { rounds, measurement } = await run([], seed, duePs);
      if (rounds === undefined) throw new InputError('its traffic does not finish even without a fault.');
      const isUsed = (port: number): boolean => portValue(measurement, firstPort + port, PortColumn.SentBytes) > 0;
      return { rounds, carries: ({ ports }) => ports.some(isUsed) };
    },
  };
}
