import type { FailingComponent } from '../../result/reliability.js';
import { nodeName, portName } from '../../topology/names.js';
import {
  farNodeOf,
  findFirstSwitch,
  INTERNAL_TIER,
  linkOf,
  listPorts,
  type Topology,
} from '../../topology/topology.js';
import type { FaultInput } from './rounds.js';
import { listLeaves } from './senders.js';

/** A link or a switch, and the ports by which it would show traffic. */
export interface Victim {
  readonly part: FailingComponent;
  readonly ports: readonly number[];
  readonly name: () => string;
}

/** The links of some hosts and of their leaves, those leaves, and the switches next to them. */
export function listVictims(topology: Topology, hosts: readonly number[]): Victim[] {
  const leaves = new Set(hosts.flatMap((host) => listLeaves(topology, host)));
  const own = new Set(hosts.flatMap((host) => [host, farNodeOf(topology, host)]));
  const firstSwitch = findFirstSwitch(topology);
  const ports = [...leaves]
    .flatMap((leaf) => listPorts(topology, leaf))
    .filter((port) => farNodeOf(topology, port) >= firstSwitch || own.has(farNodeOf(topology, port)));
  const links = [...new Set(ports.map((port) => Math.min(port, topology.peerOfPort[port])))]
    .filter((port) => linkOf(topology, port).tier !== INTERNAL_TIER)
    .map(
      (port): Victim => ({
        part: linkOf(topology, port).tier === 0 ? 'host link' : 'link between switches',
        ports: [port, topology.peerOfPort[port]],
        name: () => portName(topology, port),
      }),
    );
  const switches = [...new Set([...leaves, ...ports.map((port) => farNodeOf(topology, port))])]
    .filter((node) => node >= firstSwitch)
    .flatMap((node): Victim[] => {
      const ports = listPorts(topology, node);
      const hasHosts = ports.some((port) => linkOf(topology, port).tier === 0);
      const part = hasHosts ? 'switch with hosts' : 'switch without hosts';
      return hasHosts && !leaves.has(node) ? [] : [{ part, ports, name: () => nodeName(topology, node) }];
    });
  return [...links, ...switches];
}

export function isLink(part: FailingComponent): boolean {
  return part === 'host link' || part === 'link between switches';
}

export function faultOn({ part, name }: Victim, when: Pick<FaultInput, 'network' | 'at' | 'for'>): FaultInput {
  return isLink(part)
    ? { kind: 'link-down', links: [name()], ...when }
    : { kind: 'switch-down', switches: [name()], ...when };
}
