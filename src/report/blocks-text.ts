import { bullets, paragraph, table } from './layout.js';
import type { Block } from './model/figures/blocks.js';

export function blockText(block: Block): string {
  if (block.kind === 'table') return table([...block.head], block.rows, block.textColumns);
  return block.kind === 'bullets' ? bullets(block.title, block.items) : paragraph(block.text);
}

export function blocksText(blocks: readonly Block[]): string {
  return blocks.map(blockText).join('\n');
}
