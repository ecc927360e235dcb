description: A permutation in which a spine's uplink dies. Try --fabrics uec,roce,infiniband,jericho3.
cluster: { accelerators: 128 }
topology: { tiers: 3, rate: 400Gbps }
workload: { kind: permutation, size: 2MB }
faults:
  - { kind: link-down, tier: 2, count: 1, at: 20us }
