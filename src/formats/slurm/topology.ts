import { InputError } from '../../core/errors.js';
import { counted, formatBytes } from '../../core/format.js';
import type { InputFile } from '../input.js';
import { forEachLine, Line } from '../lines.js';
import { quoted } from '../words.js';
import { expandHostList, MAX_LIST_BYTES } from './host-list.js';
import { findNeighbourhoods, groupBlocks, MOST_LEVELS, type Neighbourhood, type NodeUnit } from './neighbourhoods.js';

const KEYS = ['SwitchName', 'BlockName', 'RingName', 'BlockSizes', 'Nodes', 'Switches', 'LinkSpeed'] as const;
const KIND_OF_KEY = { SwitchName: 'switch', BlockName: 'block', RingName: 'ring' } as const;
const MOST_NAMES = 4_000_000;
const MOST_CHARACTERS = 100e6;

export interface SlurmTopology {
  readonly units: readonly NodeUnit[];
  readonly roots: readonly NodeUnit[];
  readonly blockSizes: number[] | undefined;
  /** The units that hold nodes, and the nodes, in the order in which a walk from the roots meets them. */
  readonly leaves: readonly NodeUnit[];
  readonly nodes: readonly string[];
  readonly neighbourhoods: readonly Neighbourhood[];
  readonly warnings: string[];
}

/** Joins each line that ends in a backslash to the next. */
async function forEachWholeLine(file: InputFile, visit: (line: Line) => void): Promise<void> {
  let [place, start] = ['', ''];
  await forEachLine(file, (line) => {
    const text = line.words.join(' ');
    place ||= line.place;
    if (start.length + text.length > MAX_LIST_BYTES)
      line.refuse(`a line may have at most ${formatBytes(MAX_LIST_BYTES)}, with those that continue it.`);
    if (text.endsWith('\\')) start += `${text.slice(0, -1).trimEnd()} `;
    else {
      visit(new Line(place, (start + text).split(' ').filter(Boolean)));
      [place, start] = ['', ''];
    }
  });
  if (place !== '') throw new InputError(`${place}: the file ends early: it is truncated.`);
}

function parseValues(line: Line): Map<(typeof KEYS)[number], string> {
  const values = new Map<(typeof KEYS)[number], string>();
  for (const word of line.words
    .join(' ')
    .replace(/ ?([=,]) ?/g, '$1')
    .split(' ')) {
    const [, given, value] =
      /^(\w+)="?([^"=]+)"?$/.exec(word) ??
      line.refuse(`expected Key=value; got ${quoted(word)}. Is the file truncated?`);
    const key = line.keyword(KEYS, given);
    if (values.has(key)) line.refuse(`${key} is given twice.`);
    values.set(key, value);
  }
  return values;
}

function parseUnit(line: Line, values: ReturnType<typeof parseValues>): NodeUnit {
  const named = Object.entries(KIND_OF_KEY).filter(([key]) => values.has(key as keyof typeof KIND_OF_KEY));
  if (named.length !== 1) line.refuse('expected one of SwitchName, BlockName and RingName.');
  const [[key, kind]] = named;
  const [nodes, switches] = (['Nodes', 'Switches'] as const).map((list) =>
    values.has(list) ? line.parsed(list, () => expandHostList(values.get(list) ?? '')) : [],
  );
  if (kind === 'switch' ? nodes.length > 0 === switches.length > 0 : nodes.length === 0 || switches.length > 0)
    line.refuse(`expected ${kind === 'switch' ? 'either Nodes or Switches' : 'Nodes'}. Is the file truncated?`);
  return { kind, name: values.get(key as keyof typeof KIND_OF_KEY) ?? '', place: line.place, nodes, switches };
}

function parseBlockSizes(line: Line, list: string): number[] {
  const words = list.split(',', MOST_LEVELS + 1);
  if (words.length > MOST_LEVELS || !words.every((word) => /^[1-9]\d{0,8}$/.test(word)))
    line.refuse(`expected up to ${MOST_LEVELS} sizes in plain digits, such as BlockSizes=8,16,32.`);
  const sizes = words.map(Number);
  if (sizes.some((size, index) => index > 0 && size <= sizes[index - 1]))
    line.refuse('expected BlockSizes that rise. Is the file truncated?');
  return sizes;
}

/** Reads `topology.conf`: a tree, blocks or rings. */
export async function readSlurmTopology(file: InputFile): Promise<SlurmTopology> {
  const byName = new Map<string, NodeUnit>();
  let blockSizes: number[] | undefined;
  let [names, characters] = [0, 0];
  await forEachWholeLine(file, (line) => {
    const values = parseValues(line);
    const sizes = values.get('BlockSizes');
    if (sizes !== undefined) {
      if (values.size > 1 || blockSizes) line.refuse('expected one line such as BlockSizes=8,16,32.');
      blockSizes = parseBlockSizes(line, sizes);
      return;
    }
    const unit = parseUnit(line, values);
    names += unit.nodes.length + unit.switches.length;
    characters += unit.nodes.concat(unit.switches).reduce((sum, { length }) => sum + length, 0);
    if (names > MOST_NAMES || characters > MOST_CHARACTERS)
      line.refuse(`a file may list at most ${counted(MOST_NAMES, 'name')}, of ${formatBytes(MOST_CHARACTERS)} in all.`);
    if (byName.has(unit.name)) line.refuse(`${quoted(unit.name)} is defined twice.`);
    byName.set(unit.name, unit);
  });
  const units = [...byName.values()];
  if (units.length === 0) throw new InputError(`${file.name}: the file ends early: it is truncated.`);
  const other = units.find(({ kind }) => kind !== units[0].kind);
  if (other)
    throw new InputError(
      `${other.place}: expected one kind of topology; this is a ${other.kind}, after a ${units[0].kind}.`,
    );
  const found = findNeighbourhoods(byName);
  const children = new Set(units.flatMap(({ switches }) => switches));
  const roots = units.filter(({ name }) => !children.has(name));
  const leaves = [...new Set(roots.flatMap((root) => found.get(root)?.leaves ?? []))];
  const warnings = [
    ...(units[0].kind === 'switch' && !roots.some((root) => found.get(root)?.leaves.length === leaves.length)
      ? [`${file.name}: no switch is above all the others. If one should be, the file is truncated.`]
      : []),
    ...(units[0].kind === 'block' && blockSizes === undefined
      ? [`${file.name} has no BlockSizes, so no two blocks count as closer than others. Is it truncated?`]
      : []),
  ];
  const nodes = [...new Set(leaves.flatMap((leaf) => leaf.nodes))];
  const neighbourhoods = [...found.values(), ...groupBlocks(leaves, blockSizes ?? [])];
  return { units, roots, blockSizes, leaves, nodes, neighbourhoods, warnings };
}
