# fabriclab sweep study-scale; see docs/studies/scale.md
description: What breaks at 100,000 and a million accelerators?
cluster: { accelerators: 1024, preset: h100 }
topology: { kind: rail }
workload: { kind: collective, op: all_reduce, size: 1GiB }
fidelity: flow
reliability: true
sweep:
  grid:
    cluster.accelerators: [1024, 16384, 131072, 1048576]
    workload.algorithm: [ring, tree]
  metrics: [collective.timeUs, reliability.goodput]
  seeds: 1
