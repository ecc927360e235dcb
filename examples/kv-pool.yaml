# fabriclab run kv-pool --set topology.rate=100Gbps
description: Most prompts begin with a prefix whose KV cache is in two pool devices. Is it quicker to fetch or to recompute?
cluster: { accelerators: 34, preset: h100 }
workload:
  kind: inference
  model: llama3-70b
  tp: 8
  requests: 500
  rate: 4
  prompt: 8192
  output: 128
  pool: { devices: 2, hitShare: 0.8, prefixShare: 0.9 }
