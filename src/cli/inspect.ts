import { inspectPath } from '../analysis/inspect/inspect.js';
import { InputError } from '../core/errors.js';
import { toJson } from '../core/json.js';
import { nodePlatform } from '../node/platform.js';
import { inspectionText } from '../report/inspection-text.js';
import { print, warn } from './terminal.js';

export async function inspectCommand(path: string, { json = false }: { json?: boolean }): Promise<void> {
  const inspection = await inspectPath(path, nodePlatform);
  print(json ? toJson(inspection) : inspectionText(inspection));
  for (const warning of json ? inspection.warnings : []) warn(warning);
  if (inspection.errors.length > 0) throw new InputError(inspection.errors.join('\n'));
}
