import { assumed, basedOn, published, type ScaleOutPreset } from '../preset.js';
import { SELECTIVE_RECOVERY } from './defaults.js';
import { roce } from './roce.js';

const NVIDIA = "NVIDIA's description of Spectrum-X, at second hand";

export const spectrumX: ScaleOutPreset = {
  summary: 'Spectrum-X: lossless RoCE, adaptive routing of each packet, direct placement, telemetry',
  lockIn: { switches: 'NVIDIA', nics: 'NVIDIA' },
  equipment: { port: 'vendorPort', nic: 'programmableNic' },
  classes: roce.classes,
  values: basedOn('roce', roce.values, {
    delivery: published('unordered', NVIDIA),
    congestion: assumed('telemetry-rate', 'rate control is driven by telemetry; the algorithm is not public'),
    telemetry: {
      header: assumed('8B', "one hop's record"),
      targetLoad: assumed(1.5, 'a full link, and a queue of half a round trip'),
      additiveShare: assumed(0.002, 'as for DCQCN'),
    },
    ecn: { enabled: assumed(false, 'telemetry takes its place') },
    switch: { sharedBuffer: assumed('1.6ms', '160 MB at 800 Gb/s') },
    routing: {
      adaptive: assumed('packet', 'by the shortest queue'),
      scope: published('global', NVIDIA),
      localRepair: assumed('1us', 'adaptive routing drops a dead port at once'),
    },
    recovery: SELECTIVE_RECOVERY,
  }),
};
