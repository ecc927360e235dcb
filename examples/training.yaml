description: One step of Llama 3 405B on 16,384 H100s.
cluster: { accelerators: 16384, preset: h100 }
topology: { kind: rail, oversubscription: [1, 4] }
fabric: uec
workload:
  { kind: training, model: llama3-405b, tp: 8, pp: 16, schedule: interleaved, globalBatch: 2048, sequence: 8192 }
