import { InputError } from '../core/errors.js';
import { counted } from '../core/format.js';
import { parseRateGbps, parseTimePs } from '../core/units.js';
import { asList, parseRatio } from '../scenario/fields.js';
import type { Scenario } from '../scenario/schema.js';
import { buildClos } from '../topology/clos.js';
import { type ClosShape, deriveClosShape } from '../topology/clos-shape.js';
import type { Topology } from '../topology/topology.js';

/** A list for tiers that do not exist would otherwise be ignored. */
function checkLengths(given: Scenario['topology'], tiers: number): void {
  const betweenSwitches = ['oversubscription', 'parallelLinks', 'downPorts'] as const;
  for (const key of ['rate', 'latency', 'switchLatency', ...betweenSwitches] as const) {
    const values = asList(given[key] ?? []);
    const room = betweenSwitches.some((name) => name === key) ? tiers - 1 : tiers;
    const isNeutral = key === 'oversubscription' && values.slice(room).every((ratio) => parseRatio(ratio) === 1);
    if (values.length > room && !isNeutral) {
      const expected = room === 0 ? 'no value' : `at most ${counted(room, 'value')}`;
      throw new InputError(`expected ${expected} for ${counted(tiers, 'tier')}; got ${values.length}.`, [
        'topology',
        key,
      ]);
    }
  }
}

export function resolveTopology({ topology: given, cluster }: Scenario): { topology: Topology; shape: ClosShape } {
  const ratesGbps = asList(given.rate).map(parseRateGbps);
  if (given.tiers !== undefined) checkLengths(given, given.tiers);
  const shape = deriveClosShape({
    endpoints: cluster.accelerators,
    tiers: given.tiers,
    radix: given.radix,
    ratesGbps,
    oversubscription: asList(given.oversubscription).map(parseRatio),
    parallelLinks: given.parallelLinks === undefined ? undefined : asList(given.parallelLinks),
    downPorts: given.downPorts === undefined ? undefined : asList(given.downPorts),
  });
  checkLengths(given, shape.tiers.length);
  const topology = buildClos(shape, {
    ratesGbps,
    linkLatenciesPs: asList(given.latency).map(parseTimePs),
    switchLatenciesPs: asList(given.switchLatency).map(parseTimePs),
  });
  return { topology, shape };
}
