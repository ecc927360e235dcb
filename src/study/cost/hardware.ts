import type { ScenarioDocument } from '../../scenario/document.js';
import { composeScenarioFabric } from '../resolve/fabric.js';
import { withClusterPreset } from '../resolve/host.js';
import type { Resolved } from '../resolve/resolve.js';
import { designScaleUp } from '../resolve/scale-up.js';
import { resolveTopology } from '../resolve/topology.js';

/** A cluster as built. A resolved scenario is one. */
export type Hardware = Pick<Resolved, 'scenario' | 'built' | 'scaleUp'>;

/** Builds the networks and no workload, so circuits that would follow the traffic are wired evenly. */
export function buildHardware(document: ScenarioDocument): Hardware {
  const scenario = withClusterPreset(document).check();
  const { own, filled } = composeScenarioFabric(scenario);
  return {
    scenario: { ...scenario, fabric: filled },
    built: resolveTopology(scenario.topology, scenario.cluster.accelerators, own.description),
    scaleUp: designScaleUp(scenario.cluster, 1),
  };
}
