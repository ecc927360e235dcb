import { InputError } from '../core/errors.js';
import { asList } from '../core/fields.js';
import { heapShortage } from '../core/heap-advice.js';
import type { Trace } from '../jobs/trace/job.js';
import type { Scenario } from '../scenario/schema.js';
import { MAX_TRACE_OPERATIONS } from '../workload/trace/graph.js';
import type { MemoryLimits } from './load/host-system.js';

/** The code and its schemas. */
export const BASE_BYTES = 16e6;
/** V8 gives up a little before live objects fill its heap. */
export const HEADROOM = 1.05;
/** For each endpoint: to resolve a scenario, and one with a training step's groups; and, for the refusal, about what a flow from each would need. */
const ENDPOINT_BYTES = { resolving: 120, training: 850, running: 1250 };

/** For each request of an inference job: to serve it once; and over all passes. */
export const REQUEST_BYTES = { resolving: 750, running: 1150 };

/** For each operation of a Chakra or GOAL trace, while it is turned into the Program. */
const TRACE_BYTES = 100;

function countTraceOperations({ job, content }: Trace, endpoints: number): number {
  if (content.format === 'goal') return content.goal.graph.kind.length;
  if (content.format !== 'chakra') return 0;
  return content.chakra.graph.kind.length * (job.replicate ? (job.ranks ?? endpoints) : 1);
}

export function countRequests({ workload }: Scenario): number {
  return asList(workload).reduce((sum, job) => sum + (job.kind === 'inference' ? (job.requests ?? 0) : 0), 0);
}

/** What is known before a scenario is resolved: the least heap in which it can be, and what its run will likely need. */
function scenarioHeapBytes(scenario: Scenario, traces: readonly Trace[]): { least: number; likely: number } {
  const [endpoints, requests] = [scenario.cluster.accelerators, countRequests(scenario)];
  // An absurd count is left to the limit on traces, which says more.
  const operations = traces
    .map((trace) => countTraceOperations(trace, endpoints))
    .filter((count) => count <= MAX_TRACE_OPERATIONS);
  const baseBytes = operations.reduce((sum, count) => sum + TRACE_BYTES * count, BASE_BYTES);
  const trains = asList(scenario.workload).some((job) => job.kind === 'training' && job.ranks === undefined);
  return {
    least:
      baseBytes + ENDPOINT_BYTES[trains ? 'training' : 'resolving'] * endpoints + REQUEST_BYTES.resolving * requests,
    likely: HEADROOM * (baseBytes + ENDPOINT_BYTES.running * endpoints + REQUEST_BYTES.running * requests),
  };
}

export function checkBuildable(scenario: Scenario, traces: readonly Trace[], { heapBytes }: MemoryLimits): void {
  const { least, likely } = scenarioHeapBytes(scenario, traces);
  if (least > heapBytes) throw new InputError(`this is too large to set up: ${heapShortage(likely, heapBytes)}.`);
}
