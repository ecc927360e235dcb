description: 32 hosts send to one, while a bystander job shares their switches.
cluster: { accelerators: 128 }
topology: { tiers: 2, rate: 400Gbps }
workload:
  - { name: incast, kind: incast, senders: 32, size: 4MB }
  - { name: bystanders, kind: permutation, size: 4MB, endpoints: 1-127, start: 100us }
