description: Four flows cross 100 km between two sites, beside local traffic.
cluster: { accelerators: 32 }
topology: { kind: sites, distance: 100km, siteLinks: 2 }
fabric: roce
workload:
  - name: remote
    kind: flows
    flows:
      - { from: 0, to: 16, size: 64MB }
      - { from: 1, to: 17, size: 64MB }
      - { from: 2, to: 18, size: 64MB }
      - { from: 3, to: 19, size: 64MB }
  - { name: local, kind: permutation, size: 4MB, endpoints: 4-15 }
