import { InputError } from '../../core/errors.js';
import { counted, formatCount } from '../../core/format.js';
import type { Topology } from '../topology.js';
import { Cabling } from './cabling.js';
import { linkAt, type Timing } from './clos.js';

interface DragonflyShape {
  readonly hostsPerSwitch: number;
  readonly groupSize: number;
  /** Of each switch, at most. */
  readonly globalLinks: number;
  /** Between each two switches of a group. */
  readonly parallelLinks: number;
}

export function countGroups(endpoints: number, { hostsPerSwitch, groupSize }: DragonflyShape): number {
  return Math.ceil(endpoints / (hostsPerSwitch * groupSize));
}

/** All pairs of groups have as many links, so a group may need a few more than it has hosts to get that many in use. */
function balancingLinks(endpoints: number, shape: DragonflyShape): number {
  const peers = Math.max(1, countGroups(endpoints, shape) - 1);
  return Math.ceil((peers * Math.ceil((shape.hostsPerSwitch * shape.groupSize) / peers)) / shape.groupSize);
}

/** What is not given follows the balanced dragonfly: p hosts and p global links a switch, 2p switches a group. */
export function deriveDragonflyShape(endpoints: number, given: Partial<DragonflyShape>): DragonflyShape {
  for (let hostsPerSwitch = given.hostsPerSwitch ?? 1; ; hostsPerSwitch++) {
    const { groupSize = 2 * hostsPerSwitch, globalLinks = hostsPerSwitch, parallelLinks = 1 } = given;
    const shape = { hostsPerSwitch, groupSize, globalLinks, parallelLinks };
    const mostGroups = groupSize * globalLinks + 1;
    if (countGroups(endpoints, shape) <= mostGroups)
      return { ...shape, globalLinks: given.globalLinks ?? balancingLinks(endpoints, shape) };
    if (given.hostsPerSwitch === undefined) continue;
    const needed = Math.ceil((countGroups(endpoints, shape) - 1) / groupSize);
    throw new InputError(
      `${counted(endpoints, 'endpoint')} need ${counted(countGroups(endpoints, shape), 'group')}, and these switches can join only ${mostGroups}. Nearest that work: globalLinks ${needed}; or ${formatCount(mostGroups * groupSize * hostsPerSwitch)} endpoints.`,
      ['topology'],
    );
  }
}

/** Each group is a full mesh, and each two groups have the same number of links, spread over their switches. */
export function buildDragonfly(endpoints: number, shape: DragonflyShape, timing: Timing): Topology {
  const { hostsPerSwitch, groupSize, globalLinks, parallelLinks } = shape;
  const groups = countGroups(endpoints, shape);
  const cabling = new Cabling(endpoints);
  const first = cabling.addLayer({ name: 'switch', count: groups * groupSize, latencyPs: timing.switchLatenciesPs[0] });
  const [local, global] = [linkAt(timing, 1), { ...linkAt(timing, 2), tier: 1 }];
  for (let host = 0; host < endpoints; host++)
    cabling.join(host, first + Math.floor(host / hostsPerSwitch), linkAt(timing, 0));
  for (let near = 0; near < groups * groupSize; near++) {
    for (let far = near + 1; far % groupSize !== 0; far++) {
      for (let link = 0; link < parallelLinks; link++) cabling.join(first + near, first + far, local);
    }
  }
  const linksPerPair = Math.floor((groupSize * globalLinks) / (groups - 1));
  const switchFor = (group: number, peer: number, link: number): number => {
    const port = link * (groups - 1) + ((peer - group + groups) % groups) - 1;
    return first + group * groupSize + Math.floor((port * groupSize) / (linksPerPair * (groups - 1)));
  };
  for (let near = 0; near < groups; near++) {
    for (let far = near + 1; far < groups; far++) {
      for (let link = 0; link < linksPerPair; link++)
        cabling.join(switchFor(near, far, link), switchFor(far, near, link), global);
    }
  }
  return cabling.build({ kind: 'dragonfly', groupSize }, [
    { name: 'switch', endpointsPerGroup: hostsPerSwitch, groupOf: (node) => node - first },
    {
      name: 'group',
      endpointsPerGroup: hostsPerSwitch * groupSize,
      groupOf: (node) => Math.floor((node - first) / groupSize),
    },
  ]);
}
