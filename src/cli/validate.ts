import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../core/errors.js';
import { packagePath } from '../node/files.js';
import { nodePlatform } from '../node/platform.js';
import { validationText } from '../report/validation-text.js';
import type { References } from '../study/validation/validate.js';
import { validate } from '../study/validation/validate.js';
import { ExitStatus } from './exit-status.js';
import { supervised } from './supervise.js';
import { complain, print, toJson } from './terminal.js';

interface Options {
  readonly json?: boolean;
  readonly threads: number;
  readonly quick?: boolean;
  readonly only?: string[];
}

function referencesIn(folder: string | undefined): References {
  if (folder === undefined)
    return {
      htsimFile: packagePath('reference/htsim/cases.json'),
      hardwareFolder: packagePath('reference/hardware'),
      areShipped: true,
    };
  const [hasCases, hasRuns] = ['cases.json', 'runs.json'].map((name) => existsSync(join(folder, name)));
  if (!hasCases && !hasRuns)
    throw new InputError(`${folder}: expected a folder with runs.json and collectives.csv, or with cases.json.`);
  if (existsSync(join(folder, 'training.json')))
    complain('warning: training.json is not read: no training run is predicted yet.');
  return {
    htsimFile: hasCases ? join(folder, 'cases.json') : undefined,
    hardwareFolder: hasRuns ? folder : undefined,
    areShipped: false,
  };
}

export async function validateCommand(folder: string | undefined, options: Options): Promise<void> {
  const validation = await supervised((hooks) =>
    validate(referencesIn(folder), { ...options, ...hooks }, nodePlatform),
  );
  print(options.json ? toJson(validation) : validationText(validation));
  if (!validation.within) process.exitCode = ExitStatus.OurFault;
  else if (validation.interrupted.length > 0) process.exitCode = ExitStatus.Unfinished;
}
