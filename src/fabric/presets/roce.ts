import { assumed, published, type ScaleOutPreset } from '../preset.js';
import { MERCHANT_EQUIPMENT } from '../prices.js';
import { MECHANISM_DEFAULTS, PLAIN_FRAMING, USUAL_CLASSES } from './defaults.js';
import { onEthernet, overheadOnEthernet, ROCE_BYTES } from './headers.js';
import { HPCC_SIMULATOR, LINUX_RDMA } from './sources.js';

const { transport, ack, noticePadding, crc } = ROCE_BYTES;
const FIELD_WIDTHS = `${LINUX_RDMA}, over UDP and IPv4, with the usual 4-byte CRCs and Ethernet's 20 bytes of preamble and gap`;

export const roce: ScaleOutPreset = {
  summary: 'RoCEv2: one hashed path, PFC on a shared buffer, DCQCN, go-back-N',
  lockIn: { standard: 'RoCEv2' },
  equipment: MERCHANT_EQUIPMENT,
  classes: USUAL_CLASSES,
  values: {
    ...MECHANISM_DEFAULTS,
    link: published('pfc', HPCC_SIMULATOR),
    delivery: published('ordered', HPCC_SIMULATOR),
    balancer: published('single', HPCC_SIMULATOR),
    congestion: published('dcqcn', HPCC_SIMULATOR),
    framing: {
      ...PLAIN_FRAMING,
      payload: assumed('4096B', 'the largest RoCE MTU'),
      header: published(overheadOnEthernet(transport + crc), FIELD_WIDTHS),
      ack: published(onEthernet(transport + ack + crc), FIELD_WIDTHS),
      control: assumed(onEthernet(transport + noticePadding + crc), 'a CNP; a NAK is taken to be as long'),
      trimmed: assumed(onEthernet(transport), 'a trim keeps the transport header and no more'),
    },
    switch: {
      ...MECHANISM_DEFAULTS.switch,
      buffer: published('shared', HPCC_SIMULATOR),
      controlPriority: assumed(true, 'ACKs and CNPs travel in a class of their own, which is never paused'),
      controlQueue: assumed('auto', 'deep enough never to drop'),
    },
    ecn: {
      ...MECHANISM_DEFAULTS.ecn,
      enabled: published(true, HPCC_SIMULATOR),
      min: published('32us', `400 kB at 100 Gb/s, scaled with the rate: ${HPCC_SIMULATOR}`),
      max: published('128us', `1.6 MB at 100 Gb/s, scaled with the rate: ${HPCC_SIMULATOR}`),
      maxProbability: published(0.2, HPCC_SIMULATOR),
      lastHop: published(true, HPCC_SIMULATOR),
    },
    recovery: {
      ...MECHANISM_DEFAULTS.recovery,
      ackEvery: assumed('16KiB', 'NICs coalesce ACKs, by an amount that is not published'),
      timeout: assumed('auto', 'the shortest that pauses do not set off; NICs ship with 67 ms or more'),
      timeoutDoublings: assumed(3, 'adaptive retransmission backs off'),
    },
  },
};
