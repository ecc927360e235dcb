import * as z from 'zod';
import { listOf, section, wholeNumber } from './fields.js';

const MAX_SEEDS = 1000;
const SEEDS = `a count from 1 to ${MAX_SEEDS}, or a list of as many seeds`;

const values = listOf(z.unknown()).min(1, 'expected at least one value; got an empty list.');
const seedList = listOf(wholeNumber(0, 2 ** 32 - 1))
  .min(1, `expected ${SEEDS}.`)
  .max(MAX_SEEDS, `expected ${SEEDS}.`);

export const sweepSchema = section({
  grid: z
    .record(z.string(), values, 'expected keys, each with a list, such as workload.size: [1MB, 2MB].')
    .optional()
    .meta({
      expected: 'keys and lists',
      description:
        'Keys as `--set` takes them, such as `workload.size`, each with its values. Those of `fabric` may be variants, as `compare` takes them.',
    }),
  seeds: z
    .union([wholeNumber(1, MAX_SEEDS), seedList], `expected ${SEEDS}.`)
    .default(5)
    .meta({ expected: 'count or list', description: "How many seeds, counting up from the scenario's; or which." }),
});
