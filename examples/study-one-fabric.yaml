# fabriclab sweep study-one-fabric; see docs/studies/one-fabric.md
description: One fabric for scale-up and scale-out, or two? An accelerator has 4 Tb/s either way.
cluster:
  accelerators: 32
  scaleUp: { fabric: nvlink4, domain: 8 }
topology: { tiers: 2, downPorts: 8, rate: 400Gbps, switchLatency: 250ns }
fidelity: packet
workload: # tensor parallelism inside each domain
  - { kind: collective, algorithm: ring, size: 8MiB, iterations: 4, groups: [0-7, 8-15, 16-23, 24-31] }
sweep:
  cases:
    fabric:
      NVLink and a NIC: {}
      one fabric:
        cluster.scaleUp.fabric: unified
        topology.rate: [4Tbps, 400Gbps]
        topology.oversubscription: 10
        topology.latency: [115ns, 1us]
    neighbour:
      none: {}
      permutation: { workload.1: { kind: permutation, size: 8MB } }
      incast: { workload.1: { kind: incast, size: 2MB } }
      one pair: { workload.1: { kind: flows, flows: [{ from: 0, to: 8, size: 64MB }] } }
  metrics: [collective.timeUs, jobs.1.finishUs]
  seeds: 4
