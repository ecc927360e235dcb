import { loadAndBuild } from '../../../build/build.js';
import { InputError } from '../../../core/errors.js';
import { formatCount } from '../../../core/format.js';
import { chooseEngine, estimateRunSize, refusePlainlyTooLarge } from '../../../engine/choice.js';
import type { Platform } from '../../../engine/platform.js';
import type { ScenarioDocument } from '../../../scenario/document.js';
import { UNBOUNDED } from './platform.js';

/** A tab has 2 to 4 GB, and one that runs out dies without a word. So many packets would take a quarter of an hour. */
const MOST = { endpoints: 131_072, flows: 2e6, packets: 2e8, packetPorts: 2e6, flowPorts: 8e6 };

function refuseOver(count: number, most: number, noun: string, path: string[]): void {
  if (count <= most) return;
  throw new InputError(
    `this is too large for a browser: ${noun === 'accelerators' ? '' : 'about '}${formatCount(count)} ${noun}, where the studio takes ${formatCount(most)}. Make it smaller, or download the scenario for the command line.`,
    path,
  );
}

/** Refuses a run rather than choose a lighter engine for it, which would give other figures than the command line. */
export async function refuseTooLarge(document: ScenarioDocument, platform: Platform): Promise<void> {
  const scenario = document.check();
  refuseOver(scenario.cluster.accelerators, MOST.endpoints, 'accelerators', ['cluster', 'accelerators']);
  if (scenario.plan !== undefined) return;
  refusePlainlyTooLarge(scenario);
  const resolved = await loadAndBuild(document, platform);
  const size = estimateRunSize(resolved);
  const isPackets = resolved.inferences.length === 0 && chooseEngine(resolved, size, UNBOUNDED).engine === 'packet';
  refuseOver(size.ports, isPackets ? MOST.packetPorts : MOST.flowPorts, 'ports', ['topology']);
  refuseOver(isPackets ? size.messages : resolved.program.flowCount, MOST.flows, 'flows', ['workload']);
  if (isPackets) refuseOver(size.packets, MOST.packets, 'packets', ['workload']);
}
