version: 1
description: A network given link by link, and a trace given in place.
cluster: { accelerators: 2 }
topology:
  kind: graph
  links: [host0:west, host1:east, { from: west, to: east, rate: 100Gbps, latency: 2us, count: 2 }]
fabric: roce
workload:
  kind: trace
  text: |
    Nodes 2
    Connections 1
    0->1 id 1 start 0 size 100000
