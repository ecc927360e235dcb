// Bundling inlines the engine's enums into its per-packet code, and spares each start a hundred file reads.
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { build } from 'esbuild';
import { bundleReportPage } from './bundle-pages.js';
import { bundleStudio } from './bundle-studio.js';

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

for (const name of existsSync('dist') ? readdirSync('dist') : []) {
  if (name !== 'types') rmSync(`dist/${name}`, { recursive: true });
}

await build({
  entryPoints: {
    index: 'src/index.ts',
    uet: 'src/uet.ts',
    cli: 'src/cli/main.ts',
    worker: 'src/node/worker.ts',
    'sweep-worker': 'src/node/sweep/worker-main.ts',
    'sweep-task': 'src/node/sweep/slurm/task-main.ts',
    'uet-child': 'src/cli/uet/child-main.ts',
  },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  // Loaded from its many files, zod alone would add a tenth of a second to every run.
  external: Object.keys(dependencies).filter((name) => name !== 'zod'),
  banner: { js: '// Includes parts of zod: see its licence, in node_modules/zod/LICENSE.' },
  minifySyntax: true,
  logLevel: 'warning',
});

await bundleReportPage();
await bundleStudio();
