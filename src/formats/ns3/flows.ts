import { Column } from '../../core/column.js';
import { InputError } from '../../core/errors.js';
import { counted, formatCount } from '../../core/format.js';
import { LONGEST_TIME_PS, PS_PER_S, parseTimePs } from '../../core/units.js';
import { MAX_ENDPOINTS } from '../../scenario/schema.js';
import { MAX_FLOWS } from '../../workload/builder.js';
import type { InputFile } from '../input.js';
import { forEachLine, type Line } from '../lines.js';
import { parseMeasure, parseWholeSize, withoutDoubtfulComma } from '../numbers.js';

/** A row for each flow. Its ends are ns-3's node ids. */
export interface FlowList {
  readonly source: Int32Array;
  readonly destination: Int32Array;
  readonly bytes: Float64Array;
  /** From the first start. */
  readonly startPs: Float64Array;
  readonly firstStartSeconds: number;
  readonly highestNode: number;
  /** With those beyond the declared count. */
  readonly linesPresent: number;
  readonly warnings: string[];
}

function parseSeconds(word: string): number {
  return parseMeasure(withoutDoubtfulComma(word), (time) => parseTimePs(time) / PS_PER_S);
}

class FlowReader {
  declared: { flows: number; place: string } | undefined;
  readonly source = new Column(Int32Array);
  readonly destination = new Column(Int32Array);
  readonly bytes = new Column(Float64Array);
  readonly startS = new Column(Float64Array);
  readonly warnings: string[] = [];
  highestNode = 0;
  linesPresent = 0;
  /** Those of the first flow. */
  private columns = 0;
  private priority = 0;
  private hasPriorities = false;
  private hasSurplus = false;

  read(line: Line): void {
    if (this.declared === undefined) {
      this.declared = { flows: line.wholeNumber('the count of flows', 1, MAX_FLOWS), place: line.place };
      line.end();
    } else if (this.source.length < this.declared.flows) this.readFlow(line);
    else {
      const declared = counted(this.declared.flows, 'flow');
      if (!this.hasSurplus)
        this.warnings.push(
          `${line.place}: this and what follows is left out, as ns-3 leaves it: the file declares ${declared}.`,
        );
      this.hasSurplus = true;
      if (line.words.length === this.columns && line.words.every((word) => /^[\d.]/.test(word))) this.linesPresent++;
    }
  }

  private readFlow(line: Line): void {
    const { length } = line.words;
    if (this.columns === 0 ? length !== 5 && length !== 6 : length !== this.columns) {
      line.refuse(
        `expected ${this.columns || '5 or 6'} columns (source, destination, priority, perhaps a port, bytes, start); got ${length}. Is the file truncated?`,
      );
    }
    const [source, destination] = [line.wholeNumber('source', 0), line.wholeNumber('destination', 0)];
    const priority = line.wholeNumber('priority', 0);
    if (length === 6) line.wholeNumber('port', 0);
    const bytes = line.parsed('bytes', (word) => parseWholeSize(word, 1));
    if (source === destination) line.refuse(`expected two different nodes; got ${source} twice.`);
    this.highestNode = Math.max(this.highestNode, source, destination);
    if (this.highestNode >= 2 * MAX_ENDPOINTS) line.refuse(`there can be no node ${this.highestNode}.`);
    if (this.columns === 0) [this.columns, this.priority] = [length, priority];
    if (priority !== this.priority && !this.hasPriorities) {
      this.hasPriorities = true;
      this.warnings.push(`${line.place}: priority groups have no effect: all flows take the job's traffic class.`);
    }
    this.startS.push(line.parsed('start', parseSeconds));
    this.source.push(source);
    this.destination.push(destination);
    this.bytes.push(bytes);
    this.linesPresent++;
  }
}

/** Reads the flows of HPCC, or of ConWeave, which has no port. Like theirs, it stops at the declared count. */
export async function readFlowList(file: InputFile): Promise<FlowList> {
  const reader = new FlowReader();
  await forEachLine(file, (line) => reader.read(line));
  const { declared = { flows: 1, place: file.name }, source, highestNode, linesPresent, warnings } = reader;
  if (source.length < declared.flows) {
    throw new InputError(
      `${declared.place}: the file declares ${counted(declared.flows, 'flow')} and holds ${formatCount(source.length)}: it is truncated.`,
    );
  }
  const firstStartSeconds = reader.startS.values.reduce((first, startS) => Math.min(first, startS));
  const startPs = reader.startS.values.map((startS) => Math.round((startS - firstStartSeconds) * PS_PER_S));
  const late = startPs.findIndex((timePs) => timePs > LONGEST_TIME_PS);
  if (late >= 0) {
    throw new InputError(
      `${file.name}: flow ${formatCount(late + 1)} starts over 3600 s after the first. Start times are read as seconds.`,
    );
  }
  // With a column lost from the end, a port would be read as bytes, and bytes as a time.
  if (source.length === 1 && firstStartSeconds * PS_PER_S > LONGEST_TIME_PS)
    throw new InputError(`${file.name}: its only flow starts at ${firstStartSeconds} s. Is the file truncated?`);
  return {
    source: source.values,
    destination: reader.destination.values,
    bytes: reader.bytes.values,
    startPs,
    firstStartSeconds,
    highestNode,
    linesPresent,
    warnings,
  };
}
