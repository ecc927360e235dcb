version: 1
description: A tree on real cables, a changed fabric, the simple jobs and every kind of fault.
cluster: { accelerators: 32 }
topology:
  kind: clos
  tiers: 2
  radix: 12
  rate: [200Gbps, 400Gbps]
  oversubscription: 2
  switchLatency: 300ns
  physical: [{ length: 1m, cable: passive-copper }, { length: 30m, fec: rs544, bitErrorRate: 0.000001 }]
fabric:
  preset: uec
  balancer: reps
  congestion: both
  ecn: { min: 20kB, max: 80kB }
  recovery: { fast: true }
  switch: { queue: 2bdp, trimming: true }
  routing: { localRepair: 10us, reconvergence: 50us }
workload:
  - { name: pairs, kind: permutation, size: 200kB, ranks: 8, placement: scattered }
  - { name: funnel, kind: incast, senders: 4, receiver: 1, size: 64KiB, ranks: 6, start: 5us }
  - { name: shuffle, kind: all-to-all, size: 16kB, concurrency: 2, ranks: 4 }
  - name: background
    kind: poisson
    ranks: 4
    class: tcp
    load: 0.2
    duration: 20us
    sizes: [{ size: 4kB, cumulative: 0.5 }, { size: 50kB, cumulative: 1 }]
  - name: chain
    kind: flows
    ranks: 3
    flows:
      - { id: first, from: 0, to: 1, size: 100kB, at: 1us }
      - { id: second, from: 1, to: 2, size: 100kB, afterReceiving: first, delay: 2us }
faults:
  - { kind: link-down, tier: 1, count: 1, at: 5us, for: 20us }
  - { kind: flap, tier: 1, count: 1, period: 20us, down: 2us, for: 60us }
  - { kind: degrade, links: [leaf0:host0], share: 0.5 }
  - { kind: loss, rate: 0.001, tier: 1, count: 2 }
  - { kind: duplicate, rate: 0.01, tier: 0, count: 1 }
  - { kind: reorder, rate: 0.01, delay: 1us, tier: 1 }
  - { kind: switch-down, tier: 1, count: 1, at: 10us, for: 10us }
  - { kind: pause-storm, hosts: [3], at: 2us, for: 3us }
seed: 7
fidelity: packet
timeLimit: 1s
