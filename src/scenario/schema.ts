import * as z from 'zod';
import { MAX_RADIX, MAX_TIERS } from '../topology/clos-shape.js';
import { fabricSchema } from './fabric-schema.js';
import { faultSchema } from './fault-schema.js';
import * as field from './fields.js';
import { workloadSchema } from './workload-schema.js';

const { oneOrMore, section, wholeNumber } = field;

export const MAX_ENDPOINTS = 2 ** 20;

export const topologySchema = section({
  kind: field.choice('clos').default('clos').describe('A fat tree.'),
  tiers: wholeNumber(1, MAX_TIERS).optional().describe('Layers of switches. Default: as few as the radix allows.'),
  radix: wholeNumber(2, MAX_RADIX)
    .optional()
    .describe('Ports of a switch. Default: 64; with `tiers`, the fewest that serve.'),
  rate: oneOrMore(field.rate).default('400Gbps').describe('Of every link, or of each tier from the hosts up.'),
  latency: oneOrMore(field.duration)
    .default('1us')
    .describe('One way, cable and PHY; for every link or for each tier.'),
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
});

export const scenarioSchema = section({
  version: z
    .literal(1, {
      error: ({ input }) => `expected 1, the only format that this release reads; got ${field.describeValue(input)}.`,
    })
    .default(1)
    .meta({ expected: '1', description: 'The format of this file.' }),
  description: field.text.optional().describe('What the scenario is for.'),
  cluster: section({ accelerators: wholeNumber(2, MAX_ENDPOINTS).describe('Network endpoints.') }),
  topology: topologySchema.prefault({}),
  fabric: fabricSchema.default('uec').describe("A preset's name, or a preset with changes."),
  workload: workloadSchema.describe('A job, or a list of jobs that share the fabric.'),
  faults: field.listOf(faultSchema).default([]).describe('What goes wrong, and when.'),
  seed: wholeNumber(0, 2 ** 32 - 1)
    .default(1)
    .describe('Decides the traffic, the faults, the hashes and every other draw.'),
  timeLimit: field.duration.optional().describe('Stop at this simulated time, finished or not.'),
});

/** A scenario as written. */
export type ScenarioInput = z.input<typeof scenarioSchema>;
/** A scenario that has been checked, with its defaults filled in. */
export type Scenario = z.output<typeof scenarioSchema>;
