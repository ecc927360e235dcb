import { errorMessage, InputError } from '../../core/errors.js';
import type { Platform } from '../../engine/platform.js';
import { ACCELERATOR_ESTIMATES, ESTIMATES, type PriceName } from '../../fabric/prices.js';
import type { ScenarioDocument } from '../../scenario/document.js';
import { type PriceChanges, pricesSchema } from '../../scenario/price-schema.js';
import type { ScenarioInput } from '../../scenario/schema.js';
import { parseSection } from '../../scenario/yaml.js';
import { completed } from './pricing.js';

async function readList(file: string, scenarioFile: string | undefined, platform: Platform): Promise<PriceChanges> {
  const { text } = await platform.readText(file, scenarioFile);
  const list = parseSection(pricesSchema, text, file);
  if (list.file !== undefined) throw new InputError(`${file}: file: a price list cannot name another file.`);
  return list;
}

/** The scenario with the entries of its price file written in, so that it needs the file no more. */
export async function withPricesRead(document: ScenarioDocument, platform: Platform): Promise<ScenarioDocument> {
  // Most scenarios have no prices, and are spared a check.
  if ((document.data as ScenarioInput | undefined)?.prices === undefined) return document;
  const { file, ...own } = document.check().prices ?? {};
  if (file === undefined) return document;
  const stored = await readList(file, document.file, platform).catch((error) =>
    Promise.reject(new InputError(errorMessage(error), ['prices', 'file'])),
  );
  const merged = { ...stored, ...own };
  for (const name of Object.keys(ESTIMATES) as PriceName[])
    if (stored[name] && own[name])
      merged[name] = { ...stored[name], ...(name in ACCELERATOR_ESTIMATES ? own[name] : completed(own[name])) };
  return document.with(['prices'], merged, file);
}
