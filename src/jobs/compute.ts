import type { Assumption } from '../fabric/compose.js';
import {
  buildComputeProfile,
  COMPUTE_CONSTANT_NAMES,
  type ComputeProfile,
  DATASHEETS,
  FITTED_COMPUTE,
} from '../fabric/hosts/compute.js';
import type { AcceleratorChoice } from '../scenario/accelerator-schema.js';
import { PRECISIONS, type Precision } from '../workload/models/roofline.js';

const USUAL_ACCELERATOR = 'h100';

export interface ResolvedCompute {
  readonly name: string;
  readonly profile: ComputeProfile;
  /** The constants that a job of this precision uses, and that no measurement bears on. */
  assumptionsFor(precision: Precision): Assumption[];
}

/** What models compute with. `accelerator` is as a resolved scenario has it. */
export function resolveCompute(accelerator: AcceleratorChoice | undefined): ResolvedCompute {
  const name = accelerator?.preset ?? USUAL_ACCELERATOR;
  const shipped = buildComputeProfile(name);
  const profile: ComputeProfile = { ...shipped, ...accelerator?.compute };
  const unfitted = COMPUTE_CONSTANT_NAMES.filter(
    (constant) =>
      FITTED_COMPUTE[DATASHEETS[name].design]?.[constant] === undefined && profile[constant] === shipped[constant],
  );
  const unnamed = {
    key: 'cluster.accelerator',
    value: name,
    reason: 'none is named, and a model needs one to compute on',
  };
  return {
    name,
    profile,
    assumptionsFor: (precision) => [
      ...(accelerator === undefined ? [unnamed] : []),
      ...unfitted
        .filter((constant) => !constant.startsWith('matmul') || constant === `matmul${PRECISIONS[precision].bits}Share`)
        .map((constant) => ({
          key: `cluster.accelerator.compute.${constant}`,
          value: profile[constant],
          reason: 'no measured training run of this hardware bears on it',
        })),
    ],
  };
}
