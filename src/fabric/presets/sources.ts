export const HTSIM = 'github.com/ultraethernet/uet-htsim at 40ccb05';
export const UET_PROVIDER = 'github.com/ultraethernet/uet-ref-prov, uet_pkt_hdr.h';
export const HPCC_SIMULATOR = 'github.com/alibaba-edu/High-Precision-Congestion-Control at 9f4be2a';
export const LINUX_RDMA = 'github.com/torvalds/linux, include/rdma/ib_pack.h';
export const SONIC_RETRY = 'github.com/sonic-net/SONiC, doc/llr';
export const SUE_NOTES = 'github.com/ravindra123987/esun-sue-simulator, docs/delta-table.md';
