import type { Result } from '../../result/result.js';
import type { Measured } from '../ranges.js';

export interface SweepAxis {
  /** As `--set` takes it, such as `workload.size`; or the name of an axis of cases. */
  key: string;
  /** As text. */
  values: string[];
}

/** One figure at one place of the grid, over the seeds. */
export interface SweepRow extends Measured {
  /** One for each axis. */
  values: string[];
  /** Its path in a result, whose last word has its unit: `finishUs`, `flows.fctUs.p99`, `collective.busbwGBps`. */
  metric: string;
  /** How many seeds gave it. */
  runs: number;
}

/** A run that was refused, crashed or did not finish. */
export interface SweepFailure {
  /** Its number in the sweep's folder. */
  point?: number;
  values: string[];
  seed: number;
  status: string;
  reason: string;
}

/** What `sweep --json` prints. */
export interface SweepTable {
  version: 1;
  /** `failed`: every point has been run, and some failed. */
  status: 'complete' | 'failed' | 'unfinished';
  axes: SweepAxis[];
  seeds: number[];
  /** The figures that the scenario wants shown first, if it names any. */
  metrics?: string[];
  /** A point is one run: a place of the grid, with one seed. */
  points: { total: number; complete: number; failed: number };
  /** Those that gave the figures. */
  engines: string[];
  rows: SweepRow[];
  failures: SweepFailure[];
  /** Of all runs, each once. */
  warnings: string[];
  assumptions: Result['assumptions'];
  /** With its `sweep` section: sweeping it again gives this table. */
  scenario: unknown;
}
