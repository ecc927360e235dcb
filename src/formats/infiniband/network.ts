import { InputError } from '../../core/errors.js';
import { counted } from '../../core/format.js';
import type { ListedNetwork } from '../listed-network.js';
import { countByName, quoted } from '../words.js';
import { type Cable, type Device, type Dump, isHostAdapter } from './ibnetdiscover.js';

/** Of one lane, after line coding. */
const LANE_GBPS = new Map(
  Object.entries({ SDR: 2, DDR: 4, QDR: 8, FDR10: 10, FDR: (14.0625 * 64) / 66, EDR: 25, HDR: 50, NDR: 100, XDR: 200 }),
);

function parseRateGbps({ speed, place }: Cable): number | undefined {
  if (speed === undefined) return undefined;
  const [, lanes, generation] = /^([1-9]\d?)x(.*)$/.exec(speed) ?? [];
  const laneGbps = LANE_GBPS.get(generation);
  if (laneGbps !== undefined) return Number(lanes) * laneGbps;
  throw new InputError(
    `${place}: expected a speed such as 4xNDR, of ${[...LANE_GBPS.keys()].join(', ')}; got ${quoted(speed)}.`,
  );
}

/** A description is usually the host's name and then the device's. A factory's names neither. */
function parseServerName({ description }: Device): string | undefined {
  const name = /^(\S+) +(?:[a-z]+\d*_\d+|HCA-\d+|ib\w*\d)$/i.exec(description.trim())?.[1].split('.')[0];
  return name === 'localhost' ? undefined : name;
}

/** A switch's description, where that makes a name which no other node has. */
function chooseSwitchNames(switches: readonly Device[]): Map<Device, string> {
  const plain = (text: string): string => text.replace(/[^\w-]+/g, '-');
  const wanted = switches.map(({ description }) => plain(/^MF\d;([^:]+):/.exec(description)?.[1] ?? description));
  const uses = new Map(Object.entries(countByName(wanted)));
  return new Map(
    switches.map((device, index) => {
      const isFree = uses.get(wanted[index]) === 1 && !/^((host|nic|switch-)\d+)?$/.test(wanted[index]);
      return [device, isFree ? wanted[index] : `switch-${index}`];
    }),
  );
}

/** Set if some cable shows from only one end. */
export function describeOneSidedCables({ cables }: Dump): string | undefined {
  const lone = cables.filter(({ isListedTwice }) => !isListedTwice);
  if (lone.length === 0) return undefined;
  return `${lone[0].place}: ${counted(lone.length, 'cable is', 'cables are')} listed from one end only, such as this: the file is truncated, or an excerpt.`;
}

/**
 * Each cabled port of an adapter is an endpoint, as adapters do not forward. They are in the order of their
 * descriptions, which keeps a server's together; those of no known server come last.
 */
export function networkOfDump({ devices, cables }: Dump, file: string): ListedNetwork {
  const kept = cables.filter(
    ({ ends }) => ends[0] !== ends[1] && ends.every((device) => device.kind === 'switch' || isHostAdapter(device)),
  );
  const { compare } = new Intl.Collator('en', { numeric: true });
  const hosts = kept
    .flatMap(({ ends, ports }) =>
      ends.map((device, end) => ({ device, port: ports[end], server: parseServerName(device) })),
    )
    .filter(({ device }) => device.kind === 'adapter')
    .sort(
      (left, right) =>
        Number(left.server === undefined) - Number(right.server === undefined) ||
        compare(left.server ?? '', right.server ?? '') ||
        compare(left.device.description, right.device.description) ||
        Number(left.device.id > right.device.id) - Number(left.device.id < right.device.id) ||
        left.port - right.port,
    );
  const hostAt = new Map(hosts.map(({ device, port }, endpoint) => [`${device.id} ${port}`, `host${endpoint}`]));
  const switchNames = chooseSwitchNames(devices.filter(({ kind }) => kind === 'switch'));
  const links = kept.map((cable) => {
    const [near, far] = cable.ends.map(
      (device, end) => switchNames.get(device) ?? (hostAt.get(`${device.id} ${cable.ports[end]}`) as string),
    );
    return { ends: [near, far] as const, rateGbps: parseRateGbps(cable), latencyPs: undefined, count: 1 };
  });
  const routers = devices.filter(({ kind }) => kind === 'router').length;
  const unrated = links.filter(({ rateGbps }) => rateGbps === undefined).length;
  return {
    links,
    hostNames: hosts.map(({ device, port }) => device.description + (port > 1 ? ` port ${port}` : '')),
    servers: hosts.map(({ server }) => server),
    warnings: [
      ...(routers > 0 ? [`${file}: ${counted(routers, 'router is', 'routers are')} left out.`] : []),
      ...(unrated > 0
        ? [`${file}: no speed is stated for ${counted(unrated, 'cable')}, so topology.rate applies.`]
        : []),
    ],
  };
}
