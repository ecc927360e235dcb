import { InputError } from '../../core/errors.js';
import { didYouMean } from '../../core/suggest.js';
import { findComponents } from '../distances.js';
import { nodeName } from '../names.js';
import { INTERNAL_TIER, ON_CHIP_PS, type Topology } from '../topology.js';
import { Cabling } from './cabling.js';
import { linkAt, type Timing } from './clos.js';

/** Hosts are `host0` and up. Any other name makes a switch. */
export interface ListedLink {
  readonly ends: readonly [string, string];
  readonly rateGbps: number | undefined;
  readonly latencyPs: number | undefined;
  readonly count: number;
  /** The chance of losing a packet. */
  readonly lossRate?: number;
}

function refuse(message: string, index?: number): never {
  throw new InputError(message, ['topology', 'links', ...(index === undefined ? [] : [index])]);
}

export function parseHostNumber(name: string): number | undefined {
  return /^host\d+$/.test(name) ? Number(name.slice('host'.length)) : undefined;
}

function switchNames(endpoints: number, links: readonly ListedLink[]): string[] {
  const names = new Set<string>();
  for (const [index, { ends }] of links.entries()) {
    if (ends[0] === ends[1]) refuse(`expected two different nodes; got ${ends[0]} twice.`, index);
    for (const name of ends) {
      if (!/^[\w-]+$/.test(name) || /^nic\d+$/.test(name))
        refuse(`expected a name of letters, digits, _ and -, other than nic0 and up; got "${name}".`, index);
      if (parseHostNumber(name) === undefined) names.add(name);
      else if ((parseHostNumber(name) ?? 0) >= endpoints)
        refuse(`expected host0 to host${endpoints - 1}; got ${name}.`, index);
    }
  }
  return [...names];
}

/** Any graph. If some host has several links, or one to another host, every host gets a NIC that forwards. */
export function buildLinkList(endpoints: number, links: readonly ListedLink[], timing: Timing): Topology {
  const names = switchNames(endpoints, links);
  const hostGbps = new Float64Array(endpoints);
  const hostLinks = new Int32Array(endpoints);
  const kinds = links.map(({ ends, rateGbps, latencyPs, count, lossRate = 0 }) => {
    const hosts = ends.flatMap((name) => parseHostNumber(name) ?? []);
    const usual = linkAt(timing, hosts.length > 0 ? 0 : 1);
    for (const host of hosts) {
      hostGbps[host] += count * (rateGbps ?? usual.rateGbps);
      hostLinks[host] += count * hosts.length;
    }
    const hazard = lossRate > 0 ? { perFrame: -Math.log1p(-lossRate), perByte: 0 } : usual.hazard;
    return { ...usual, hazard, rateGbps: rateGbps ?? usual.rateGbps, latencyPs: latencyPs ?? usual.latencyPs };
  });
  const unlinked = `host${hostLinks.indexOf(0)}`;
  if (hostLinks.includes(0))
    refuse(
      `${unlinked} has no link.${didYouMean(unlinked, names).replace(/Did you mean (.*)\?/, 'Is $1 a slip for it?')}`,
    );
  const bestGbps = hostGbps.reduce((best, rateGbps) => Math.max(best, rateGbps));
  const needsNics = hostLinks.some((count) => count > 1) || hostGbps.some((rateGbps) => rateGbps < bestGbps);

  const cabling = new Cabling(endpoints);
  const firstNic = needsNics
    ? cabling.addLayer({ name: 'nic', count: endpoints, latencyPs: 0, tier: INTERNAL_TIER })
    : 0;
  const firstSwitch = cabling.addLayer({
    name: 'switch',
    count: names.length,
    latencyPs: timing.switchLatenciesPs[0],
    names,
  });
  const nodeOfName = new Map(names.map((name, index) => [name, firstSwitch + index]));
  for (let host = 0; needsNics && host < endpoints; host++) {
    cabling.join(host, firstNic + host, { tier: INTERNAL_TIER, rateGbps: bestGbps, latencyPs: ON_CHIP_PS });
  }
  for (const [index, { ends, count }] of links.entries()) {
    const [near, far] = ends.map((name) => nodeOfName.get(name) ?? firstNic + (parseHostNumber(name) ?? 0));
    for (let link = 0; link < count; link++) cabling.join(near, far, kinds[index]);
  }
  const topology = cabling.build({ kind: 'graph', circuits: false }, []);
  const partOf = findComponents(topology, () => true);
  const apart = topology.places.findIndex((_, node) => partOf(node) !== 0);
  if (apart >= 0) refuse(`no path joins ${nodeName(topology, apart)} to host0.`);
  return topology;
}
