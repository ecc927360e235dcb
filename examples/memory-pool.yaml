# fabriclab compare memory-pool --fabrics cxl,ualink,sue,gaudi3 --seeds 2
description: Six accelerators read mostly from two pool devices on their fabric.
cluster:
  accelerators: 8
  scaleUp: { fabric: cxl, domain: 8 }
workload:
  kind: memory
  pools: 2
  locality: 0.25
  demand: 40GB/s
  outstanding: 256
  prefetch: 512
