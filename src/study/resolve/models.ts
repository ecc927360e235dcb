import { underKey } from '../../core/errors.js';
import { asList } from '../../scenario/fields.js';
import type { Scenario } from '../../scenario/schema.js';
import type { Transformer } from '../../workload/models/transformer.js';
import type { Platform } from '../platform.js';
import { isRecommendation } from '../training/job.js';
import { resolveModel } from './model.js';
import { jobPathOf } from './traces.js';

/** By job: its transformer, if it has one. */
export async function readModels(
  scenario: Scenario,
  platform: Platform,
  scenarioFile: string | undefined,
): Promise<Map<number, Transformer>> {
  const models = new Map<number, Transformer>();
  for (const [index, job] of asList(scenario.workload).entries()) {
    if (!('model' in job) || (job.kind === 'training' && isRecommendation(job))) continue;
    const model = await resolveModel(job.model, platform, scenarioFile).catch((error) =>
      underKey(jobPathOf(scenario, index), () => {
        throw error;
      }),
    );
    models.set(index, model);
  }
  return models;
}
