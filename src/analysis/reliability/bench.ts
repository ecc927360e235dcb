import { InputError } from '../../core/errors.js';
import { counted } from '../../core/format.js';
import { bytesIn } from '../../core/units.js';
import { quietly, type RunOptions } from '../../engine/engine.js';
import type { Platform } from '../../engine/platform.js';
import { simulate } from '../../engine/run.js';
import { PORT_PACKETS } from '../../engine/sampled/phase.js';
import { networkPortOffset } from '../../result/links.js';
import { type Measurement, PortColumn, portValue } from '../../result/measurement.js';
import { countStripes, linkOf, pathDelayPs } from '../../topology/topology.js';
import type { Network } from '../../workload/cluster.js';
import type { ProbeCluster } from './probe-cluster.js';
import { type FaultInput, type Round, resolveRounds, runRounds } from './rounds.js';
import { chooseSenders, type Senders } from './senders.js';
import type { Victim } from './victims.js';

/** A host sends this many round trips' worth in a round, so that rate decides its time more than delay. */
const ROUND_TRIPS = 5;
const ROUND_PACKETS = { least: 64, most: 768 };
const MOST_CHANNELS = 8;
/** Long flows last so many rounds, and are sampled for so many. */
const LONG_FLOWS = { rounds: 64, sampledRounds: 3, leastPackets: 20_000 };

/** Each of a phase's two samples is charged for its ports. */
const SETUP_PACKETS = 2 * PORT_PACKETS;

interface Use {
  carries(victim: Victim): boolean;
}

/** A network with its traffic sized, ready to run with any fault. */
export interface Bench {
  readonly network: Network;
  readonly senders: Senders;
  readonly summary: string;
  /** What each host sends in a round. */
  readonly hostBytes: number;
  readonly roundTripPs: number;
  /** On few hosts, as packets. Gives no rounds if some traffic never finishes. */
  runRounds(faults: FaultInput[], seed: number, duePs: readonly number[]): Promise<Use & { rounds?: Round[] }>;
  /** On many hosts, sampled. */
  runLongFlows(faults: FaultInput[], seed: number): Promise<Use & { endPs: number }>;
}

export async function buildBench(cluster: ProbeCluster, options: RunOptions, platform: Platform): Promise<Bench> {
  const least = { hosts: [0, 1], hostBytes: 1, channels: 1, duePs: [0], seed: 1 };
  const { networks, paths, built } = await resolveRounds(cluster, least, { faults: [] }, platform);
  const index = networks.length - 1;
  const { topology, fabric } = networks[index];
  const senders = chooseSenders(topology);
  const roundTripPs = 2 * pathDelayPs(paths[index].longest());
  const packets = (ROUND_TRIPS * bytesIn(roundTripPs, linkOf(topology, 0).rateGbps)) / fabric.packetBytes;
  const hostPackets = Math.round(Math.max(ROUND_PACKETS.least, Math.min(ROUND_PACKETS.most, packets)));
  const hostBytes = fabric.packetBytes * hostPackets;
  // A connection may keep to one plane, so a host needs several to fill them all. Scale-up fabrics stripe by themselves.
  const channels = index === 0 ? Math.min(MOST_CHANNELS, countStripes(topology)) : 1;
  const firstPort = networkPortOffset(
    networks.map((network) => network.topology),
    index,
  );
  const useIn = (measurement: Measurement): Use => {
    // An interrupted run must not be read as a cut.
    options.signal?.throwIfAborted();
    const isUsed = (port: number): boolean => portValue(measurement, firstPort + port, PortColumn.SentBytes) > 0;
    return { carries: ({ ports }) => ports.some(isUsed) };
  };
  return {
    network: networks[index],
    senders,
    hostBytes,
    roundTripPs,
    summary: `${counted(senders.many.length, 'host')} on ${index === 0 ? built.summary : 'one scale-up domain'}`,
    runRounds: async (faults, seed, duePs) => {
      const traffic = { hosts: senders.few, hostBytes, channels, duePs, seed };
      const resolved = await resolveRounds(cluster, traffic, { faults }, platform);
      const { rounds, measurement } = await runRounds(resolved, traffic, options, platform);
      return { ...useIn(measurement), rounds };
    },
    runLongFlows: async (faults, seed) => {
      const traffic = { hosts: senders.many, hostBytes: LONG_FLOWS.rounds * hostBytes, channels, duePs: [0], seed };
      const samplePackets =
        Math.max(LONG_FLOWS.leastPackets, LONG_FLOWS.sampledRounds * hostPackets * senders.many.length) +
        SETUP_PACKETS * topology.peerOfPort.length;
      const resolved = await resolveRounds(cluster, traffic, { faults, fidelity: 'sampled', samplePackets }, platform);
      const { outcome } = await simulate(resolved, { options: quietly(options), platform });
      const use = useIn(outcome.measurement);
      if (outcome.status !== 'complete') throw new InputError('its long flows do not finish.');
      return { ...use, endPs: outcome.endPs };
    },
  };
}
