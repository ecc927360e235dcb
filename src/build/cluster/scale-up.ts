import { attempt, InputError, underKey } from '../../core/errors.js';
import { formatCount } from '../../core/format.js';
import { PS_PER_NS, parseMetres, parseRateGbps, parseTimePs } from '../../core/units.js';
import {
  type Assumption,
  composeFabric,
  composeWiring,
  findScaleUpPreset,
  idleOverrides,
} from '../../fabric/compose.js';
import { flattenSettings } from '../../fabric/preset.js';
import { UNIFIED } from '../../fabric/presets/all.js';
import { isWiredIn, type Wiring } from '../../fabric/wiring.js';
import { SCALE_UP_PATH } from '../../scenario/cluster-preset.js';
import type { ScaleUpChoice } from '../../scenario/scale-up-schema.js';
import type { Scenario } from '../../scenario/schema.js';
import { CABLES, estimateCoding, notableHazard } from '../../topology/physical.js';
import { buildDomains } from '../../topology/shapes/domains.js';
import type { DomainsPlan, Topology } from '../../topology/topology.js';
import type { ComposedFabric } from './fabric.js';

export interface ScaleUpDesign {
  readonly composed: Omit<ComposedFabric, 'filled'>;
  readonly wiring: Wiring;
  readonly plan: DomainsPlan;
  readonly topology: Topology;
  /** The share of the wiring's rate at which the topology's links run. */
  readonly share: number;
  /** The cluster is so large that the topology has one link for each bundle of them. */
  readonly isBundled: boolean;
  /** As a resolved scenario has it. */
  readonly filled: ScaleUpChoice;
  readonly assumptions: Assumption[];
}

const USUAL_UNIFIED_DOMAIN = 8;
const MOST_SEPARATE_PORTS = 5e6;

/** 1, if the cluster has no domains. */
export function resolveDomainSize(
  { accelerators, scaleUp }: Scenario['cluster'],
  design: ScaleUpDesign | undefined,
): number {
  if (scaleUp === undefined) return 1;
  return design?.plan.size ?? Math.min(accelerators, scaleUp.domain ?? USUAL_UNIFIED_DOMAIN);
}

/** As few as have the ports, but never more than a host has links. */
function switchesFor({ links, switches, switchPorts }: Wiring, size: number): number {
  return Math.min(links, Math.max(switches, Math.ceil(links / Math.max(1, Math.floor(switchPorts / size)))));
}

/** With `isBundled`, one link stands for all that run side by side. The host profile slows each to `share`. */
function buildScaleUpTopology(
  wiring: Wiring,
  plan: DomainsPlan,
  endpoints: number,
  share: number,
  isBundled: boolean,
): Topology {
  const rateGbps = parseRateGbps(wiring.rate);
  const { delayNs, hazard } = estimateCoding({ ...wiring, burst: 0 }, rateGbps);
  const cableNs = parseMetres(wiring.length) * CABLES['passive-copper'].nsPerMetre;
  const latencyPs = parseTimePs(wiring.phyLatency) + Math.round((delayNs + cableNs) * PS_PER_NS);
  const timing = {
    link: { rateGbps: rateGbps * share * (isBundled ? plan.links : 1), latencyPs, hazard: notableHazard(hazard) },
    bridgePs: parseTimePs(wiring.bridgeLatency),
    switchPs: parseTimePs(wiring.switchLatency),
  };
  const built = attempt(() => buildDomains(endpoints, isBundled ? { ...plan, links: 1, switches: 1 } : plan, timing));
  // The builder files its limits under `topology`, which is not where a domain is described.
  if (built instanceof InputError) throw new InputError(built.message);
  return built;
}

function resolveScaleUpDesign(
  { fabric: choice, ...given }: ScaleUpChoice,
  endpoints: number,
  share: number,
): ScaleUpDesign {
  const { preset: name, ...overrides } = typeof choice === 'string' ? { preset: choice } : choice;
  const preset = findScaleUpPreset(name);
  const own = composeFabric(name, overrides);
  const wiring = composeWiring(preset, given);
  const { domain, largestDomain, shape, links, columns, switchPorts } = wiring;
  const size = Math.min(domain, endpoints);
  if (domain > largestDomain) {
    throw new InputError(
      `${name} joins at most ${formatCount(largestDomain)} accelerators; got ${formatCount(domain)}. To suppose more, set largestDomain.`,
      ['domain'],
    );
  }
  const plan = { kind: 'domains', size, shape, links, columns, switches: switchesFor(wiring, size) } as const;
  const sourced = flattenSettings(preset.wiring).map(([key, entry]) => ({
    key,
    ...entry,
    isKept: wiring[key as keyof Wiring] === entry.value,
  }));
  const warnings = [
    ...idleOverrides(own, [own]).map(
      (key) => `cluster.scaleUp.fabric.${key} has no effect: this fabric does not use it.`,
    ),
    ...sourced.flatMap(({ key, isKept }) =>
      isKept || isWiredIn(wiring, key) ? [] : `cluster.scaleUp.${key} has no effect on the shape ${shape}.`,
    ),
    ...(shape === 'switched' && size > switchPorts
      ? [
          `a domain of ${formatCount(size)} is built as one tier of switches with as many ports. ${name}'s have ${switchPorts}, so a real one would need a second tier, and be slower.`,
        ]
      : []),
  ];
  const { topology: _topology, scheduler: _scheduler, circuits: _circuits, ...description } = own.description;
  const isBundled = links > 1 && endpoints * links * (shape === 'full-mesh' ? size : 2) > MOST_SEPARATE_PORTS;
  return {
    wiring,
    plan,
    share,
    isBundled,
    topology: buildScaleUpTopology(wiring, plan, endpoints, share, isBundled),
    composed: { preset: name, own, classes: [own], parameters: {}, warnings },
    filled: { fabric: { preset: name, ...description }, ...wiring },
    assumptions: sourced
      .filter(
        ({ key, basis, isKept }) => basis === 'assumed' && isKept && isWiredIn(wiring, key) && key !== 'largestDomain',
      )
      .map(({ key, value, note }) => ({ key, value, reason: note })),
  };
}

/** Nothing, if the cluster has no scale-up links. */
export function designScaleUp(
  { accelerators, scaleUp }: Scenario['cluster'],
  share: number,
): ScaleUpDesign | undefined {
  if (scaleUp === undefined) return undefined;
  if (scaleUp.fabric !== UNIFIED)
    return underKey(SCALE_UP_PATH, () => resolveScaleUpDesign(scaleUp, accelerators, share));
  const stray = Object.entries(scaleUp).find(
    ([key, value]) => key !== 'fabric' && key !== 'domain' && value !== undefined,
  );
  if (stray === undefined) return undefined;
  throw new InputError('a unified cluster has only the links that topology describes.', [...SCALE_UP_PATH, stray[0]]);
}
