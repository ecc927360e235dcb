import { InputError } from '../../core/errors.js';
import { expectedOneOf } from '../../core/suggest.js';
import { ACCELERATORS } from '../../fabric/hosts/accelerators.js';
import { PRESETS } from '../../fabric/presets/all.js';
import type { MeasuredRun, MeasuredSetup } from '../../formats/measurements.js';
import type { Algorithm, CollectiveOp, Protocol } from '../../protocol/collective/collective.js';
import { COLLECTIVE_OPS, ELEMENT_BYTES, PROTOCOLS } from '../../protocol/collective/collective.js';
import { ScenarioDocument } from '../../scenario/document.js';
import type { ScenarioInput } from '../../scenario/schema.js';
import type { JobOf } from '../../scenario/workload-schema.js';
import { MAX_RADIX } from '../../topology/shapes/clos-shape.js';

/** Names are searched in this order, so that GB200 is not taken for B200. */
const DEVICES: readonly [RegExp, string][] = [
  [/GB[23]00/i, 'gb200'],
  [/A[18]00/i, 'a100'],
  [/H800/i, 'h800'],
  [/H200/i, 'h200'],
  [/H100|H20\b/i, 'h100'],
  [/B300/i, 'b300'],
  [/B[12]00/i, 'b200'],
  [/MI300/i, 'mi300x'],
  [/MI325/i, 'mi325x'],
  [/MI350/i, 'mi350x'],
  [/MI355/i, 'mi355x'],
  [/Gaudi.?3/i, 'gaudi3'],
];

const FABRICS: Record<string, string> = { none: 'uec', efa: 'srd', ib: 'infiniband' };

export function acceleratorNamed(device: string): string | undefined {
  return DEVICES.find(([pattern]) => pattern.test(device))?.[1];
}

function algorithmOf({ algorithm, sharp, env, collective }: MeasuredSetup, nodes: number): Algorithm | 'auto' {
  const name = String(env?.NCCL_ALGO ?? algorithm ?? 'auto').toLowerCase();
  const allowed = COLLECTIVE_OPS[collective as CollectiveOp].algorithms;
  const wanted =
    /collnet|nvls/.test(name) || (sharp && nodes > 1 && collective === 'all_reduce')
      ? 'in-network'
      : name === 'pat'
        ? 'halving-doubling'
        : name;
  if (String(env?.NCCL_PXN_DISABLE) === '1' && allowed.includes('rail')) return 'direct';
  return allowed.find((known) => known === wanted) ?? 'auto';
}

/**
 * The scenario of a benchmark, but for its size. It reads no id and no measurement. No source describes its switches, so
 * the network is one that does not block.
 */
export function scenarioOf(setup: MeasuredSetup): ScenarioInput & { workload: { kind: 'collective' } } {
  const {
    gpu,
    ranks,
    nodes,
    gpus_per_node: perNode,
    collective,
    nics_per_node: nics,
    nic_gbps: nicGbps,
    dtype,
    env,
  } = setup;
  const name = acceleratorNamed(gpu);
  const preset = ACCELERATORS.get(name ?? '');
  if (preset === undefined) throw new InputError(`no accelerator preset matches "${gpu}".`);
  if (!Object.hasOwn(COLLECTIVE_OPS, collective))
    throw new InputError(`its collective: ${expectedOneOf(collective, Object.keys(COLLECTIVE_OPS))}`);
  const domain = Math.min(ranks, setup.scale_up_domain_ranks ?? perNode);
  const given = (setup.fabric ?? 'none').toLowerCase();
  const fabric = Object.hasOwn(FABRICS, given) ? FABRICS[given] : PRESETS.has(given) ? given : 'roce';
  const { fabric: scaleUpName, ...wiring } = preset.scaleUp;
  const reduces = setup.nvls !== 'off' && setup.nvls !== 'unavailable' && String(env?.NCCL_NVLS_ENABLE) !== '0';
  const protocol = String(env?.NCCL_PROTO).toLowerCase();
  const algorithm = algorithmOf(setup, nodes);
  return {
    fidelity: 'flow',
    cluster: {
      accelerators: ranks,
      accelerator: {
        preset: name,
        nic: given !== 'efa' ? 'rdma' : preset.family === 'ampere' ? 'efa-v1' : 'efa',
        acceleratorsPerThread: setup.launch === 'one-thread-all-gpus' ? perNode : 1,
      },
      scaleUp:
        domain < 2
          ? undefined
          : {
              ...wiring,
              domain,
              largestDomain: domain,
              fabric: reduces ? scaleUpName : { preset: scaleUpName, reduction: { enabled: false } },
            },
    },
    topology: {
      ...(ranks <= MAX_RADIX && { tiers: 1 }),
      // A job on some of a server's accelerators reaches only their share of its NICs, and at least one.
      rate:
        nics && nicGbps
          ? `${nicGbps * Math.max(nics / Math.max(perNode, preset.perServer), Math.min(1, nics) / perNode)}Gbps`
          : preset.nicRate,
    },
    fabric: { preset: fabric, reduction: { enabled: setup.sharp === true } },
    workload: {
      ...{ kind: 'collective', op: collective as CollectiveOp, algorithm },
      protocol: Object.hasOwn(PROTOCOLS, protocol) && algorithm !== 'in-network' ? (protocol as Protocol) : 'auto',
      type: Object.hasOwn(ELEMENT_BYTES, dtype ?? '') ? (dtype as keyof typeof ELEMENT_BYTES) : 'float',
    },
  };
}

/** At least an element for each rank: nccl-tests prints smaller sizes as 0. */
export function sizedScenario(setup: MeasuredSetup, sizeBytes: number): ScenarioDocument {
  const scenario = scenarioOf(setup);
  const { op, type } = scenario.workload as JobOf<'collective'>;
  const leastBytes = ELEMENT_BYTES[type ?? 'float'] * (COLLECTIVE_OPS[op].inBlocks ? setup.ranks : 1);
  return new ScenarioDocument({
    ...scenario,
    workload: { ...scenario.workload, size: Math.max(leastBytes, sizeBytes) },
  });
}

/** Who published a run: runs of one origin are held out together. */
export function originOf({ source, id }: MeasuredSetup): string {
  return /^https?:\/\/(?:github\.com\/)?([^/]+)/.exec(source ?? '')?.[1].toLowerCase() ?? source ?? id;
}

export function isScored({ grade }: MeasuredSetup): boolean {
  return grade !== 'C';
}

export function scoredRows({ setup, rows }: MeasuredRun): MeasuredRun['rows'] {
  return rows.filter(({ sizeBytes, timeUs }) => timeUs > 0 && !setup.suspect_sizes?.includes(sizeBytes));
}
