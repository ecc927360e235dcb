# fabriclab sweep study-mechanisms; see docs/studies/mechanisms.md
description: What does each mechanism of Ultra Ethernet buy over RoCE, added one at a time?
cluster: { accelerators: 128 }
topology: { tiers: 3, rate: 400Gbps }
fidelity: packet
workload:
  - { name: job, kind: permutation, size: 8MB, ranks: 96, placement: scattered }
  - { name: neighbour, kind: permutation, size: 8MB, ranks: 32, placement: scattered }
fabric: roce
sweep:
  cases:
    step: # each is the one before, with one more change
      RoCE: {}
      any order: &order { fabric.delivery: unordered }
      loss timer: &timer { <<: *order, fabric.recovery.byRoundTrip: true }
      spraying: &spraying { <<: *timer, fabric.balancer: oblivious }
      NSCC: &nscc
        <<: *spraying
        fabric.congestion: nscc
        fabric.ecn: { min: 0.2bdp, max: 0.8bdp, maxProbability: 1 }
      no PFC: &lossy { <<: *nscc, fabric.link: lossy, fabric.switch.buffer: per-port }
      trimming: &trimming { <<: *lossy, fabric.switch.trimming: true }
      path choice: { <<: *trimming, fabric.balancer: mixed }
      uec: { fabric: uec }
      credit: { fabric: uec, fabric.congestion: both }
    trouble:
      none: {}
      incast: { workload.1.kind: incast, workload.1.size: 1MB }
      loss: { faults: [{ kind: loss, tier: 2, rate: 0.001 }] }
      slow links: { faults: [{ kind: degrade, tier: 2, count: 4, share: 0.25 }] }
  metrics: [jobs.0.finishUs, jobs.1.finishUs]
  seeds: 5
