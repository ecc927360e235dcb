import { InputError } from '../../core/errors.js';
import type { ListedNetwork } from '../listed-network.js';
import { type Ns3Link, type Ns3Topology, Role } from './topology.js';

function chooseScaleUpFabric(gpuType: string): string {
  return /^A\d/i.test(gpuType) ? 'nvlink3' : /^G?B\d/i.test(gpuType) ? 'nvlink5' : 'nvlink4';
}

/** A scale-up network is the same in every server, so the file's must be too. */
function inferScaleUp(
  { place, roles, server }: Ns3Topology,
  inner: readonly Ns3Link[],
  endpointOfNode: Int32Array,
  hosts: number,
): ListedNetwork['scaleUp'] {
  const refuse = (reason: string): never => {
    throw new InputError(
      `${place}: NVSwitches must join equal runs of consecutive GPUs by equal links, but ${reason}.`,
    );
  };
  const domain = server?.gpus ?? 1;
  const [{ rateGbps, latencyPs }] = inner;
  const switchesOfHost = Array.from({ length: hosts }, (): number[] => []);
  const serverOfSwitch = new Map<number, number>();
  for (const link of inner) {
    const [gpu, nvSwitch] = roles[link.ends[0]] === Role.Host ? link.ends : link.ends.toReversed();
    const own = Math.floor(endpointOfNode[gpu] / domain);
    if (roles[gpu] !== Role.Host) refuse(`a link joins the switches ${gpu} and ${nvSwitch}`);
    if (link.rateGbps !== rateGbps || link.latencyPs !== latencyPs || link.lossRate > 0)
      refuse(`that from ${gpu} to ${nvSwitch} has its own rate or delay, or loses packets`);
    if ((serverOfSwitch.get(nvSwitch) ?? own) !== own) refuse(`${nvSwitch} reaches beyond one server of ${domain}`);
    serverOfSwitch.set(nvSwitch, own);
    switchesOfHost[endpointOfNode[gpu]].push(nvSwitch);
  }
  const wirings = switchesOfHost.map((switches) => switches.sort().join());
  const links = switchesOfHost[0].length;
  const odd = wirings.findIndex(
    (wiring, host) => wiring !== wirings[host - (host % domain)] || switchesOfHost[host].length !== links,
  );
  if (odd >= 0) refuse(`node ${endpointOfNode.indexOf(odd)} is wired otherwise`);
  if (domain < 2) return undefined;
  return {
    fabric: chooseScaleUpFabric(server?.gpuType ?? ''),
    domain,
    shape: 'switched',
    links,
    rate: `${rateGbps}Gbps`,
    switches: new Set(switchesOfHost[0]).size,
    switchPorts: domain * links,
    largestDomain: domain,
    // The file's delay is the whole of the link's.
    phyLatency: `${latencyPs}ps`,
    length: '0.01cm',
    fec: 'none',
    bitErrorRate: 0,
  };
}

/** Hosts become endpoints in the order of their ids. Switches keep their ids, as in `switch320`. */
export function networkOfNs3(topology: Ns3Topology): ListedNetwork {
  const { roles, warnings } = topology;
  const hostNames: string[] = [];
  const endpointOfNode = Int32Array.from(roles, (role, node) =>
    role === Role.Host ? hostNames.push(`node ${node}`) - 1 : -1,
  );
  const isInner = ({ ends }: Ns3Link): boolean => ends.some((node) => roles[node] === Role.NvSwitch);
  // A lone server has no other network, so there its NVSwitches are the topology's.
  const inner = topology.links.every(isInner) ? [] : topology.links.filter(isInner);
  const nameOf = (node: number): string =>
    roles[node] === Role.Host ? `host${endpointOfNode[node]}` : `switch${node}`;
  const links = topology.links
    .filter((link) => inner.length === 0 || !isInner(link))
    .map(({ ends, rateGbps, latencyPs, lossRate }) => ({
      ends: [nameOf(ends[0]), nameOf(ends[1])] as const,
      rateGbps,
      latencyPs,
      lossRate,
      count: 1,
    }));
  const scaleUp = inner.length > 0 ? inferScaleUp(topology, inner, endpointOfNode, hostNames.length) : undefined;
  return { hostNames, links, endpointOfNode, scaleUp, warnings };
}
