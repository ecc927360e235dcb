# fabriclab sweep study-nvlink; see docs/studies/nvlink.md
description: Can Ethernet replace NVLink? Every link has the same pins, 9 x 400 Gb/s for an accelerator.
cluster:
  accelerators: 8
  scaleUp: { fabric: nvlink4, domain: 8 }
workload: { kind: memory, size: 8MiB, access: 256B, demand: 450GB/s }
sweep:
  cases:
    fabric:
      NVLink: { fabric: "nvlink4:links=9:rate=400Gbps:switches=9" }
      Scale-Up Ethernet: { fabric: "sue:links=9:rate=400Gbps:switches=9" }
      with full FEC: { fabric: "sue:links=9:rate=400Gbps:switches=9:fec=rs544" }
      with RoCE's header:
        { fabric: "sue:links=9:rate=400Gbps:switches=9:fec=rs544:framing.header=82B:framing.commands=1" }
  grid:
    workload.outstanding: [256, 1024, 2048, 4096, 8192]
  metrics: [memory.bandwidthGBps, memory.latencyNs.mean, memory.steadyBoundaryNs]
  seeds: 2
