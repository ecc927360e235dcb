# fabriclab compare inference --fabrics uec,roce,infiniband --seeds 3
description: Llama 3 70B serves long prompts, with prefill and decode on different servers.
cluster: { accelerators: 128, preset: h100 }
topology: { oversubscription: 4 }
workload:
  kind: inference
  model: llama3-70b
  tp: 8
  prefill: { replicas: 12 }
  requests: 1000
  rate: 30
  prompt: { mean: 4096, deviation: 2048 }
  output: { mean: 256, deviation: 128 }
