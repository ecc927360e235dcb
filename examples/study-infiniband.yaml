# fabriclab sweep study-infiniband; see docs/studies/infiniband.md
description: Ethernet or InfiniBand for a job on 16,384 H100s, and how much of the gap is in-network reduction?
cluster: { accelerators: 16384, preset: h100 }
topology: { kind: rail }
workload:
  { kind: training, model: llama3-405b, tp: 8, pp: 16, schedule: interleaved, globalBatch: 2048, sequence: 8192 }
samplePackets: 4000000
sweep:
  cases:
    fabric:
      RoCE, 1 pair: { fabric: roce-1qp }
      RoCE, 8 pairs: { fabric: roce }
      RoCE, PFC only: { fabric: roce, fabric.congestion: none }
      Ultra Ethernet: { fabric: uec }
      InfiniBand: { fabric: infiniband }
      Ultra Ethernet, reducing: { fabric: uec, workload.dataAlgorithm: in-network }
      InfiniBand, reducing: { fabric: infiniband, workload.dataAlgorithm: in-network }
    job:
      Llama 3 405B: {}
      Llama 3 70B: { workload.model: llama3-70b, workload.pp: 1, workload.schedule: 1f1b }
  metrics: [training.stepS, training.scaleOutExposedS]
  seeds: 3
