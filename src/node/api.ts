import { ScenarioDocument } from '../scenario/document.js';
import type { ScenarioInput } from '../scenario/schema.js';
import { parseScenario } from '../scenario/yaml.js';
import type { CollectiveSweep, SizeRange } from '../study/collective-sweep.js';
import { sweepCollective } from '../study/collective-sweep.js';
import { type CompareOptions, type Comparison, compareFabrics } from '../study/compare.js';
import { type DetailedRun, type RunOptions, type RunResult, runScenario, runScenarioInDetail } from '../study/run.js';
import type { Watch } from '../study/tables.js';
import { readText } from './files.js';
import { nodePlatform } from './platform.js';

/** A scenario as an object, or as read from a file, in which case errors name the line. */
export type ScenarioSource = ScenarioInput | ScenarioDocument;

function documentOf(scenario: ScenarioSource): ScenarioDocument {
  return scenario instanceof ScenarioDocument ? scenario : new ScenarioDocument(scenario);
}

/** Reads a scenario, or a saved result, from a YAML or JSON file. */
export async function readScenario(path: string): Promise<ScenarioDocument> {
  return parseScenario((await readText(path)).text, path);
}

/** Runs one simulation. Bad input throws an `InputError`; a workload that does not finish shows in `status`. */
export function run(scenario: ScenarioSource, options: RunOptions = {}): Promise<RunResult> {
  return runScenario(documentOf(scenario), options, nodePlatform);
}

/** As `run`, with tables of flows and links, and series for what `watch` names. */
export function runInDetail(
  scenario: ScenarioSource,
  options: RunOptions & { watch?: Watch } = {},
): Promise<DetailedRun> {
  return runScenarioInDetail(documentOf(scenario), options.watch ?? {}, options, nodePlatform);
}

/** Runs one scenario on several fabrics, each a preset's name or a variant such as `uec:balancer=reps`. */
export function compare(
  scenario: ScenarioSource,
  fabrics: readonly string[],
  options: CompareOptions = {},
): Promise<Comparison> {
  return compareFabrics(documentOf(scenario), fabrics, options, nodePlatform);
}

/** Runs a scenario once for each size of its first collective job. */
export function sweepSizes(
  scenario: ScenarioSource,
  range: SizeRange,
  options: RunOptions = {},
): Promise<CollectiveSweep> {
  return sweepCollective(documentOf(scenario), range, options, nodePlatform);
}
