import { InputError } from '../../core/errors.js';
import { counted, formatCount, formatRanks } from '../../core/format.js';
import { sumOf } from '../../core/sums.js';
import { psPerByte } from '../../core/units.js';
import { countFrameBytes, resolvePacking } from '../../protocol/framing.js';
import { commandDataBytes, commandsPerFrame } from '../../protocol/memory/commands.js';
import { pairLimitGbps } from '../../topology/topology.js';
import type { Accessor } from '../../workload/accessor.js';
import { carrierBetween } from '../../workload/builder.js';
import { groupByDomain, hostGbpsOf, serviceOf } from '../../workload/cluster.js';
import type { JobContext } from '../../workload/job-context.js';
import { Milestone } from '../../workload/program.js';

interface MemoryTraffic extends Omit<Accessor, 'key' | 'firstConnection' | 'targets'> {
  /** How many ranks of each domain only serve. With none, the ranks serve each other. */
  readonly pools: number;
}

export interface PlannedMemory {
  /** Of the first accelerator. */
  readonly accessor: Accessor;
  /** For each accelerator, the operations that start as it begins and as it ends. */
  readonly spans: readonly (readonly [begin: number, end: number])[];
  /** The least time from one of its remote accesses to the next that its links, and the memory, allow. */
  readonly gapPs: number;
}

const MAX_CONNECTIONS = 2 ** 21;

function computeGapPs({ builder, networks }: JobContext, traffic: MemoryTraffic, hosts: readonly number[]): number {
  const { op, accessBytes, pools, memoryGbps } = traffic;
  const carrier = carrierBetween(builder.setting, hosts[0], hosts[1]);
  const { transport } = serviceOf(networks, carrier);
  const packing = resolvePacking(transport.framing);
  if (accessBytes > packing.commandPayloadBytes) {
    throw new InputError(
      `expected at most the ${packing.commandPayloadBytes} bytes that a command of this fabric holds.`,
      ['access'],
    );
  }
  if (op === 'atomic' && transport.idempotent) {
    throw new InputError('idempotent delivery (RUDI) would apply a duplicate atomic twice. Choose another delivery.', [
      'op',
    ]);
  }
  const [requestBytes, responseBytes] = [true, false].map((isRequest) => {
    const dataBytes = commandDataBytes(op, accessBytes, isRequest);
    const commands = commandsPerFrame(packing, dataBytes);
    return countFrameBytes(packing, commands, commands * dataBytes) / commands;
  });
  const { topology } = networks[carrier.network];
  const [users, targets] = pools > 0 ? [hosts.length - pools, pools] : [1, hosts.length - 1];
  const linkGbps = Math.min(
    hostGbpsOf(networks, carrier),
    (pools > 0 ? Math.max(users, targets) : targets) * pairLimitGbps(topology),
  );
  const sharers = pools > 0 ? users / pools : 1;
  const wireBytes =
    pools > 0 ? Math.max(requestBytes, responseBytes) * Math.max(1, sharers) : requestBytes + responseBytes;
  return Math.max(wireBytes * psPerByte(linkGbps), sharers * accessBytes * psPerByte(memoryGbps));
}

/** Each accelerator reaches the other ranks of its domain; or the last of them, if those are a pool. */
export function addMemory(context: JobContext, traffic: MemoryTraffic): PlannedMemory {
  const { builder, endpoints, random } = context;
  const { pools, ...pattern } = traffic;
  const groups = groupByDomain(endpoints, builder.setting.domains?.size ?? Infinity);
  const spans: [number, number][] = [];
  const firstAccessor = builder.accessors.length;
  const pairs = sumOf(groups, ({ length }) => (pools > 0 ? (length - pools) * pools : length * (length - 1)));
  if (2 * pairs > MAX_CONNECTIONS)
    throw new InputError(
      `this needs ${formatCount(2 * pairs)} connections; the limit is ${formatCount(MAX_CONNECTIONS)}.`,
    );
  let connections = builder.connectionCount;
  for (const ranks of groups) {
    if (ranks.length <= Math.max(1, pools)) {
      const lack = pools > 0 ? `no accelerator beside ${counted(pools, 'pool device')}` : 'no peer';
      throw new InputError(`the domain of ${formatRanks(ranks)} has ${lack} in this job.`, pools > 0 ? ['pools'] : []);
    }
    const hosts = ranks.map((rank) => endpoints[rank]);
    const users = hosts.length - pools;
    const targetsOf = (place: number): number[] =>
      place >= users ? [] : [...hosts.keys()].filter((other) => (pools > 0 ? other >= users : other !== place));
    const operations = hosts.map((host, place) => {
      const [firstConnection, targets] = [connections, targetsOf(place).length];
      connections += 2 * targets;
      return builder.access(host, {
        ...pattern,
        accesses: targets > 0 ? pattern.accesses : 0,
        key: random.bits(),
        firstConnection,
        targets,
      });
    });
    for (const [place, host] of hosts.slice(0, users).entries()) {
      for (const target of targetsOf(place)) {
        builder.connect(host, hosts[target], { accessor: operations[target] });
        builder.connect(hosts[target], host, { accessor: operations[place] });
      }
      const end = builder.compute(host, 0);
      builder.order(operations[place], Milestone.Completed, end);
      spans.push([operations[place], end]);
    }
  }
  const gapPs = computeGapPs(
    context,
    traffic,
    groups[0].map((rank) => endpoints[rank]),
  );
  return { accessor: builder.accessors[firstAccessor], spans, gapPs };
}
