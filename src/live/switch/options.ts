import { checkWholeNumber, InputError, named } from '../../core/errors.js';
import { parseBytes, parseRateGbps, parseTimePs, type Quantity } from '../../core/units.js';
import { checkOptionNames } from '../checks.js';
import { BIND_OPTIONS, type BindOptions } from '../link/binding.js';
import { MOST_FRAME_BYTES } from '../link/frame.js';

export interface PathOptions {
  /** Toward each endpoint. Default: `1Gbps`. */
  readonly rate?: Quantity;
  /** One way. Default: none. */
  readonly delay?: Quantity;
  /** The chance that a packet is lost. */
  readonly loss?: number;
  /** The chance that it arrives twice. */
  readonly duplication?: number;
  /** The chance that it is held back, by up to 2 ms. */
  readonly reordering?: number;
  /** For each endpoint. ECN marks begin at a fifth of it, and are certain from four fifths. Default: `256KiB`. */
  readonly queue?: Quantity;
  /** Whether a packet that finds the queue full is cut to its header, or else dropped. Default: true. */
  readonly trimming?: boolean;
  /** The path loses everything from this long after the switch's first packet. */
  readonly downAfter?: Quantity;
}

/** A path's options, given here, hold for all paths. */
export interface SwitchOptions extends BindOptions, PathOptions {
  /** How many; or, for each, how it differs. Default: 4. */
  readonly paths?: number | readonly PathOptions[];
  /** Of its random draws and its hash. Default: 1. */
  readonly seed?: number;
}

export interface PathSettings {
  readonly rateGbps: number;
  readonly delayPs: number;
  readonly loss: number;
  readonly duplication: number;
  readonly reordering: number;
  readonly queueBytes: number;
  readonly trims: boolean;
  readonly downAfterPs: number;
}

export const PATH_OPTIONS = [
  'rate',
  'delay',
  'loss',
  'duplication',
  'reordering',
  'queue',
  'trimming',
  'downAfter',
] as const;
export const MOST_PATHS = 64;

function chance(name: string, value = 0): number {
  if (typeof value === 'number' && value >= 0 && value <= 1) return value;
  throw new InputError(`${name}: expected a chance from 0 to 1; got ${value}.`);
}

export function resolvePathSettings(options: PathOptions): PathSettings {
  const { rate = '1Gbps', delay = 0, queue = '256KiB', trimming = true, downAfter } = options;
  if (typeof trimming !== 'boolean') throw new InputError(`trimming: expected true or false; got ${trimming}.`);
  return {
    rateGbps: named('rate', () => parseRateGbps(rate)),
    delayPs: named('delay', () => parseTimePs(delay)),
    loss: chance('loss', options.loss),
    duplication: chance('duplication', options.duplication),
    reordering: chance('reordering', options.reordering),
    queueBytes: checkWholeNumber(
      'queue',
      named('queue', () => parseBytes(queue)),
      MOST_FRAME_BYTES,
    ),
    trims: trimming,
    downAfterPs: downAfter === undefined ? Infinity : named('downAfter', () => parseTimePs(downAfter)),
  };
}

export function resolvePathOptions(options: SwitchOptions): PathOptions[] {
  checkOptionNames(options, [...BIND_OPTIONS, ...PATH_OPTIONS, 'paths', 'seed']);
  const { paths = 4 } = options;
  const count = checkWholeNumber('paths', Array.isArray(paths) ? paths.length : (paths as number), 1, MOST_PATHS);
  return Array.from({ length: count }, (_, index) => {
    const own = (typeof paths === 'number' ? undefined : paths[index]) ?? {};
    checkOptionNames(own, PATH_OPTIONS);
    return { ...options, ...own };
  });
}
