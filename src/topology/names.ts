import { InputError } from '../core/errors.js';
import { didYouMean, speltAs } from '../core/suggest.js';
import { farNodeOf, layerOf, listPorts, type Topology } from './topology.js';

/** Such as `host12` or `spine3`. Each layer counts from 0. */
export function nodeName(topology: Topology, node: number): string {
  const layer = layerOf(topology, node);
  return layer.names?.[node - layer.firstNode] ?? `${layer.name}${node - layer.firstNode}`;
}

function portsBetween(topology: Topology, from: number, to: number): number[] {
  return listPorts(topology, from).filter((port) => farNodeOf(topology, port) === to);
}

/** Such as `leaf0:spine3`, sending end first. Parallel links add their number: `leaf0:spine3.1`. */
export function portName(topology: Topology, port: number): string {
  const from = topology.nodeOfPort[port];
  const to = farNodeOf(topology, port);
  const bundle = portsBetween(topology, from, to);
  return `${nodeName(topology, from)}:${nodeName(topology, to)}${bundle.length > 1 ? `.${bundle.indexOf(port)}` : ''}`;
}

export function findNode(topology: Topology, name: string): number {
  const listed = topology.layers.find((candidate) => candidate.names !== undefined);
  const place = listed?.names?.indexOf(speltAs(name, listed.names)) ?? -1;
  if (listed !== undefined && place >= 0) return listed.firstNode + place;
  const [, layerName, digits] = /^([a-z]+)(\d+)$/.exec(name.toLowerCase()) ?? [];
  const numbered = topology.layers.filter((candidate) => candidate !== listed);
  const layer = numbered.find((candidate) => candidate.name === layerName);
  if (layer !== undefined && Number(digits) < layer.count) return layer.firstNode + Number(digits);
  const ranges = topology.layers.map((known) =>
    known === listed ? 'a listed switch' : `${known.name}0 to ${known.name}${known.count - 1}`,
  );
  const spellings = layer ? [] : topology.layers.flatMap((known) => known.names ?? `${known.name}${digits ?? 0}`);
  throw new InputError(`expected a node (${ranges.join(', ')}); got "${name}".${didYouMean(name, spellings)}`);
}

/** The ports that a name stands for: without a link number, all that run in parallel. */
export function findPorts(topology: Topology, name: string): number[] {
  const match = /^([^:.]+):([^:.]+)(?:\.(\d+))?$/.exec(name);
  if (!match) throw new InputError(`expected a link such as host0:leaf0, sending end first; got "${name}".`);
  const from = findNode(topology, match[1]);
  const bundle = portsBetween(topology, from, findNode(topology, match[2]));
  const ports = match[3] === undefined ? bundle : bundle.slice(Number(match[3]), Number(match[3]) + 1);
  if (ports.length > 0) return ports;
  const example = portName(topology, bundle[0] ?? topology.firstPort[from + 1] - 1);
  throw new InputError(`there is no link "${name}". Did you mean "${example}"?`);
}
