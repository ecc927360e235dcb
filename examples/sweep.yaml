# fabriclab sweep sweep --out results; add an axis with --vary cluster.accelerators=16,32
description: The bandwidth of an all-to-all against its size, on three fabrics.
cluster: { accelerators: 16 }
topology: { tiers: 2 }
workload: { kind: collective, op: alltoall, size: 1MiB }
sweep:
  grid:
    fabric: [uec, roce, infiniband]
    workload.size: [16KiB, 64KiB, 256KiB, 1MiB, 4MiB]
  seeds: 3
