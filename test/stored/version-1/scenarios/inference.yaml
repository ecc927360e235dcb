version: 1
description: Prefill and decode on different servers.
cluster: { accelerators: 16, preset: h100 }
workload:
  kind: inference
  model: llama3-8b
  tp: 2
  prefill: { replicas: 4 }
  requests: 20
  rate: 10
  prompt: { mean: 1024, deviation: 256 }
  output: 32
fidelity: flow
