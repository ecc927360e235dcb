// Bundles what runs in a browser.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

export function bundleForBrowser(options) {
  return build({ bundle: true, minify: true, target: 'es2023', legalComments: 'eof', logLevel: 'warning', ...options });
}

/** The licences of the libraries in a build that was made with `metafile`, each text once. */
export function licencesOf({ outputs }) {
  const inputs = Object.values(outputs).flatMap((output) =>
    Object.entries(output.inputs).flatMap(([path, { bytesInOutput }]) => (bytesInOutput > 0 ? path : [])),
  );
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const holders = new Map([[readFileSync('LICENSE', 'utf8'), ['fabriclab']]]);
  for (const folder of [...folders].sort()) {
    const { name, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
    const file = readdirSync(folder).find((candidate) => /^licen[cs]e/i.test(candidate));
    const text = file ? readFileSync(`${folder}/${file}`, 'utf8') : `Licence: ${license}\n`;
    holders.set(text, [...(holders.get(text) ?? []), name]);
  }
  return [...holders].map(([text, names]) => `== ${names.join(', ')} ==\n\n${text}`).join('\n');
}

/** Writes dist/report/page.js and page.css, which every report has inside it. */
export async function bundleReportPage() {
  const entryPoints = ['src/web/report/page.tsx'];
  const { metafile } = await bundleForBrowser({ entryPoints, outdir: 'dist/report', metafile: true });
  // A browser drops carriage returns before it hashes a script, so the report's policy would not match.
  const licences = licencesOf(metafile).replaceAll('*/', '* /').replaceAll('\r', '');
  const script = `${readFileSync('dist/report/page.js', 'utf8')}/*!\n${licences}*/\n`;
  if (/<\/script|<!--/i.test(script)) throw new Error("the report's code would not survive inside a script element");
  writeFileSync('dist/report/page.js', script);
}
