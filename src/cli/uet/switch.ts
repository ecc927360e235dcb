import { once } from 'node:events';
import { Command } from 'commander';
import { checkWholeNumber, InputError } from '../../core/errors.js';
import { formatCount } from '../../core/format.js';
import { toJson } from '../../core/json.js';
import { MOST_PATHS, type PathOptions, type SwitchOptions } from '../../live/switch/options.js';
import { openSwitch, type SwitchCounters } from '../../live/switch/software-switch.js';
import { table } from '../../report/layout.js';
import { complain, print } from '../terminal.js';
import { interruptible } from './interruptible.js';
import { readKeyFile } from './key-file.js';
import { withPathOptions } from './path-flags.js';

interface Flags extends Omit<SwitchOptions, 'key'> {
  readonly paths: number;
  readonly path?: readonly string[];
  readonly keyFile?: string;
  readonly json?: boolean;
}

const DEFAULT_ADDRESS = ':4794';

/** The settings are the command's own flags, without their dashes. */
function pathOptionsIn(settings: string): PathOptions {
  const parser = withPathOptions(new Command())
    .helpOption(false)
    .configureOutput({ outputError: () => undefined })
    .exitOverride(({ message }) => {
      throw new InputError(`--path ${settings}: ${message.replace('error: ', '').replaceAll('--', '')}`);
    });
  const flags = settings.split(',').map((setting) => `--${setting.trim()}`);
  const { trimming, ...others } = parser.parse(flags, { from: 'user' }).opts<PathOptions>();
  return trimming ? others : { ...others, trimming };
}

function parsePaths(count: number, differences: readonly string[]): PathOptions[] {
  const paths: PathOptions[] = Array.from({ length: checkWholeNumber('--paths', count, 1, MOST_PATHS) }, () => ({}));
  for (const text of differences) {
    const [, digits, settings] = /^(\d+):(.+)$/.exec(text) ?? [];
    if (digits === undefined)
      throw new InputError(`--path: expected a path's number and its settings, such as 0:loss=5%; got "${text}".`);
    Object.assign(paths[checkWholeNumber('--path', Number(digits), 0, count - 1)], pathOptionsIn(settings));
  }
  return paths;
}

function formatSwitchCounters({ paths, contributions, dropped }: SwitchCounters): string {
  const rows = paths.map((counters, index) => [index, ...Object.values(counters)].map(formatCount));
  const refused = Object.entries(dropped).flatMap(([cause, count]) =>
    count > 0 ? `${formatCount(count)} ${cause}` : [],
  );
  return `${table(['path', ...Object.keys(paths[0])], rows)}\nContributions reduced: ${formatCount(contributions)}. Packets refused: ${refused.join(', ') || 'none'}.\n`;
}

export function switchCommand({ json, keyFile, path = [], paths, address, ...options }: Flags): Promise<void> {
  return interruptible(async (signal) => {
    const relay = await openSwitch({
      ...options,
      address: address ?? DEFAULT_ADDRESS,
      key: await readKeyFile(keyFile),
      paths: parsePaths(paths, path),
    });
    complain(`Switching at ${relay.address}, until Ctrl-C. Give that to endpoints as --via.`);
    if (!signal.aborted) await once(signal, 'abort');
    await relay.close();
    print(json ? toJson({ version: 1, ...relay.counters }) : formatSwitchCounters(relay.counters));
  });
}
