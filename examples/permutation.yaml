description: Every host sends 2 MB to another. Hashed paths collide; sprayed ones do not.
cluster: { accelerators: 128 }
topology: { kind: clos, tiers: 3, rate: 400Gbps, latency: 1us }
fabric: uec
workload: { kind: permutation, size: 2MB }
