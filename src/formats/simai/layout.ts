import { InputError } from '../../core/errors.js';
import { formatCount } from '../../core/format.js';
import type { SimaiWorkload } from './workload.js';

/** Sizes of each kind of parallelism. Ranks vary fastest by tensor, then by data, then by stage. */
export interface SimaiLayout {
  readonly tensor: number;
  readonly data: number;
  readonly experts: number;
  readonly stages: number;
}

export type GroupKind = 'tensor' | 'data' | 'expert' | 'expert data';

const MODEL_PARALLEL_POLICIES = ['MODEL', 'DISTRIBUTED_INFERENCE'];
const REPLAYED_POLICIES = [
  ...['HYBRID_TRANSFORMER_FWD_IN_BCKWD', 'HYBRID_TRANSFORMER', 'MICRO', 'DATA'],
  ...MODEL_PARALLEL_POLICIES,
];

/** Why a whole file cannot be run, if that is so. */
export function findObstacle({ file, policy, header }: SimaiWorkload): string | undefined {
  if (!REPLAYED_POLICIES.includes(policy))
    return `${file}: the policy ${policy} cannot be run: its groups and its order are not in the file. These can: ${REPLAYED_POLICIES.join(', ')}.`;
  if (policy.startsWith('HYBRID') && header.model_parallel_NPU_group === undefined)
    return `${file}: the first line needs model_parallel_NPU_group, the tensor-parallel size.`;
  return undefined;
}

export function deriveLayout({ file, policy, header }: SimaiWorkload, ranks: number): SimaiLayout {
  const { ep: experts = 1, pp: stages = 1 } = header;
  const tensor = header.model_parallel_NPU_group ?? (MODEL_PARALLEL_POLICIES.includes(policy) ? ranks : 1);
  if (ranks % (tensor * stages * experts) !== 0) {
    throw new InputError(
      `${file}: tensor ${tensor} x pipeline ${stages} x expert ${experts} needs a multiple of ${formatCount(tensor * stages * experts)} ranks; the job has ${formatCount(ranks)}.`,
    );
  }
  return { tensor, experts, stages, data: ranks / (tensor * stages) };
}

export function ranksOfStage({ tensor, data }: SimaiLayout, stage: number): number[] {
  return Array.from({ length: tensor * data }, (_, place) => stage * tensor * data + place);
}

export function groupsOfStage(layout: SimaiLayout, stage: number, kind: GroupKind): number[][] {
  const { tensor, data, experts } = layout;
  const [size, stride] = {
    tensor: [tensor, 1],
    data: [data, tensor],
    expert: [experts, tensor],
    'expert data': [data / experts, tensor * experts],
  }[kind];
  return ranksOfStage(layout, stage)
    .filter((_, place) => Math.floor(place / stride) % size === 0)
    .map((first) => Array.from({ length: size }, (_, member) => first + member * stride));
}
