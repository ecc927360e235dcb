import type { Algorithm } from '../../protocol/collective/collective.js';
import type { ScenarioInput } from '../../scenario/schema.js';
import { type Check, collectiveUsOf, isNear, rounded, SMALL_TREE, sumBytesOut } from './check.js';

/** `payloadGBps` is what each rank can send along the rings, after headers. */
function ringBound(name: string, setting: Omit<ScenarioInput, 'workload'>, size: string, payloadGBps: number): Check {
  return {
    id: `ring-${name}`,
    expected: `bus bandwidth within 3% below ${rounded(payloadGBps)} GB/s`,
    run: async (simulate) => {
      const { result } = await simulate({
        ...setting,
        workload: { kind: 'collective', op: 'all_reduce', algorithm: 'ring', size },
      });
      const share = (result.collective?.busbwGBps ?? NaN) / payloadGBps;
      return { measured: `${rounded(100 * share)}%`, within: share >= 0.97 && share <= 1 };
    },
  };
}

const SETTINGS: Record<string, Omit<ScenarioInput, 'workload'>> = {
  infiniband: { ...SMALL_TREE, fabric: 'infiniband' },
  uec: { ...SMALL_TREE, fabric: 'uec' },
  nvlink4: { cluster: { accelerators: 32, scaleUp: { fabric: 'nvlink4', domain: 32 } } },
};

function halvesBytes([name, setting]: [string, Omit<ScenarioInput, 'workload'>]): Check {
  return {
    id: `in-network-bytes-${name}`,
    expected: "a host of 32 sends 32 / 62 of a ring's bytes, within 2%",
    run: async (simulate) => {
      const bytesWith = async (algorithm: Algorithm): Promise<number> =>
        sumBytesOut(
          await simulate({ ...setting, workload: { kind: 'collective', algorithm, size: '8MiB' } }),
          'host0:',
        );
      const share = (await bytesWith('in-network')) / (await bytesWith('ring'));
      return { measured: `${rounded(100 * share)}%`, within: isNear(share, 32 / 62, 0.02) };
    },
  };
}

function winsSmall([name, setting]: [string, Omit<ScenarioInput, 'workload'>]): Check {
  return {
    id: `in-network-small-${name}`,
    expected: 'beats every host algorithm at 8 bytes and 4 KiB',
    run: async (simulate) => {
      const pairsUs: number[][] = [];
      for (const size of ['8B', '4KiB']) {
        const timesUs: number[] = [];
        for (const algorithm of ['in-network', 'ring', 'tree', 'halving-doubling', 'direct'] as const) {
          timesUs.push(
            collectiveUsOf(await simulate({ ...setting, workload: { kind: 'collective', algorithm, size } })),
          );
        }
        pairsUs.push([timesUs[0], Math.min(...timesUs.slice(1))]);
      }
      const measured = pairsUs.map((pair) => `${pair.map(rounded).join(' against ')} us`).join('; ');
      return { measured, within: pairsUs.every(([inNetworkUs, hostsUs]) => inNetworkUs < hostsUs) };
    },
  };
}

const TWO_SERVERS = { cluster: { accelerators: 16, scaleUp: { fabric: 'nvlink4' } }, fabric: 'infiniband' };

export const COLLECTIVE_CHECKS: readonly Check[] = [
  ringBound('uec', { ...SMALL_TREE, fabric: 'uec' }, '64MiB', (50 * 4096) / 4222),
  ringBound('roce', { cluster: { accelerators: 7 }, fabric: 'roce' }, '128MiB', (50 * 4096) / 4178),
  ringBound('nvlink4', { cluster: { accelerators: 8, scaleUp: { fabric: 'nvlink4' } } }, '128MiB', (450 * 256) / 272),
  ringBound('two-servers', TWO_SERVERS, '64MiB', (8 * 50 * 4096) / 4122),
  ...Object.entries(SETTINGS).map(halvesBytes),
  ...Object.entries(SETTINGS).map(winsSmall),
];
