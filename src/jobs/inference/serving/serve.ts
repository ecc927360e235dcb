import type { BatchVisit } from './batcher.js';
import { assignRoutes, type Deployment, planVisit, type ReplicaPool } from './deployment.js';
import { type CollectiveTimes, type IterationListener, type Pause, runReplica, type Usage } from './replica.js';

/** All that the network adds. What is left out takes no time. */
export interface Delays {
  /** By replica. */
  readonly times?: readonly CollectiveTimes[];
  readonly pauses?: readonly (readonly Pause[])[];
  /** By request. */
  readonly fetchPs?: readonly number[];
  readonly transferPs?: readonly number[];
}

/** A request's moments, from the job's start. Infinity stands for never. */
export interface Passage {
  readonly arrivalPs: number;
  readonly fetchedPs: number;
  readonly admittedPs: number;
  readonly prefilledPs: number;
  readonly transferredPs: number;
  /** Where prefill is apart, the decode replica gives it out as it takes the request on. */
  readonly firstTokenPs: number;
  readonly endPs: number;
}

export interface Served {
  readonly passages: readonly Passage[];
  /** By replica. */
  readonly usages: readonly Usage[];
}

interface ServingOptions {
  /** No iteration begins later. */
  readonly untilPs: number;
  /** By replica. */
  readonly listeners?: readonly (IterationListener | undefined)[];
}

function runStage(
  deployment: Deployment,
  stage: ReplicaPool,
  readyPs: readonly number[],
  { times, pauses }: Delays,
  { untilPs, listeners }: ServingOptions,
): { visits: (BatchVisit | undefined)[]; usages: Usage[] } {
  const visits = deployment.requests.map((request, index) =>
    planVisit(stage, request, deployment.fetches, readyPs[index]),
  );
  const queues = new Map(stage.replicas.map((replica) => [replica, replica.groups.map((): BatchVisit[] => [])]));
  for (const [index, route] of assignRoutes(deployment, stage).entries()) {
    const visit = visits[index];
    if (route && visit && visit.readyPs < Infinity) queues.get(route.replica)?.[route.group].push(visit);
  }
  const usages = [...queues].map(([{ index }, groups]) =>
    runReplica(
      { ...stage, times: times?.[index], pauses: pauses?.[index], untilPs, listener: listeners?.[index] },
      groups.map((queue) => queue.sort((left, right) => left.readyPs - right.readyPs)),
    ),
  );
  return { visits, usages };
}

/** Takes every request through fetch, prefill, transfer and decode. No stage waits for a later one. */
export function serve(deployment: Deployment, delays: Delays, options: ServingOptions): Served {
  const { requests, stages } = deployment;
  const fetchedPs = requests.map(({ arrivalPs }, index) => arrivalPs + (delays.fetchPs?.[index] ?? 0));
  const first = runStage(deployment, stages[0], fetchedPs, delays, options);
  const firstVisits = first.visits as BatchVisit[];
  const transferredPs = firstVisits.map(({ prefilledPs }, index) => prefilledPs + (delays.transferPs?.[index] ?? 0));
  const second = stages.length > 1 ? runStage(deployment, stages[1], transferredPs, delays, options) : undefined;
  return {
    usages: [...first.usages, ...(second?.usages ?? [])],
    passages: firstVisits.map((visit, index) => {
      const last = second?.visits[index] ?? visit;
      return {
        arrivalPs: requests[index].arrivalPs,
        fetchedPs: fetchedPs[index],
        admittedPs: visit.admittedPs,
        prefilledPs: visit.prefilledPs,
        transferredPs: transferredPs[index],
        firstTokenPs: last.prefilledPs,
        endPs: last.leftPs,
      };
    }),
  };
}
