// Writes the declarations that the two entries reach, and no others, to dist/types or to the folder given.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

const target = process.argv[2] ?? 'dist/types';
const emitted = mkdtempSync(join(tmpdir(), 'fabriclab-types-'));
try {
  const words = ['node_modules/typescript/bin/tsc', '--emitDeclarationOnly', '--outDir', emitted];
  execFileSync(process.execPath, words, { stdio: 'inherit' });
  rmSync(target, { recursive: true, force: true });
  const reached = new Set(['index.d.ts', 'uet.d.ts']);
  for (const file of reached) {
    for (const [, imported] of readFileSync(join(emitted, file), 'utf8').matchAll(/['"](\.\.?\/[^'"]+)\.js['"]/g))
      reached.add(join(dirname(file), `${imported}.d.ts`));
    cpSync(join(emitted, file), join(target, file));
  }
} finally {
  rmSync(emitted, { recursive: true });
}
