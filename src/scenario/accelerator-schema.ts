import * as z from 'zod';
import { ACCELERATORS } from '../fabric/hosts/accelerators.js';
import type { HostConstant } from '../fabric/hosts/constants.js';
import { HOST_CONSTANT_NAMES, HOST_CONSTANTS, NICS } from '../fabric/hosts/constants.js';
import * as field from './fields.js';

const { choice, numberBetween, section, wholeNumber } = field;

export const acceleratorName = choice(...([...ACCELERATORS.keys()] as [string, ...string[]]));

const constants = Object.fromEntries(
  HOST_CONSTANT_NAMES.map((name) => {
    const { bounds, meaning } = HOST_CONSTANTS[name];
    return [
      name,
      numberBetween(name.endsWith('Us') ? 0 : bounds[0] / 10, name.endsWith('Share') ? 1 : 100 * bounds[1])
        .optional()
        .describe(meaning),
    ];
  }),
) as Record<HostConstant, z.ZodOptional<z.ZodNumber>>;

export const acceleratorSettings = section({
  preset: acceleratorName.optional().describe('Gives every value that is not set here.'),
  file: field.text
    .optional()
    .describe('In its place: a file that `fabriclab calibrate` wrote, relative to the scenario.'),
  nic: choice(...NICS)
    .optional()
    .describe('Whose constants apply. Default: `rdma`, on any fabric.'),
  acceleratorsPerThread: wholeNumber(1, 1024).optional().describe("nccl-tests' `-g`. Default: 1."),
  ...constants,
});

export const acceleratorSchema = z.union([acceleratorName, acceleratorSettings]);

export type AcceleratorChoice = z.output<typeof acceleratorSettings>;
