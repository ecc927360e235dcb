import { readFile } from 'node:fs/promises';
import { packagePath, writeNewFile } from '../node/files.js';
import { complain, print } from './terminal.js';

export async function initCommand(file: string, { force }: { force?: boolean }): Promise<void> {
  const template = await readFile(packagePath('examples/starter.yaml'), 'utf8');
  if (file === '-') {
    print(template);
    return;
  }
  await writeNewFile(file, template, force);
  complain(`Wrote ${file}. Edit it, then give it to fabriclab run or fabriclab compare.`);
}
