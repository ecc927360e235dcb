# fabriclab sweep study-nvlink; see docs/studies/nvlink.md
description: Can Ethernet replace NVLink? Each has the same pins, 9 x 400 Gb/s for an accelerator.
cluster:
  accelerators: 8
  scaleUp: { fabric: nvlink4, domain: 8 }
workload: { kind: memory, size: 8MiB, access: 256B, demand: 450GB/s }
sweep:
  cases:
    fabric: # from the third on, each is the one before with one more change
      NVLink: { fabric: nvlink4 }
      Ethernet: { fabric: sue, cluster.scaleUp.length: 50cm, cluster.scaleUp.switchLatency: 200ns }
      its own delays: { fabric: sue }
      full FEC: { fabric: "sue:fec=rs544" }
      RoCE's header: { fabric: "sue:fec=rs544:framing.header=82B:framing.commands=1" }
    pins:
      9 x 400G: { cluster.scaleUp.links: 9, cluster.scaleUp.rate: 400Gbps, cluster.scaleUp.switches: 9 }
  grid:
    workload.outstanding: [256, 1024, 2048, 8192]
  metrics: [memory.bandwidthGBps, memory.latencyNs.mean, memory.steadyBoundaryNs]
  seeds: 2
