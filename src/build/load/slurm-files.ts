import { underKeyAsync } from '../../core/errors.js';
import { asList } from '../../core/fields.js';
import { expectFormat } from '../../formats/recognise.js';
import { readSlurmTopology, type SlurmTopology } from '../../formats/slurm/topology.js';
import { locateJob, type Scenario } from '../../scenario/schema.js';
import type { HostSystem } from './host-system.js';

export interface SlurmFile {
  readonly name: string;
  readonly slurm: SlurmTopology;
}

async function readFile(path: string, system: HostSystem, scenarioFile: string | undefined): Promise<SlurmFile> {
  const file = await system.openFile(path, scenarioFile);
  await expectFormat(file, ['slurm-topology']);
  return { name: file.name, slurm: await readSlurmTopology(file) };
}

/** Each topology.conf that a job names, by its path. */
export async function readSlurmFiles(
  scenario: Scenario,
  system: HostSystem,
  scenarioFile: string | undefined,
): Promise<Map<string, SlurmFile>> {
  const files = new Map<string, SlurmFile>();
  for (const [index, { slurm }] of asList(scenario.workload).entries()) {
    if (slurm === undefined || files.has(slurm.path)) continue;
    const keyPath = [...locateJob(scenario, index), 'slurm', 'path'];
    files.set(slurm.path, await underKeyAsync(keyPath, readFile(slurm.path, system, scenarioFile)));
  }
  return files;
}
