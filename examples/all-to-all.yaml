description: 64 hosts exchange 256 kB each way, through leaves oversubscribed 3 to 1.
cluster: { accelerators: 64 }
topology: { tiers: 2, radix: 16, oversubscription: 3, rate: 400Gbps }
workload: { kind: all-to-all, size: 256kB, concurrency: 8 }
