import { groupBy } from '../../core/remembered.js';
import {
  buildComputeProfile,
  COMPUTE_CONSTANT_NAMES,
  COMPUTE_CONSTANTS,
  type ComputeConstant,
  DATASHEETS,
  type FittedCompute,
} from '../../fabric/hosts/compute.js';
import { computeOnlyPs } from '../../jobs/training/step/estimate.js';
import { Roofline } from '../../workload/models/roofline.js';
import { defineUnknown, minimise } from './minimise.js';
import type { TrainingSetup } from './training-setup.js';

/** A run that was simulated with some constants. With others, its step is taken to move as its computation does. */
export interface SimulatedStep {
  readonly setup: TrainingSetup;
  readonly constants: FittedCompute;
  readonly predictedPs: number;
  readonly measuredPs: number;
}

/** A move of one spread from the prior costs as much as an error of this size in one run. */
const PULL = 0.03;
/** A constant that moves no step by this share, when it is doubled, keeps its prior. */
const LEAST_BEARING = 0.01;

function estimateComputePs({ accelerator, settings }: TrainingSetup, constants: FittedCompute): number {
  return computeOnlyPs(settings, new Roofline(buildComputeProfile(accelerator, constants), settings.precision));
}

export function stepPsWith({ setup, constants, predictedPs }: SimulatedStep, others: FittedCompute): number {
  return predictedPs + estimateComputePs(setup, others) - estimateComputePs(setup, constants);
}

function fitDesign(design: string, steps: readonly SimulatedStep[]): FittedCompute {
  const bearsOn = (name: ComputeConstant, { setup }: SimulatedStep): boolean =>
    Math.abs(
      estimateComputePs(setup, { [design]: { [name]: 2 * COMPUTE_CONSTANTS[name].prior } }) /
        estimateComputePs(setup, {}) -
        1,
    ) > LEAST_BEARING;
  const names = COMPUTE_CONSTANT_NAMES.filter((name) => steps.some((step) => bearsOn(name, step)));
  const constantsAt = (logs: readonly number[], digits = 15): FittedCompute => ({
    [design]: Object.fromEntries(names.map((name, index) => [name, Number(Math.exp(logs[index]).toPrecision(digits))])),
  });
  const unknowns = names.map((name) => defineUnknown(COMPUTE_CONSTANTS[name], COMPUTE_CONSTANTS[name].prior, PULL));
  const groups = steps.map((step) => ({
    unknowns: [...names.keys()],
    weights: [1],
    residualsAt: (logs: readonly number[]): number[] => [
      Math.log(stepPsWith(step, constantsAt(logs)) / step.measuredPs),
    ],
  }));
  return constantsAt(minimise(unknowns, groups), 3);
}

/** Each design's constants, from the runs on accelerators of that design. */
export function fitCompute(steps: readonly SimulatedStep[]): FittedCompute {
  const byDesign = groupBy(steps, ({ setup }) => DATASHEETS[setup.accelerator].design);
  return Object.assign({}, ...[...byDesign].map(([design, own]) => fitDesign(design, own)));
}
