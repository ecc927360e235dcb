import { InputError } from '../../core/errors.js';
import type { FittedConstants } from '../../fabric/hosts/constants.js';
import type { MeasuredRun } from '../../formats/measurements.js';
import { parseMeasurements } from '../../formats/measurements.js';
import type { Platform } from '../platform.js';
import type { RunOptions } from '../run.js';
import { runScenario } from '../run.js';
import type { FitRun } from './fit.js';
import { fitConstants, fitRunOf, predictionsUs } from './fit.js';
import type { PredictedPoint, Score } from './scores.js';
import { scoreOf } from './scores.js';
import { isScored, originOf, scoredRows, sizedScenario } from './setup.js';

export interface HardwareScores {
  /** Over the runs that are not of grade C, without their suspect sizes. Left out if none has a time. */
  all?: Score;
  byFabric: Record<string, Score>;
  /** Of the shipped runs: each origin's, predicted with constants that were fitted without it. */
  crossValidated?: Score;
  /** The runs that could not be predicted, and why. */
  skipped: { id: string; reason: string }[];
}

export interface HardwareValidation {
  collectives: PredictedPoint[];
  hardware: HardwareScores;
}

export async function readMeasurements(folder: string, platform: Platform): Promise<MeasuredRun[]> {
  const [setups, times] = await Promise.all(
    ['runs.json', 'collectives.csv'].map(async (name) => ({
      file: `${folder}/${name}`,
      text: (await platform.readText(`${folder}/${name}`)).text,
    })),
  );
  return parseMeasurements(setups, times);
}

export async function fitRunsOf(runs: readonly MeasuredRun[], platform: Platform): Promise<Map<MeasuredRun, FitRun>> {
  const reduced = new Map<MeasuredRun, FitRun>();
  for (const run of runs)
    if (isScored(run.setup) && scoredRows(run).length > 0) reduced.set(run, await fitRunOf(run, platform));
  return reduced;
}

export function pointsOf(id: string, run: FitRun, fitted: FittedConstants): PredictedPoint[] {
  return predictionsUs(run, fitted).map((predictedUs, index) => ({
    id,
    sizeBytes: run.points[index].sizeBytes,
    predictedUs,
    measuredUs: run.points[index].measuredUs,
  }));
}

async function crossValidate(
  runs: readonly MeasuredRun[],
  { signal }: RunOptions,
  platform: Platform,
): Promise<Score | undefined> {
  const reduced = [...(await fitRunsOf(runs, platform))];
  const predicted: PredictedPoint[][] = [];
  for (const origin of new Set(reduced.map(([{ setup }]) => originOf(setup)))) {
    const [heldOut, others] = [true, false].map((isOwn) =>
      reduced.filter(([{ setup }]) => (originOf(setup) === origin) === isOwn),
    );
    const fitted = fitConstants(others.map(([, run]) => run));
    predicted.push(...heldOut.map(([{ setup }, run]) => pointsOf(setup.id, run, fitted)));
    await platform.pause();
    if (signal?.aborted) return undefined;
  }
  return scoreOf(predicted);
}

/** Predicts each run from its set-up alone, as `run --fidelity flow` would. */
export async function validateHardware(
  runs: readonly MeasuredRun[],
  options: RunOptions & { crossValidates: boolean },
  platform: Platform,
): Promise<HardwareValidation> {
  const collectives: PredictedPoint[] = [];
  const skipped: HardwareScores['skipped'] = [];
  const byFabric = new Map<string, PredictedPoint[][]>();
  for (const run of runs) {
    const { setup, rows } = run;
    const points: PredictedPoint[] = [];
    try {
      for (const { sizeBytes, timeUs } of options.signal?.aborted ? [] : rows) {
        const { collective } = await runScenario(sizedScenario(setup, sizeBytes), {}, platform);
        points.push({ id: setup.id, sizeBytes, predictedUs: collective?.timeUs ?? NaN, measuredUs: timeUs || null });
      }
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      skipped.push({ id: setup.id, reason: error.message });
      continue;
    }
    collectives.push(...points);
    const sizes = new Set(isScored(setup) ? scoredRows(run).map(({ sizeBytes }) => sizeBytes) : []);
    const scored = points.filter(({ sizeBytes, measuredUs }) => measuredUs !== null && sizes.has(sizeBytes));
    const fabric = (setup.fabric ?? 'none') === 'none' ? 'scale-up only' : String(setup.fabric);
    if (scored.length > 0) byFabric.set(fabric, [...(byFabric.get(fabric) ?? []), scored]);
    options.onProgress?.({
      simulatedUs: 0,
      finishedFlows: 0,
      totalFlows: 0,
      deliveredShare: runs.indexOf(run) / runs.length,
    });
  }
  const hardware = {
    all: byFabric.size > 0 ? scoreOf([...byFabric.values()].flat()) : undefined,
    byFabric: Object.fromEntries([...byFabric].map(([fabric, own]) => [fabric, scoreOf(own)])),
    crossValidated: options.crossValidates ? await crossValidate(runs, options, platform) : undefined,
    skipped,
  };
  return { collectives, hardware };
}

/** The constants that `fitted.json` holds, from the measurements in a folder. */
export async function fitFolder(folder: string, platform: Platform): Promise<FittedConstants> {
  return fitConstants([...(await fitRunsOf(await readMeasurements(folder, platform), platform)).values()]);
}
