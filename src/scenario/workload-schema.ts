import * as z from 'zod';
import * as field from './fields.js';

const { choice, listOf, oneOrMore, section, wholeNumber } = field;

const job = {
  name: field.text.optional().describe("The job's name in results."),
  endpoints: z
    .union([field.text, listOf(wholeNumber(0))], 'expected ranges such as 0-7,32-39, or a list such as [0, 3].')
    .optional()
    .meta({
      expected: 'ranges or list',
      description: 'Where its ranks run, such as `0-63` or `0-7,32-39`. Default: everywhere.',
    }),
  ranks: wholeNumber(2)
    .optional()
    .describe('How many endpoints it takes, of those that no earlier job has listed or taken.'),
  placement: choice('packed', 'scattered', 'listed')
    .optional()
    .describe('Which: the lowest (the default), any at random, or `endpoints`.'),
  class: field.text.optional().describe("Its traffic class, such as `tcp`. Default: the fabric's own."),
  start: field.time.optional().describe('When the job begins.'),
};

const permutation = section({
  kind: z.literal('permutation'),
  size: field.size.describe('Of each flow.'),
  ...job,
}).describe('Every rank sends to one other, drawn at random, and hears from one.');

const incast = section({
  kind: z.literal('incast'),
  size: field.size.describe('Of each flow.'),
  senders: wholeNumber(1).optional().describe('How many ranks send, drawn at random. Default: all others.'),
  receiver: wholeNumber(0).default(0).describe('The rank that receives.'),
  ...job,
}).describe('Many ranks send to one.');

const allToAll = section({
  kind: z.literal('all-to-all'),
  size: field.size.describe('For each pair.'),
  concurrency: wholeNumber(1).optional().describe('Flows that a rank has open at a time. Default: all.'),
  ...job,
}).describe('Every rank sends to every other.');

const sizePoint = section({
  size: field.size.describe('A flow size.'),
  cumulative: field.numberBetween(0, 1).describe('The share of flows that are at most this long.'),
});

const poisson = section({
  kind: z.literal('poisson'),
  load: field
    .numberBetween(1e-6, 10)
    .default(0.5)
    .describe('Payload offered by each rank, as a share of its line rate.'),
  duration: field.duration.default('200us').describe('How long flows keep arriving.'),
  size: field.size.optional().describe('The mean flow size; 100kB without `size` or `sizes`.'),
  distribution: choice('fixed', 'exponential').optional().describe('Of sizes around `size`. Default: `fixed`.'),
  sizes: listOf(sizePoint)
    .min(1, 'expected at least one point.')
    .optional()
    .describe('A size distribution, in place of `size`.'),
  connections: choice('per-flow', 'per-pair')
    .default('per-flow')
    .describe('`per-pair`: the flows of two ranks queue on one connection.'),
  ...job,
}).describe('Each rank starts flows at random times, to ranks drawn at random.');

const flow = section({
  id: field.name.optional().describe('Its name. Default: its place in the list, from 1.'),
  from: wholeNumber(0).describe('The sending rank.'),
  to: wholeNumber(0).describe('The receiving rank.'),
  size: field.size.describe('Payload.'),
  at: field.time.optional().describe('It starts no sooner.'),
  after: oneOrMore(field.name).optional().describe('Flows whose senders must hold the last ACK first.'),
  afterReceiving: oneOrMore(field.name).optional().describe('Flows that must have reached their receivers first.'),
  delay: field.time.optional().describe('Computation between the last of those and the start.'),
  connection: field.name.optional().describe('Flows with the same name share a connection, its path and its window.'),
});

const flows = section({
  kind: z.literal('flows'),
  flows: listOf(flow).min(1, 'expected at least one flow.').describe('The flows.'),
  ...job,
}).describe('Flows listed one by one, with what each waits for.');

const trace = section({
  kind: z.literal('trace'),
  path: field.text.optional().describe('The file, relative to the scenario.'),
  text: field.text.optional().describe("The file's content, in place of `path`."),
  sha256: field.text.optional().describe('The run is refused if the content has another hash.'),
  startUnit: choice('ps', 'ns', 'us', 'ms').optional().describe('The unit of its `start` times. Default: `us`.'),
  reuseConnections: field.flag.optional().describe("htsim's `-conn_reuse`. Default: on if a line has `msg`."),
  ...job,
}).describe('An htsim connection matrix.');

export const JOB_KINDS = [permutation, incast, allToAll, poisson, flows, trace] as const;

const jobSchema = z.discriminatedUnion(
  'kind',
  JOB_KINDS,
  field.unknownKind(JOB_KINDS.map((kind) => kind.shape.kind.value)),
);

export const workloadSchema = oneOrMore(jobSchema);
export type Job = z.output<typeof jobSchema>;
