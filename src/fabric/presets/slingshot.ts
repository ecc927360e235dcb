import { assumed, basedOn, published, type ScaleOutPreset } from '../preset.js';
import { SELECTIVE_RECOVERY } from './defaults.js';
import { roce } from './roce.js';

const AURORA = 'alcf.anl.gov, "Aurora interconnect"';
const RECALLED = 'De Sensi et al., SC 2020, as recalled';

export const slingshot: ScaleOutPreset = {
  summary: 'Slingshot: a dragonfly, adaptive with detours, back-pressure on offending pairs, link retry',
  lockIn: { switches: 'HPE', nics: 'HPE' },
  equipment: { port: 'vendorPort', nic: 'rdmaNic' },
  classes: roce.classes,
  values: basedOn('roce', roce.values, {
    topology: published('dragonfly', AURORA),
    link: assumed('credits', RECALLED),
    delivery: assumed('unordered', 'bulk data is routed packet by packet'),
    congestion: assumed('back-pressure', RECALLED),
    framing: {
      header: assumed('62B', "RoCE's headers, with no preamble or gap"),
      ack: assumed('32B', 'its least frame'),
      control: assumed('32B', 'its least frame'),
    },
    switch: { buffer: assumed('per-port', RECALLED) },
    ecn: { enabled: assumed(false, 'back-pressure takes its place') },
    linkRetry: { enabled: assumed(true, RECALLED) },
    routing: {
      adaptive: published('packet', AURORA),
      scope: assumed('global', 'switches tell their neighbours of their queues'),
      localRepair: assumed('1us', 'adaptive routing drops a dead port at once'),
    },
    recovery: SELECTIVE_RECOVERY,
  }),
};
