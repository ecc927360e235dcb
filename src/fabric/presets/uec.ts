import { assumed, type Preset, published } from '../preset.js';
import { MECHANISM_DEFAULTS, PLAIN_FRAMING, USUAL_CLASSES } from './defaults.js';
import { onEthernet, overheadOnEthernet, UET_BYTES } from './headers.js';
import { HTSIM, UET_PROVIDER } from './sources.js';

const { request, idempotentRequest, datagram, standardSemantics, ackWithCongestionState, nack, crc } = UET_BYTES;
const FIELD_WIDTHS = `${UET_PROVIDER}, over UDP and IPv4, with the usual 4-byte CRCs and Ethernet's 20 bytes of preamble and gap`;

export const uec: Preset = {
  summary: 'Ultra Ethernet: sprayed, unordered, NSCC, trimming switches',
  lockIn: { standard: 'Ultra Ethernet' },
  classes: USUAL_CLASSES,
  values: {
    ...MECHANISM_DEFAULTS,
    link: published('lossy', HTSIM),
    delivery: published('unordered', HTSIM),
    balancer: published('mixed', HTSIM),
    congestion: published('nscc', HTSIM),
    framing: {
      ...PLAIN_FRAMING,
      payload: assumed('4096B', 'the usual payload of a full packet'),
      header: published(overheadOnEthernet(request + standardSemantics + crc), FIELD_WIDTHS),
      ack: published(onEthernet(ackWithCongestionState + crc), FIELD_WIDTHS),
      control: published(onEthernet(nack + crc), FIELD_WIDTHS),
      trimmed: assumed(onEthernet(request), 'a trim keeps the delivery header and no more'),
      idempotentHeader: published(overheadOnEthernet(idempotentRequest + standardSemantics + crc), FIELD_WIDTHS),
      unreliableHeader: published(overheadOnEthernet(datagram + standardSemantics + crc), FIELD_WIDTHS),
    },
    switch: { ...MECHANISM_DEFAULTS.switch, trimming: published(true, HTSIM) },
  },
};
