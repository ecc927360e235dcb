import { toJson } from '../core/json.js';
import { BALANCER_NAMES, CONTROLLER_NAMES } from '../fabric/algorithms.js';
import { composeFabric, composeWiring, findPreset } from '../fabric/compose.js';
import { ACCELERATORS } from '../fabric/hosts/accelerators.js';
import { deriveFraming, listEfficiencies } from '../fabric/mechanisms/framing.js';
import { flattenSettings } from '../fabric/preset.js';
import { PRESETS, SCALE_UP_PRESETS, UNIFIED } from '../fabric/presets/all.js';
import { isInUse } from '../fabric/relevance.js';
import { isWiredIn } from '../fabric/wiring.js';
import { readScenario } from '../node/api.js';
import { page, paragraph, table } from '../report/layout.js';
import { efficiencyText } from '../report/model/figures/run.js';
import { MODELS } from '../workload/models/presets.js';
import { countWeights } from '../workload/models/transformer.js';
import { exampleFiles } from './examples.js';
import { listPrices } from './list-prices.js';
import { print } from './terminal.js';

function listValues(name: string, json: boolean): void {
  const { summary, lockIn, values: sourced } = findPreset(name);
  const fabric = composeFabric(name, {}).description;
  const scaleUp = SCALE_UP_PRESETS.get(name);
  const wiring = scaleUp
    ? flattenSettings(scaleUp.wiring).filter(([key]) => isWiredIn(composeWiring(scaleUp, {}), key))
    : [];
  const own = flattenSettings(sourced).filter(
    ([key]) => isInUse(fabric, key) && !(scaleUp && /^(topology|scheduler|circuits)/.test(key)),
  );
  const values = [...wiring, ...own.map(([key, entry]) => [scaleUp ? `fabric.${key}` : key, entry] as const)].map(
    ([key, { value, basis, note }]) => ({ key, value, basis, note }),
  );
  const efficiency = listEfficiencies(deriveFraming(fabric, { stripes: 1, strikesFrames: false }));
  const rows = values.map(({ key, value, basis, note }) => [key, String(value), basis, note]);
  print(
    json
      ? toJson({ name, summary, lockIn, efficiency, values })
      : page([
          `${summary}\nPayload's share of the link: ${efficiencyText(efficiency)}`,
          table(['key', 'value', 'basis', 'source or reason'], rows, 4),
        ]),
  );
}

export async function listCommand(preset: string | undefined, { json = false }: { json?: boolean }): Promise<void> {
  if (preset !== undefined) {
    if (preset.toLowerCase() === 'prices') listPrices(json);
    else listValues(preset.toLowerCase(), json);
    return;
  }
  const [presets, scaleUpPresets] = [PRESETS, SCALE_UP_PRESETS].map((known) =>
    [...known].map(([name, { summary }]) => ({ name, summary })),
  );
  const accelerators = [...ACCELERATORS].map(([name, { summary, scaleUp, nicRate }]) => ({
    name,
    summary: `${summary}: ${scaleUp.fabric} in domains of ${scaleUp.domain}, ${nicRate} of NIC`,
  }));
  const models = [...MODELS].map(([name, { shape, source }]) => ({
    name,
    summary: `${Number((countWeights({ name, ...shape }).total / 1e9).toPrecision(3))} billion weights in ${shape.layers} layers (${source})`,
  }));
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
    `Scale-up presets (for cluster.scaleUp.fabric; ${UNIFIED} has none of its own)\n${named(scaleUpPresets)}`,
    `Accelerators (for cluster.accelerator, or with their usual server for cluster.preset)\n${named(accelerators)}`,
    `Models (for training and inference; for training also dlrm)\n${named(models)}`,
    `Examples (fabriclab run NAME, or fabriclab compare NAME)\n${named(examples)}`,
    'Prices: fabriclab list prices prints the estimates, as a file to edit.',
    `${paragraph(CONTROLLER_NAMES.join(', '), 'Congestion: ')}\n${paragraph(BALANCER_NAMES.join(', '), 'Balancers:  ')}`,
  ]);
  print(
    json
      ? toJson({
          presets,
          scaleUpPresets,
          accelerators,
          models,
          examples,
          congestion: CONTROLLER_NAMES,
          balancers: BALANCER_NAMES,
        })
      : text,
  );
}
