import { InputError } from '../core/errors.js';
import { type Measurement, PortColumn } from '../result/measurement.js';
import type { FidelityResult } from '../result/result.js';
import { ScenarioDocument } from '../scenario/document.js';
import type { RunSize } from './fidelity.js';
import { runSizeOf } from './fidelity.js';
import type { FlowRun } from './flow-run.js';
import { jobDurationsPs, runAsFlows } from './flow-run.js';
import { sampledScenario } from './miniature.js';
import { judgePace, type Reading } from './pace.js';
import { runAsPackets } from './packet-run.js';
import type { Platform } from './platform.js';
import { resolveScenario } from './resolve/resolve.js';
import type { RunOptions } from './run.js';

/** For all the samples together. A miniature stands in a run that should take seconds. */
const BUDGET_PACKETS = { whole: 3e6, miniature: 3.5e5 };
/** Each sample is twice the last, and the largest at most this share of the workload. */
const STEPS = [1 / 4, 1 / 2, 1];
const LARGEST_SCALE = 1 / 4;

function longestQueueBytes({ ports }: Measurement): number {
  let longest = 0;
  for (let cell = PortColumn.PeakQueueBytes; cell < ports.length; cell += PortColumn.Count)
    longest = Math.max(longest, ports[cell]);
  return longest;
}

/**
 * Runs the workload at three small sizes by both engines. How much more time packets need for each further byte is
 * carried to the full size. Gives the reason instead, if that cannot be done.
 */
export async function samplePackets(
  document: ScenarioDocument,
  whole: FlowRun,
  size: RunSize,
  options: RunOptions,
  platform: Platform,
): Promise<NonNullable<FidelityResult['samples']> | string> {
  const scenario = sampledScenario(whole.resolved);
  const { accelerators } = scenario.cluster;
  const isMiniature = accelerators < whole.resolved.scenario.cluster.accelerators;
  const sample = new ScenarioDocument(scenario, undefined, document.file);
  const quiet = { ...options, onWarning: undefined };
  const readings: Reading[][] = whole.jobs.map(() => []);
  try {
    const sizeAt = async (scale: number): Promise<number> =>
      runSizeOf(await resolveScenario(sample, platform, { engine: 'flow', scale })).packets;
    const mostPackets =
      (scenario.samplePackets ?? BUDGET_PACKETS[isMiniature ? 'miniature' : 'whole']) /
      STEPS.reduce((sum, step) => sum + step);
    let largest = Math.min(LARGEST_SCALE, mostPackets / (isMiniature ? await sizeAt(1) : size.packets));
    // Small messages cost more packets for their bytes.
    for (let tries = 0; (await sizeAt(largest)) > 1.25 * mostPackets; tries++) {
      if (tries === 4) return 'even a small one would have too many messages';
      largest /= 2;
    }
    const scales = STEPS.map((step) => Number((step * largest).toPrecision(3)));
    for (const scale of scales) {
      const flows = await runAsFlows(
        await resolveScenario(sample, platform, { engine: 'flow', scale }),
        quiet,
        platform,
      );
      const { resolved, outcome } = await runAsPackets(
        await resolveScenario(sample, platform, { engine: 'packet', scale }),
        undefined,
        quiet,
        platform,
      );
      if (outcome.status !== 'complete' || flows.status !== 'complete')
        return `one of them ended as ${outcome.status === 'complete' ? flows.status : outcome.status}`;
      const durationsPs = jobDurationsPs(
        resolved.program,
        outcome.measurement.tally.jobs.map(({ finishPs }) => finishPs),
      );
      for (const [job, own] of readings.entries())
        own.push({
          packetPs: durationsPs[job],
          flowPs: flows.jobs[job].durationPs,
          queueBytes: longestQueueBytes(outcome.measurement),
        });
    }
    return {
      accelerators,
      scales,
      jobs: readings.map((own, job) => ({
        name: whole.resolved.program.jobNames[job],
        ...judgePace(own, whole.jobs[job], isMiniature),
      })),
    };
  } catch (error) {
    if (error instanceof InputError) return `no small one can be built (${error.message.replace(/\.$/, '')})`;
    throw error;
  }
}
