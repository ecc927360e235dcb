import { lines } from './support.js';

export const SIMAI_TOPOLOGY = lines(
  '7 2 2 1 8 A100',
  '4 5 6',
  ...[0, 1, 2, 3].flatMap((gpu) => [`${gpu} ${4 + (gpu >> 1)} 800Gbps 0.000025ms 0`, `${gpu} 6 100Gbps 0.0005ms 0`]),
);

export const DUMP = lines(
  'vendid=0x2c9',
  'Switch\t40 "S-01"\t\t# "MF0;leaf:MQM8700/U1" enhanced port 0 lid 1 lmc 0',
  '[1]\t"H-0a"[1](0a) \t\t# "gpu10 mlx5_0" lid 2 4xHDR',
  '[2]\t"H-0b"[1](0b) \t\t# "gpu2 mlx5_0" lid 3 2xHDR',
  '',
  'Ca\t1 "H-0a"\t\t# "gpu10 mlx5_0"',
  '[1](0a) \t"S-01"[1]\t\t# lid 2 lmc 0 "MF0;leaf:MQM8700/U1" lid 1 4xHDR',
  '',
  'Ca\t1 "H-0b"\t\t# "gpu2 mlx5_0"',
  '[1](0b) \t"S-01"[2]\t\t# lid 3 lmc 0 "MF0;leaf:MQM8700/U1" lid 1 2xHDR',
);

export const PORTS = lines(
  "CA 2 1 0x0a 4x HDR - SW 1 1 0x01 ( 'gpu10 mlx5_0' - 'leaf' )",
  "CA 3 1 0x0b 2x HDR - SW 1 2 0x01 ( 'gpu2 mlx5_0' - 'leaf' )",
  "SW 1 3 0x01 4x ??? 'leaf'",
  "SW 1 1 0x01 4x HDR - CA 2 1 0x0a ( 'leaf' - 'gpu10 mlx5_0' )",
  "SW 1 2 0x01 2x HDR - CA 3 1 0x0b ( 'leaf' - 'gpu2 mlx5_0' )",
);

/** A small file of each format of text. */
export const CLEAN_FILES = {
  goal: lines(
    'num_ranks 2',
    'rank 0 {',
    'a: send 8b to 1 // out',
    '}',
    '/* the',
    'other */ rank 1 {',
    'recv 8b from 0',
    '}',
  ),
  'simai-workload': lines(
    'MICRO all_gpus: 4',
    2,
    ...[4096, 8192].map((bytes) => `test -1 1 NONE 0 1 NONE 0 1 ALLTOALL ${bytes} 1`),
  ),
  'hpcc-flows': lines(2, '0 1 3 100 5000 2', '1 0 3 100 7000 2.5'),
  'htsim-matrix': lines('Nodes 2', 'Connections 2', '0->1 start 0 size 9', '1->0 start 0 size 9'),
  'flow-size-cdf': lines('0 0', '4000 25', '8000 100'),
  'hpcc-topology': lines('3 1 2', 2, '0 2 100Gbps 1000ns 0', '1 2 100Gbps 1000ns 0'),
  'simai-topology': SIMAI_TOPOLOGY,
  ibnetdiscover: DUMP,
  'ibnetdiscover-ports': PORTS,
  'slurm-topology': lines('SwitchName=top Switches=s[0-1]', 'SwitchName=s0 Nodes=n[0-3]', 'SwitchName=s1 Nodes=n[4-7]'),
};
