import type { BuiltScenario } from '../../build/build.js';
import { InputError } from '../../core/errors.js';
import { sumOf } from '../../core/sums.js';
import type { ConnectionFailure } from '../../result/measurement.js';
import type { PhaseSample } from '../../result/result.js';
import { losesAtRandom } from '../../workload/cluster.js';
import { OperationKind } from '../../workload/program.js';
import { needOfPackets } from '../choice.js';
import { type Answer, type Engine, partOfRun, type RunContext } from '../engine.js';
import { noCorrections } from '../flow/corrections.js';
import { cutsRates } from '../flow/rate-cuts.js';
import { conclude, type FlowRun, runAsFlows } from '../flow-engine.js';
import { estimateRanges } from '../ranges.js';
import { unrepresentedIn } from '../unrepresented.js';
import { classesIn, type TransferClass } from './classes.js';
import { correctionsFrom } from './corrections.js';
import { Interruption } from './excerpt-run.js';
import { type Finding, measurePhase } from './measure.js';
import { phaseFor } from './phase.js';

/** For all samples together: a third of the whole run's packets, up to the most. A small run may take more of its own. */
const BUDGET = { share: 1 / 3, mostPackets: 24e6, smallShare: 2 / 3, smallPackets: 4e6 };
/** So many from each host last as long as congestion control takes to settle. Inference, which samples in each pass, gets the least. */
const ENOUGH = { hostPackets: 64_000, leastPackets: 2e6 };
/** Sampling ends when the classes that are left weigh less than this share of all. */
const NEGLIGIBLE_SHARE = 0.02;
const MOST_PHASES = 24;
/** Of the progress that is shown, the share of each of the two flow-level runs. */
const FLOWS_SHARE = 0.05;

interface Samples {
  readonly findings: Map<number, Finding>;
  readonly phases: PhaseSample[];
  readonly failures: ConnectionFailure[];
  /** Why the weightiest class without a sample has none. */
  obstacle?: string;
}

function chooseDefaultBudget({ inferences, scenario }: BuiltScenario, packets: number): number {
  const affordable = Math.max(
    Math.min(BUDGET.smallPackets, BUDGET.smallShare * packets),
    Math.min(BUDGET.mostPackets, BUDGET.share * packets),
  );
  const enough = inferences.length > 0 ? 0 : ENOUGH.hostPackets * scenario.cluster.accelerators;
  return Math.min(affordable, Math.max(ENOUGH.leastPackets, enough));
}

function totalWeight(classes: readonly TransferClass[]): number {
  return sumOf(classes, ({ weight }) => weight);
}

function isMeasured({ operations }: TransferClass, { findings }: Samples): boolean {
  return operations.some((operation) => findings.has(operation));
}

/** Spends the budget on the classes in turn. A phase measures all the classes in it, which leaves more for the rest. */
async function sampleClasses(
  flows: FlowRun,
  classes: readonly TransferClass[],
  budgetPackets: number,
  context: RunContext,
): Promise<Samples> {
  const samples: Samples = { findings: new Map(), phases: [], failures: [] };
  let spentPackets = 0;
  for (const [index, own] of classes.entries()) {
    if (isMeasured(own, samples)) continue;
    const waiting = classes.slice(index).filter((other) => !isMeasured(other, samples));
    const isDone = totalWeight(waiting) < NEGLIGIBLE_SHARE * totalWeight(classes);
    if (isDone || samples.phases.length === MOST_PHASES || samples.failures.length > 0) break;
    const leftPackets = budgetPackets - spentPackets;
    const trial = phaseFor(flows, own, leftPackets);
    const along = new Set(trial?.timed.map((place) => trial.excerpt.pieces[place].operation));
    const served = waiting.filter((other) => other === own || other.operations.some((one) => along.has(one)));
    const share = totalWeight(served) / totalWeight(waiting);
    const phase =
      trial && trial.packets > share * leftPackets
        ? (phaseFor(flows, own, share * leftPackets) ?? phaseFor(flows, own, Math.sqrt(share) * leftPackets))
        : trial;
    if (phase === undefined) {
      samples.obstacle ??= 'even a short one would take more than samplePackets';
      continue;
    }
    const part = partOfRun(
      context,
      Math.min(1, spentPackets / budgetPackets),
      Math.min(1, (spentPackets + phase.packets) / budgetPackets),
    );
    spentPackets += phase.packets;
    try {
      const { findings, failures, sample } = await measurePhase(flows, phase, part);
      for (const [operation, finding] of findings)
        if (!samples.findings.has(operation)) samples.findings.set(operation, finding);
      samples.phases.push({ name: own.name, ...sample });
      samples.failures.push(...failures.map((failure) => ({ ...failure, atPs: phase.excerpt.fromPs + failure.atPs })));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      samples.obstacle ??= `none can be run (${error.message.replace(/\.$/, '')})`;
    }
  }
  return samples;
}

/** Whether flows would add timeouts or rate cuts, which the first run leaves out. */
function hasEstimatedDelays({ networks, program }: BuiltScenario): boolean {
  const hasSends = program.kind.includes(OperationKind.Send);
  return networks.some(
    (network) =>
      network.faults.length > 0 || losesAtRandom(network) || (hasSends && network.fabric.services.some(cutsRates)),
  );
}

/** Flows, corrected by running the run's distinct phases as packets on the same network. */
export const sampledEngine: Engine = {
  async run(built, choice, context): Promise<Answer> {
    const { options, platform } = context;
    const plain = await runAsFlows(
      built,
      partOfRun(context, 0, FLOWS_SHARE).options,
      platform,
      noCorrections(built.program),
    );
    const classes = plain.status === 'complete' || plain.status === 'time-limit' ? classesIn(plain) : [];
    const budgetPackets = built.scenario.samplePackets ?? chooseDefaultBudget(built, choice.estimatedPackets);
    const sampling = partOfRun(context, FLOWS_SHARE, 1 - FLOWS_SHARE);
    // Times that lack their samples are not the answer. Begun again after the signal, the run ends with nothing finished.
    const samples = await sampleClasses(plain, classes, budgetPackets, sampling).catch((error): Samples => {
      if (error instanceof Interruption) return { findings: new Map(), phases: [], failures: [] };
      throw error;
    });
    const { phases, findings, failures, obstacle = 'no transfer is left for them to time' } = samples;
    const { corrections, bounds } = correctionsFrom(plain, classes, findings);
    const runsAgain = classes.length > 0 && (phases.length > 0 || hasEstimatedDelays(built) || options.signal?.aborted);
    const flows = runsAgain
      ? await runAsFlows(built, partOfRun(context, 1 - FLOWS_SHARE, 1).options, platform, corrections)
      : plain;
    const run = conclude(flows, failures);
    const fidelity = { ...choice, ...estimateRanges(built, flows.engine, bounds) };
    if (phases.length === 0) {
      const reason = `${choice.reason}; no samples of packets, as ${flows.status === 'interrupted' ? 'it was interrupted' : obstacle}`;
      return { ...run, fidelity: { ...fidelity, engine: 'flow', reason, unrepresented: unrepresentedIn(built) } };
    }
    const busyPs = (some: readonly TransferClass[]): number => sumOf(some, (one) => one.busyPs);
    const measuredShare = busyPs(classes.filter((one) => isMeasured(one, samples))) / busyPs(classes);
    const unrepresented = needOfPackets(built) ? ['check'] : [];
    return { ...run, fidelity: { ...fidelity, unrepresented, samples: { measuredShare, phases } } };
  },
};
