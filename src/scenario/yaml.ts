import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, stringify } from 'yaml';
import { InputError, type KeyPath, messageOf } from '../core/errors.js';
import { ScenarioDocument, ScenarioError } from './document.js';

/** The offset of the deepest part of `path` that the document has. */
export function offsetOf(document: Document, path: KeyPath): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const key of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node)
      ? node.items.find((item) => isScalar(item.key) && String(item.key.value) === String(key))
      : undefined;
    const marker = pair?.key ?? (isSeq(node) && typeof key === 'number' ? node.items[key] : undefined);
    if (!isNode(marker)) break;
    offset = marker.range?.[0] ?? offset;
    node = pair ? pair.value : marker;
  }
  return offset;
}

function readYaml(text: string, origin: string): { data: unknown; locate: (path: KeyPath) => string } {
  const lineCounter = new LineCounter();
  const document = parseDocument(text.replace(/\r(?!\n)/g, '\n'), { lineCounter, prettyErrors: false, merge: true });
  const placeOf = (offset: number): string => {
    const { line, col } = lineCounter.linePos(offset);
    return `${origin}:${line}:${col}`;
  };
  // An unknown tag is only a warning to the parser, which would then read the value as plain text.
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) {
    const [offset] = problem.pos;
    const key = problem.code === 'DUPLICATE_KEY' ? `${/^[^:\s]*/.exec(text.slice(offset))?.[0]}: ` : '';
    const message =
      problem.code === 'MULTIPLE_DOCS'
        ? 'expected one scenario; a second begins here.'
        : `${key}not valid YAML: ${problem.message}.`;
    throw new ScenarioError(`${placeOf(offset)}: ${message}`, [{ path: [], message, offset }]);
  }
  try {
    return { data: document.toJS(), locate: (path) => placeOf(offsetOf(document, path)) };
  } catch (error) {
    throw new InputError(`${origin}: not valid YAML: ${messageOf(error)}.`);
  }
}

/** Reads YAML or JSON. A saved result is read as the scenario that it holds. */
export function parseScenario(text: string, file = 'scenario'): ScenarioDocument {
  const { data, locate } = readYaml(text, file);
  const isResult = typeof data === 'object' && data !== null && 'scenario' in data && 'status' in data;
  if (isResult) return new ScenarioDocument(data.scenario, (path) => locate(['scenario', ...path]), file);
  return new ScenarioDocument(data, locate, file);
}

/** Applies `a.b=value`, where the value is YAML and a list is indexed as `faults.0` or `faults[0]`. */
export function applyAssignment(document: ScenarioDocument, assignment: string, origin: string): ScenarioDocument {
  const match = /^([\w-]+(?:\.[\w-]+|\[\d+\])*)=(.*)$/s.exec(assignment);
  if (!match) throw new InputError(`${origin}: expected KEY=VALUE, such as topology.rate=800Gbps.`);
  const path = match[1]
    .split(/[.[\]]+/)
    .filter(Boolean)
    .map((key) => (/^\d+$/.test(key) ? Number(key) : key));
  return document.with(path, readYaml(match[2], origin).data, origin);
}

export function formatYaml(value: unknown): string {
  return stringify(value, { aliasDuplicateObjects: false });
}
