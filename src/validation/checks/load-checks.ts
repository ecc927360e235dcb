import { formatPercent } from '../../core/format.js';
import type { ScenarioInput } from '../../scenario/schema.js';
import { type Check, type FabricInput, finishUsOf, flowsBetween, isNear, rounded, SMALL_TREE } from './check.js';

const LINE_GBPS = 400;

function permutation(name: string, fabric: ScenarioInput['fabric'], isHashed: boolean): Check {
  return {
    id: `permutation-${name}`,
    expected: `128 hosts, 3 tiers, 16 MB: mean goodput ${isHashed ? 'at most 65%' : 'at least 80%'} of line rate`,
    run: async (simulate) => {
      const { tables } = await simulate({
        cluster: { accelerators: 128 },
        topology: { tiers: 3 },
        fabric,
        workload: { kind: 'permutation', size: '16MB' },
      });
      const share = [...tables.flows()].reduce((sum, { goodputGbps = NaN }) => sum + goodputGbps, 0) / 128 / LINE_GBPS;
      return { measured: formatPercent(share), within: isHashed ? share <= 0.65 : share >= 0.8 };
    },
  };
}

/** Sixteen hosts send to host 0. The bystander runs from among them to host 0's neighbour, and shares no host with them. */
function bystander(name: string, fabric: FabricInput, suffers: boolean): Check {
  const incast = flowsBetween('32MB', ...Array.from({ length: 16 }, (_, index) => [9 + index, 0] as const));
  const flow = { ...flowsBetween('32MB', [8, 1]), start: '200us' };
  return {
    id: `bystander-${name}`,
    expected: `a 16-to-1 incast slows a flow to the next host ${suffers ? 'at least 2x' : 'at most 1.15x'}`,
    run: async (simulate) => {
      const flowUs = async (workload: ScenarioInput['workload']): Promise<number> =>
        [...(await simulate({ ...SMALL_TREE, fabric, workload })).tables.flows()][0].fctUs ?? NaN;
      const slowdown = (await flowUs([flow, incast])) / (await flowUs([flow]));
      return { measured: `${rounded(slowdown)}x`, within: suffers ? slowdown >= 2 : slowdown <= 1.15 };
    },
  };
}

/** The gains are those that Jouppi et al. measured on TPU v4 (ISCA 2023). */
function twist(shape: number[], publishedGain: number, size: string): Check {
  return {
    id: `twisted-torus-${shape.join('x')}`,
    expected: `twisting speeds an all-to-all by ${publishedGain}x, within 15%`,
    run: async (simulate) => {
      const finishUs = async (twisted: boolean): Promise<number> =>
        finishUsOf(
          await simulate({
            cluster: { accelerators: shape[0] * shape[1] * shape[2] },
            topology: { kind: 'torus', shape, twisted, rate: ['2400Gbps', '400Gbps'] },
            fabric: 'tpu-ocs',
            workload: { kind: 'all-to-all', size },
          }),
        );
      const gain = (await finishUs(false)) / (await finishUs(true));
      return { measured: `${rounded(gain)}x`, within: isNear(gain, publishedGain, 0.15) };
    },
  };
}

export const LOAD_CHECKS: readonly Check[] = [
  ...['roce', 'roce-1qp'].map((name) => permutation(name, name, true)),
  permutation('uec-one-path', { preset: 'uec', balancer: 'single' }, true),
  ...['uec', 'eqds', 'srd', 'truefabric', 'infiniband', 'spectrum-x', 'slingshot', 'jericho3', 'silicon-one'].map(
    (name) => permutation(name, name, false),
  ),
  ...['roce', 'infiniband'].map((preset) => bystander(`${preset}-uncontrolled`, { preset, congestion: 'none' }, true)),
  ...['jericho3', 'silicon-one', 'slingshot', 'eqds', 'uec'].map((preset) => bystander(preset, { preset }, false)),
  twist([4, 4, 8], 1.63, '64KiB'),
  twist([4, 8, 8], 1.31, '16KiB'),
];
