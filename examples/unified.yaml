# The same 4 Tb/s for each accelerator, as NVLink with a NIC:
# fabriclab run unified --set cluster.scaleUp.fabric=nvlink4 --set topology.rate=400Gbps --set topology.oversubscription=1
description: One Ethernet fabric carries tensor-parallel and data-parallel traffic.
cluster:
  accelerators: 16
  scaleUp: { fabric: unified, domain: 8 }
topology: # a leaf is a domain
  tiers: 2
  downPorts: 8
  rate: [4Tbps, 400Gbps]
  oversubscription: 10
  latency: [115ns, 1us]
  switchLatency: 250ns
fabric: uec
workload:
  - { name: tensor, kind: collective, op: all_reduce, algorithm: ring, size: 8MiB, iterations: 4, groups: [0-7, 8-15] }
  - name: data
    kind: collective
    op: all_reduce
    algorithm: ring
    size: 4MiB
    groups: [[0, 8], [1, 9], [2, 10], [3, 11], [4, 12], [5, 13], [6, 14], [7, 15]]
