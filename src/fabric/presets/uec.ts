import { assumed, type Preset, published } from '../preset.js';
import { MECHANISM_DEFAULTS } from './defaults.js';
import { onEthernet, overheadOnEthernet, UET_BYTES } from './headers.js';
import { HTSIM, UET_PROVIDER } from './sources.js';

const { request, standardSemantics, ackWithCongestionState, nack, crc } = UET_BYTES;
const FIELD_WIDTHS = `${UET_PROVIDER}, over UDP, IPv4 and Ethernet`;

export const uec: Preset = {
  summary: 'Ultra Ethernet: sprayed, unordered, NSCC, trimming switches',
  values: {
    ...MECHANISM_DEFAULTS,
    link: published('lossy', HTSIM),
    delivery: published('unordered', HTSIM),
    balancer: published('mixed', HTSIM),
    congestion: published('nscc', HTSIM),
    framing: {
      payload: assumed('4096B', 'the usual payload of a full packet'),
      header: published(overheadOnEthernet(request + standardSemantics + crc), FIELD_WIDTHS),
      ack: published(onEthernet(ackWithCongestionState + crc), FIELD_WIDTHS),
      control: published(onEthernet(nack + crc), FIELD_WIDTHS),
      trimmed: assumed(onEthernet(request), 'a trim keeps the delivery header and no more'),
      padLastPacket: published(false, HTSIM),
    },
    switch: { ...MECHANISM_DEFAULTS.switch, trimming: published(true, HTSIM) },
  },
};
