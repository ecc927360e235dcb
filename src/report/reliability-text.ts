import type { ReliabilityResult } from '../result/reliability.js';
import { blocksText, blockText } from './blocks-text.js';
import type { ShownRun } from './model/figures/comparison.js';
import { reliabilitiesBlocks, reliabilityBlocks } from './model/figures/reliability.js';

/** A blank line parts its tables. */
export function reliabilityText(reliability: ReliabilityResult | undefined): string {
  return reliabilityBlocks(reliability)
    .map((block, index) => (index > 0 && block.kind === 'table' ? '\n' : '') + blockText(block))
    .join('\n');
}

export function reliabilitiesText(fabrics: readonly ShownRun[]): string {
  return blocksText(reliabilitiesBlocks(fabrics));
}
