import { assumed, basedOn, type Preset, published } from '../preset.js';
import { roce } from './roce.js';

export const tomahawk: Preset = {
  summary: 'Tomahawk: RoCE with flowlets, balanced on the load of two hops; the NIC reorders',
  lockIn: { standard: 'RoCEv2', switches: 'Broadcom' },
  classes: roce.classes,
  values: basedOn('roce', roce.values, {
    delivery: assumed('unordered', 'moving a running flow needs a NIC that reorders'),
    switch: { sharedBuffer: assumed('1.65ms', '165 MB at 800 Gb/s') },
    routing: {
      adaptive: published('flowlet', 'ipinfusion.com/dlb'),
      scope: assumed('global', 'downstream switches report their load, and long flows move to a far better path'),
      localRepair: assumed('500ns', 'failover in hardware'),
    },
    recovery: {
      byRoundTrip: assumed(
        true,
        'a NIC that places packets out of order resends selectively; how it finds a loss is not public',
      ),
    },
  }),
};
