# fabriclab sweep sweep --out results; add an axis with --vary cluster.accelerators=16,32
description: The bandwidth of an all-reduce against its size, on three fabrics.
cluster: { accelerators: 16 }
topology: { tiers: 2 }
workload: { kind: collective, op: all_reduce, size: 1MiB, algorithm: ring }
sweep:
  grid:
    fabric: [uec, roce, infiniband]
    workload.size: [16KiB, 64KiB, 256KiB, 1MiB, 4MiB]
  seeds: 3
