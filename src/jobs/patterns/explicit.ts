import { InputError, underKey } from '../../core/errors.js';
import { asList } from '../../core/fields.js';
import { didYouMean } from '../../core/suggest.js';
import { parseBytes, parseTimePs } from '../../core/units.js';
import type { JobOf } from '../../scenario/workload-schema.js';
import { checkRank, type JobContext } from '../../workload/job-context.js';
import { Milestone } from '../../workload/program.js';

type ExplicitFlow = JobOf<'flows'>['flows'][number];

interface NamedConnection {
  readonly connection: number;
  readonly first: ExplicitFlow;
}

function addFlow(context: JobContext, flow: ExplicitFlow, named: Map<string, NamedConnection>): number {
  const { builder, endpoints } = context;
  checkRank(context, flow.from, 'from');
  checkRank(context, flow.to, 'to');
  if (flow.from === flow.to) throw new InputError(`expected a rank other than the sender, ${flow.from}.`, ['to']);
  const name = flow.connection?.toString();
  const shared = name === undefined ? undefined : named.get(name);
  if (shared && (shared.first.from !== flow.from || shared.first.to !== flow.to)) {
    throw new InputError(`"${name}" already runs from ${shared.first.from} to ${shared.first.to}.`, ['connection']);
  }
  const connection = shared?.connection ?? builder.connect(endpoints[flow.from], endpoints[flow.to]);
  if (name !== undefined && !shared) named.set(name, { connection, first: flow });
  return builder.send(connection, parseBytes(flow.size), parseTimePs(flow.at ?? 0));
}

export function addFlowsJob(context: JobContext, { flows }: JobOf<'flows'>): undefined {
  const { builder, endpoints } = context;
  const connections = new Map<string, NamedConnection>();
  const sends = new Map<string, number>();
  const operations = flows.map((flow, index) =>
    underKey(['flows', index], () => {
      const id = String(flow.id ?? index + 1);
      if (sends.has(id)) throw new InputError(`another flow already has the id "${id}".`, ['id']);
      const send = addFlow(context, flow, connections);
      builder.label(send, id);
      sends.set(id, send);
      return send;
    }),
  );
  for (const [index, flow] of flows.entries()) {
    let waiter = operations[index];
    const delayPs = parseTimePs(flow.delay ?? 0);
    if (delayPs > 0) {
      waiter = builder.compute(endpoints[flow.from], delayPs);
      builder.order(waiter, Milestone.Completed, operations[index]);
    }
    for (const [key, milestone] of [
      ['after', Milestone.Completed],
      ['afterReceiving', Milestone.Delivered],
    ] as const) {
      for (const id of asList(flow[key] ?? []).map(String)) {
        const first = sends.get(id);
        if (first === undefined) {
          throw new InputError(`no flow has the id "${id}".${didYouMean(id, [...sends.keys()])}`, [
            'flows',
            index,
            key,
          ]);
        }
        builder.order(first, milestone, waiter);
      }
    }
  }
}
