# fabriclab compare scale-up --fabrics nvlink4,nvlink5,ualink,sue,gaudi3 --seeds 2
description: An all-reduce inside one scale-up domain of 8.
cluster:
  accelerators: 8
  scaleUp: { fabric: nvlink4, domain: 8 }
workload: { kind: collective, op: all_reduce, size: 64MiB }
