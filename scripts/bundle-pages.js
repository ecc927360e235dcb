// Bundles what runs in a browser.
import { build } from 'esbuild';

export function bundleForBrowser(options) {
  return build({ bundle: true, minify: true, target: 'es2023', legalComments: 'eof', logLevel: 'warning', ...options });
}
