import { stringify } from 'yaml';
import { formatCount } from '../../core/format.js';
import type { Origin, Reproduction } from './parts.js';

const MOST_CHARACTERS = 200_000;
/** Of a scenario that is too long: how much of each list or table is still shown. */
const MOST_ENTRIES = 12;

function shortened(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  const more = (count: number): string => `… and ${formatCount(count - MOST_ENTRIES)} more`;
  if (Array.isArray(value))
    return [
      ...value.slice(0, MOST_ENTRIES).map(shortened),
      ...(value.length > MOST_ENTRIES ? [more(value.length)] : []),
    ];
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, shortened(inner)]));
}

function quoted(word: string): string {
  return /^[\w.,:=+/@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

interface Request {
  readonly command: string;
  readonly scenario: unknown;
  readonly flags?: readonly (string | number)[];
  readonly title?: string;
  readonly file?: string;
  /** Where the scenario is, if it is too long for the page. */
  readonly whole?: string;
}

export function buildReproduction(request: Request, { plugins = [] }: Origin): Reproduction {
  const { command, scenario, flags = [], title = '', file = 'scenario.yaml' } = request;
  const { whole = 'Use the file that it came from.' } = request;
  const fits = (JSON.stringify(scenario) ?? '').length <= MOST_CHARACTERS;
  const yaml = stringify(fits ? scenario : shortened(scenario), { aliasDuplicateObjects: false }) ?? '';
  const isWhole = fits && yaml.length <= 2 * MOST_CHARACTERS;
  const words = [command, file, ...flags, ...plugins.flatMap((plugin) => ['--plugin', plugin])];
  return {
    title,
    file,
    isWhole,
    yaml: isWhole ? yaml : yaml.slice(0, MOST_CHARACTERS),
    command: `fabriclab ${words.map((word) => quoted(String(word))).join(' ')}`,
    note: isWhole
      ? `Save this as ${file}, where it can find any files that it names.`
      : `The scenario is too long for this page, so it is cut here and will not run. ${whole}`,
  };
}

export function readDescription(scenario: unknown): string | undefined {
  const { description } = Object(scenario) as { description?: unknown };
  return typeof description === 'string' && description.trim() !== '' ? description : undefined;
}
