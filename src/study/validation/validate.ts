import { InputError } from '../../core/errors.js';
import { didYouMean } from '../../core/suggest.js';
import { ScenarioDocument } from '../../scenario/document.js';
import type { Platform } from '../platform.js';
import { type RunOptions, runScenarioInDetail } from '../run.js';
import type { Check, CheckResult, Simulate } from './check.js';
import { COLLECTIVE_CHECKS } from './collective-checks.js';
import { DISTANCE_CHECKS } from './distance-checks.js';
import { FAULT_CHECKS } from './fault-checks.js';
import { type CaseAgreement, readCases, runCase } from './htsim-cases.js';
import { LOAD_CHECKS } from './load-checks.js';
import { MECHANISM_CHECKS } from './mechanism-checks.js';
import { SCALE_UP_CHECKS } from './scale-up-checks.js';

/** What `validate --json` prints. */
export interface Validation {
  version: 1;
  within: boolean;
  htsim: CaseAgreement[];
  checks: CheckResult[];
  /** The ids of the rows that an interruption left unfinished. */
  interrupted: string[];
}

export interface ValidateOptions extends RunOptions {
  /** Run only the rows whose id contains one of these. */
  readonly only?: readonly string[];
  /** Leave out the large cases that exist to measure speed. */
  readonly quick?: boolean;
  /** Run the checks of the fabrics' behaviour as well as the cases. */
  readonly withChecks: boolean;
}

const CHECKS: readonly Check[] = [
  ...LOAD_CHECKS,
  ...FAULT_CHECKS,
  ...DISTANCE_CHECKS,
  ...MECHANISM_CHECKS,
  ...SCALE_UP_CHECKS,
  ...COLLECTIVE_CHECKS,
];

function chosenOf<Row extends { id: string }>(rows: readonly Row[], only: readonly string[] | undefined): Row[] {
  const ids = rows.map(({ id }) => id);
  const unmatched = only?.find((part) => !ids.some((id) => id.includes(part)));
  if (unmatched !== undefined)
    throw new InputError(`no row has "${unmatched}" in its id.${didYouMean(unmatched, ids)}`);
  return rows.filter(({ id }) => only?.some((part) => id.includes(part)) ?? true);
}

/** Runs the cases of a `cases.json`, and the checks. */
export async function validate(file: string, options: ValidateOptions, platform: Platform): Promise<Validation> {
  const cases = (await readCases(file, platform)).filter(({ kind }) => !(options.quick && kind === 'speed'));
  const rows = chosenOf([...cases, ...(options.withChecks ? CHECKS : [])], options.only);
  const validation: Validation = { version: 1, within: true, htsim: [], checks: [], interrupted: [] };
  for (const [index, row] of rows.entries()) {
    const hooks: RunOptions = {
      ...options,
      onProgress: (progress) => options.onProgress?.({ ...progress, deliveredShare: index / rows.length }),
    };
    const simulate: Simulate = (scenario, tuning) =>
      runScenarioInDetail(
        new ScenarioDocument(scenario),
        { flows: [], links: [] },
        { ...hooks, onWarning: undefined, tuning },
        platform,
      );
    const runRow = async (): Promise<CaseAgreement | CheckResult> =>
      'htsim' in row
        ? runCase(row, file, hooks, platform)
        : { id: row.id, expected: row.expected, ...(await row.run(simulate)) };
    const done = options.signal?.aborted ? undefined : await runRow();
    if (done === undefined || options.signal?.aborted) validation.interrupted.push(row.id);
    else if ('quantities' in done) validation.htsim.push(done);
    else validation.checks.push(done);
  }
  validation.within = [...validation.htsim, ...validation.checks].every(({ within }) => within);
  return validation;
}
