import { countPoints } from '../../analysis/sweep/shape.js';
import type { SweepStatus } from '../../analysis/sweep/status.js';
import { sweepStatus } from '../../analysis/sweep/summary.js';
import { SweepFolder } from './folder.js';
import { findHolder } from './lock.js';
import { surveySlurm } from './slurm/survey.js';

/** Changes nothing. Slurm is asked only if the sweep was submitted, and is not done. */
export async function statusOfFolder(path: string): Promise<SweepStatus> {
  const folder = await SweepFolder.open(path);
  const survey = (await folder.missingPoints()).length === 0 ? undefined : await surveySlurm(folder);
  const { runs } = (await folder.read()).summary;
  const saved = new Map(runs.map(({ point, status }) => [point, status === 'complete' ? status : 'failed'] as const));
  const total = countPoints(folder.manifest);
  const points = { total, complete: 0, failed: 0, running: 0, queued: 0, lost: 0, waiting: 0 };
  for (let point = 0; point < total; point++) points[saved.get(point) ?? survey?.whereabouts.get(point) ?? 'waiting']++;
  return { version: 1, status: sweepStatus(points), points, jobs: survey?.jobs ?? [], heldBy: await findHolder(path) };
}
