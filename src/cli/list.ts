import { BALANCER_NAMES, CONTROLLER_NAMES } from '../fabric/algorithms.js';
import { composeFabric, findPreset } from '../fabric/compose.js';
import { entriesOf } from '../fabric/preset.js';
import { PRESETS } from '../fabric/presets/all.js';
import { isInUse } from '../fabric/relevance.js';
import { readScenario } from '../node/api.js';
import { page, paragraph, table } from '../report/layout.js';
import { exampleFiles } from './examples.js';
import { print, toJson } from './terminal.js';

function listValues(name: string, json: boolean): void {
  const { summary, lockIn, values: sourced } = findPreset(name);
  const fabric = composeFabric(name, {}).description;
  const values = entriesOf(sourced)
    .filter(([key]) => isInUse(fabric, key))
    .map(([key, { value, basis, note }]) => ({ key, value, basis, note }));
  const rows = values.map(({ key, value, basis, note }) => [key, String(value), basis, note]);
  print(
    json
      ? toJson({ name, summary, lockIn, values })
      : page([summary, table(['key', 'value', 'basis', 'source or reason'], rows, 4)]),
  );
}

export async function listCommand(preset: string | undefined, { json = false }: { json?: boolean }): Promise<void> {
  if (preset !== undefined) {
    listValues(preset, json);
    return;
  }
  const presets = [...PRESETS].map(([name, { summary }]) => ({ name, summary }));
  const examples = await Promise.all(
    [...exampleFiles()].map(async ([name, file]) => ({
      name,
      summary: (await readScenario(file)).check().description ?? '',
      file,
    })),
  );
  const named = (entries: typeof presets): string =>
    table(
      [],
      entries.map(({ name, summary }) => [`  ${name}`, summary]),
      2,
    );
  const text = page([
    `Presets (fabriclab list PRESET shows the values)\n${named(presets)}`,
    `Examples (fabriclab run NAME, or fabriclab compare NAME)\n${named(examples)}`,
    `${paragraph(CONTROLLER_NAMES.join(', '), 'Congestion: ')}\n${paragraph(BALANCER_NAMES.join(', '), 'Balancers:  ')}`,
  ]);
  print(json ? toJson({ presets, examples, congestion: CONTROLLER_NAMES, balancers: BALANCER_NAMES }) : text);
}
