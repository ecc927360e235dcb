import * as z from 'zod';
import { SCALE_UP_PRESETS, UNIFIED } from '../fabric/presets/all.js';
import { MAX_RADIX } from '../topology/shapes/clos-shape.js';
import { equipmentSettings } from './fabric-schema.js';
import * as field from './fields.js';
import { settings } from './mechanism-schema.js';

const { choice, numberBetween, section, wholeNumber } = field;

const presetName = choice(...([...SCALE_UP_PRESETS.keys()] as [string, ...string[]]));
const names = [...SCALE_UP_PRESETS.keys(), UNIFIED] as unknown as [string, ...string[]];

const { shape: wiring } = settings({
  domain: wholeNumber(2).describe(
    "Accelerators that it joins: 0 and up form the first domain. Default: the preset's; 8 for `unified`.",
  ),
  largestDomain: wholeNumber(2).describe('A larger domain is refused.'),
  shape: choice('switched', 'full-mesh', 'grid').describe(
    'One tier of switches; a link between each two; or rows and columns that forward.',
  ),
  links: wholeNumber(1, 256).describe('Of an accelerator: to the switches, or to each neighbour.'),
  rate: field.rate.describe('Of one link, one way.'),
  switches: wholeNumber(1, 256).describe('Of a domain, at least. There are more if their ports would not suffice.'),
  switchPorts: wholeNumber(2, MAX_RADIX).describe('Of a switch.'),
  columns: wholeNumber(1, 1024).describe('Of a grid.'),
  bridgeLatency: field.duration.describe("Between an accelerator's memory and its ports, at each end."),
  phyLatency: field.duration.describe("A link's MAC and PHY, without FEC."),
  switchLatency: field.time.describe('From arrival to the egress queue.'),
  length: field.length.describe('Of a cable.'),
  fec: choice('rs544', 'rs528', 'rs272', 'pcie6', 'none').describe('Adds its delay to each link.'),
  bitErrorRate: numberBetween(0, 0.1).describe('Before FEC.'),
});

export const scaleUpSchema = section({
  fabric: z.union([choice(...names), section({ preset: presetName, ...settings(equipmentSettings).shape })]).meta({
    expected: names.join(', '),
    description:
      "Or a `preset` with changes, by the keys of `fabric`. `unified`: the scale-out fabric carries this traffic too. The other keys default to the preset's.",
  }),
  ...wiring,
});

export type ScaleUpChoice = z.output<typeof scaleUpSchema>;
