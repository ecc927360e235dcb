description: Two batches pass down three stages, each of which computes before it sends on.
cluster: { accelerators: 16 }
topology: { tiers: 2, rate: 400Gbps }
workload:
  kind: flows
  flows:
    - { id: a1, from: 0, to: 5, size: 8MB, connection: first }
    - { id: a2, from: 5, to: 10, size: 8MB, connection: second, afterReceiving: a1, delay: 100us }
    - { id: b1, from: 0, to: 5, size: 8MB, connection: first, after: a1 }
    - { id: b2, from: 5, to: 10, size: 8MB, connection: second, afterReceiving: b1, delay: 100us }
