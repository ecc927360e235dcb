import { InputError, underKey } from '../core/errors.js';
import { Random, streamKey } from '../core/random.js';
import { parseTimePs } from '../core/units.js';
import type { MatrixFailure } from '../formats/htsim/matrix.js';
import type { Fault } from '../scenario/fault-schema.js';
import { type LinkFault, portsOfLinks, portsOfSwitches } from '../topology/faults.js';
import { farNodeOf, type Topology } from '../topology/topology.js';

const DEAD_FOR_EVER = {
  startPs: 0,
  endPs: Infinity,
  periodPs: Infinity,
  activePs: Infinity,
  lossRate: 1,
  rateShare: 1,
  scalesQueue: false,
};

function effectOf(fault: Fault): Partial<LinkFault> {
  if (fault.kind === 'loss') return { lossRate: fault.rate };
  if (fault.kind === 'degrade') return { lossRate: 0, rateShare: fault.share, scalesQueue: fault.scaleQueue ?? false };
  if (fault.kind !== 'flap') return {};
  const [periodPs, activePs] = [parseTimePs(fault.period), parseTimePs(fault.down)];
  if (activePs >= periodPs)
    throw new InputError(`expected less than the period, ${fault.period}; got ${fault.down}.`, ['down']);
  return { periodPs, activePs };
}

function placeFault(fault: Fault, topology: Topology, random: Random): LinkFault {
  const names = fault.kind === 'switch-down' ? fault.switches : fault.links;
  if (names !== undefined && fault.tier !== undefined)
    throw new InputError('give either a tier or names, not both.', ['tier']);
  const target = { ...fault, names };
  const ports =
    fault.kind === 'switch-down' ? portsOfSwitches(topology, target, random) : portsOfLinks(topology, target, random);
  const startPs = parseTimePs(fault.at ?? 0);
  const endPs = fault.for === undefined ? Infinity : startPs + parseTimePs(fault.for);
  return { ...DEAD_FOR_EVER, ports, startPs, endPs, ...effectOf(fault) };
}

export function resolveFaults(faults: readonly Fault[], topology: Topology, seed: number): LinkFault[] {
  return faults.map((fault, index) =>
    underKey(['faults', index], () => placeFault(fault, topology, new Random(streamKey(seed, 'fault', index)))),
  );
}

/** A `failure` line of an htsim matrix: one uplink, dead from the start. */
export function resolveFailure({ place, tier, switchIndex, uplink }: MatrixFailure, topology: Topology): LinkFault {
  const layer = topology.layers[tier + 1];
  const node = (layer?.firstNode ?? 0) + switchIndex;
  const uplinks: number[] = [];
  for (let port = topology.firstPort[node]; switchIndex < layer?.count && port < topology.firstPort[node + 1]; port++) {
    if (farNodeOf(topology, port) > node) uplinks.push(port);
  }
  if (uplink >= uplinks.length)
    throw new InputError(`${place}: the topology has no switch ${switchIndex} of that type with an uplink ${uplink}.`);
  return { ...DEAD_FOR_EVER, ports: Int32Array.of(uplinks[uplink], topology.peerOfPort[uplinks[uplink]]) };
}
