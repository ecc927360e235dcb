# fabriclab sweep study-kv-cache; see docs/studies/kv-cache.md
description: When does a KV cache in pooled memory beat recomputing it?
cluster: { accelerators: 34, preset: h100 }
workload:
  kind: inference
  model: llama3-70b
  tp: 8
  requests: 200
  rate: 0.1 # light, so that requests seldom queue
  output: 128
  pool: { devices: 2, hitShare: 1, prefixShare: 0.9 }
sweep:
  grid:
    workload.prompt: [1024, 32768]
    topology.rate: [10Gbps, 25Gbps, 50Gbps, 100Gbps, 400Gbps]
    workload.pool.use: [fetch, recompute]
  metrics: [inference.ttftMs.mean, inference.kvFetch.timeMs.mean]
  seeds: 2
