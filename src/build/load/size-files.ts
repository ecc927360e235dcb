import { underKeyAsync } from '../../core/errors.js';
import { asList } from '../../core/fields.js';
import { readSizeCurve, type SizeCurve } from '../../formats/ns3/sizes.js';
import { expectFormat } from '../../formats/recognise.js';
import { locateJob, type Scenario } from '../../scenario/schema.js';
import type { Job } from '../../scenario/workload-schema.js';
import type { HostSystem } from './host-system.js';

async function readCurve(path: string, system: HostSystem, scenarioFile: string | undefined): Promise<SizeCurve> {
  const file = await system.openFile(path, scenarioFile);
  await expectFormat(file, ['flow-size-cdf']);
  return readSizeCurve(file);
}

/** Puts the points of each file of sizes in place of its path, so that a resolved scenario needs no file. */
export async function withSizeFiles(
  scenario: Scenario,
  system: HostSystem,
  scenarioFile: string | undefined,
): Promise<{ scenario: Scenario; warnings: string[] }> {
  const jobs: Job[] = [...asList(scenario.workload)];
  const warnings: string[] = [];
  for (const [index, job] of jobs.entries()) {
    if (job.kind !== 'poisson' || typeof job.sizes !== 'string') continue;
    const curve = await underKeyAsync(
      [...locateJob(scenario, index), 'sizes'],
      readCurve(job.sizes, system, scenarioFile),
    );
    jobs[index] = {
      ...job,
      sizes: curve.points.map(({ bytes, cumulative }) => ({ size: `${Math.round(bytes)}B`, cumulative })),
    };
    warnings.push(...curve.warnings);
  }
  return { scenario: { ...scenario, workload: Array.isArray(scenario.workload) ? jobs : jobs[0] }, warnings };
}
