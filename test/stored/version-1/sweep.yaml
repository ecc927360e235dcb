version: 1
cluster: { accelerators: 8 }
workload: { kind: permutation, size: 10kB }
sweep:
  grid: { fabric: [uec, roce], workload.size: [10kB, 20kB] }
  seeds: [3, 5]
