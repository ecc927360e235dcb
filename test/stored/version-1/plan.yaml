version: 1
cluster: { accelerators: 32, preset: h100 }
workload: { kind: training, model: llama3-8b, tp: 8, globalBatch: 16 }
plan:
  fabrics: [uec, infiniband]
  tiers: [2]
  oversubscription: [1]
  scaleUp: [8]
  layouts: 1
  budget: $100M
  mostWatts: 1000000
  lockIn: any
