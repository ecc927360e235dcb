description: RDMA shares oversubscribed spines with TCP, on real cables.
cluster: { accelerators: 64 }
topology:
  tiers: 2
  oversubscription: 2
  switchLatency: 600ns
  physical: [{ length: 1.5m }, { length: 50m }]
fabric: { weight: 4 } # names no preset, so compare gives it to every fabric
workload:
  - { name: training, kind: permutation, size: 4MB, ranks: 48, placement: scattered }
  - { name: storage, kind: permutation, size: 2MB, ranks: 16, class: tcp }
