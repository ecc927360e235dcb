import { InputError } from '../../core/errors.js';
import { formatCount } from '../../core/format.js';
import { remembered } from '../../core/remembered.js';
import { MAX_FLOWS } from '../builder.js';
import type { CollectivePlanner } from '../collectives/planner.js';
import type { JobContext } from '../job-context.js';
import { Milestone } from '../program.js';
import { Cohorts } from './cohorts.js';
import { type Call, leavesDomains, type Script, type StagedScript, type Task } from './script.js';

interface Staging {
  readonly planner: CollectivePlanner;
  /** For the flow engine: a task is one operation for all the ranks of a cohort, as slow as the slowest of them. */
  readonly inLockstep: boolean;
  /** By rank: what its compute times are multiplied by. */
  readonly slowness?: readonly number[];
}

/** Gives how long the slowest of some ranks takes over a computation. */
function buildSlowestTimer(slowness: Staging['slowness']): (ranks: Task['ranks'], computePs: number) => number {
  const known = new Map<Task['ranks'], number>();
  return (ranks, computePs) =>
    Math.round(
      computePs *
        remembered(known, ranks, () => ranks.reduce((most, rank) => Math.max(most, slowness?.[rank] ?? 1), 0)),
    );
}

function stageTogether(
  context: JobContext,
  { planner, slowness }: Staging,
  script: Script,
): Pick<StagedScript, 'places' | 'cohortOf'> {
  const { builder, endpoints } = context;
  const domainSize = builder.setting.domains?.size ?? 1;
  const cohorts = new Cohorts(script, endpoints.length, (call) => leavesDomains(call, endpoints, domainSize));
  const [bundles, slowestPs] = [new Map<Call, number>(), buildSlowestTimer(slowness)];
  const add = (ranks: Task['ranks'], computePs: number, call: Call | undefined, count: number): number => {
    if (!call?.groups.length) return builder.compute(endpoints[ranks[0] ?? 0], slowestPs(ranks, computePs));
    return builder.repeat(
      remembered(bundles, call, () => builder.bundles.push(planner.inLockstep(context, call)) - 1),
      count,
    );
  };
  const places = script.tasks.map(({ ranks, computePs, call, count = 1 }): number[] =>
    call && cohorts.joinsAll(call)
      ? new Array(cohorts.count).fill(add(ranks, 0, call, count))
      : cohorts
          .partsOfRanks(ranks)
          .map((own, cohort) => add(own, computePs, call && cohorts.partsOfCall(call)[cohort], count)),
  );
  for (const [task, { after }] of script.tasks.entries()) {
    for (const earlier of after)
      for (const [cohort, operation] of places[task].entries())
        builder.order(places[earlier][cohort], Milestone.Completed, operation);
  }
  return { places, cohortOf: cohorts.cohortOf };
}

function stageByRank(context: JobContext, { planner, slowness }: Staging, { tasks }: Script): StagedScript['places'] {
  const { builder, endpoints } = context;
  const parts = tasks.reduce((sum, { ranks, count = 1 }) => sum + ranks.length * count, 0);
  if (parts > MAX_FLOWS / 4)
    throw new InputError(
      `rank by rank this makes ${formatCount(parts)} operations; the limit is ${formatCount(MAX_FLOWS / 4)}. Run it as flows, in lock-step.`,
    );
  const seats = new Map<Task['ranks'], Map<number, number>>();
  const seatsOf = ({ ranks }: Task): Map<number, number> =>
    remembered(seats, ranks, () => new Map(ranks.map((rank, seat) => [rank, seat])));
  const places = tasks.map((task) => {
    const { ranks, computePs, call, count = 0 } = task;
    const entries = ranks.map((rank) => builder.compute(endpoints[rank], computePs * (slowness?.[rank] ?? 1)));
    const exits = [...entries];
    for (const group of call?.groups ?? []) {
      const own = group.ranks.map((rank) => seatsOf(task).get(rank) as number);
      let last: readonly number[] = own.map((seat) => entries[seat]);
      for (let repeat = 0; repeat < count; repeat++)
        last = planner.add(context, group.request, group.ranks, last).exits;
      for (const [place, seat] of own.entries()) exits[seat] = last[place];
    }
    return { entries, exits };
  });
  for (const [index, task] of tasks.entries()) {
    for (const earlier of task.after) {
      for (const [seat, rank] of task.ranks.entries()) {
        const before = seatsOf(tasks[earlier]).get(rank);
        if (before !== undefined)
          builder.order(places[earlier].exits[before], Milestone.Completed, places[index].entries[seat]);
      }
    }
  }
  return places;
}

/** Adds a script to the job that is being built. */
export function stageScript(context: JobContext, script: Script, staging: Staging): StagedScript {
  const slowestPs = buildSlowestTimer(staging.slowness);
  const staged = {
    script,
    ...(staging.inLockstep && context.builder.keepsBundles
      ? stageTogether(context, staging, script)
      : { places: stageByRank(context, staging, script) }),
    computesPs: script.tasks.map(({ ranks, computePs }) => slowestPs(ranks, computePs)),
    job: context.builder.currentJob,
    endpoints: context.endpoints,
  };
  staging.planner.outline.scripts.push(staged);
  return staged;
}
