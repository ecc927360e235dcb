// Writes the studio to dist/studio, as a flat folder of files that name each other by relative paths.
import { createHash } from 'node:crypto';
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { parse } from 'yaml';
import { bundleForBrowser, licencesOf } from './bundle-pages.js';

const [SOURCE, TARGET] = ['src/web/studio', 'dist/studio'];

/** A sweep is for the command line. */
function examples() {
  return readdirSync('examples')
    .filter((file) => file.endsWith('.yaml'))
    .sort()
    .map((file) => ({ name: file.slice(0, -'.yaml'.length), text: readFileSync(`examples/${file}`, 'utf8') }))
    .filter(({ text }) => parse(text).sweep === undefined);
}

/** What a downloaded report has inside it. */
function reportCode() {
  const [script, styles] = ['js', 'css'].map((ending) => readFileSync(`dist/report/page.${ending}`, 'utf8'));
  return { script, styles, scriptHash: createHash('sha256').update(script).digest('base64') };
}

export async function bundleStudio() {
  const { metafile } = await bundleForBrowser({
    entryPoints: { studio: `${SOURCE}/main.tsx`, engine: `${SOURCE}/engine/worker.ts` },
    outdir: TARGET,
    define: { SHIPPED_EXAMPLES: JSON.stringify(examples()) },
    banner: { js: '// The licences of the libraries in this file are in licences.txt.' },
    metafile: true,
  });
  writeFileSync(`${TARGET}/report-code.json`, JSON.stringify(reportCode()));
  writeFileSync(`${TARGET}/licences.txt`, licencesOf(metafile));
  copyFileSync(`${SOURCE}/index.html`, `${TARGET}/index.html`);
}
