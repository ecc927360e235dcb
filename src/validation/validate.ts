import { estimateRunBytes } from '../analysis/parallel/run-task.js';
import { allInTurn, withTaskPool } from '../analysis/parallel/task-pool.js';
import { InputError } from '../core/errors.js';
import { didYouMean } from '../core/suggest.js';
import type { ActivityOptions } from '../engine/engine.js';
import type { Platform } from '../engine/platform.js';
import type { CheckResult } from './checks/check.js';
import type { PredictedExchange } from './hardware/exchanges.js';
import { type HardwareScores, readMeasurements, validateHardware } from './hardware/predict.js';
import type { PredictedPoint, Score } from './hardware/scores.js';
import { type PredictedStep, readTrainingRuns, type TrainingScores, validateTraining } from './hardware/training.js';
import type { CaseAgreement } from './peers/agreement.js';
import { listCheckRows, readPeerRows, validationTask } from './rows.js';

/** What `validate --json` prints. */
export interface Validation {
  version: 1;
  within: boolean;
  /** Predictions beside measurements, and their errors. */
  collectives: PredictedPoint[];
  training: PredictedStep[];
  /** Of tokens with experts. */
  exchanges: PredictedExchange[];
  hardware?: HardwareScores;
  trainingScores?: TrainingScores;
  htsim: CaseAgreement[];
  ns3: CaseAgreement[];
  checks: CheckResult[];
  /** The ids of the rows that an interruption left unfinished. */
  interrupted: string[];
}

interface ValidateOptions extends ActivityOptions {
  /** Run only the rows whose id contains one of these. */
  readonly only?: readonly string[];
  /** Leave out the large cases that exist to measure speed. */
  readonly quick?: boolean;
}

/** What to validate against. */
export interface References {
  /** Each a `cases.json`, of htsim or of ns-3. */
  readonly caseFiles: readonly string[];
  /** A folder with `runs.json` and `collectives.csv`. */
  readonly hardwareFolder?: string;
  /** A `training.json`. */
  readonly trainingFile?: string;
  /** These are the project's own: run its checks too, and hold the hardware errors to its targets. */
  readonly areShipped: boolean;
}

/** All but one of the shipped cases have no more. */
const ROW_ACCELERATORS = 1024;
const HARDWARE = { id: 'hardware' };
const TRAINING = { id: 'training' };
const TRAINING_TARGETS = { median: 0.07, worst: 0.25 };
const HARDWARE_TARGETS = { large: 0.07, small: 0.15, withinAtLargest: 0.9 };

function meetsTargets(score: Score | undefined): boolean {
  const { large, small, withinAtLargest } = HARDWARE_TARGETS;
  return (
    score !== undefined &&
    (score.large?.median ?? 1) <= large &&
    (score.small?.median ?? 1) <= small &&
    score.withinAtLargest >= withinAtLargest
  );
}

function meetsTrainingTargets({ all, skipped }: TrainingScores): boolean {
  return (
    all !== undefined &&
    all.median <= TRAINING_TARGETS.median &&
    all.worst.error <= TRAINING_TARGETS.worst &&
    skipped.length === 0
  );
}

function selectRows<Row extends { id: string }>(rows: readonly Row[], only: readonly string[] | undefined): Row[] {
  const ids = rows.map(({ id }) => id);
  const unmatched = only?.find((part) => !ids.some((id) => id.includes(part)));
  if (unmatched !== undefined)
    throw new InputError(`no row has "${unmatched}" in its id.${didYouMean(unmatched, ids)}`);
  return rows.filter(({ id }) => only?.some((part) => id.includes(part)) ?? true);
}

/** Predicts the measured runs, and runs the other simulators' cases and the checks. */
export async function validate(
  { caseFiles, hardwareFolder, trainingFile, areShipped }: References,
  options: ValidateOptions,
  platform: Platform,
): Promise<Validation> {
  const cases = await Promise.all(caseFiles.map((file) => readPeerRows(file, options.quick ?? false, platform)));
  const others = [...cases.flat(), ...(areShipped ? listCheckRows(options.quick ?? false) : [])];
  const measured = [
    ...(hardwareFolder === undefined ? [] : [HARDWARE]),
    ...(trainingFile === undefined ? [] : [TRAINING]),
  ];
  const crossValidates = areShipped && !options.quick;
  const chosen = new Set(selectRows([...measured, ...others], options.only));
  const rows = others.filter((row) => chosen.has(row));
  const validation: Validation = {
    version: 1,
    within: true,
    collectives: [],
    training: [],
    exchanges: [],
    htsim: [],
    ns3: [],
    checks: [],
    interrupted: [],
  };
  if (hardwareFolder !== undefined && chosen.has(HARDWARE)) {
    const predicted = await validateHardware(
      await readMeasurements(hardwareFolder, platform),
      { ...options, crossValidates },
      platform,
    );
    if (options.signal?.aborted) validation.interrupted.push(HARDWARE.id);
    else {
      Object.assign(validation, predicted);
      validation.within =
        !areShipped || (meetsTargets(validation.hardware?.all) && validation.hardware?.skipped.length === 0);
    }
  }
  if (trainingFile !== undefined && chosen.has(TRAINING)) {
    const predicted = await validateTraining(
      await readTrainingRuns(trainingFile, platform),
      { ...options, crossValidates },
      platform,
    );
    if (options.signal?.aborted) validation.interrupted.push(TRAINING.id);
    else {
      Object.assign(validation, predicted);
      validation.within &&= !areShipped || meetsTrainingTargets(predicted.trainingScores);
    }
  }
  let doneCount = 0;
  const outputs = await withTaskPool(options, platform, estimateRunBytes(ROW_ACCELERATORS), (pool) =>
    allInTurn(
      rows.map((row) => {
        const onProgress = (): void => options.onActivity?.(row.id, doneCount / rows.length);
        return pool
          .submit(validationTask, row, { onProgress, onWarning: options.onWarning })
          .finally(() => doneCount++);
      }),
    ),
  );
  for (const [index, { id, section }] of rows.entries()) {
    const done = outputs[index];
    if (done === undefined) validation.interrupted.push(id);
    else if (!('quantities' in done)) validation.checks.push(done);
    else if (section !== 'checks') validation[section].push(done);
  }
  validation.within &&= [...validation.htsim, ...validation.ns3, ...validation.checks].every(({ within }) => within);
  return validation;
}
