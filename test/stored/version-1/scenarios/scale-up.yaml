version: 1
description: Servers on rails, with a collective, steps and memory traffic.
cluster:
  accelerators: 16
  accelerator: { preset: h100, launchUs: 5 }
  scaleUp: { fabric: nvlink4, domain: 4 }
topology: { kind: rail, rails: 4, tiers: 2, rate: 400Gbps, latency: 1us }
fabric: infiniband
workload:
  - { kind: collective, op: all_reduce, size: 256KiB, algorithm: ring, type: int32, check: true, endpoints: 0-7 }
  - kind: steps
    endpoints: 8-11
    steps: [{ compute: 5us }, { op: all_gather, size: 64KiB }]
  - { kind: memory, op: load, size: 64KiB, locality: 0.25, pools: 1, endpoints: 12-15 }
