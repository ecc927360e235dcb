import { EventHeap } from '../core/event-heap.js';
import { psPerByte } from '../core/units.js';
import type { Fabric } from '../fabric/fabric.js';
import { packetsOf, wireBytesOf } from '../protocol/settings.js';
import { partingLevel, pathBetween, type Topology } from '../topology/topology.js';
import { Dependencies } from './dependencies.js';
import { acknowledgingPs, loneArrivalPs } from './lone-flow.js';
import { destinationOf, flowsOf, Milestone, OperationKind, type Program } from './program.js';

/** A time that no run can beat, and what sets it. */
export interface IdealTime {
  readonly finishPs: number;
  /** The links that must carry the most; unset if the flows' own lengths and order set the time. */
  readonly bottleneck?: { readonly group: string; readonly direction: 'into' | 'out of'; readonly wireBytes: number };
}

const MILESTONES = 4;

/** Runs the Program with every flow as if alone. Gives each operation's start (NaN if never) and the last finish. */
function runUncontended(
  program: Program,
  topology: Topology,
  fabric: Fabric,
): { startsPs: Float64Array; endPs: number } {
  const startsPs = new Float64Array(program.kind.length).fill(NaN);
  const events = new EventHeap();
  let endPs = 0;
  const reach = (operation: number, milestone: Milestone, atPs: number): void => {
    endPs = Math.max(endPs, milestone === Milestone.Completed ? atPs : 0);
    if (program.firstEdge[operation] < program.firstEdge[operation + 1])
      events.push(atPs, operation * MILESTONES + milestone);
  };
  const dependencies = new Dependencies(program, (operation, atPs) => {
    const amount = program.amount[operation];
    startsPs[operation] = atPs;
    if (program.kind[operation] === OperationKind.Compute) {
      reach(operation, Milestone.Completed, atPs + amount);
      return;
    }
    const path = pathBetween(topology, program.rank[operation], destinationOf(program, operation));
    const arrivalPs = atPs + loneArrivalPs(path, fabric, amount);
    const leadingBytes = (packetsOf(fabric.transport.framing, amount) - 1) * fabric.packetBytes;
    reach(operation, Milestone.Sent, atPs + fabric.sendDelayPs + leadingBytes * psPerByte(path[0].link.rateGbps));
    reach(operation, Milestone.Delivered, arrivalPs + fabric.receiveDelayPs);
    reach(operation, Milestone.Completed, arrivalPs + acknowledgingPs(path, fabric));
  });
  dependencies.start(() => true);
  while (events.size > 0) {
    const nowPs = events.earliestPs;
    const code = events.pop();
    dependencies.pass(Math.floor(code / MILESTONES), code % MILESTONES, nowPs);
  }
  return { startsPs, endPs };
}

/** The later of the longest chain of lone flows, and the time that the busiest host, rack or pod needs for its bytes. */
export function idealTime(program: Program, topology: Topology, fabric: Fabric): IdealTime {
  const { startsPs, endPs } = runUncontended(program, topology, fabric);
  const cuts = topology.groupings.map((grouping) => {
    const sides = 2 * Math.ceil(topology.endpointCount / grouping.endpointsPerGroup);
    return { grouping, wireBytes: new Float64Array(sides), leastExtraPs: new Float64Array(sides).fill(Infinity) };
  });
  const delaysPs = topology.groupings.map(({ path }) =>
    path.reduce((sum, hop) => sum + hop.link.latencyPs + hop.nodeLatencyPs, acknowledgingPs(path, fabric)),
  );
  for (const flow of flowsOf(program)) {
    if (Number.isNaN(startsPs[flow])) continue;
    const ends = [program.rank[flow], destinationOf(program, flow)];
    const level = partingLevel(topology, ends[0], ends[1]);
    const flowBytes = wireBytesOf(fabric.transport.framing, program.amount[flow]);
    for (const { grouping, wireBytes, leastExtraPs } of cuts.slice(0, level + 1)) {
      for (const [inward, endpoint] of ends.entries()) {
        const side = 2 * Math.floor(endpoint / grouping.endpointsPerGroup) + inward;
        wireBytes[side] += flowBytes;
        leastExtraPs[side] = Math.min(leastExtraPs[side], startsPs[flow] + fabric.sendDelayPs + delaysPs[level]);
      }
    }
  }
  let ideal: IdealTime = { finishPs: Math.floor(endPs) };
  for (const { grouping, wireBytes, leastExtraPs } of cuts) {
    for (const [side, bytes] of wireBytes.entries()) {
      const finishPs = Math.floor(leastExtraPs[side] + bytes * psPerByte(grouping.uplinkGbps));
      if (bytes === 0 || finishPs <= ideal.finishPs) continue;
      const group = `${grouping.name}${side >> 1}`;
      ideal = { finishPs, bottleneck: { group, direction: side & 1 ? 'into' : 'out of', wireBytes: bytes } };
    }
  }
  return ideal;
}
