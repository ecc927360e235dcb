import { execFileSync } from 'node:child_process';
import { build } from 'esbuild';

/** Between them these compile most of what a simulation runs. Each adds to the code that the last one saved. */
const SAMPLE_RUNS = [
  'htsim -tm reference/htsim/inputs/incast8-128h-4MB.cm -topo reference/htsim/inputs/3tier-128h-1to1-400g.topo -linkspeed 400000',
  'compare examples/permutation.yaml --fabrics uec,roce --seeds 1 --set workload.size=20kB',
];

/** A script that was compiled ahead cannot import by itself. */
const importByLauncher = {
  name: 'import-by-launcher',
  setup: (bundler) =>
    bundler.onLoad({ filter: /core[\\/]import-module\.ts$/ }, () => ({
      contents: 'export const importModule = launcherImport;',
    })),
};

/** Writes dist/commands.js, one function that `src/cli/main.ts` calls; and beside it, its compiled code. */
export async function bundleCommands(options) {
  const { metafile } = await build({
    ...options,
    entryPoints: { commands: 'src/cli/commands-main.ts' },
    format: 'cjs',
    minifyWhitespace: true,
    lineLimit: 200,
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'launcherUrl' },
    plugins: [importByLauncher],
    banner: {
      js: '// Includes libraries: see licences.txt.\n(function (require, launcherUrl, launcherImport) { "use strict";',
    },
    footer: { js: '})' },
  });
  const env = { ...process.env, FABRICLAB_BUILDING: '1' };
  for (const words of SAMPLE_RUNS)
    execFileSync(process.execPath, ['dist/cli.js', ...words.split(' ')], { env, stdio: 'pipe' });
  return metafile;
}
