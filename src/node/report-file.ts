import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { pageHtml } from '../report/html.js';
import type { Report } from '../report/model/report.js';
import { packagePath } from './files.js';

export const REPORT_FILE = 'report.html';

/** The whole page, with its code and styles inside. */
export async function reportHtml(report: Report): Promise<string> {
  const [script, styles] = await Promise.all(
    ['js', 'css'].map((ending) => readFile(packagePath(`dist/report/page.${ending}`), 'utf8')),
  );
  return pageHtml(report, { script, styles, scriptHash: createHash('sha256').update(script).digest('base64') });
}
