import { InputError } from '../core/errors.js';
import { formatTimePs } from '../core/format.js';
import { LONGEST_TIME_PS, parseTimePs } from '../core/units.js';
import { BALANCER_NAMES, CONTROLLER_NAMES } from '../fabric/algorithms.js';
import { type Assumption, assumptionsOf, composeFabric, idleOverrides } from '../fabric/compose.js';
import { deriveFabric } from '../fabric/derive.js';
import type { Network } from '../packet/job.js';
import type { ScenarioDocument } from '../scenario/document.js';
import type { Scenario } from '../scenario/schema.js';
import type { ClosShape } from '../topology/clos-shape.js';
import { longestPath, oversubscriptionOf } from '../topology/topology.js';
import { type IdealTime, idealTime } from '../workload/ideal.js';
import type { Program } from '../workload/program.js';
import type { Platform } from './platform.js';
import { resolveFailure, resolveFaults } from './resolve-faults.js';
import { resolveTopology } from './resolve-topology.js';
import { resolveWorkload } from './resolve-workload.js';

/** A scenario made ready to run. */
export interface Resolved {
  /** With every value filled in: running it again gives the same result. */
  readonly scenario: Scenario;
  readonly network: Network;
  readonly shape: ClosShape;
  readonly program: Program;
  readonly ideal: IdealTime;
  readonly timeLimitPs: number;
  readonly assumptions: Assumption[];
  readonly warnings: string[];
}

export function fabricChoiceOf({ fabric }: Scenario): Exclude<Scenario['fabric'], string> & { preset: string } {
  return typeof fabric === 'string' ? { preset: fabric } : { ...fabric, preset: fabric.preset ?? 'uec' };
}

export async function resolveScenario(document: ScenarioDocument, platform: Platform): Promise<Resolved> {
  const scenario = document.check();
  const { topology, shape } = resolveTopology(scenario);
  const { preset, parameters = {}, ...overrides } = fabricChoiceOf(scenario);
  const description = composeFabric(preset, overrides);
  const facts = { longestPath: longestPath(topology), oversubscription: oversubscriptionOf(topology) };
  const fabric = deriveFabric(description, facts, parameters);
  const warnings = idleOverrides(preset, description).map(
    (key) => `fabric.${key} has no effect: this fabric does not use it.`,
  );
  if (
    Object.keys(parameters).length > 0 &&
    CONTROLLER_NAMES.includes(fabric.congestion) &&
    BALANCER_NAMES.includes(fabric.balancer)
  ) {
    warnings.push('fabric.parameters has no effect: only a plug-in reads it.');
  }
  const timeLimitPs = scenario.timeLimit === undefined ? LONGEST_TIME_PS : parseTimePs(scenario.timeLimit);
  const { program, workload, failures } = await resolveWorkload(scenario, {
    platform,
    scenarioFile: document.file,
    lineRateGbps: fabric.transport.lineRateGbps,
    timeLimitPs,
    warn: (message) => warnings.push(message),
  });
  const faults = [
    ...resolveFaults(scenario.faults, topology, scenario.seed),
    ...failures.map((failure) => resolveFailure(failure, topology)),
  ];
  const ideal = idealTime(program, topology, fabric);
  if (ideal.finishPs > LONGEST_TIME_PS && scenario.timeLimit === undefined) {
    throw new InputError(
      `this takes at least ${formatTimePs(ideal.finishPs)}; the limit is 3600 s of simulated time.`,
      ['workload'],
    );
  }
  const filled = {
    ...scenario,
    topology: { ...scenario.topology, tiers: shape.tiers.length, radix: shape.radix },
    fabric: { preset, ...description, parameters },
    workload,
  };
  return {
    // Through JSON, so that what a program holds is just what a file would.
    scenario: JSON.parse(JSON.stringify(filled)),
    network: { topology, fabric, faults },
    shape,
    program,
    ideal,
    timeLimitPs,
    assumptions: assumptionsOf(preset, description),
    warnings,
  };
}
