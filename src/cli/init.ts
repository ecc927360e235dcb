import { readFile, writeFile } from 'node:fs/promises';
import { InputError } from '../core/errors.js';
import { fileError, packagePath } from '../node/files.js';
import { complain, print } from './terminal.js';

export async function initCommand(file: string, { force }: { force?: boolean }): Promise<void> {
  const template = await readFile(packagePath('examples/starter.yaml'), 'utf8');
  if (file === '-') {
    print(template);
    return;
  }
  await writeFile(file, template, { flag: force ? 'w' : 'wx' }).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'EEXIST'
      ? new InputError(`${file} exists already. Give --force to replace it, or name another file.`)
      : fileError('write', file, error);
  });
  complain(`Wrote ${file}. Edit it, then give it to fabriclab run or fabriclab compare.`);
}
