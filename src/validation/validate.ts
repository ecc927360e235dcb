import { runScenarioInDetail } from '../analysis/run/run.js';
import { InputError } from '../core/errors.js';
import { didYouMean } from '../core/suggest.js';
import type { ActivityOptions, RunOptions } from '../engine/engine.js';
import type { Platform } from '../engine/platform.js';
import { holdsNs3Cases } from '../formats/ns3/cases.js';
import { ScenarioDocument } from '../scenario/document.js';
import type { Check, CheckResult, Simulate } from './checks/check.js';
import { COLLECTIVE_CHECKS } from './checks/collective-checks.js';
import { FAULT_CHECKS } from './checks/fault-checks.js';
import { FIDELITY_CHECK } from './checks/fidelity-grid.js';
import { HEADROOM_CHECK } from './checks/headroom-check.js';
import { LOAD_CHECKS } from './checks/load-checks.js';
import { SCALE_UP_CHECKS } from './checks/scale-up-checks.js';
import type { PredictedExchange } from './hardware/exchanges.js';
import { type HardwareScores, readMeasurements, validateHardware } from './hardware/predict.js';
import type { PredictedPoint, Score } from './hardware/scores.js';
import { type PredictedStep, readTrainingRuns, type TrainingScores, validateTraining } from './hardware/training.js';
import type { CaseAgreement } from './peers/agreement.js';
import { readHtsimCases, runHtsimCase } from './peers/htsim.js';
import { readNs3Cases, runNs3Case } from './peers/ns3.js';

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

const CHECKS: readonly Check[] = [
  ...LOAD_CHECKS,
  ...FAULT_CHECKS,
  HEADROOM_CHECK,
  ...SCALE_UP_CHECKS,
  ...COLLECTIVE_CHECKS,
  FIDELITY_CHECK,
];

function selectRows<Row extends { id: string }>(rows: readonly Row[], only: readonly string[] | undefined): Row[] {
  const ids = rows.map(({ id }) => id);
  const unmatched = only?.find((part) => !ids.some((id) => id.includes(part)));
  if (unmatched !== undefined)
    throw new InputError(`no row has "${unmatched}" in its id.${didYouMean(unmatched, ids)}`);
  return rows.filter(({ id }) => only?.some((part) => id.includes(part)) ?? true);
}

/** A case of another simulator. */
interface PeerRow {
  readonly id: string;
  readonly peer: 'htsim' | 'ns3';
  compare(options: RunOptions): Promise<CaseAgreement>;
}

async function readPeerRows(file: string, isQuick: boolean, platform: Platform): Promise<PeerRow[]> {
  const source = { text: (await platform.readText(file)).text, file };
  if (holdsNs3Cases(source)) {
    return readNs3Cases(source).map((one) => ({
      id: one.id,
      peer: 'ns3',
      compare: (options) => runNs3Case(one, file, options, platform),
    }));
  }
  return readHtsimCases(source)
    .filter(({ kind }) => !(isQuick && kind === 'speed'))
    .map((one) => ({ id: one.id, peer: 'htsim', compare: (options) => runHtsimCase(one, file, options, platform) }));
}

/** Predicts the measured runs, and runs the other simulators' cases and the checks. */
export async function validate(
  { caseFiles, hardwareFolder, trainingFile, areShipped }: References,
  options: ValidateOptions,
  platform: Platform,
): Promise<Validation> {
  const cases = await Promise.all(caseFiles.map((file) => readPeerRows(file, options.quick ?? false, platform)));
  const others: (PeerRow | Check)[] = [
    ...cases.flat(),
    ...(areShipped ? CHECKS.filter((check) => !(options.quick && check === FIDELITY_CHECK)) : []),
  ];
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
  for (const [index, row] of rows.entries()) {
    const hooks: RunOptions = {
      ...options,
      onProgress: () => options.onActivity?.(row.id, index / rows.length),
    };
    const simulate: Simulate = (scenario) =>
      runScenarioInDetail(
        new ScenarioDocument({ fidelity: 'packet', ...scenario }),
        { flows: [], links: [] },
        { ...hooks, onWarning: undefined },
        platform,
      );
    const runRow = async (): Promise<CaseAgreement | CheckResult> =>
      'peer' in row ? row.compare(hooks) : { id: row.id, expected: row.expected, ...(await row.run(simulate)) };
    // A check may trip over the figures that an interrupted run lacks.
    const done = options.signal?.aborted
      ? undefined
      : await runRow().catch((error) => (options.signal?.aborted ? undefined : Promise.reject(error)));
    if (done === undefined || options.signal?.aborted) validation.interrupted.push(row.id);
    else if (!('quantities' in done)) validation.checks.push(done);
    else if ('peer' in row) validation[row.peer].push(done);
  }
  validation.within &&= [...validation.htsim, ...validation.ns3, ...validation.checks].every(({ within }) => within);
  return validation;
}
