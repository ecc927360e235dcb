import { checkWholeNumber, InputError, named } from '../../core/errors.js';
import { counted, formatBytes, formatTimeUs } from '../../core/format.js';
import { toJson } from '../../core/json.js';
import { parseBytes } from '../../core/units.js';
import { unlessAborted } from '../../live/abort.js';
import type { GroupAlgorithm } from '../../live/collective/group.js';
import { checkedSum, type SumOutcome, type SumTask } from '../../live/tools/checked-sum.js';
import { print } from '../terminal.js';
import { withChildren } from './child.js';
import { interruptible } from './interruptible.js';
import { type EndpointFlags, readEndpointOptions, withEndpoint } from './with-endpoint.js';

interface Flags extends EndpointFlags {
  readonly ranks: number;
  readonly size: string;
  readonly iterations: number;
  readonly algorithm: GroupAlgorithm;
}

const MOST = { ranks: 32, bytes: 2 ** 28 };
/** Faster than software relays, so that the switch's own paths are no limit. */
const OWN_SWITCH_RATE = '100Gbps';

function parseSumTask({ size, iterations, algorithm }: Flags): SumTask {
  const bytes = named('--size', () => parseBytes(size));
  if (checkWholeNumber('--size', bytes, 4, MOST.bytes) % Int32Array.BYTES_PER_ELEMENT !== 0)
    throw new InputError(`--size: expected a whole number of 4-byte elements; got ${size}.`);
  return { bytes, algorithm, iterations: checkWholeNumber('--iterations', iterations, 1) };
}

function report({ bytes, algorithm, iterations }: SumTask, outcomes: readonly SumOutcome[], json = false): void {
  const ranks = outcomes.length;
  const total = (key: keyof SumOutcome): number => outcomes.reduce((sum, outcome) => sum + outcome[key], 0);
  const timeUs = Math.max(...outcomes.map((outcome) => outcome.timeUs));
  const [wrongElements, retransmitted] = [total('wrongElements'), total('retransmitted')];
  const algbwGBps = bytes / timeUs / 1000;
  const collective = { timeUs, algbwGBps, busbwGBps: (algbwGBps * 2 * (ranks - 1)) / ranks };
  if (wrongElements > 0) throw new Error(`${counted(wrongElements, 'element')} of the sums were wrong.`);
  print(
    json
      ? toJson({ version: 1, ranks, bytes, algorithm, iterations, collective, wrongElements, retransmitted })
      : `All-reduce (${algorithm}) of ${formatBytes(bytes)} among ${ranks} processes: ${formatTimeUs(timeUs)} a call, ${formatBytes(1e9 * collective.busbwGBps)}/s of bus bandwidth.\nEvery sum was exact at every rank. Resent: ${counted(retransmitted, 'packet')}.\n`,
  );
}

/** This process is rank 0. */
export function allReduceCommand(flags: Flags): Promise<void> {
  const [task, ranks] = [parseSumTask(flags), checkWholeNumber('--ranks', flags.ranks, 2, MOST.ranks)];
  return interruptible((signal) =>
    withChildren(signal, async (start) => {
      const given = await readEndpointOptions(flags);
      const via =
        given.via === undefined && task.algorithm === 'in-network'
          ? await start().begin({ kind: 'switch', options: { key: given.key, rate: OWN_SWITCH_RATE } })
          : given.via;
      const options = { ...given, via };
      await withEndpoint(options, flags, async (endpoint) => {
        const others = Array.from({ length: ranks - 1 }, start);
        const addresses = await Promise.all(others.map((rank) => rank.begin({ kind: 'rank', options, task })));
        const members = [endpoint.address, ...addresses];
        const own = unlessAborted(signal, checkedSum(endpoint, members, task));
        report(task, await Promise.all([own, ...others.map((rank) => rank.ask<SumOutcome>(members))]), flags.json);
      });
    }),
  );
}
