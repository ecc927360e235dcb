import type { FailingComponent } from '../../result/reliability.js';
import { nodeName, portName } from '../../topology/names.js';
import { findFirstSwitch, INTERNAL_TIER, linkOf, listPorts, type Topology } from '../../topology/topology.js';
import { hasHosts } from './redundancy.js';
import type { FaultInput } from './rounds.js';

/** A link or a switch, and the ports by which it would show traffic. */
export interface Victim {
  readonly part: FailingComponent;
  readonly ports: readonly number[];
  readonly name: () => string;
}

export function listVictims(topology: Topology): Victim[] {
  const victims: Victim[] = [];
  for (const [port, peer] of topology.peerOfPort.entries()) {
    const { tier } = linkOf(topology, port);
    const part = tier === 0 ? 'host link' : 'link between switches';
    if (port < peer && tier !== INTERNAL_TIER)
      victims.push({ part, ports: [port, peer], name: () => portName(topology, port) });
  }
  for (let node = findFirstSwitch(topology); node < topology.nodeCount; node++) {
    const part = hasHosts(topology, node) ? 'switch with hosts' : 'switch without hosts';
    victims.push({ part, ports: listPorts(topology, node), name: () => nodeName(topology, node) });
  }
  return victims;
}

export function isLink(part: FailingComponent): boolean {
  return part === 'host link' || part === 'link between switches';
}

export function faultOn({ part, name }: Victim, when: Pick<FaultInput, 'network' | 'at' | 'for'>): FaultInput {
  return isLink(part)
    ? { kind: 'link-down', links: [name()], ...when }
    : { kind: 'switch-down', switches: [name()], ...when };
}
