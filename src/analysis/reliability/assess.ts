import type { BuiltScenario } from '../../build/build.js';
import { assumptionsFor, underNetwork } from '../../build/cluster/networks.js';
import { asList } from '../../core/fields.js';
import { formatCount, formatPercent, formatTimePs } from '../../core/format.js';
import { PS_PER_S } from '../../core/units.js';
import type { Platform } from '../../engine/platform.js';
import { type Assumption, distinctAssumptions } from '../../fabric/compose.js';
import type { EventResult, ReliabilityResult } from '../../result/reliability.js';
import type { LinkFault } from '../../topology/faults.js';
import { markHostsInUse } from '../../workload/program.js';
import { countEquipment } from '../cost/inventory.js';
import type { RunResult } from '../run/result.js';
import { estimateReliability } from './estimate.js';
import { type ProbingOptions, probeReactions } from './probe.js';
import { resolveReliabilitySettings } from './settings.js';

/** Only that it takes a link down matters. */
const OUTAGE = { down: true } as LinkFault;

/** The fabrics' assumed values that outages call on, though the run itself may have had none. */
function recoveryAssumptions({ parts, inUse }: BuiltScenario): Assumption[] {
  return parts.flatMap((part, index) => {
    const struck = { ...part, network: { ...part.network, faults: [OUTAGE] } };
    return inUse[index] ? underNetwork(part, assumptionsFor(struck, false)) : [];
  });
}

function flapText({ part, restartShare, stallS = 0, gpuHoursLost }: EventResult): string {
  const effect =
    restartShare === 0
      ? `stalls the job for ${formatTimePs(Number(stallS.toPrecision(2)) * PS_PER_S)}`
      : `${restartShare < 1 ? 'can restart' : 'restarts'} the job`;
  return `A flap of a busy ${part} ${effect} and costs ${Number(gpuHoursLost.toPrecision(2))} GPU-hours.`;
}

function describeGoodput({
  goodput,
  gpuHoursLostPerMonth,
  interruptionsPerMonth,
  causes,
  events,
}: ReliabilityResult): string {
  const ofNetwork = causes
    .filter(({ cause }) => cause !== 'accelerators' && cause !== 'checkpoints')
    .reduce((sum, cause) => sum + cause.gpuHoursLostPerMonth, 0);
  const blame =
    gpuHoursLostPerMonth > 0 ? `, ${formatPercent(ofNetwork / gpuHoursLostPerMonth)} of them to the network` : '';
  return [
    `Over a month, expect ${Number(interruptionsPerMonth.toPrecision(3))} interruptions and a goodput of ${(100 * goodput).toFixed(1)}%: ${formatCount(gpuHoursLostPerMonth)} GPU-hours are lost${blame}.`,
    ...events
      .filter(({ event, network, carryingShare }) => event === 'flap' && network === 'scale-out' && carryingShare > 0)
      .map(flapText),
  ].join(' ');
}

/** Adds the expected month to a result, if its scenario asks for that. */
export async function withReliability(
  result: RunResult,
  resolved: BuiltScenario,
  options: ProbingOptions,
  platform: Platform,
): Promise<RunResult> {
  const { scenario, program, inUse } = resolved;
  if (!scenario.reliability || result.status === 'interrupted') return result;
  const { stepS, exposedCommS = 0, scaleOutExposedS = 0, accelerators } = result.training ?? {};
  const { settings, assumptions } = resolveReliabilitySettings(
    scenario.reliability === true ? {} : scenario.reliability,
    stepS ? { stepS, exposedCommS, scaleOutExposedS } : undefined,
  );
  const jobs = asList(scenario.workload);
  const { class: trafficClass } = jobs.find(({ kind }) => kind === 'training') ?? jobs[0];
  const request = { flapS: settings.flapS, trafficClass, inUse };
  const reactions = await probeReactions(resolved, request, options, platform).catch((error) =>
    options.signal?.aborted ? undefined : Promise.reject(error),
  );
  if (reactions === undefined) {
    const findings = ['Interrupted after the workload, before its reliability was known.', ...result.findings];
    return { ...result, status: 'interrupted', findings };
  }
  const exposure = {
    inventory: countEquipment(resolved),
    accelerators: accelerators ?? markHostsInUse(program, scenario.cluster.accelerators).filter(Boolean).length,
  };
  const reliability = estimateReliability(exposure, reactions, settings);
  const all = [...result.assumptions, ...recoveryAssumptions(resolved), ...assumptions];
  return {
    ...result,
    reliability,
    findings: [...result.findings, describeGoodput(reliability)],
    assumptions: distinctAssumptions(all),
  };
}
