import { stringify } from 'yaml';
import type { Inspection } from '../analysis/inspect/inspection.js';
import { formatCount, printable } from '../core/format.js';
import { isGroup } from '../core/json.js';
import { bullets, page, table } from './layout.js';

const MOST_LISTED = 8;

/** The keys of the counts are in camel case. Those that come from the file stay as they are. */
function formatKey(key: string): string {
  return /^[a-z]+([A-Z][a-z]+)+$/.test(key) ? key.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`) : key;
}

function valueText(value: unknown): string {
  if (typeof value === 'number') return Number.isInteger(value) ? formatCount(value) : String(value);
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (isGroup(value))
    return (
      Object.entries(value)
        .map(([key, own]) => `${formatKey(key)} ${valueText(own)}`)
        .join('; ') || '-'
    );
  if (!Array.isArray(value)) return String(value ?? '-');
  if (value.length > 2 && new Set(value).size === 1) return `${valueText(value[0])} each`;
  const shown = value.slice(0, value.length > MOST_LISTED ? MOST_LISTED / 2 : undefined);
  const more = value.length > shown.length ? ` and ${formatCount(value.length - shown.length)} more` : '';
  return (shown.map(valueText).join(', ') || '-') + more;
}

function buildRows(counts: object, indent: string): string[][] {
  return Object.entries(counts).flatMap(([key, value]) => {
    const label = indent + (Array.isArray(counts) ? Number(key) + 1 : formatKey(key));
    const hasParts = typeof value === 'object' && Object.values(value ?? {}).some(isGroup);
    return hasParts ? [[label, ''], ...buildRows(value, `${indent}  `)] : [[label, valueText(value)]];
  });
}

export function inspectionText(inspection: Inspection): string {
  const { format: _format, errors: _errors, description, path, warnings, scenario, command, ...counts } = inspection;
  const yaml = Object.entries(scenario ?? {}).map(
    ([key, value]) => `  ${key}: ${stringify(value, { collectionStyle: 'flow', lineWidth: 0 }).trim()}`,
  );
  return page([
    printable(`${path} is ${description}.`),
    table([], buildRows(counts, '  '), 2),
    bullets('Warnings', warnings),
    scenario
      ? printable(["A scenario that uses it (a path starts from the scenario's folder):", ...yaml].join('\n'))
      : '',
    command ? printable(`To use it:\n  ${command}`) : '',
  ]);
}
