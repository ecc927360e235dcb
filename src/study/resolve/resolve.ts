import { InputError } from '../../core/errors.js';
import { formatTimePs } from '../../core/format.js';
import { LONGEST_TIME_PS, parseTimePs } from '../../core/units.js';
import { type Assumption, assumptionsOf } from '../../fabric/compose.js';
import { deriveFabric } from '../../fabric/derive.js';
import { isCalledFor } from '../../fabric/relevance.js';
import type { MatrixFailure } from '../../formats/htsim/matrix.js';
import type { Network } from '../../packet/job.js';
import { Lanes } from '../../packet/lanes.js';
import type { ScenarioDocument } from '../../scenario/document.js';
import type { Scenario } from '../../scenario/schema.js';
import { Paths } from '../../topology/paths.js';
import { hasCircuits, linkOf, oversubscriptionOf } from '../../topology/topology.js';
import { type IdealTime, idealTime } from '../../workload/ideal.js';
import { destinationOf, flowsOf, type Program } from '../../workload/program.js';
import type { Platform } from '../platform.js';
import { type ComposedFabric, composeScenarioFabric } from './fabric.js';
import { resolveFailure, resolveFaults } from './faults.js';
import { USUAL_LATENCY } from './links.js';
import { type ResolvedTopology, resolveTopology } from './topology.js';
import { resolveWorkload } from './workload.js';

/** A scenario made ready to run. */
export interface Resolved {
  /** With every value filled in: running it again gives the same result. */
  readonly scenario: Scenario;
  readonly network: Network;
  readonly built: ResolvedTopology;
  readonly composed: ComposedFabric;
  readonly paths: Paths;
  readonly program: Program;
  readonly ideal: IdealTime;
  readonly timeLimitPs: number;
  readonly assumptions: Assumption[];
  readonly warnings: string[];
}

function* demandOf(program: Program): Generator<[number, number, number]> {
  for (const flow of flowsOf(program)) yield [program.rank[flow], destinationOf(program, flow), program.amount[flow]];
}

function networkOf(
  scenario: Scenario,
  built: ResolvedTopology,
  { own, classes, parameters }: ComposedFabric,
  paths: Paths,
  failures: readonly MatrixFailure[],
): Network {
  const { topology, kind, isBrought } = built;
  // What was meant for a tree's upper tiers falls on the links between switches.
  const faults = scenario.faults.map((fault) =>
    isBrought && 'tier' in fault && (fault.tier ?? 0) > 1 ? { ...fault, tier: 1 } : fault,
  );
  const placed = [
    ...resolveFaults(faults, topology, own.description, scenario.seed),
    ...failures.map((failure) => resolveFailure(failure, topology)),
  ];
  const facts = {
    longestPath: paths.longest(),
    oversubscription: oversubscriptionOf(topology),
    hasCircuitsToLeaves: kind === 'circuits',
    losesPackets:
      placed.some((fault) => fault.lossRate > 0) ||
      topology.linkKinds.some((link) => link.hazard) ||
      classes.some(({ description: { link, pfc } }) => link === 'lossy' || pfc.edgeOnly || pfc.headroom !== 'auto'),
  };
  return { topology, fabric: deriveFabric(own.description, classes, facts, parameters), faults: placed };
}

function assumptionsFor(
  { preset, classes }: ComposedFabric,
  { topology, faults }: Network,
  scenario: Scenario,
): Assumption[] {
  const circumstances = {
    hasOutages: faults.some((fault) => fault.down),
    hasStorms: scenario.faults.some((fault) => fault.kind === 'pause-storm'),
    hasCircuits: hasCircuits(topology),
    hasSeveralClasses: classes.length > 1,
    isTree: topology.plan.kind === 'clos',
  };
  const medium = {
    key: 'topology.physical',
    value: 'delays and reach',
    reason: 'the delays of SerDes, FEC and retimers, and the loss of copper, are estimates',
  };
  return [
    ...assumptionsOf(preset, classes, (key) => isCalledFor(circumstances, key)),
    ...(scenario.topology.physical ? [medium] : []),
  ];
}

export async function resolveScenario(document: ScenarioDocument, platform: Platform): Promise<Resolved> {
  const scenario = document.check();
  const composed = composeScenarioFabric(scenario);
  const { description } = composed.own;
  const warnings = [...composed.warnings];
  const { accelerators } = scenario.cluster;
  let built = resolveTopology(scenario.topology, accelerators, description);
  if (built.isBrought)
    warnings.push(
      `${composed.preset} brings its own topology, ${built.summary}, in place of the tree. Every link, a host's too, has the hosts' rate. fabric.topology: any keeps the tree.`,
    );
  const timeLimitPs = scenario.timeLimit === undefined ? LONGEST_TIME_PS : parseTimePs(scenario.timeLimit);
  const { program, workload, failures } = await resolveWorkload(scenario, {
    platform,
    scenarioFile: document.file,
    lineRateGbps: linkOf(built.topology, 0).rateGbps,
    classNames: composed.classes.map(({ name }) => name),
    readyPs:
      hasCircuits(built.topology) && !description.circuits.wiredAhead ? parseTimePs(description.circuits.rewire) : 0,
    timeLimitPs,
    warn: (message) => warnings.push(message),
  });
  if (scenario.topology.wiring === 'demand')
    built = resolveTopology(scenario.topology, accelerators, description, demandOf(program));
  const { topology, shape } = built;
  const paths = new Paths(topology);
  const network = networkOf(scenario, built, composed, paths, failures);
  // Too many lanes are refused here, rather than on every thread.
  new Lanes(network);
  const ideal = idealTime(program, topology, paths, network.fabric);
  if (ideal.finishPs > LONGEST_TIME_PS && scenario.timeLimit === undefined) {
    throw new InputError(
      `this takes at least ${formatTimePs(ideal.finishPs)}; the limit is 3600 s of simulated time.`,
      ['workload'],
    );
  }
  const latency = scenario.topology.latency ?? (scenario.topology.physical ? undefined : USUAL_LATENCY);
  const tree = shape && { tiers: shape.tiers.length, radix: shape.radix };
  const filled = {
    ...scenario,
    topology: { ...scenario.topology, latency, ...tree },
    fabric: composed.filled,
    workload,
  };
  const assumptions = assumptionsFor(composed, network, scenario);
  // Through JSON, so that what a program holds is just what a file would.
  return {
    scenario: JSON.parse(JSON.stringify(filled)),
    network,
    built,
    composed,
    paths,
    program,
    ideal,
    timeLimitPs,
    assumptions,
    warnings,
  };
}
