import { InputError, underKey } from '../../core/errors.js';
import { counted, formatCount, formatRanks } from '../../core/format.js';
import { groupBy, remembered } from '../../core/remembered.js';
import type { CollectiveRequest } from '../../workload/collectives/bundle.js';
import type { CollectivePlanner, PlannedCall } from '../../workload/collectives/planner.js';
import type { JobContext } from '../../workload/job-context.js';
import { Milestone } from '../../workload/program.js';

/** What some ranks do next: compute, or call a collective of a group. */
export interface Step {
  readonly ranks: readonly number[];
  readonly computePs: number;
  readonly call?: { readonly group: readonly number[]; readonly request: CollectiveRequest };
}

export type Call = NonNullable<Step['call']>;

/** What all ranks of a call must agree on, in words. */
function describeCallTerms({ group, request: { collective, reduction, wishes, check } }: Call): string[] {
  const { op, count, elementBytes, root, counts } = collective;
  return [
    `${op} of ${formatCount(count * elementBytes)} bytes`,
    `elements of ${counted(elementBytes, 'byte')}`,
    `the order ${group.join(',')}`,
    `root ${root}`,
    `reduction ${reduction.operator}`,
    ...(['algorithm', 'protocol', 'channels', 'chunkBytes'] as const).map((key) => `${key} ${wishes[key] ?? 'auto'}`),
    `fixedOrder ${reduction.fixedOrder}`,
    `plainSum ${reduction.plain}`,
    `check ${check}`,
    `sizes ${JSON.stringify(counts)}`,
  ];
}

function formatGroupKey({ group }: Call): string {
  return String(group.toSorted((left, right) => left - right));
}

/** Each rank runs the steps that list it, in order. The ranks of a group must make the same calls on it. */
export class StepMatcher {
  /** For each rank, the steps that it has left, last first. */
  private readonly agendas: number[][];
  private readonly lastOperations: (number | undefined)[] = [];
  /** By group: the ranks that have come to a call on it. */
  private readonly waiting = new Map<string, number[]>();
  private readonly groupKeys: (string | undefined)[];

  constructor(
    private readonly context: JobContext,
    private readonly steps: readonly Step[],
  ) {
    this.agendas = context.endpoints.map(() => []);
    this.groupKeys = steps.map(({ call }) => call && formatGroupKey(call));
    for (let step = steps.length - 1; step >= 0; step--)
      for (const rank of steps[step].ranks) this.agendas[rank].push(step);
  }

  /** Adds every step. Gives each call with the first step that makes it. */
  addTo(planner: CollectivePlanner): { step: number; call: PlannedCall }[] {
    const { context, steps, agendas, lastOperations, waiting } = this;
    const calls: { step: number; call: PlannedCall }[] = [];
    const ready = [...agendas.keys()];
    for (const rank of ready) {
      const step = this.computeUntilCall(rank);
      if (step === undefined) continue;
      const [key, { group, request }] = [this.groupKeys[step] as string, steps[step].call as Call];
      const callers = remembered(waiting, key, () => []);
      if (callers.push(rank) < group.length) continue;
      const first = this.checkAgreement(group);
      const call = underKey(['steps', first], () =>
        planner.add(
          context,
          request,
          group,
          group.map((member) => lastOperations[member]),
        ),
      );
      for (const [place, member] of group.entries()) {
        lastOperations[member] = call.exits[place];
        agendas[member].pop();
        ready.push(member);
      }
      waiting.delete(key);
      calls.push({ step: first, call });
    }
    for (const callers of waiting.values()) this.refuseWait(callers);
    return calls;
  }

  private computeUntilCall(rank: number): number | undefined {
    const { builder, endpoints } = this.context;
    const agenda = this.agendas[rank];
    for (let step = agenda.at(-1); step !== undefined; step = agenda.at(-1)) {
      if (this.steps[step].call !== undefined) return step;
      const [earlier, operation] = [
        this.lastOperations[rank],
        builder.compute(endpoints[rank], this.steps[step].computePs),
      ];
      if (earlier !== undefined) builder.order(earlier, Milestone.Completed, operation);
      this.lastOperations[rank] = operation;
      agenda.pop();
    }
    return undefined;
  }

  /** The ranks, by the step that each is at; -1 for those that have none left. */
  private byStep(ranks: readonly number[]): [step: number, ranks: number[]][] {
    const steps = groupBy(ranks, (rank) => this.agendas[rank].at(-1) ?? -1);
    return [...steps].sort(([left], [right]) => left - right);
  }

  private checkAgreement(group: readonly number[]): number {
    const [[first, firstRanks], ...others] = this.byStep(group);
    const firstTerms = others.length > 0 ? describeCallTerms(this.steps[first].call as Call) : [];
    for (const [step, ranks] of others) {
      const terms = describeCallTerms(this.steps[step].call as Call);
      const index = terms.findIndex((term, place) => term !== firstTerms[place]);
      if (index < 0) continue;
      const [theirs, ours] = [firstTerms, terms].map((side) => side[index].slice(0, 80));
      throw new InputError(
        `ranks disagree on a collective: ${ours} for ${formatRanks(ranks)}, but ${theirs} for ${formatRanks(firstRanks)} in steps[${first}].`,
        ['steps', step],
      );
    }
    return first;
  }

  private refuseWait(callers: readonly number[]): never {
    const [[step]] = this.byStep(callers);
    const { group, request } = this.steps[step].call as Call;
    const present = new Set(callers);
    const excuses = this.byStep(group.filter((rank) => !present.has(rank))).map(([other, ranks]) =>
      other < 0
        ? `no step is left for ${formatRanks(ranks)}`
        : `steps[${other}] holds ${formatRanks(ranks)} in a call on another group`,
    );
    throw new InputError(
      `${formatRanks(callers)} would wait for ever in ${request.collective.op} of ${formatRanks(group)}: ${excuses.slice(0, 3).join('; ')}.`,
      ['steps', step],
    );
  }
}
