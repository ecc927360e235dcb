import { join } from 'node:path';
import { packagePath } from '../node/files.js';
import { nodePlatform } from '../node/platform.js';
import { validationText } from '../report/validation-text.js';
import { validate } from '../study/validation/validate.js';
import { ExitStatus } from './exit-status.js';
import { supervised } from './supervise.js';
import { print, toJson } from './terminal.js';

interface Options {
  readonly json?: boolean;
  readonly threads: number;
  readonly quick?: boolean;
  readonly only?: string[];
}

export async function validateCommand(folder: string | undefined, options: Options): Promise<void> {
  const file = join(folder ?? packagePath('reference/htsim'), 'cases.json');
  const validation = await supervised((hooks) =>
    validate(file, { ...options, ...hooks, withChecks: folder === undefined }, nodePlatform),
  );
  print(options.json ? toJson(validation) : validationText(validation));
  if (!validation.within) process.exitCode = ExitStatus.OurFault;
  else if (validation.interrupted.length > 0) process.exitCode = ExitStatus.Unfinished;
}
