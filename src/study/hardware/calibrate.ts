import { InputError } from '../../core/errors.js';
import { formatPercent } from '../../core/format.js';
import { expectedOneOf } from '../../core/suggest.js';
import { parseRateGbps } from '../../core/units.js';
import { ACCELERATORS, FITTED } from '../../fabric/hosts/accelerators.js';
import type { HostConstants } from '../../fabric/hosts/constants.js';
import { constantsOf, HOST_CONSTANT_NAMES, HOST_CONSTANTS } from '../../fabric/hosts/constants.js';
import type { MeasuredRun } from '../../formats/measurements.js';
import type { NcclTable } from '../../formats/nccl-tests.js';
import { parseNcclTests } from '../../formats/nccl-tests.js';
import type { AcceleratorChoice } from '../../scenario/accelerator-schema.js';
import type { Platform } from '../platform.js';
import { refitConstants } from './fit.js';
import { fitRunsOf, pointsOf } from './predict.js';
import { errorOf, medianOf } from './scores.js';
import { acceleratorNamed } from './setup.js';

/** What a log may not say. */
export interface CalibrationHints {
  readonly accelerator?: string;
  readonly op?: string;
  readonly fabric?: string;
  /** For each accelerator. */
  readonly nicRate?: string;
  readonly domain?: number;
  readonly algorithm?: string;
  readonly nvls?: boolean;
}

/** What `calibrate --json` prints. */
export interface Calibration {
  version: 1;
  /** To be given as `cluster.accelerator`. It has the constants that the logs bear on. */
  preset: AcceleratorChoice;
  /** For each of those, the value that it had. */
  shipped: Partial<HostConstants>;
  tests: {
    name: string;
    op: string;
    ranks: number;
    nodes: number;
    sizes: number;
    errorBefore: number;
    errorAfter: number;
  }[];
  warnings: string[];
}

/** A fit that is further off than this is more likely of another set-up than of slow hosts. */
const DOUBTFUL_ERROR = 0.15;

function runOf(table: NcclTable, name: string, hints: CalibrationHints): MeasuredRun {
  const { ranks, nodes, device, usesEfa, rows } = table;
  const op = table.op ?? hints.op;
  const accelerator = hints.accelerator ?? acceleratorNamed(device ?? '');
  const preset = ACCELERATORS.get(accelerator ?? '');
  if (op === undefined) throw new InputError(`${name}: the log does not say which collective it ran. Give --op.`);
  if (accelerator === undefined)
    throw new InputError(
      `${name}: no preset matches the device "${device ?? ''}". Give the nearest with --accelerator.`,
    );
  if (preset === undefined)
    throw new InputError(`--accelerator: ${expectedOneOf(accelerator, [...ACCELERATORS.keys()])}`);
  if (ranks < 2 || ranks % nodes !== 0)
    throw new InputError(`${name}: expected two ranks or more, and as many on each node; got ${ranks} on ${nodes}.`);
  const perNode = ranks / nodes;
  const setup = {
    ...{ id: name, collective: op, gpu: accelerator, nodes, gpus_per_node: perNode, ranks, dtype: table.type },
    scale_up_domain_ranks: hints.domain ?? (preset.scaleUp.domain > preset.perServer ? preset.scaleUp.domain : perNode),
    fabric: hints.fabric ?? (usesEfa ? 'efa' : 'infiniband'),
    ...(hints.nicRate !== undefined && {
      nics_per_node: Math.max(perNode, preset.perServer),
      nic_gbps: parseRateGbps(hints.nicRate),
    }),
    ...{
      algorithm: hints.algorithm,
      sharp: /collnet/i.test(hints.algorithm ?? ''),
      nvls: hints.nvls === false ? 'off' : 'allowed',
    },
    launch: table.acceleratorsPerThread > 1 ? 'one-thread-all-gpus' : undefined,
  };
  return { setup, rows };
}

/** Fits the host profile to logs of nccl-tests, from the shipped constants. What the logs do not bear on stays. */
export async function calibrateHosts(
  logs: readonly { text: string; file: string }[],
  hints: CalibrationHints,
  platform: Platform,
): Promise<Calibration> {
  const runs = logs.flatMap(({ text, file }) => {
    const tables = parseNcclTests(text, file);
    return tables.map((table, index) => runOf(table, tables.length > 1 ? `${file}, test ${index + 1}` : file, hints));
  });
  const reduced = [...(await fitRunsOf(runs, platform))];
  const kinds = new Set(reduced.map(([{ setup }]) => setup.gpu));
  if (kinds.size > 1)
    throw new InputError(`expected logs of one kind of accelerator; got ${[...kinds].join(' and ')}.`);
  const { family, nic } = (reduced.find(([{ setup }]) => setup.nodes > 1) ?? reduced[0])[1];
  const fitted = refitConstants(
    reduced.map(([, run]) => run),
    FITTED,
  );
  const [before, after] = [FITTED, fitted].map((constants) => constantsOf(constants, family, nic));
  const moved = HOST_CONSTANT_NAMES.filter((name) => before[name] !== after[name]);
  const tests = reduced.map(
    ([
      {
        setup: { id, collective, ranks, nodes },
      },
      run,
    ]) => {
      const [errorBefore, errorAfter] = [FITTED, fitted].map((constants) =>
        medianOf(pointsOf(id, run, constants).map(errorOf)),
      );
      return { name: id, op: collective, ranks, nodes, sizes: run.points.length, errorBefore, errorAfter };
    },
  );
  const only = (constants: HostConstants): Partial<HostConstants> =>
    Object.fromEntries(moved.map((name) => [name, constants[name]]));
  return {
    ...{ version: 1, tests, shipped: only(before) },
    preset: { preset: runs[0].setup.gpu, nic: nic as AcceleratorChoice['nic'], ...only(after) },
    warnings: [
      ...tests.flatMap(({ name, errorAfter }) =>
        errorAfter > DOUBTFUL_ERROR
          ? `${name} is still ${formatPercent(errorAfter)} off. Check --nic-rate, --domain, --algorithm and --no-nvls.`
          : [],
      ),
      ...moved.flatMap((name) =>
        HOST_CONSTANTS[name].bounds.includes(after[name]) && after[name] !== 1
          ? `${name} has reached its bound, ${after[name]}.`
          : [],
      ),
    ],
  };
}
