import { resolveFabricChoice } from '../../build/cluster/fabric.js';
import type { Hardware } from '../../build/cluster/hardware.js';
import { USUAL_LATENCY } from '../../build/cluster/links.js';
import { resolveSites } from '../../build/cluster/topology.js';
import { asList } from '../../core/fields.js';
import type { ScenarioInput } from '../../scenario/schema.js';
import { KEYS_OF_KIND } from '../../scenario/topology-schema.js';
import { atTier } from '../../topology/shapes/clos-shape.js';
import { gridVolume } from '../../topology/shapes/grid.js';
import { countStripes, type GridPlan, listSwitchLayers } from '../../topology/topology.js';
import { measureRedundancy } from './redundancy.js';

/** A small cluster that stands for one network of a large one. */
export interface ProbeCluster {
  readonly network: 'scale-out' | 'scale-up';
  readonly scenario: Pick<ScenarioInput, 'cluster' | 'topology' | 'fabric'>;
  /** For a tree: the same with leaves as wide as the cluster's. */
  readonly wide?: ProbeCluster['scenario'];
  readonly trafficClass?: string;
}

type TopologyInput = NonNullable<ScenarioInput['topology']>;
type Shape = { accelerators: number; topology: TopologyInput };

const LEAF_HOSTS = 4;
/** Of a wide leaf, in all planes together. */
const MOST_UPLINKS = 32;
const GRID_SIDE = 4;
const DOMAIN_HOSTS = 8;

/** The hosts' rate on every link, and the delays of the lowest tiers. */
function deriveLinkTiming({ scenario: { topology }, built: { media } }: Hardware, tiers: number): TopologyInput {
  const latencies =
    media.length > 0 ? media.map(({ latencyNs }) => `${latencyNs}ns`) : asList(topology.latency ?? USUAL_LATENCY);
  return {
    rate: asList(topology.rate)[0],
    latency: latencies.slice(0, tiers),
    switchLatency: asList(topology.switchLatency)[0],
  };
}

/** Two leaves. Whether a leaf has a second spine, and a second link to each, decides what can be repaired, so both are kept. */
function tree(hardware: Hardware): Shape {
  const { topology } = hardware.built;
  if (listSwitchLayers(topology).length === 1)
    return { accelerators: LEAF_HOSTS, topology: { ...deriveLinkTiming(hardware, 1), tiers: 1 } };
  const { links, switches } = measureRedundancy(topology);
  const parallelLinks = links > switches ? 2 : 1;
  const uplinks = parallelLinks * Math.min(switches, LEAF_HOSTS / parallelLinks);
  return {
    accelerators: 2 * LEAF_HOSTS,
    topology: {
      ...deriveLinkTiming(hardware, 2),
      tiers: 2,
      downPorts: LEAF_HOSTS,
      parallelLinks,
      oversubscription: `${LEAF_HOSTS}:${uplinks}`,
    },
  };
}

/** Two leaves with the cluster's uplinks, up to a limit, and as many hosts as fill them. */
function wideTree(hardware: Hardware): Shape | undefined {
  const { topology, kind } = hardware.built;
  const { links, switches } = measureRedundancy(topology);
  if (!KEYS_OF_KIND[kind].includes('tiers') || listSwitchLayers(topology).length === 1 || links <= LEAF_HOSTS)
    return undefined;
  const mostUplinks = Math.max(2 * LEAF_HOSTS, Math.floor(MOST_UPLINKS / countStripes(topology)));
  const parallelLinks = Math.min(links / switches, Math.floor(mostUplinks / 2));
  const downPorts = parallelLinks * Math.min(switches, Math.floor(mostUplinks / parallelLinks));
  const layers = kind === 'multi-plane' && { kind, planes: hardware.scenario.topology.planes };
  return {
    accelerators: 2 * downPorts,
    topology: { ...deriveLinkTiming(hardware, 2), ...layers, tiers: 2, downPorts, parallelLinks },
  };
}

function planes(hardware: Hardware): Shape {
  const { accelerators, topology } = tree(hardware);
  return { accelerators, topology: { ...topology, kind: 'multi-plane', planes: hardware.scenario.topology.planes } };
}

/** The sites stand close together, since filling a long link would take far more packets. */
function sites(hardware: Hardware): Shape {
  const { accelerators, topology } = tree(hardware);
  const { links } = resolveSites(hardware.scenario.topology, hardware.scenario.cluster.accelerators);
  return {
    accelerators: 2 * accelerators,
    topology: { ...topology, kind: 'sites', distance: '200m', siteLinks: Math.min(accelerators, links) },
  };
}

function circuits(hardware: Hardware): Shape {
  const uplinks = Math.max(2, Math.min(3, measureRedundancy(hardware.built.topology).links));
  return {
    accelerators: 4 * uplinks,
    topology: { ...deriveLinkTiming(hardware, 2), kind: 'circuits', downPorts: uplinks },
  };
}

function dragonfly(hardware: Hardware): Shape {
  const shape = { kind: 'dragonfly', hostsPerSwitch: 1, groupSize: 3, globalLinks: 2 } as const;
  return { accelerators: 12, topology: { ...deriveLinkTiming(hardware, 3), ...shape } };
}

/** The two longest sides, cut short. */
function grid(hardware: Hardware): Shape {
  const { topology, kind, isBrought } = hardware.built;
  const sides = (topology.plan as GridPlan).sizes.filter((size) => size > 1).sort((left, right) => right - left);
  const shape = sides.slice(0, 2).map((size) => Math.min(size, GRID_SIDE));
  const rates = asList(hardware.scenario.topology.rate);
  return {
    accelerators: gridVolume(shape),
    topology: { ...deriveLinkTiming(hardware, 2), kind, shape, rate: [rates[0], atTier(rates, isBrought ? 0 : 1)] },
  };
}

/** A listed graph has no smaller likeness. */
function graph({ scenario }: Hardware): Shape {
  return { accelerators: scenario.cluster.accelerators, topology: scenario.topology };
}

const SHAPES = {
  clos: tree,
  rail: tree,
  'multi-plane': planes,
  sites,
  circuits,
  dragonfly,
  torus: grid,
  mesh: grid,
  graph,
};

export function scaleOutProbe(hardware: Hardware, trafficClass: string | undefined): ProbeCluster {
  const fabric = { ...resolveFabricChoice(hardware.scenario), topology: 'any' as const };
  const scenarioOf = ({ accelerators, topology }: Shape): ProbeCluster['scenario'] => ({
    cluster: { accelerators },
    topology,
    fabric,
  });
  const wide = wideTree(hardware);
  return {
    network: 'scale-out',
    scenario: scenarioOf(SHAPES[hardware.built.kind](hardware)),
    wide: wide && scenarioOf(wide),
    trafficClass,
  };
}

/** One domain, whose accelerators have all their links and switches. */
export function scaleUpProbe({ filled, plan }: NonNullable<Hardware['scaleUp']>): ProbeCluster {
  const domain = Math.min(plan.size, DOMAIN_HOSTS);
  const scaleUp = { ...filled, domain, switches: plan.switches };
  return { network: 'scale-up', scenario: { cluster: { accelerators: domain, scaleUp } } };
}
