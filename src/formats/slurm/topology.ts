import { InputError } from '../../core/errors.js';
import { counted } from '../../core/format.js';
import { expectedOneOf } from '../../core/suggest.js';
import { forEachLine, type InputFile, quoted } from '../input.js';
import { Line } from '../lines.js';
import { expandHostList } from './host-list.js';

const KEYS = ['SwitchName', 'BlockName', 'RingName', 'BlockSizes', 'Nodes', 'Switches', 'LinkSpeed'] as const;
const KIND_OF_KEY = { SwitchName: 'switch', BlockName: 'block', RingName: 'ring' } as const;
const MOST_NAMES = 4_000_000;
const MOST_LEVELS = 64;

/** A switch, a block or a ring. It has either nodes or switches. */
export interface Unit {
  readonly kind: (typeof KIND_OF_KEY)[keyof typeof KIND_OF_KEY];
  readonly name: string;
  readonly place: string;
  readonly nodes: readonly string[];
  readonly switches: readonly string[];
}

/** Leaves that lie close together: 0 for one alone, and higher for a switch or a run of blocks above. */
export interface Neighbourhood {
  readonly level: number;
  readonly leaves: readonly Unit[];
}

export interface SlurmTopology {
  readonly units: readonly Unit[];
  readonly roots: readonly Unit[];
  readonly blockSizes: number[] | undefined;
  /** The units that hold nodes, and the nodes, in the order in which a walk from the roots meets them. */
  readonly leaves: readonly Unit[];
  readonly nodes: readonly string[];
  readonly neighbourhoods: readonly Neighbourhood[];
  readonly warnings: string[];
}

/** Joins a line that ends in a backslash to the next. A list that was broken after a comma stays one word. */
function continuation(first: Line, next: Line): Line {
  const start = first.words.join(' ').replace(/ ?\\$/, '');
  return new Line(first.place, `${start}${start.endsWith(',') ? '' : ' '}${next.words.join(' ')}`.split(' '));
}

function valuesOf(line: Line): Map<(typeof KEYS)[number], string> {
  const values = new Map<(typeof KEYS)[number], string>();
  for (const word of line.words.join(' ').replace(/ ?= ?/g, '=').split(' ')) {
    const [, given, value] =
      /^(\w+)="?([^"=]+)"?$/.exec(word) ??
      line.refuse(`expected Key=value; got ${quoted(word)}. Is the file truncated?`);
    const key =
      KEYS.find((known) => known.toLowerCase() === given.toLowerCase()) ?? line.refuse(expectedOneOf(given, KEYS));
    if (values.has(key)) line.refuse(`${key} is given twice.`);
    values.set(key, value);
  }
  return values;
}

function unitOf(line: Line, values: ReturnType<typeof valuesOf>): Unit {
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

function neighbourhoodsOf(units: ReadonlyMap<string, Unit>): Map<Unit, Neighbourhood> {
  const found = new Map<Unit, Neighbourhood>();
  const visit = (unit: Unit, depth: number): Neighbourhood => {
    const known = found.get(unit);
    if (known) return known;
    if (depth > MOST_LEVELS)
      throw new InputError(`${unit.place}: the switches from ${quoted(unit.name)} down form a loop.`);
    const below = unit.switches.map((name) => {
      const child = units.get(name);
      if (child) return visit(child, depth + 1);
      throw new InputError(`${unit.place}: no line defines the switch ${quoted(name)}. Is the file truncated?`);
    });
    const level = below.reduce((highest, child) => Math.max(highest, child.level + 1), 0);
    const own = { level, leaves: level === 0 ? [unit] : [...new Set(below.flatMap(({ leaves }) => leaves))] };
    found.set(unit, own);
    return own;
  };
  for (const unit of units.values()) visit(unit, 0);
  return found;
}

/** Each larger size stands for aligned runs of the smallest blocks. */
function runsOf(blocks: readonly Unit[], [least, ...larger]: readonly number[]): Neighbourhood[] {
  return larger.flatMap((size, index) => {
    const count = Math.ceil(size / least);
    return Array.from({ length: Math.ceil(blocks.length / count) }, (_, run) => ({
      level: index + 1,
      leaves: blocks.slice(run * count, (run + 1) * count),
    }));
  });
}

/** Reads `topology.conf`: a tree, blocks or rings. */
export async function readSlurmTopology(file: InputFile): Promise<SlurmTopology> {
  const byName = new Map<string, Unit>();
  let blockSizes: number[] | undefined;
  let [continued, names]: [Line | undefined, number] = [undefined, 0];
  await forEachLine(file, (part) => {
    const line = continued ? continuation(continued, part) : part;
    continued = line.words.at(-1)?.endsWith('\\') ? line : undefined;
    if (continued) return;
    const values = valuesOf(line);
    const sizes = values.get('BlockSizes');
    if (sizes !== undefined) {
      if (!/^[1-9]\d*(,[1-9]\d*)*$/.test(sizes) || values.size > 1 || blockSizes)
        line.refuse('expected one line such as BlockSizes=8,16,32.');
      blockSizes = sizes.split(',').map(Number);
      if (blockSizes.some((size, index, all) => index > 0 && size <= all[index - 1]))
        line.refuse('expected BlockSizes that rise. Is the file truncated?');
      return;
    }
    const unit = unitOf(line, values);
    names += unit.nodes.length + unit.switches.length;
    if (names > MOST_NAMES) line.refuse(`a file may list at most ${counted(MOST_NAMES, 'name')}.`);
    if (byName.has(unit.name)) line.refuse(`${quoted(unit.name)} is defined twice.`);
    byName.set(unit.name, unit);
  });
  const units = [...byName.values()];
  if (continued || units.length === 0) throw new InputError(`${file.name}: the file ends early: it is truncated.`);
  const other = units.find(({ kind }) => kind !== units[0].kind);
  if (other)
    throw new InputError(
      `${other.place}: expected one kind of topology; this is a ${other.kind}, after a ${units[0].kind}.`,
    );
  const found = neighbourhoodsOf(byName);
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
  const neighbourhoods = [...found.values(), ...runsOf(leaves, blockSizes ?? [])];
  return { units, roots, blockSizes, leaves, nodes, neighbourhoods, warnings };
}
