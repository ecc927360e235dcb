import { EventHeap } from '../core/event-heap.js';
import { psPerByte } from '../core/units.js';
import type { Fabric } from '../fabric/fabric.js';
import { wireBytesOf } from '../protocol/settings.js';
import type { Paths } from '../topology/paths.js';
import { isPartedBy, type Topology } from '../topology/topology.js';
import { Dependencies } from './dependencies.js';
import { acknowledgingPs, type Journey, loneArrivalPs } from './lone-flow.js';
import { classOf, destinationOf, flowsOf, Milestone, OperationKind, type Program } from './program.js';

/** A time that no run can beat, and what sets it. */
export interface IdealTime {
  readonly finishPs: number;
  /** The links that must carry the most; unset if the flows' own lengths and order set the time. */
  readonly bottleneck?: { readonly group: string; readonly direction: 'into' | 'out of'; readonly wireBytes: number };
}

const MILESTONES = 4;

export function journeyOf(program: Program, flow: number, paths: Paths, fabric: Fabric): Journey {
  return {
    path: paths.between(program.rank[flow], destinationOf(program, flow)),
    fabric,
    trafficClass: classOf(program, flow),
  };
}

/** Runs the Program with every flow as if alone. Gives each operation's start (NaN if never) and the last finish. */
function runUncontended(program: Program, paths: Paths, fabric: Fabric): { startsPs: Float64Array; endPs: number } {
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
    const journey = journeyOf(program, operation, paths, fabric);
    const { transport, packetBytes } = fabric.services[journey.trafficClass];
    const arrivalPs = atPs + loneArrivalPs(journey, amount);
    const leadingBytes = Math.max(0, wireBytesOf(transport.framing, amount) - packetBytes);
    reach(
      operation,
      Milestone.Sent,
      atPs + fabric.sendDelayPs + leadingBytes * psPerByte(journey.path[0].link.rateGbps),
    );
    reach(operation, Milestone.Delivered, arrivalPs + fabric.receiveDelayPs);
    reach(operation, Milestone.Completed, arrivalPs + acknowledgingPs(journey));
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
export function idealTime(program: Program, topology: Topology, paths: Paths, fabric: Fabric): IdealTime {
  const { startsPs, endPs } = runUncontended(program, paths, fabric);
  const cuts = topology.groupings.map((grouping) => {
    const sides = 2 * Math.ceil(topology.endpointCount / grouping.endpointsPerGroup);
    const [beforePs, afterPs] = [0, 1].map(() => new Float64Array(sides).fill(Infinity));
    return { grouping, wireBytes: new Float64Array(sides), beforePs, afterPs };
  });
  for (const flow of flowsOf(program)) {
    if (Number.isNaN(startsPs[flow])) continue;
    const ends = [program.rank[flow], destinationOf(program, flow)];
    const journey = journeyOf(program, flow, paths, fabric);
    const delayPs = journey.path.reduce((sum, hop) => sum + hop.link.latencyPs + hop.nodeLatencyPs, 0);
    const returnPs = acknowledgingPs(journey);
    const flowBytes = wireBytesOf(fabric.services[journey.trafficClass].transport.framing, program.amount[flow]);
    for (const { grouping, wireBytes, beforePs, afterPs } of cuts) {
      if (!isPartedBy(topology, grouping, ends[0], ends[1])) continue;
      // The way there can be counted only where all of a group's hosts are equally far from its edge.
      const wayPs = topology.plan.kind === 'clos' || grouping.name === 'host' ? delayPs : 0;
      for (let inward = 0; inward < ends.length; inward++) {
        const side = 2 * Math.floor(topology.addressOfHost[ends[inward]] / grouping.endpointsPerGroup) + inward;
        wireBytes[side] += flowBytes;
        // The first byte and the last may belong to different flows.
        beforePs[side] = Math.min(beforePs[side], startsPs[flow] + fabric.sendDelayPs + inward * wayPs);
        afterPs[side] = Math.min(afterPs[side], (1 - inward) * wayPs + returnPs);
      }
    }
  }
  let ideal: IdealTime = { finishPs: Math.floor(endPs) };
  for (const { grouping, wireBytes, beforePs, afterPs } of cuts) {
    for (const [side, bytes] of wireBytes.entries()) {
      const finishPs = Math.floor(beforePs[side] + bytes * psPerByte(grouping.uplinkGbps) + afterPs[side]);
      if (bytes === 0 || finishPs <= ideal.finishPs) continue;
      const group = `${grouping.name}${grouping.endpointsPerGroup === 1 ? topology.hostOfAddress[side >> 1] : side >> 1}`;
      ideal = { finishPs, bottleneck: { group, direction: side & 1 ? 'into' : 'out of', wireBytes: bytes } };
    }
  }
  return ideal;
}
