import type { FailingComponent } from '../../result/reliability.js';
import { farNodeOf, findFirstSwitch, linkOf, listPorts, type Topology } from '../../topology/topology.js';

/** The redundancy of a switch with hosts: its links to other switches, and the switches that those reach. */
export interface Redundancy {
  readonly links: number;
  readonly switches: number;
}

/** The parts that share the load of one, itself included; nothing for those of which a probe keeps all. */
export function redundancyOfComponent({ links, switches }: Redundancy, part: FailingComponent): number | undefined {
  if (part === 'link between switches') return links;
  return part === 'switch without hosts' ? switches : undefined;
}

export function hasHosts(topology: Topology, node: number): boolean {
  return listPorts(topology, node).some((port) => linkOf(topology, port).tier === 0);
}

/** The first such switch stands for all. */
export function measureRedundancy(topology: Topology): Redundancy {
  let node = findFirstSwitch(topology);
  while (node < topology.nodeCount && !hasHosts(topology, node)) node++;
  const onward =
    node < topology.nodeCount ? listPorts(topology, node).filter((port) => linkOf(topology, port).tier > 0) : [];
  return { links: onward.length, switches: new Set(onward.map((port) => farNodeOf(topology, port))).size };
}
