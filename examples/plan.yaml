description: Which network for 16,384 H100s that will train a Llama-3-405B-like and a DeepSeek-like model?
cluster: { accelerators: 16384, preset: h100 }
topology: { kind: rail }
workload:
  - { kind: training, model: llama3-405b, globalBatch: 2048 }
  - { kind: training, model: deepseek-v3, globalBatch: 16384, precision: fp8-block }
reliability: true
plan:
  fabrics: [uec, roce, infiniband]
  tiers: [3]
  oversubscription: [1, [1, 3], [1, 7], 3]
  budget: $250M
