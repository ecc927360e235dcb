version: 1
description: A training step, with its price and its goodput.
cluster: { accelerators: 64, preset: h100 }
fabric: uec
workload:
  kind: training
  model: { preset: llama3-8b, layers: 16 }
  tp: 4
  pp: 2
  cp: 1
  schedule: 1f1b
  globalBatch: 64
  microBatch: 1
  sequence: 4096
  recompute: selective
  precision: bf16
prices: { transceiver: { dollarsPer100Gbps: 90 } }
reliability: { flapS: 10, checkpointS: 60 }
fidelity: flow
