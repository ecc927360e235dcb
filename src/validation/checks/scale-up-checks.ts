import type { ScenarioInput } from '../../scenario/schema.js';
import { type Check, finishUsOf, flowsBetween, isNear, rounded, type ScaleUpInput, sumBytesOut } from './check.js';

const SIZES_BYTES = [64, 256, 1024, 4096];

function inDomain(accelerators: number, scaleUp: ScaleUpInput): Pick<ScenarioInput, 'cluster'> {
  return { cluster: { accelerators, scaleUp } };
}

/** The payload's share of what one write puts on its sender's link, against the sum of the header fields. */
function efficiency(name: string, setting: Partial<ScenarioInput>, percents: readonly number[]): Check {
  return {
    id: `efficiency-${name}`,
    expected: `${percents.join(', ')}% at ${SIZES_BYTES.join(', ')} bytes`,
    run: async (simulate) => {
      const measured: string[] = [];
      for (const bytes of SIZES_BYTES) {
        const run = await simulate({
          cluster: { accelerators: 2 },
          workload: flowsBetween(`${bytes}B`, [0, 1]),
          ...setting,
        });
        measured.push(((100 * bytes) / sumBytesOut(run, 'host0:')).toFixed(1));
      }
      return {
        measured: `${measured.join(', ')}%`,
        within: percents.every((percent, index) => Number(measured[index]) === percent),
      };
    },
  };
}

function longWrite(fabric: string, expected: string, expectedGBps: number): Check {
  return {
    id: `efficiency-${fabric}`,
    expected,
    run: async (simulate) => {
      const run = await simulate({ ...inDomain(2, { fabric }), workload: flowsBetween('1GB', [0, 1]) });
      const rateGBps = 1e6 / finishUsOf(run);
      const share = (100 * rateGBps) / (run.result.scaleUp?.rateGBps ?? NaN);
      return {
        measured: `${rounded(rateGBps)} GB/s, ${rounded(share)}%`,
        within: isNear(rateGBps, expectedGBps, 0.01),
      };
    },
  };
}

function oneWay(fabric: string, expected: string, [leastNs, mostNs]: readonly number[]): Check {
  return {
    id: `latency-${fabric}`,
    expected,
    run: async (simulate) => {
      const flows = [
        { from: 0, to: 1, size: 64 },
        { from: 1, to: 0, size: 64, afterReceiving: 1 },
      ];
      const { tables } = await simulate({ ...inDomain(2, { fabric }), workload: { kind: 'flows', flows } });
      const latencyNs = 1000 * ([...tables.flows()][1].startUs ?? NaN);
      return { measured: `${latencyNs.toFixed(1)} ns`, within: latencyNs >= leastNs && latencyNs <= mostNs };
    },
  };
}

const GAUDI_LINK_GBYTES_PER_S = 75;

function gaudiCap(cards: number): Check {
  const capGBps = GAUDI_LINK_GBYTES_PER_S * (cards - 1);
  return {
    id: `mesh-gaudi3-${cards}`,
    expected: `all-reduce on ${cards} of 8 cards is at most ${capGBps} GB/s, and over 95% of that`,
    run: async (simulate) => {
      const { result } = await simulate({
        ...inDomain(8, { fabric: 'gaudi3' }),
        workload: { kind: 'collective', size: '240MB', ranks: cards },
      });
      const busGBps = result.collective?.busbwGBps ?? NaN;
      return { measured: `${rounded(busGBps)} GB/s`, within: busGBps <= capGBps && busGBps > 0.95 * capGBps };
    },
  };
}

const LOADS = { kind: 'memory', size: '4MiB', outstanding: 64, demand: '1TB/s' } as const;

const MEMORY_CHECKS: Check[] = [
  {
    id: 'memory-little',
    expected: "with 64 loads outstanding, bandwidth is 64 x 256 bytes over the round trip (Little's law), within 2%",
    run: async (simulate) => {
      const { memory } = (await simulate({ ...inDomain(2, { fabric: 'ualink' }), workload: LOADS })).result;
      const [rateGBps, lawGBps] = [memory?.bandwidthGBps ?? NaN, (64 * 256) / (memory?.latencyNs?.mean ?? NaN)];
      return {
        measured: `${rounded(rateGBps)} against ${rounded(lawGBps)} GB/s`,
        within: isNear(rateGBps, lawGBps, 0.02),
      };
    },
  },
  {
    id: 'memory-packing',
    expected: 'on a full link, packing takes 64-byte stores from 64 / (122 + 84) of it to about 64 / (72 + 8)',
    run: async (simulate) => {
      const shareWith = async (framing: { commands?: number }): Promise<number> => {
        const workload = {
          kind: 'memory',
          op: 'store',
          access: 64,
          size: '4MiB',
          demand: '1TB/s',
          outstanding: 8192,
        } as const;
        const { result } = await simulate({
          ...inDomain(2, { fabric: { preset: 'sue', framing }, links: 1 }),
          workload,
        });
        return (result.memory?.bandwidthGBps ?? NaN) / (result.scaleUp?.rateGBps ?? NaN);
      };
      const [alone, packed] = [await shareWith({ commands: 1 }), await shareWith({})];
      return {
        measured: `${rounded(100 * alone)}% to ${rounded(100 * packed)}%`,
        within: isNear(alone, 64 / 206, 0.05) && isNear(packed, 64 / 80, 0.1),
      };
    },
  },
];

export const SCALE_UP_CHECKS: readonly Check[] = [
  efficiency('nvlink4', inDomain(2, { fabric: 'nvlink4' }), [80, 94.1, 94.1, 94.1]),
  efficiency('roce', { fabric: 'roce' }, [43.8, 75.7, 92.6, 98]),
  efficiency('uec', { fabric: 'uec' }, [33.7, 67, 89, 97]),
  efficiency('infiniband', { fabric: 'infiniband' }, [71.1, 90.8, 97.5, 99.4]),
  efficiency('uec-compressed', inDomain(2, { fabric: 'uec-compressed' }), [53.3, 82.1, 92.8, 95.9]),
  efficiency(
    'sue-without-command-headers',
    inDomain(2, { fabric: { preset: 'sue', framing: { commandHeader: 0 } } }),
    [56.1, 83.7, 95.3, 98.8],
  ),
  longWrite('ualink', 'a long write gets 93% of 800 GB/s, within 1%', 0.93 * 800),
  longWrite('cxl', 'a long write gets 111 GB/s, within 1%', 111),
  oneWay('sue', '478 ns one way, within 1%', [473, 483]),
  oneWay('ualink', 'under 500 ns one way', [0, 500]),
  oneWay('tenstorrent', '530 to 620 ns over one link', [530, 620]),
  ...[2, 3, 5, 8].map(gaudiCap),
  ...MEMORY_CHECKS,
];
