import { basedOn, type ScaleOutPreset } from '../preset.js';
import { assumed, published } from '../sources.js';
import { roce } from './roce.js';

const OCI = 'developer.nvidia.com/blog, "OCI Accelerates HPC, AI, and Database Using RoCE and NVIDIA ConnectX"';
const HPC_THRESHOLD = assumed('50kB', `for HPC both thresholds are the same and low, but no figure is given: ${OCI}`);

export const roceOracle: ScaleOutPreset = {
  summary: "Oracle's RoCE: DCQCN with a profile for each class, and switches that never pause",
  lockIn: roce.lockIn,
  equipment: roce.equipment,
  classes: {
    ...roce.classes,
    latency: {
      ecn: { min: HPC_THRESHOLD, max: HPC_THRESHOLD },
    },
  },
  values: basedOn('roce', roce.values, {
    queuePairs: published(
      4,
      'for its A100 and GB300 machines: github.com/oracle-quickstart/oci-hpc-oke, recommended NCCL parameters',
    ),
    link: published('lossy', `a NIC may pause its switch, but a switch pauses neither hosts nor switches: ${OCI}`),
    recovery: {
      timeout: assumed('4.194ms', 'a network that drops must have adaptive retransmission start far below 67 ms'),
      timeoutDoublings: assumed(10, "up to NCCL's 4.3 s"),
    },
    switch: { sharedFraction: assumed(2, 'where a full queue drops, it may take most of the buffer') },
  }),
};
