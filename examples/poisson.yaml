description: Short and long flows arrive at random, at 60% load. See the slowdown by size.
cluster: { accelerators: 64 }
topology: { tiers: 2, rate: 400Gbps }
workload:
  kind: poisson
  load: 0.6
  duration: 300us
  sizes: # an invented mix
    - { size: 4kB, cumulative: 0.4 }
    - { size: 100kB, cumulative: 0.8 }
    - { size: 2MB, cumulative: 1 }
