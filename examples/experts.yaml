description: One step of DeepSeek-V3 on 2,048 H800s, with experts spread over eight servers.
cluster: { accelerators: 2048, preset: h800 }
topology: { kind: rail }
fabric: infiniband
workload:
  kind: training
  model: deepseek-v3
  pp: 16
  ep: 64
  schedule: dualpipe
  precision: fp8-block
  recompute: selective
  globalBatch: 15360
