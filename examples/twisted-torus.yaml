description: An all-to-all on a twisted 4 x 4 x 8 torus. Try --set topology.twisted=false.
cluster: { accelerators: 128 }
topology: { kind: torus, shape: [4, 4, 8], twisted: true, rate: [2400Gbps, 400Gbps] } # a chip can fill its six links
fabric: tpu-ocs
workload: { kind: all-to-all, size: 32KiB }
