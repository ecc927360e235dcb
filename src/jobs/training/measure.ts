import { PS_PER_S } from '../../core/units.js';
import { GIB } from '../../fabric/hosts/compute.js';
import type { Measurement } from '../../result/measurement.js';
import { jobStartsPs, type Program } from '../../workload/program.js';
import type { TimedTraining } from './job.js';
import type { TrainingResult } from './result.js';
import { type FlopsConvention, sumFootprintBytes } from './step/estimate.js';
import { measureStepTimes } from './times.js';

const CONVENTIONS: readonly FlopsConvention[] = [false, true].flatMap((recomputation) =>
  (['causal', 'full', 'none'] as const).map((attention) => ({ attention, recomputation })),
);

export function trainingResult(timed: TimedTraining, program: Program, measurement: Measurement): TrainingResult {
  const { staged, facts, footprint, filled, flopsOf, accelerator, memoryBytes } = timed;
  const stepPs = measurement.tally.jobs[staged.job].finishPs - jobStartsPs(program)[staged.job];
  const times = measureStepTimes(staged, timed.domainSize, stepPs, measurement);
  const accelerators = staged.endpoints.length;
  const flopsConvention = {
    attention: filled.countAttention ?? 'none',
    recomputation: filled.countRecomputation ?? false,
  };
  const tflopsBy = (convention: FlopsConvention): number => flopsOf(convention) / accelerators / stepPs;
  const recomputes = (filled.recompute ?? 'none') !== 'none';
  return {
    name: program.jobNames[staged.job],
    ...facts,
    accelerator,
    accelerators,
    ...times,
    flopsConvention,
    ...(times && {
      tflopsPerGpu: tflopsBy(flopsConvention),
      utilisation: tflopsBy(flopsConvention) / timed.peakTflops,
      samplesPerS: (facts.samples * PS_PER_S) / stepPs,
    }),
    ...(times &&
      facts.tokens && {
        tokensPerS: (facts.tokens * PS_PER_S) / stepPs,
        tflopsPerGpuBy: CONVENTIONS.filter(({ recomputation }) => recomputes || !recomputation).map((convention) => ({
          ...convention,
          tflopsPerGpu: tflopsBy(convention),
        })),
      }),
    memory: {
      weightsGiB: footprint.weightBytes / GIB,
      gradientsGiB: footprint.gradientBytes / GIB,
      optimizerGiB: footprint.optimizerBytes / GIB,

      activationsGiB: footprint.activationBytes / GIB,
      totalGiB: sumFootprintBytes(footprint) / GIB,
      capacityGiB: memoryBytes / GIB,
      fits: sumFootprintBytes(footprint) <= memoryBytes,
    },
  };
}
