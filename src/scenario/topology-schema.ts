import * as z from 'zod';
import { MAX_RADIX, MAX_TIERS } from '../topology/shapes/clos-shape.js';
import * as field from './fields.js';
import { lowerCase, spelt } from './spelling.js';

const { choice, listOf, numberBetween, oneOrMore, section, wholeNumber } = field;

const mediumSchema = section({
  length: field.length.describe('Of the cable.'),
  cable: choice('auto', 'passive-copper', 'active-copper', 'fibre', 'hollow-fibre')
    .default('auto')
    .describe('`auto`: the first of these that reaches.'),
  laneRate: field.rate.default('100Gbps').describe("Of one lane's data."),
  modulation: choice('nrz', 'pam4', 'pam6')
    .default('pam4')
    .describe("Sets the symbol rate and the eye, and so copper's reach."),
  fec: choice('rs544', 'rs528', 'rs272', 'none').default('rs544').describe('RS(544,514), RS(528,514) or RS(272,258).'),
  bitErrorRate: numberBetween(0, 0.1).default(1e-6).describe('Before FEC.'),
  burst: numberBetween(0, 0.99).default(0).describe('The chance that a bad 10-bit symbol spoils the next.'),
});

export const USUAL_RATE = '400Gbps';

/** A switch's name stays as it was typed. */
const nodeNames = spelt(field.text, (text) => text.replace(/(?<=^|:)\s*(host|nic)\d+\s*(?=:|$)/gi, lowerCase));

const listedLink = section({
  from: nodeNames.describe('`host0` and up, or any name for a switch.'),
  to: nodeNames.describe('The same. A link runs both ways.'),
  rate: field.rate.optional().describe("Default: the topology's."),
  latency: field.duration.optional().describe("Default: the topology's."),
  count: wholeNumber(1, MAX_RADIX).optional().describe('Parallel links. Default: 1.'),
});

export const topologySchema = section({
  kind: choice('clos', 'rail', 'multi-plane', 'sites', 'circuits', 'dragonfly', 'torus', 'mesh', 'graph')
    .default('clos')
    .describe('See [topologies](topologies.md).'),
  tiers: wholeNumber(1, MAX_TIERS).optional().describe('Layers of switches. Default: as few as the radix allows.'),
  radix: wholeNumber(2, MAX_RADIX)
    .optional()
    .describe('Ports of a switch. Default: 64; with `tiers`, the fewest that serve.'),
  rate: oneOrMore(field.rate).default(USUAL_RATE).describe('Of every link, or of each tier from the hosts up.'),
  latency: oneOrMore(field.duration)
    .optional()
    .describe('One way, cable and PHY; for every link or for each tier. Default: 1us, or what `physical` gives.'),
  physical: oneOrMore(mediumSchema)
    .optional()
    .describe('The medium of every link, or of each tier, in place of `latency`.'),
  switchLatency: oneOrMore(field.time)
    .default('0ns')
    .describe('From arrival to the egress queue; for every switch or for each tier.'),
  oversubscription: oneOrMore(field.ratio)
    .default(1)
    .describe('Downward over upward bandwidth at the leaves, or at each tier below the top.'),
  parallelLinks: oneOrMore(wholeNumber(1, MAX_RADIX))
    .optional()
    .describe('Links between two switches, from leaf to spine up. Default: as many as fill the ports.'),
  downPorts: oneOrMore(wholeNumber(1, MAX_RADIX))
    .optional()
    .describe('Downward ports of a leaf, or of each tier below the top. Default: worked out.'),
  rails: wholeNumber(2, 64).optional().describe('`rail`: accelerators in a server. Default: 8.'),
  planes: wholeNumber(2, 64)
    .optional()
    .describe('`multi-plane`: copies of the tree; a host has a link of `rate` to each. Default: 4.'),
  sites: wholeNumber(2, 64).optional().describe('`sites`: how many trees share the endpoints. Default: 2.'),
  distance: field.length.optional().describe('`sites`: fibre between each two. Default: 100km.'),
  siteLinks: wholeNumber(1)
    .optional()
    .describe('`sites`: links between each two. Default: one for eight hosts of a site.'),
  siteRate: field.rate.optional().describe("`sites`: of those links. Default: the top tier's."),
  wiring: choice('even', 'demand')
    .optional()
    .describe("`circuits`: join all leaves alike (the default), or by the workload's bytes."),
  hostsPerSwitch: wholeNumber(1, 1024).optional().describe('`dragonfly`. Default: the fewest that serve.'),
  groupSize: wholeNumber(1, 1024)
    .optional()
    .describe('`dragonfly`: switches in a group. Default: twice `hostsPerSwitch`.'),
  globalLinks: wholeNumber(1, 1024)
    .optional()
    .describe('`dragonfly`: of each switch. Default: enough to give a group a link for each host.'),
  shape: listOf(wholeNumber(1, 4096))
    .min(1, 'expected one to three sides.')
    .max(3, 'expected one to three sides.')
    .optional()
    .describe('`torus`, `mesh`: the sides, such as `[4, 4, 8]`. Default: near a cube.'),
  twisted: field.flag
    .optional()
    .describe('`torus` with sides k and 2k: each short wrap also shifts the long sides by k.'),
  cubes: field.flag.optional().describe('`torus`: made of 4 x 4 x 4 cubes, joined by optical circuits.'),
  links: listOf(z.union([nodeNames, listedLink]))
    .min(1, 'expected at least one link.')
    .optional()
    .describe('`graph`: each as `host0:west`, or with the keys below.'),
  path: field.text
    .optional()
    .describe(
      '`graph`: in place of `links`, a topology of ns-3 or SimAI, or a dump of ibnetdiscover. See [files](files.md).',
    ),
  sha256: field.text.optional().describe('`graph`: the run is refused if that file has another hash.'),
  nvSwitches: field.flag
    .optional()
    .describe("`graph`: whether a SimAI file's NVSwitches stand for a missing `cluster.scaleUp`. Default: they do."),
});

export type TopologyChoice = z.output<typeof topologySchema>;

const TREE_KEYS = ['tiers', 'radix', 'oversubscription', 'parallelLinks', 'downPorts'] as const;

/** The keys that each kind takes, beside the rates and delays. */
export const KEYS_OF_KIND: Record<TopologyChoice['kind'], readonly (keyof TopologyChoice)[]> = {
  clos: TREE_KEYS,
  rail: [...TREE_KEYS, 'rails'],
  'multi-plane': [...TREE_KEYS, 'planes'],
  sites: [...TREE_KEYS, 'sites', 'distance', 'siteLinks', 'siteRate'],
  circuits: ['radix', 'oversubscription', 'downPorts', 'wiring'],
  dragonfly: ['hostsPerSwitch', 'groupSize', 'globalLinks', 'parallelLinks'],
  torus: ['shape', 'twisted', 'cubes'],
  mesh: ['shape'],
  graph: ['links', 'path', 'sha256', 'nvSwitches'],
};
