# fabriclab run FILE simulates this. fabriclab compare FILE --fabrics uec,roce runs it on each fabric.
# Only the cluster's size and the workload are required. docs/scenario.md lists every key.
version: 1
description: A commented scenario to edit; fabriclab init writes a copy.

cluster:
  accelerators: 64 # network endpoints
  # scaleUp: { fabric: nvlink4, domain: 8 } # a second fabric inside each server

topology:
  kind: clos
  tiers: 2 # leave it out to get as few as the radix allows
  radix: 16 # ports of a switch
  rate: 400Gbps # or a list, from the host links up
  latency: 1us # of each link, one way
  oversubscription: 1 # 3 means three times the bandwidth down from a leaf as up

# fabriclab list shows the presets, and fabriclab list uec every value of one. To change a value:
# fabric: { preset: uec, balancer: reps, ecn: { min: 40kB } }
fabric: uec

# Other kinds: incast, all-to-all, poisson, flows, trace, collective, steps, memory. A list of jobs shares the fabric.
workload:
  kind: permutation
  size: 2MB

# faults:
#   - { kind: loss, rate: 0.001, tier: 1, count: 2 } # tier 0: host links; 1: leaf to spine
#   - { kind: link-down, tier: 1, count: 1, at: 20us, for: 1ms }

seed: 1
