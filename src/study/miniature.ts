import type { Fault } from '../scenario/fault-schema.js';
import { asList } from '../scenario/fields.js';
import type { Scenario } from '../scenario/schema.js';
import type { Job } from '../scenario/workload-schema.js';
import { isSteady } from './fidelity.js';
import type { TimedCollective } from './resolve/collectives.js';
import type { Resolved } from './resolve/resolve.js';
import { domainSizeOf } from './resolve/scale-up.js';
import { jobNameOf } from './resolve/workload.js';

const LEAST_ACCELERATORS = 128;
const LEAST_DOMAINS = 2;
/** Smaller clusters are sampled whole. */
const LARGEST_WHOLE = 256;
const SIZED_KEYS = [
  'radix',
  'downPorts',
  'parallelLinks',
  'shape',
  'hostsPerSwitch',
  'groupSize',
  'globalLinks',
  'siteLinks',
  'twisted',
];

function shrunkJob(job: Job, ratio: number, accelerators: number, timed: TimedCollective | undefined): Job | undefined {
  const namesRanks =
    job.endpoints !== undefined || (job.kind === 'collective' && (job.groups ?? job.sizes) !== undefined);
  if (namesRanks || ['flows', 'trace', 'steps'].includes(job.kind)) return undefined;
  const ranks = job.ranks && Math.max(2, Math.floor(ratio * job.ranks));
  if (job.kind === 'incast')
    return { ...job, ranks, receiver: 0, senders: job.senders && Math.min(job.senders, (ranks ?? accelerators) - 1) };
  if (job.kind !== 'collective' || timed === undefined) return { ...job, ranks };
  const { algorithm, protocol } = timed.calls[0].method;
  return { ...job, ranks, algorithm, protocol, root: undefined, iterations: 1, warmup: 0, check: false };
}

/**
 * The scenario that is sampled: with only its steady faults and, if it is large, on a cluster of the same kind, tiers and
 * oversubscription with small switches.
 */
export function sampledScenario({ scenario, collectives, built, scaleUp }: Resolved): Scenario {
  const { cluster, topology } = scenario;
  const steady = { ...scenario, faults: scenario.faults.filter(isSteady), timeLimit: undefined };
  const domain = cluster.scaleUp ? domainSizeOf(cluster, scaleUp) : 1;
  const accelerators = domain * Math.max(LEAST_DOMAINS, Math.ceil(LEAST_ACCELERATORS / domain));
  if (cluster.accelerators <= Math.max(LARGEST_WHOLE, accelerators)) return steady;
  const ratio = accelerators / cluster.accelerators;
  const jobs = asList(scenario.workload).map((job, index) =>
    shrunkJob(
      job,
      ratio,
      accelerators,
      collectives.find(({ name }) => name === jobNameOf(scenario, index)),
    ),
  );
  if (built.kind === 'graph' || jobs.includes(undefined)) return steady;
  const tiers =
    topology.tiers &&
    Math.max(
      Math.min(topology.tiers, 3),
      ...[topology.oversubscription, topology.rate, topology.latency].map((list) => asList(list).length),
    );
  const faults = steady.faults.flatMap((fault): Fault[] => {
    const count = fault.count && Math.round(ratio * fault.count);
    return count === 0 || 'links' in fault || 'switches' in fault || 'hosts' in fault ? [] : [{ ...fault, count }];
  });
  return {
    ...{ ...steady, faults, workload: jobs as Job[] },
    cluster: { ...cluster, accelerators },
    topology: { ...topology, tiers, ...Object.fromEntries(SIZED_KEYS.map((key) => [key, undefined])) },
  };
}
