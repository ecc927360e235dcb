import { formatCount } from '../../core/format.js';
import { type Block, paragraph } from './figures/blocks.js';
import type { Lead, Notice, Report } from './parts.js';

/** The page's code and styles take well under 1 MB more. */
const MOST_BYTES = 3_800_000;
const MOST_CHARACTERS = 800;
export const MOST_ROWS = 500;
const MOST_IN_LEAD = { notices: 24, lists: 16, items: 12 };

/** JSON that can stand inside a script element. */
export function embeddedJson(value: unknown): string {
  return JSON.stringify(value).replaceAll('<', '\\u003c');
}

function countJsonBytes(value: unknown): number {
  return new TextEncoder().encode(embeddedJson(value)).length;
}

/** Shortens every string in it, but for those that have their own limits. */
function clipped<Value>(value: Value): Value {
  if (typeof value === 'string')
    return (value.length > MOST_CHARACTERS ? `${value.slice(0, MOST_CHARACTERS)}… (cut)` : value) as Value;
  if (Array.isArray(value)) return value.map(clipped) as Value;
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).filter(([, inner]) => inner !== undefined);
  return Object.fromEntries(
    entries.map(([key, inner]) => [key, key === 'busyTenths' ? inner : clipped(inner)]),
  ) as Value;
}

function moreText(count: number): string {
  return `and ${formatCount(count)} more, left out to keep this page small; --json has all`;
}

function truncateList<Item>(items: readonly Item[], most: number, rest: (text: string) => Item): Item[] {
  return items.length > most ? [...items.slice(0, most), rest(moreText(items.length - most))] : [...items];
}

function boundedBlock(block: Block): Block[] {
  if (block.kind === 'bullets') return [{ ...block, items: truncateList(block.items, MOST_ROWS, String) }];
  if (block.kind !== 'table' || block.rows.length <= MOST_ROWS) return [block];
  return [{ ...block, rows: block.rows.slice(0, MOST_ROWS) }, ...paragraph(moreText(block.rows.length - MOST_ROWS))];
}

function boundedLead({ kind, title, answer, notices, keyFigures, reasons }: Lead): Lead {
  const lists = reasons
    .filter(({ items }) => items.length > 0)
    .map((list) => ({ ...list, items: truncateList(list.items, MOST_IN_LEAD.items, String) }));
  return clipped({
    kind,
    title,
    answer,
    keyFigures: keyFigures.slice(0, MOST_IN_LEAD.lists),
    notices: truncateList(notices, MOST_IN_LEAD.notices, (text): Notice => ({ level: 'warning', text })),
    reasons: truncateList(lists, MOST_IN_LEAD.lists, (text) => ({ title: '', items: [text] })),
  });
}

/** Cuts what is too long; and then, if the whole is still too large, leaves out its largest parts. It says what it cut. */
export function bounded(report: Report): Report {
  const lead = boundedLead(report);
  const sections = clipped(report.sections.map((part) => ({ ...part, blocks: part.blocks.flatMap(boundedBlock) })));
  const { reproductions } = report;
  const leadFigure = clipped(report.leadFigure);
  const parts = [
    ...(leadFigure ? [{ part: leadFigure, name: `the chart “${leadFigure.title}”` }] : []),
    ...sections.flatMap(({ title, figures, blocks }) => [
      ...figures.map((part) => ({ part, name: `the chart “${part.title}”` })),
      ...blocks.map((part) => ({ part, name: `figures under “${title}”` })),
    ]),
    ...reproductions.map((part) => ({ part, name: 'a scenario' })),
  ].map((entry) => ({ ...entry, bytes: countJsonBytes(entry.part) }));
  // The file has the lead twice: as data, and as markup for readers without scripts.
  let excessBytes = 2 * countJsonBytes(lead) + parts.reduce((sum, { bytes }) => sum + bytes, 0) - MOST_BYTES;
  const dropped = new Map<object, string>();
  for (const { part, name, bytes } of parts.sort((left, right) => right.bytes - left.bytes)) {
    if (excessBytes <= 0) break;
    dropped.set(part, name);
    excessBytes -= bytes;
  }
  const text = `To keep this page under 5 MB it leaves out ${[...new Set(dropped.values())].join(', ')}.`;
  const isKept = (part: object): boolean => !dropped.has(part);
  return {
    ...lead,
    ...(leadFigure && isKept(leadFigure) && { leadFigure }),
    notices: dropped.size === 0 ? lead.notices : [...lead.notices, { level: 'note', text }],
    sections: sections
      .map(({ title, figures, blocks }) => ({ title, figures: figures.filter(isKept), blocks: blocks.filter(isKept) }))
      .filter(({ figures, blocks }) => figures.length + blocks.length > 0),
    reproductions: reproductions.filter(isKept),
  };
}
