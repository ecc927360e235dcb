import { errorMessage, formatKeyPath, InputError } from '../../../core/errors.js';
import { isGroup } from '../../../core/json.js';
import { type Problem, ScenarioError } from '../../../scenario/document.js';
import { parseScenario } from '../../../scenario/yaml.js';

/** The text is parsed again at every key. */
export const MOST_SCENARIO_BYTES = 1e6;

export type SettingsGroup = Readonly<Record<string, unknown>>;

export interface Checked {
  /** Left out unless the text is YAML, and a group of keys or nothing yet. */
  readonly data?: SettingsGroup;
  readonly problems: readonly Problem[];
}

export function problemsIn(error: unknown): readonly Problem[] {
  if (error instanceof ScenarioError) return error.problems;
  if (error instanceof InputError) return [{ path: error.path ?? [], message: error.message }];
  const isOutOfMemory = error instanceof RangeError && /allocat|memory/i.test(error.message);
  const message = isOutOfMemory
    ? 'this is too large for a browser, which ran out of memory. Download the scenario for the command line.'
    : errorMessage(error);
  return [{ path: [], message }];
}

export function checkText(text: string): Checked {
  let data: SettingsGroup | undefined;
  try {
    const document = parseScenario(text);
    const given = document.data ?? {};
    if (isGroup(given)) data = given;
    document.check();
    return { data, problems: [] };
  } catch (error) {
    return { data, problems: problemsIn(error) };
  }
}

export function problemText({ path, message }: Problem): string {
  return path.length > 0 ? `${formatKeyPath(path)}: ${message}` : message;
}
