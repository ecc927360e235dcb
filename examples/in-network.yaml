# Try --set workload.algorithm=ring, or: fabriclab collective in-network -b 8 -e 8M -f 4
description: Four servers all-reduce, with NVSwitch and SHARP doing the sums.
cluster:
  accelerators: 32
  scaleUp: { fabric: nvlink4, domain: 8 }
topology: { kind: rail, tiers: 2 }
fabric: infiniband
workload: { kind: collective, op: all_reduce, size: 8MiB, algorithm: in-network }
