import { findMedian } from '../../analysis/statistics.js';
import { formatPercent } from '../../core/format.js';
import type { ScenarioInput } from '../../scenario/schema.js';
import { type Check, finishUsOf, type JobInput, type Simulate } from './check.js';

const FABRICS = ['uec', 'roce', 'infiniband', 'jericho3', 'slingshot'];

const WORKLOADS: Record<string, JobInput> = {
  permutation: { kind: 'permutation', size: '64MB' },
  incast: { kind: 'incast', senders: 8, size: '64MB' },
  'all-to-all': { kind: 'all-to-all', size: '4MB' },
  ring: { kind: 'collective', algorithm: 'ring', size: '32MiB', placement: 'scattered' },
  tree: { kind: 'collective', algorithm: 'tree', size: '32MiB' },
};

const DEAD_LINK: ScenarioInput['faults'] = [{ kind: 'link-down', tier: 1, count: 1 }];

/** 16 hosts on four leaves. Slow links make a run long beside its congestion control, with few packets. */
function buildTreeScenario(oversubscription: number): Pick<ScenarioInput, 'cluster' | 'topology'> {
  return { cluster: { accelerators: 16 }, topology: { tiers: 2, downPorts: 4, rate: '100Gbps', oversubscription } };
}

const SERVERS = { ...buildTreeScenario(1), cluster: { accelerators: 16, preset: 'h100' } };

/** Each setting is run on every fabric. */
export const GRID: readonly { readonly name: string; readonly scenario: ScenarioInput }[] = [
  ...Object.entries(WORKLOADS).flatMap(([name, workload]) => [
    { name: `${name} 1:1`, scenario: { ...buildTreeScenario(1), workload } },
    { name: `${name} 4:1`, scenario: { ...buildTreeScenario(4), workload } },
    { name: `${name} 2:1, a dead link`, scenario: { ...buildTreeScenario(2), workload, faults: DEAD_LINK } },
  ]),
  {
    name: 'H100 all_gather',
    scenario: { ...SERVERS, workload: { kind: 'collective', op: 'all_gather', size: '16MiB' } },
  },
  { name: 'H100 alltoall', scenario: { ...SERVERS, workload: { kind: 'collective', op: 'alltoall', size: '64MiB' } } },
];

interface GridCase {
  readonly setting: string;
  readonly fabric: string;
  readonly packetUs: number;
  readonly flowUs: number;
  readonly sampledUs: number;
}

async function runGrid(simulate: Simulate): Promise<GridCase[]> {
  const cases: GridCase[] = [];
  for (const { name, scenario } of GRID) {
    for (const fabric of FABRICS) {
      const timeUs = async (fidelity: ScenarioInput['fidelity']): Promise<number> =>
        finishUsOf(await simulate({ ...scenario, fabric, fidelity }));
      cases.push({
        setting: name,
        fabric,
        packetUs: await timeUs('packet'),
        flowUs: await timeUs('flow'),
        sampledUs: await timeUs('sampled'),
      });
    }
  }
  return cases;
}

const TARGETS = { flowMedian: 0.1, sampledMedian: 0.03, sampledWorst: 0.1 };
/** Fabrics that differ by more than this as packets must be ranked alike. */
const CLEAR_LEAD = 1.2;

function scoreEngine(
  cases: readonly GridCase[],
  engine: 'flowUs' | 'sampledUs',
): { median: number; worst: number; misranked: number; words: string } {
  const errors = cases.map((one) => Math.abs(one[engine] / one.packetUs - 1));
  const [median, worst] = [findMedian(errors), Math.max(...errors)];
  const pairs = cases.flatMap((fast) =>
    cases
      .filter((slow) => slow.setting === fast.setting && slow.packetUs > CLEAR_LEAD * fast.packetUs)
      .map((slow) => [fast, slow]),
  );
  const misranked = pairs.filter(([fast, slow]) => !(fast[engine] < slow[engine])).length;
  const { setting = '', fabric = '' } = cases[errors.indexOf(worst)] ?? {};
  return {
    median,
    worst,
    misranked,
    words: `median ${formatPercent(median)}, worst ${formatPercent(worst)} (${fabric}, ${setting}), ${misranked} of ${pairs.length} pairs misranked`,
  };
}

export const FIDELITY_CHECK: Check = {
  id: 'fidelity-grid',
  expected:
    'against packets: flow within 10% at the median; sampled within 3%, and 10% at worst; leads of 20% ranked alike',
  run: async (simulate) => {
    const cases = await runGrid(simulate);
    const [flow, sampled] = [scoreEngine(cases, 'flowUs'), scoreEngine(cases, 'sampledUs')];
    return {
      measured: `${cases.length} cases. Flow: ${flow.words}. Sampled: ${sampled.words}`,
      within:
        flow.median <= TARGETS.flowMedian &&
        sampled.median <= TARGETS.sampledMedian &&
        sampled.worst <= TARGETS.sampledWorst &&
        flow.misranked + sampled.misranked === 0,
    };
  },
};
