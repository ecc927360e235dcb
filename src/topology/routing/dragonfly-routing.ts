import { type DragonflyPlan, farNodeOf, listPorts, type Topology } from '../topology.js';
import { addNextHop, filterNextHops, type NextHops, noNextHops, type Routing } from './routing.js';

enum DragonflyPhase {
  AtSource,
  AfterLocalHop,
  InSecondGroup,
  InThirdGroup,
}

/** Local, global, local; or a detour through one other group, or one other switch of the same. Each global hop takes the next lane. */
export function dragonflyRouting(topology: Topology, { groupSize }: DragonflyPlan): Routing {
  const { endpointCount, firstPort } = topology;
  const groupOf = (node: number): number => Math.floor((node - endpointCount) / groupSize);
  const reached: Set<number>[] = [];
  const groupsReachedBy = (node: number): Set<number> => {
    reached[node - endpointCount] ??= new Set(
      listPorts(topology, node)
        .map((port) => groupOf(farNodeOf(topology, port)))
        .filter((group) => group >= 0 && group !== groupOf(node)),
    );
    return reached[node - endpointCount];
  };
  const nextHopsFrom = (node: number, edge: number, phase: number): NextHops => {
    const [here, target] = [groupOf(node), groupOf(edge)];
    const hasOwnLink = groupsReachedBy(node).has(target);
    const isShortest = (far: number): boolean => {
      if (here === target) return far === edge;
      if (hasOwnLink || phase === DragonflyPhase.AfterLocalHop) return groupOf(far) === target;
      return groupOf(far) === here && groupsReachedBy(far).has(target);
    };
    const isDetour = (far: number): boolean => {
      if (groupOf(far) !== here) return here !== target && phase <= DragonflyPhase.AfterLocalHop;
      return phase === DragonflyPhase.AtSource && (here === target || groupsReachedBy(far).size > 0);
    };
    const localPhase = phase <= DragonflyPhase.AfterLocalHop ? phase + 1 : phase;
    const globalPhase = Math.max(phase + 1, DragonflyPhase.InSecondGroup);
    const nextHops = noNextHops();
    for (const detours of [false, true]) {
      for (let port = firstPort[node]; port < firstPort[node + 1]; port++) {
        const far = farNodeOf(topology, port);
        if (far < endpointCount || (detours ? isShortest(far) || !isDetour(far) : !isShortest(far))) continue;
        addNextHop(nextHops, port - firstPort[node], groupOf(far) === here ? localPhase : globalPhase, detours);
      }
    }
    return filterNextHops(nextHops, () => true);
  };
  return { laneWeights: [1, 1, 1], laneOf: (phase) => Math.max(0, phase - 1), nextHopsFrom };
}
